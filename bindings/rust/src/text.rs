//! Turns Rust's strings into C's. A zero byte inside one ends it.

use std::fmt::{self, Display, Write};
use std::ptr;

use crate::library::Text;

const SHORT_BYTES: usize = 256;

/// A text that needs no allocation unless it is long.
pub struct CText {
    short: [u8; SHORT_BYTES],
    length: usize,
    long: Vec<u8>,
}

impl CText {
    pub fn new(value: &dyn Display) -> Self {
        let mut text = Self {
            short: [0; SHORT_BYTES],
            length: 0,
            long: Vec::new(),
        };
        // A value that fails to format itself keeps what it has written.
        let _ = write!(text, "{value}");
        text
    }

    /// It is valid while `self` neither moves nor changes.
    pub fn as_ptr(&self) -> Text {
        if self.long.is_empty() {
            self.short.as_ptr().cast()
        } else {
            self.long.as_ptr().cast()
        }
    }
}

impl Write for CText {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let end = self.length + piece.len();
        if end < SHORT_BYTES {
            self.short[self.length..end].copy_from_slice(piece.as_bytes());
        } else {
            if self.long.pop().is_none() {
                self.long.extend(&self.short[..self.length]);
            }
            self.long.extend(piece.as_bytes());
            self.long.push(0);
        }
        self.length = end;
        Ok(())
    }
}

pub fn or_null(text: &Option<CText>) -> Text {
    text.as_ref().map_or(ptr::null(), CText::as_ptr)
}

/// For the literals that macros pass.
pub const fn terminated(text: &'static str) -> Text {
    let bytes = text.as_bytes();
    assert!(!bytes.is_empty() && bytes[bytes.len() - 1] == 0);
    bytes.as_ptr().cast()
}
