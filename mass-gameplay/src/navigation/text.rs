//! Bytes as editors save them, to numbered lines.

use std::fmt;
use std::io::Read;

use crate::limits::{MAP_FILE_BYTES, OBJ_FILE_BYTES};

/// Why a `.map`, `.scen` or `.obj` file cannot be used.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is longer than [`limits::MAP_FILE_BYTES`](crate::limits::MAP_FILE_BYTES).
    #[error("the file is larger than the limit of {} MiB", MAP_FILE_BYTES >> 20)]
    TooLarge,
    /// It is longer than [`limits::OBJ_FILE_BYTES`](crate::limits::OBJ_FILE_BYTES).
    #[error("the file is larger than the limit of {} MiB", OBJ_FILE_BYTES >> 20)]
    ObjTooLarge,
    /// Its text is wrong.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Text {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
}

/// As `Display`, so that `unwrap` and a failing `main` print the sentence.
impl fmt::Debug for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Runs `parse` on the source's lines. Its error is put at the line that it last asked for.
pub(super) fn read<T>(
    source: impl Read,
    parse: impl FnOnce(&mut Lines<'_>) -> Result<T, String>,
) -> Result<T, ReadError> {
    read_at_most(source, (MAP_FILE_BYTES, ReadError::TooLarge), parse)
}

/// As [`read`], with another limit of bytes and its error.
pub(super) fn read_at_most<T>(
    source: impl Read,
    (limit, too_large): (usize, ReadError),
    parse: impl FnOnce(&mut Lines<'_>) -> Result<T, String>,
) -> Result<T, ReadError> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(too_large);
    }
    // A stray byte may be in a name that nothing uses, so it is left for the parser to judge.
    let text = crate::text::decode(&bytes).text;
    // Old DOS editors end a file with Ctrl-Z, which in UTF-16 is half a character.
    let rest = text.trim_end_matches(|c: char| c.is_whitespace() || "\u{1a}\u{fffd}".contains(c));
    let mut lines = Lines { rest, number: 0 };
    parse(&mut lines).map_err(|message| ReadError::Text { line: lines.number, message })
}

pub(super) struct Lines<'a> {
    rest: &'a str,
    /// The line last asked for, counted from 1.
    pub number: usize,
}

impl<'a> Lines<'a> {
    /// The next line without trailing spaces, whether it ends in LF, CRLF or CR.
    fn next(&mut self) -> Option<&'a str> {
        self.number += 1;
        if self.rest.is_empty() {
            return None;
        }
        let end = self.rest.find(['\r', '\n']).unwrap_or(self.rest.len());
        let (line, rest) = self.rest.split_at(end);
        self.rest = ["\r\n", "\r", "\n"]
            .iter()
            .find_map(|ending| rest.strip_prefix(ending))
            .unwrap_or(rest);
        Some(line.trim_end())
    }

    pub fn next_with_text(&mut self) -> Option<&'a str> {
        std::iter::from_fn(|| self.next()).find(|line| !line.is_empty())
    }
}

/// The start of some text, safe to print even if the file is binary.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(24) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
