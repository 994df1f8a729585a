//! Threads' names, and their waits for work.

use std::fmt::Display;
use std::marker::PhantomData;

use crate::library::library;
use crate::text::CText;

/// Names the calling thread. Unlike the system's names, this one may have any length.
pub fn register_thread(name: impl Display) {
    if let Some(library) = library() {
        // SAFETY: the text outlives the call, which copies it.
        unsafe { (library.thread_register)(CText::new(&name).as_ptr()) }
    }
}

/// The thread keeps its name in the recording under way, but not in later ones.
pub fn unregister_thread() {
    if let Some(library) = library() {
        // SAFETY: it has no preconditions.
        unsafe { (library.thread_unregister)() }
    }
}

/// While it lives, its thread's waits are for work: idle, not blocked.
#[derive(Debug)]
#[must_use = "the thread stops being idle when this is dropped"]
pub struct Idle(PhantomData<*const ()>);

/// Says that the calling thread is about to wait for work.
///
/// ```
/// # let (_, jobs) = std::sync::mpsc::channel::<()>();
/// let idle = tokay::idle();
/// let job = jobs.recv();
/// drop(idle);
/// ```
pub fn idle() -> Idle {
    if let Some(library) = library() {
        // SAFETY: it has no preconditions.
        unsafe { (library.idle_begin)() }
    }
    Idle(PhantomData)
}

impl Drop for Idle {
    fn drop(&mut self) {
        if let Some(library) = library() {
            // SAFETY: it has no preconditions.
            unsafe { (library.idle_end)() }
        }
    }
}
