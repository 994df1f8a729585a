//! Graphs over time.

use std::ffi::CString;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use crate::library::{self, library};

/// A graph over time, which threads may share.
///
/// ```
/// static QUEUE: tokay::Counter = tokay::Counter::level("queue", "count");
/// static SENT: tokay::Counter = tokay::Counter::total("sent", "bytes");
///
/// QUEUE.set(3);
/// SENT.add(1500);
/// ```
#[derive(Debug)]
pub struct Counter {
    name: &'static str,
    unit: &'static str,
    is_total: bool,
    /// Made at first use, since a `const fn` cannot add a zero to a text.
    shared: AtomicPtr<Shared>,
}

struct Shared {
    counter: library::Counter,
    _texts: [CString; 2],
}

impl Counter {
    const fn new(name: &'static str, unit: &'static str, is_total: bool) -> Self {
        Self {
            name,
            unit,
            is_total,
            shared: AtomicPtr::new(ptr::null_mut()),
        }
    }

    /// One that goes up and down. `unit` is `"bytes"`, `"nanoseconds"`, `"count"` or any other.
    pub const fn level(name: &'static str, unit: &'static str) -> Self {
        Self::new(name, unit, false)
    }

    /// A running total, which is shown as a rate.
    pub const fn total(name: &'static str, unit: &'static str) -> Self {
        Self::new(name, unit, true)
    }

    /// Gives it a new value.
    pub fn set(&self, value: impl Into<f64>) {
        if let Some(library) = library() {
            // SAFETY: the counter outlives the call, which changes only its atomic.
            unsafe { (library.counter_set)(self.shared(), value.into()) }
        }
    }

    /// Changes its value, which starts at 0.
    pub fn add(&self, amount: impl Into<f64>) {
        if let Some(library) = library() {
            // SAFETY: as in `set`.
            unsafe { (library.counter_add)(self.shared(), amount.into()) }
        }
    }

    fn shared(&self) -> &library::Counter {
        let mut shared = self.shared.load(Ordering::Acquire);
        if shared.is_null() {
            shared = self.share();
        }
        // SAFETY: it is a box that only `drop` frees.
        unsafe { &(*shared).counter }
    }

    #[cold]
    fn share(&self) -> *mut Shared {
        let texts = [self.name, self.unit].map(|text| CString::new(text).unwrap_or_default());
        let made = Box::into_raw(Box::new(Shared {
            counter: library::Counter {
                name: texts[0].as_ptr(),
                unit: texts[1].as_ptr(),
                flags: self.is_total.into(),
                value: AtomicU64::new(0),
            },
            _texts: texts,
        }));
        let none = ptr::null_mut();
        match (self.shared).compare_exchange(none, made, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => made,
            Err(other) => {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(made) });
                other
            }
        }
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        let shared = *self.shared.get_mut();
        if !shared.is_null() {
            // SAFETY: it is the box from `share`, and nothing borrows `self`.
            drop(unsafe { Box::from_raw(shared) });
        }
    }
}
