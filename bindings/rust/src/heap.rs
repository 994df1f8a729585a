//! The blocks of a program's own allocators, for `tokay record --memory`.

use std::alloc::{GlobalAlloc, Layout};
use std::fmt;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use crate::library::{self, heap_calls};

const NAME_BYTES: usize = 64;

/// A pool or arena, which reports its blocks. Its methods allocate nothing and take no lock.
///
/// ```
/// static NODES: tokay::Heap = tokay::Heap::new("nodes");
///
/// let arena = [0u8; 4096];
/// NODES.allocate(&arena[0], 48);
/// NODES.allocate(&arena[48], 48);
/// NODES.free(&arena[0]);
/// NODES.free_range(arena.as_ptr(), arena.len());
/// ```
pub struct Heap {
    shared: library::Heap,
    name: [u8; NAME_BYTES],
}

impl Heap {
    /// Heaps with one name are shown as one. It is cut to 63 bytes.
    pub const fn new(name: &str) -> Self {
        let mut bytes = [0; NAME_BYTES];
        let mut at = 0;
        while at < name.len() && at < NAME_BYTES - 1 {
            bytes[at] = name.as_bytes()[at];
            at += 1;
        }
        Self {
            shared: library::Heap {
                name: AtomicPtr::new(ptr::null_mut()),
                number: AtomicU64::new(0),
            },
            name: bytes,
        }
    }

    /// Call it after a block has been allocated.
    #[inline]
    pub fn allocate<T>(&self, block: *const T, size: usize) {
        if let Some(calls) = heap_calls() {
            // The heap may have moved since the last call.
            let name = self.name.as_ptr() as *mut u8;
            if self.shared.name.load(Ordering::Relaxed) != name {
                self.shared.name.store(name, Ordering::Relaxed);
            }
            // SAFETY: the name ends in a zero, and libtokay never reads the block.
            unsafe { (calls.heap_allocate)(&self.shared, block.cast(), size) }
        }
    }

    /// Call it before the block can be given out again.
    #[inline]
    pub fn free<T>(&self, block: *const T) {
        if let Some(calls) = heap_calls() {
            // SAFETY: libtokay reads neither the name nor the block here.
            unsafe { (calls.heap_free)(&self.shared, block.cast()) }
        }
    }

    /// Frees every block that starts in these bytes, as resetting an arena does.
    pub fn free_range<T>(&self, start: *const T, size: usize) {
        if let Some(calls) = heap_calls() {
            // SAFETY: as in `free`.
            unsafe { (calls.heap_free_range)(&self.shared, start.cast(), size) }
        }
    }
}

impl fmt::Debug for Heap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = String::from_utf8_lossy(&self.name);
        write!(formatter, "Heap({:?})", name.trim_end_matches('\0'))
    }
}

/// An allocator that reports its blocks, as the heap `Rust`. Rust's default allocator calls
/// `malloc` and needs none of this; one that is linked in, such as jemalloc or mimalloc, does.
///
/// ```
/// # use std::alloc::System as Jemalloc;
/// #[global_allocator]
/// static ALLOCATOR: tokay::ProfiledAllocator<Jemalloc> = tokay::ProfiledAllocator::new(Jemalloc);
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct ProfiledAllocator<A> {
    inner: A,
    heap: Heap,
}

impl<A> ProfiledAllocator<A> {
    /// Wraps `inner`, which still does all the allocating.
    pub const fn new(inner: A) -> Self {
        Self {
            inner,
            heap: Heap::new("Rust"),
        }
    }
}

// SAFETY: every call goes to `inner` unchanged, and reporting neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ProfiledAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = self.inner.alloc(layout);
        self.heap.allocate(block, layout.size());
        block
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let block = self.inner.alloc_zeroed(layout);
        self.heap.allocate(block, layout.size());
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.heap.free(block);
        self.inner.dealloc(block, layout);
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.heap.free(old);
        let block = self.inner.realloc(old, layout, size);
        if block.is_null() {
            self.heap.allocate(old, layout.size());
        } else {
            self.heap.allocate(block, size);
        }
        block
    }
}
