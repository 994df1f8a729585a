//! Finds and loads libtokay, and mirrors what this crate needs of `tokay.h`.

use std::env;
use std::ffi::{c_void, CStr, CString, OsStr};
use std::os::raw::{c_char, c_int, c_ulong};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::Once;

pub type Text = *const c_char;

#[repr(C)]
pub struct Site {
    pub name: Text,
    pub category: Text,
    pub cache: AtomicPtr<c_void>,
}

#[repr(C)]
pub struct Field {
    pub key: Text,
    pub kind: u32,
    pub bits: u64,
}

#[repr(C)]
pub struct Marker {
    pub name: Text,
    pub category: Text,
    pub text: Text,
    pub fields: *const Field,
    pub field_count: usize,
    pub flags: u64,
    pub start_ns: u64,
    pub end_ns: u64,
}

#[repr(C)]
pub struct Counter {
    pub name: Text,
    pub unit: Text,
    pub flags: u64,
    pub value: std::sync::atomic::AtomicU64,
}

#[repr(C)]
pub struct Heap {
    pub name: AtomicPtr<u8>,
    pub number: std::sync::atomic::AtomicU64,
}

#[repr(C)]
pub struct Options {
    pub size: usize,
    pub output: Text,
    pub threads: Text,
    pub rate_hz: u32,
    pub sampler: u32,
    pub flags: u64,
    pub jank_ns: u64,
    pub keep_last_ns: u64,
    pub max_bytes: u64,
}

#[repr(C)]
struct SymbolInfo {
    path: Text,
    rest: [usize; 3],
}

extern "C" {
    fn dlopen(path: Text, flags: c_int) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: Text) -> *mut c_void;
    fn dladdr(address: *const c_void, info: *mut SymbolInfo) -> c_int;
    fn getauxval(kind: c_ulong) -> c_ulong;
}

const SONAME: &str = "libtokay.so.0";
const RTLD_NOW: c_int = 2;
const RTLD_NOLOAD: c_int = 4;
const AT_SECURE: c_ulong = 23;

macro_rules! functions {
    ($table:ident, $bind:ident: $($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        /// `handle` must be libtokay's.
        unsafe fn $bind(handle: *mut c_void) -> Option<$table> {
            Some($table {$($name: {
                let name = concat!("tokay_", stringify!($name), "\0");
                std::mem::transmute::<
                    *mut c_void,
                    Option<unsafe extern "C" fn($($argument),*) $(-> $result)?>,
                >(dlsym(handle, name.as_ptr().cast()))?
            },)*})
        }
    };
}

functions! {
    Library, bind:
    scope_enter_site(*mut u8, *const Site);
    scope_enter(*mut u8, Text, Text, Text);
    scope_leave(*mut u8);
    mark(Text);
    mark_sized(*const Marker, usize);
    span_begin_sized(*const Marker, usize) -> u64;
    span_end(u64);
    flow_begin(Text) -> u64;
    flow_step(u64, Text);
    flow_end(u64, Text);
    now_ns() -> u64;
    counter_set(*const Counter, f64);
    counter_add(*const Counter, f64);
    thread_register(Text);
    thread_unregister();
    idle_begin();
    idle_end();
    start(*const Options) -> Text;
    pause() -> Text;
    resume() -> Text;
    save(Text) -> Text;
    stop() -> Text;
    is_recording() -> c_int;
}

// An older libtokay lacks these, and still serves for the rest.
functions! {
    HeapCalls, bind_heap_calls:
    heap_allocate(*const Heap, *const c_void, usize);
    heap_free(*const Heap, *const c_void);
    heap_free_range(*const Heap, *const c_void, usize);
}

static HEAP_CALLS: AtomicPtr<HeapCalls> = AtomicPtr::new(ptr::null_mut());

fn open(path: &Path, flags: c_int) -> Option<Library> {
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: a library of this name is libtokay, whose ABI never changes under it.
    unsafe {
        let handle = dlopen(path.as_ptr(), RTLD_NOW | flags);
        let library = (!handle.is_null()).then(|| bind(handle))??;
        if let Some(calls) = bind_heap_calls(handle) {
            HEAP_CALLS.store(Box::into_raw(Box::new(calls)), Ordering::Release);
        }
        Some(library)
    }
}

/// The agent that `tokay record` has put in this process.
fn agent() -> Option<PathBuf> {
    let mut info = SymbolInfo {
        path: ptr::null(),
        rest: [0; 3],
    };
    // SAFETY: the name ends in a zero, and the agent, which holds the path, is never unloaded.
    let path = unsafe {
        let symbol = dlsym(ptr::null_mut(), b"tokay_agent_connect\0".as_ptr().cast());
        (!symbol.is_null() && dladdr(symbol, &mut info) != 0).then(|| CStr::from_ptr(info.path))?
    };
    Some(OsStr::from_bytes(path.to_bytes()).into())
}

fn program_on_path() -> Option<PathBuf> {
    // SAFETY: it has no preconditions.
    let is_privileged = unsafe { getauxval(AT_SECURE) } != 0;
    let folders = env::var_os("PATH").filter(|_| !is_privileged)?;
    let mut programs = env::split_paths(&folders).map(|folder| folder.join("tokay"));
    programs.find(|program| program.is_absolute() && program.is_file())
}

/// The library in `folder`, from two levels above `file`.
fn open_beside(file: Option<PathBuf>, folder: &str) -> Option<Library> {
    let file = file?.canonicalize().ok()?;
    open(&file.parent()?.parent()?.join(folder).join(SONAME), 0)
}

static LOADED: AtomicPtr<Library> = AtomicPtr::new(ptr::null_mut());
static SEARCH: Once = Once::new();

fn search() {
    let found = open(Path::new(SONAME), RTLD_NOLOAD)
        .or_else(|| open_beside(agent(), "."))
        .or_else(|| open(Path::new(SONAME), 0))
        .or_else(|| open_beside(program_on_path(), "lib"));
    if let Some(library) = found {
        LOADED.store(Box::into_raw(Box::new(library)), Ordering::Release);
    }
}

#[inline]
pub fn library() -> Option<&'static Library> {
    SEARCH.call_once(search);
    // SAFETY: it is null, or a box that is never freed.
    unsafe { LOADED.load(Ordering::Acquire).as_ref() }
}

/// For allocators, in which the search could not run: it allocates.
#[inline]
pub fn heap_calls() -> Option<&'static HeapCalls> {
    // SAFETY: it is null, or a box that is never freed.
    unsafe { HEAP_CALLS.load(Ordering::Acquire).as_ref() }
}

/// libtokay obeys `TOKAY_STARTUP` when it is loaded, which must then be before `main`. Under
/// `tokay record`, it is loaded then too, so that heaps are seen from their first block.
#[used]
#[link_section = ".init_array"]
static LOAD_AT_STARTUP: extern "C" fn() = {
    extern "C" fn load() {
        if env::var_os("TOKAY_STARTUP").is_some() && library().is_none() {
            eprintln!("tokay: TOKAY_STARTUP: {}", crate::recording::NOT_INSTALLED);
        } else if agent().is_some() {
            library();
        }
    }
    load
};
