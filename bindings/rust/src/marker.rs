//! Instants, intervals and flows on a thread's timeline.

use std::fmt::Display;
use std::mem::size_of;
use std::path::Path;
use std::time::Duration;

use crate::library::{self, library, Library};
use crate::recording::{nanoseconds, recording_library};
use crate::text::{or_null, CText};

/// Marks an instant. The name is formatted only while something records.
pub fn mark(name: impl Display) {
    if let Some(library) = recording_library() {
        // SAFETY: the text outlives the call, which copies it.
        unsafe { (library.mark)(CText::new(&name).as_ptr()) }
    }
}

/// Marks an interval from here to the end of the scope. It may last across an `.await`.
#[macro_export]
macro_rules! span {
    ($name:expr $(,)?) => {
        let _span = $crate::Marker::new(&$name).begin();
    };
}

/// A moment on the clock of markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    /// The present.
    pub fn now() -> Self {
        // SAFETY: it has no preconditions.
        Self(library().map_or(0, |library| unsafe { (library.now_ns)() }))
    }
}

/// The value of a marker's field. Text, paths, numbers and durations convert to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value<'a> {
    Text(&'a str),
    Url(&'a str),
    Path(&'a Path),
    Integer(i64),
    Bytes(u64),
    Duration(Duration),
    Number(f64),
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(&'a str => Text, &'a Path => Path, i64 => Integer, i32 => Integer, u32 => Integer,
    Duration => Duration, f64 => Number);

impl From<usize> for Value<'_> {
    fn from(value: usize) -> Self {
        Self::Integer(value.try_into().unwrap_or(i64::MAX))
    }
}

/// A value's `enum tokay_field_type`, and its text or bits.
type Encoded = (u32, Option<CText>, u64);

impl Value<'_> {
    fn encode(self) -> Encoded {
        match self {
            Self::Text(text) => (0, Some(CText::new(&text)), 0),
            Self::Url(url) => (1, Some(CText::new(&url)), 0),
            Self::Path(path) => (2, Some(CText::new(&path.display())), 0),
            Self::Integer(integer) => (3, None, integer as u64),
            Self::Bytes(bytes) => (4, None, bytes.min(i64::MAX as u64)),
            Self::Duration(duration) => (5, None, nanoseconds(duration)),
            Self::Number(number) => (8, None, number.to_bits()),
        }
    }
}

/// A marker with more than a name. While nothing records, building one costs almost nothing.
///
/// ```
/// use tokay::{Marker, Time, Value};
///
/// let start = Time::now();
/// Marker::new("query")
///     .category("Storage")
///     .field("rows", 12)
///     .field("size", Value::Bytes(4096))
///     .with_stack()
///     .since(start);
/// ```
#[must_use = "a marker does nothing until it is ended with mark(), since(), between() or begin()"]
pub struct Marker(Option<Box<Parts>>);

struct Parts {
    library: &'static Library,
    name: CText,
    category: Option<CText>,
    text: Option<CText>,
    fields: Vec<(CText, Encoded)>,
    flags: u64,
}

impl Parts {
    /// Lends the marker, as C sees it, to `call`.
    #[inline(always)]
    fn lend<T>(
        &self,
        times: [u64; 2],
        call: unsafe extern "C" fn(*const library::Marker, usize) -> T,
    ) -> T {
        let fields: Vec<_> = (self.fields.iter())
            .map(|(key, (kind, text, bits))| library::Field {
                key: key.as_ptr(),
                kind: *kind,
                bits: text.as_ref().map_or(*bits, |text| text.as_ptr() as u64),
            })
            .collect();
        let marker = library::Marker {
            name: self.name.as_ptr(),
            category: or_null(&self.category),
            text: or_null(&self.text),
            fields: fields.as_ptr(),
            field_count: fields.len(),
            flags: self.flags,
            start_ns: times[0],
            end_ns: times[1],
        };
        // SAFETY: all that it points to outlives the call, which copies it.
        unsafe { call(&marker, size_of::<library::Marker>()) }
    }
}

impl Marker {
    /// Markers of one name are counted together.
    pub fn new(name: impl Display) -> Self {
        Self(recording_library().map(|library| {
            Box::new(Parts {
                library,
                name: CText::new(&name),
                category: None,
                text: None,
                fields: Vec::new(),
                flags: 0,
            })
        }))
    }

    fn change(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        if let Some(parts) = &mut self.0 {
            change(parts);
        }
        self
    }

    /// Groups and colours it.
    pub fn category(self, category: impl Display) -> Self {
        self.change(|parts| parts.category = Some(CText::new(&category)))
    }

    /// Says what this one is about.
    pub fn text(self, text: impl Display) -> Self {
        self.change(|parts| parts.text = Some(CText::new(&text)))
    }

    /// Adds a typed field.
    pub fn field<'a>(self, key: &str, value: impl Into<Value<'a>>) -> Self {
        self.change(|parts| parts.fields.push((CText::new(&key), value.into().encode())))
    }

    /// Keeps the stack on which it is made.
    pub fn with_stack(self) -> Self {
        self.change(|parts| parts.flags |= 1)
    }

    /// Records it as an instant, now.
    pub fn mark(self) {
        self.between(Time(0), Time(0));
    }

    /// Records it as an interval that ends now.
    pub fn since(self, start: Time) {
        self.between(start, Time(0));
    }

    /// Records it as an interval.
    pub fn between(self, start: Time, end: Time) {
        if let Some(parts) = self.0 {
            parts.lend([start.0, end.0], parts.library.mark_sized);
        }
    }

    /// Begins an interval, which ends when the result is dropped.
    pub fn begin(self) -> Span {
        Span((self.0).map_or(0, |parts| {
            parts.lend([0, 0], parts.library.span_begin_sized)
        }))
    }
}

/// An interval on the thread that began it. Any thread may drop it.
#[derive(Debug)]
#[must_use = "the interval ends when this is dropped"]
pub struct Span(u64);

impl Drop for Span {
    fn drop(&mut self) {
        if let Some(library) = library() {
            // SAFETY: any id is allowed.
            unsafe { (library.span_end)(self.0) }
        }
    }
}

/// Instants that follow one piece of work from thread to thread.
#[derive(Debug)]
pub struct Flow(u64);

// SAFETY, for each call: the text outlives it, and any id is allowed.
impl Flow {
    /// Marks its first step.
    pub fn begin(name: impl Display) -> Self {
        Self(library().map_or(0, |library| unsafe {
            (library.flow_begin)(CText::new(&name).as_ptr())
        }))
    }

    /// Marks a further step.
    pub fn step(&self, name: impl Display) {
        if let Some(library) = recording_library() {
            unsafe { (library.flow_step)(self.0, CText::new(&name).as_ptr()) }
        }
    }

    /// Marks its last step.
    pub fn end(self, name: impl Display) {
        if let Some(library) = recording_library() {
            unsafe { (library.flow_end)(self.0, CText::new(&name).as_ptr()) }
        }
    }
}
