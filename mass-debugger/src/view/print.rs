//! Printing the user's values, however large they are.

use std::fmt::{self, Debug, Write};

const MAX_BYTES: usize = 2000;

/// Ends the printing when it is full.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(MAX_BYTES - self.0.len());
        self.0.push_str(&text[..fits]);
        if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// The value's `Debug` text, cut off with an ellipsis if it is long.
pub(crate) fn printed(value: &dyn Debug) -> String {
    let mut out = Bounded(String::new());
    if write!(out, "{value:?}").is_err() {
        out.0.push('…');
    }
    out.0
}

/// A type's name without its module paths.
pub(super) fn unqualified(path: &str) -> String {
    let words = path.split_inclusive(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'));
    words.map(|word| word.rsplit("::").next().unwrap_or(word)).collect()
}
