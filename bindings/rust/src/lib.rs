//! Lets a program describe itself to the tokay profiler, and record itself.
//!
//! Nothing is linked. The crate loads libtokay when it is first used; where tokay is not installed,
//! every call does nothing and [`start`] fails.
//!
//! ```
//! #[tokay::labelled(category = "Layout")]
//! fn reflow(page: &str) {
//!     tokay::label!("Measure", text = page);
//!     tokay::span!("reflow");
//!     tokay::mark("first paint");
//! }
//! # reflow("index.html");
//! ```
#![warn(missing_docs)]

mod counter;
mod heap;
#[allow(missing_docs)] // Its types are public only for the macro.
mod label;
mod library;
mod marker;
#[cfg(feature = "rayon")]
mod pool;
mod recording;
mod text;
mod thread;

pub use counter::Counter;
pub use heap::{Heap, ProfiledAllocator};
pub use marker::{mark, Flow, Marker, Span, Time, Value};
#[cfg(feature = "rayon")]
pub use pool::ProfiledPool;
pub use recording::{is_recording, pause, resume, save, start, stop, Error, Options, Sampler};
pub use thread::{idle, register_thread, unregister_thread, Idle};

/// Puts a function's body under a label. It takes the arguments of [`label!`], and the name may be
/// left out for the function's own.
///
/// ```
/// #[tokay::labelled]
/// fn parse() {}
///
/// #[tokay::labelled("Load", category = "Network", text = url)]
/// fn load(url: &str) {}
/// ```
///
/// A label belongs to a thread's stack, so an `async fn` cannot have one.
///
/// ```compile_fail
/// #[tokay::labelled]
/// async fn fetch() {}
/// ```
pub use tokay_macros::labelled;

#[doc(hidden)]
pub mod __private {
    pub use crate::label::{Scope, Site};
}
