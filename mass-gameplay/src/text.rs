//! The bytes of a file as text, for every reader of files.

use std::borrow::Cow;

pub(crate) const NOT_UTF_8: &str = "this line is not UTF-8; save the file as UTF-8";

pub(crate) struct Decoded<'a> {
    /// Without the byte-order mark, and with U+FFFD in place of what could not be decoded.
    pub text: Cow<'a, str>,
    pub is_utf_16: bool,
    is_malformed: bool,
}

/// UTF-8, or UTF-16 if a byte-order mark says so.
pub(crate) fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text, is_utf_16: encoding != encoding_rs::UTF_8, is_malformed }
}

impl Decoded<'_> {
    /// If some bytes could not be decoded, the first line that has a U+FFFD.
    pub fn malformed_line(&self) -> Option<usize> {
        let offset = self.is_malformed.then(|| self.text.find(char::REPLACEMENT_CHARACTER))??;
        Some(line_at(self.text.as_bytes(), offset))
    }
}

/// Counted from 1, with any of the three kinds of line end.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    let ends = |&nth: &usize| {
        text[nth] == b'\n' || (text[nth] == b'\r' && text.get(nth + 1) != Some(&b'\n'))
    };
    (0..offset.min(text.len())).filter(ends).count() + 1
}
