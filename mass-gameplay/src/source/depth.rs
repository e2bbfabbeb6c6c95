//! How deep a text nests, found before it is parsed.
//!
//! The parser limits brackets and dotted keys apart. Together they make a tree that overflows the
//! stack.

use toml_parser::Source;
use toml_parser::lexer::TokenKind::*;

use crate::limits::DEPTH;

/// The offset at which the text first nests past the limit.
pub(super) fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut open) = (0, Vec::new());
    let (mut last, mut has_line_ended) = (Eof, false);
    for token in Source::new(text).lex() {
        let kind = token.kind();
        if matches!(kind, Whitespace | Comment | Newline) {
            has_line_ended |= kind == Newline;
            continue;
        }
        // Between braces a key and its value may be on several lines.
        let goes_on =
            last == Dot || matches!(kind, Dot | Equals | LeftCurlyBracket | LeftSquareBracket);
        if kind == Comma || has_line_ended && !goes_on {
            depth = open.last().copied().unwrap_or(0);
        }
        (last, has_line_ended) = (kind, false);
        match kind {
            Dot => depth += 1,
            LeftCurlyBracket | LeftSquareBracket => {
                depth += 1;
                open.push(depth);
            }
            RightCurlyBracket | RightSquareBracket => depth = open.pop().map_or(0, |it| it - 1),
            _ => {}
        }
        if depth > DEPTH {
            return Some(token.span().start());
        }
    }
    None
}
