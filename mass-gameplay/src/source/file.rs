//! Bytes as editors save them, to a tree.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use unicode_normalization::UnicodeNormalization;

use super::depth::too_deep;
use super::{Item, Node};
use crate::fault::{Faults, Place};
use crate::limits::{DEPTH, FILE_BYTES};
use crate::text;

/// One spelling for each accented letter, since systems differ, in file names above all.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

pub(crate) fn normalized(text: &str) -> String {
    composed(text).into_owned()
}

fn too_large() -> String {
    format!("the file is larger than the limit of {} MiB", FILE_BYTES >> 20)
}

/// The path itself, or if it is a folder, the TOML files in it by name.
pub(crate) fn toml_files(path: &Path, faults: &mut Faults) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let listed = path.read_dir().and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listed.unwrap_or_else(|error| {
        faults.push(&Place::of(path), format!("cannot read the folder: {error}"));
        Vec::new()
    });
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if name.ends_with(".toml.txt") {
            faults.push(&Place::of(file), "the name ends in `.txt`; take that off");
        }
        // Editors and macOS leave hidden files of the same extension beside the real ones.
        name.ends_with(".toml") && !name.starts_with('.')
    });
    files.sort();
    files
}

/// The TOML files one folder further down, which [`toml_files`] passes over.
pub(crate) fn nested_toml_files(path: &Path) -> Vec<PathBuf> {
    let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<_> = entries.filter(|entry| entry.is_dir()).collect();
    folders.sort();
    // Nobody asked for these folders, so their faults do not count.
    folders.iter().flat_map(|folder| toml_files(folder, &mut Faults::default())).collect()
}

pub(crate) fn read_file(path: &Path, faults: &mut Faults) -> Option<Node> {
    let at = Place::of(path);
    match bytes_of(path).map_err(|message| (at.clone(), message)).and_then(|it| decode(&it, &at)) {
        Ok(text) => parse(&text, &at, faults),
        Err((at, message)) => {
            faults.push(&at, message);
            None
        }
    }
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => "cannot read it: there is no such file or folder".to_owned(),
        _ => format!("cannot read the file: {error}"),
    };
    // Opening a pipe would wait for ever.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err("this is not a regular file".to_owned());
    }
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(unreadable)?;
    file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn decode(bytes: &[u8], at: &Place) -> Result<String, (Place, String)> {
    let decoded = text::decode(bytes);
    let (at, message) = match (decoded.is_utf_16, decoded.malformed_line()) {
        (false, _) if bytes.contains(&0) => {
            (at.clone(), "the file has zero bytes in it; save it as UTF-8")
        }
        (_, None) => return Ok(decoded.text.into_owned()),
        (false, Some(line)) => (at.on(line), text::NOT_UTF_8),
        (true, Some(_)) => (at.clone(), "the file is broken UTF-16; save it as UTF-8"),
    };
    Err((at, message.to_owned()))
}

/// The tree of a TOML text, unless its syntax has faults.
pub(crate) fn parse(text: &str, at: &Place, faults: &mut Faults) -> Option<Node> {
    if text.len() > FILE_BYTES {
        faults.push(at, too_large());
        return None;
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text = normalized(&text);
    let lines = Lines { at, ends: text.match_indices('\n').map(|(end, _)| end).collect() };
    if let Some(offset) = too_deep(&text) {
        let message = format!("the tables and lists nest more than {DEPTH} deep");
        faults.push(&lines.place(offset), message);
        return None;
    }
    let error = match DeTable::parse(&text) {
        Ok(table) => return Some(Node { at: at.on(1), item: lines.table(table.get_ref()) }),
        Err(error) => error,
    };
    // What a parser finds after its first fault mostly follows from that one.
    let place = error.span().map_or(at.clone(), |span| lines.place(span.start));
    let line = place.line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
    faults.push(&place, format!("this is not TOML: {}{}", error.message().trim(), hint(line)));
    None
}

/// The likely cause of a line's bad syntax, where it is hard to see.
fn hint(line: &str) -> &'static str {
    let line = line.split('#').next().unwrap_or_default();
    let bare: String = line.split(['"', '\'']).step_by(2).collect();
    let decimal_comma =
        |it: &[u8]| it[0].is_ascii_digit() && it[1] == b',' && it[2].is_ascii_digit();
    if bare.trim_start().starts_with("```") {
        "; remove the lines of the Markdown fence"
    } else if bare.contains(['“', '”', '„', '‘', '’']) {
        "; use straight quotes, not curly ones"
    } else if bare.chars().any(|it| !it.is_ascii() && (it.is_whitespace() || it == '\u{200b}')) {
        "; the line has a no-break or other special space, so type its spaces again"
    } else if bare.contains(['−', '–']) {
        "; use a plain `-` for a minus"
    } else if !bare.is_ascii() {
        "; put a name with accents in quotes"
    } else if bare.as_bytes().windows(3).any(decimal_comma) && !bare.contains('[') {
        "; write numbers with a decimal point and no commas"
    } else {
        ""
    }
}

struct Lines<'a> {
    at: &'a Place,
    ends: Vec<usize>,
}

impl Lines<'_> {
    fn place(&self, offset: usize) -> Place {
        self.at.on(self.ends.partition_point(|&end| end < offset) + 1)
    }

    fn table(&self, table: &DeTable<'_>) -> Item {
        let entries = table.iter().map(|(key, value)| {
            (key.get_ref().to_string(), self.node(key.span().start, value.get_ref()))
        });
        Item::Table(entries.collect())
    }

    fn node(&self, offset: usize, value: &DeValue<'_>) -> Node {
        // A number too long to parse is refused where it is read, as one that is not finite.
        let item = match value {
            DeValue::Boolean(value) => Item::Bool(*value),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or(Item::Real(f64::INFINITY), Item::Whole),
            DeValue::Float(number) => Item::number(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::String(text) => Item::Text(text.to_string()),
            DeValue::Datetime(time) => Item::Text(time.to_string()),
            DeValue::Array(list) => {
                Item::List(list.iter().map(|it| self.node(it.span().start, it.get_ref())).collect())
            }
            DeValue::Table(table) => self.table(table),
        };
        Node { at: self.place(offset), item }
    }
}
