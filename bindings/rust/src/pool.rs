//! Names the workers of a rayon pool.

use rayon_core::ThreadPoolBuilder;

use crate::{register_thread, unregister_thread};

/// Adds a method to rayon's `ThreadPoolBuilder`.
pub trait ProfiledPool {
    /// Makes the workers appear as one pool, named `name#1`, `name#2` and so on.
    ///
    /// It sets the start and exit handlers. A pool that has its own calls [`register_thread`] and
    /// [`unregister_thread`] from those instead.
    ///
    /// ```
    /// use tokay::ProfiledPool;
    ///
    /// let pool = rayon::ThreadPoolBuilder::new().profiled("Style").build();
    /// ```
    #[must_use]
    fn profiled(self, name: impl Into<String>) -> Self;
}

impl<S> ProfiledPool for ThreadPoolBuilder<S> {
    fn profiled(self, name: impl Into<String>) -> Self {
        let name = name.into();
        self.start_handler(move |index| register_thread(format_args!("{name}#{}", index + 1)))
            .exit_handler(|_| unregister_thread())
    }
}
