//! Starts, pauses, saves and stops recordings of this process.

use std::ffi::{CStr, CString};
use std::fmt;
use std::mem::size_of;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::library::{self, library, Library, Text};

pub const NOT_INSTALLED: &str = "cannot find libtokay.so.0; install tokay, or put it on the PATH";

/// Why a recording could not be started, changed or saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// What times the samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampler {
    /// The best that the machine allows.
    #[default]
    Auto,
    /// Perf events, or an error.
    Inside,
    /// The kernel's tick alone.
    Tick,
}

/// How to record, where the defaults of [`start`] do not serve.
///
/// ```no_run
/// tokay::Options::new().output("run.tokay").rate_hz(200).start()?;
/// # Ok::<(), tokay::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    output: PathBuf,
    threads: String,
    rate_hz: u32,
    sampler: Sampler,
    paused: bool,
    jank: Duration,
    keep_last: Duration,
    max_bytes: u64,
}

impl Options {
    /// All threads at 1,000 Hz, into memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes this file as the recording goes, so that it survives a crash.
    pub fn output(self, path: impl Into<PathBuf>) -> Self {
        Self {
            output: path.into(),
            ..self
        }
    }

    /// Takes a filter, as `tokay record --threads` does.
    pub fn threads(self, filter: impl Into<String>) -> Self {
        Self {
            threads: filter.into(),
            ..self
        }
    }

    /// Samples for each second of a thread's CPU time.
    pub fn rate_hz(self, rate_hz: u32) -> Self {
        Self { rate_hz, ..self }
    }

    /// Chooses the sampler.
    pub fn sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// Keeps nothing until [`resume`].
    pub fn paused(self, paused: bool) -> Self {
        Self { paused, ..self }
    }

    /// The shortest turn of an event loop that is jank.
    pub fn jank(self, jank: Duration) -> Self {
        Self { jank, ..self }
    }

    /// Forgets what is older than this.
    pub fn keep_last(self, keep_last: Duration) -> Self {
        Self { keep_last, ..self }
    }

    /// Forgets the oldest, to stay within this size.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Starts to record this process.
    pub fn start(&self) -> Result<(), Error> {
        let output = c_string(self.output.as_os_str().as_bytes())?;
        let threads = c_string(self.threads.as_bytes())?;
        let options = library::Options {
            size: size_of::<library::Options>(),
            output: output.as_ptr(),
            threads: threads.as_ptr(),
            rate_hz: self.rate_hz,
            sampler: self.sampler as u32,
            flags: self.paused.into(),
            jank_ns: nanoseconds(self.jank),
            keep_last_ns: nanoseconds(self.keep_last),
            max_bytes: self.max_bytes,
        };
        // SAFETY: the options and their texts outlive the call.
        check(|library| unsafe { (library.start)(&options) })
    }
}

pub fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().min(i64::MAX as u128) as u64
}

fn c_string(bytes: &[u8]) -> Result<CString, Error> {
    CString::new(bytes).map_err(|_| Error("a path or filter holds a zero byte".into()))
}

fn check(call: impl FnOnce(&Library) -> Text) -> Result<(), Error> {
    let error = call(library().ok_or_else(|| Error(NOT_INSTALLED.into()))?);
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: an error's text lasts until this thread's next one.
    Err(Error(
        unsafe { CStr::from_ptr(error) }.to_string_lossy().into(),
    ))
}

/// Starts to record all threads of this process into memory, for [`save`] to write.
pub fn start() -> Result<(), Error> {
    Options::new().start()
}

/// Keeps nothing until [`resume`].
pub fn pause() -> Result<(), Error> {
    // SAFETY: it has no preconditions.
    check(|library| unsafe { (library.pause)() })
}

/// Ends a pause.
pub fn resume() -> Result<(), Error> {
    // SAFETY: it has no preconditions.
    check(|library| unsafe { (library.resume)() })
}

/// Writes the recording so far, which goes on, or the one that [`stop`] last ended.
pub fn save(path: impl AsRef<Path>) -> Result<(), Error> {
    let path = c_string(path.as_ref().as_os_str().as_bytes())?;
    // SAFETY: the path outlives the call.
    check(|library| unsafe { (library.save)(path.as_ptr()) })
}

/// Ends the recording, and completes its file if it has one.
pub fn stop() -> Result<(), Error> {
    // SAFETY: it has no preconditions.
    check(|library| unsafe { (library.stop)() })
}

#[inline]
pub fn recording_library() -> Option<&'static Library> {
    // SAFETY: it has no preconditions.
    library().filter(|library| unsafe { (library.is_recording)() } != 0)
}

/// Whether this process is being recorded.
pub fn is_recording() -> bool {
    recording_library().is_some()
}
