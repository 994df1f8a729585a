//! Labels that last for a scope.

use std::fmt::Display;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::library::{self, library, Library};
use crate::text::{terminated, CText};

/// Adds a frame to the thread's stacks until the end of the scope.
///
/// The name, `category` and `text` may be anything that is `Display`. With literals and no text,
/// it takes a few nanoseconds. It must not last across an `.await`.
///
/// ```
/// # let (page, step) = ("index.html", 2);
/// tokay::label!("Reflow");
/// tokay::label!("Load", category = "Network", text = page);
/// tokay::label!(format_args!("Step {step}"));
/// ```
#[macro_export]
macro_rules! label {
    ($name:literal $(, category = $category:literal)? $(,)?) => {
        let mut place = 0;
        let _scope = $crate::__private::Scope::at_site(&mut place, {
            static SITE: $crate::__private::Site = $crate::__private::Site::new(
                ::core::concat!($name, "\0"),
                ::core::concat!($($category,)? "\0"),
            );
            &SITE
        });
    };
    ($name:expr, category = $category:expr, text = $text:expr $(,)?) => {
        let mut place = 0;
        let _scope = $crate::__private::Scope::new(&mut place, &$name, &$category, &$text);
    };
    ($name:expr, text = $text:expr $(,)?) => {
        $crate::label!($name, category = "", text = $text);
    };
    ($name:expr, category = $category:expr $(,)?) => {
        $crate::label!($name, category = $category, text = "");
    };
    ($name:expr $(,)?) => {
        $crate::label!($name, category = "", text = "");
    };
}

pub struct Site(library::Site);

// SAFETY: its texts are static, and the library changes only the atomic.
unsafe impl Sync for Site {}

impl Site {
    pub const fn new(name: &'static str, category: &'static str) -> Self {
        Self(library::Site {
            name: terminated(name),
            category: terminated(category),
            cache: AtomicPtr::new(ptr::null_mut()),
        })
    }
}

/// The raw pointer keeps it on its thread. The library never reads `place`, so even a scope that is
/// forgotten is safe.
pub struct Scope<'a> {
    library: Option<&'static Library>,
    place: *mut u8,
    borrow: PhantomData<&'a mut u8>,
}

// The library notes where it was called from, so the calls must be inlined into the label's function.
impl<'a> Scope<'a> {
    #[inline(always)]
    fn on(place: &'a mut u8) -> Self {
        Self {
            library: library(),
            place,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    pub fn at_site(place: &'a mut u8, site: &'static Site) -> Self {
        let scope = Self::on(place);
        if let Some(library) = scope.library {
            // SAFETY: the site is static, and its texts are terminated.
            unsafe { (library.scope_enter_site)(scope.place, &site.0) }
        }
        scope
    }

    #[inline(always)]
    pub fn new(
        place: &'a mut u8,
        name: &dyn Display,
        category: &dyn Display,
        text: &dyn Display,
    ) -> Self {
        let scope = Self::on(place);
        if let Some(library) = scope.library {
            let texts = [CText::new(name), CText::new(category), CText::new(text)];
            let [name, category, text] = [texts[0].as_ptr(), texts[1].as_ptr(), texts[2].as_ptr()];
            // SAFETY: the texts outlive the call, which copies them.
            unsafe { (library.scope_enter)(scope.place, name, category, text) }
        }
        scope
    }
}

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(library) = self.library {
            // SAFETY: any address is allowed.
            unsafe { (library.scope_leave)(self.place) }
        }
    }
}
