//! Reads a map in the Moving AI benchmark format: a header, then one character per cell.

use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Map, Terrain};

const MAX_SIDE: usize = 4096;
const MAX_CELLS: usize = 2048 * 2048;
const MAX_BYTES: usize = 16 << 20;

/// An error in the text starts with its line number.
pub fn read(source: impl Read) -> Result<Map> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_BYTES,
        "the file is larger than the limit of {} MiB",
        MAX_BYTES >> 20
    );
    let text = decode(&bytes);
    let mut lines = Lines {
        // Old DOS editors end a file with Ctrl-Z.
        rest: text.trim_end_matches(|c: char| c.is_whitespace() || c == '\u{1a}'),
        number: 0,
    };
    parse(&mut lines).with_context(|| format!("line {}", lines.number))
}

/// UTF-8, or the UTF-16 that Windows tools announce with a byte-order mark.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

struct Lines<'a> {
    rest: &'a str,
    /// The line last asked for, counted from 1.
    number: usize,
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

    fn next_with_text(&mut self) -> Option<&'a str> {
        std::iter::from_fn(|| self.next()).find(|line| !line.is_empty())
    }
}

fn parse(lines: &mut Lines) -> Result<Map> {
    let (width, height) = header(lines)?;
    let mut cells = Vec::with_capacity(width * height);
    for row in 0..height {
        let Some(line) = lines.next_with_text() else {
            bail!("the file ends after {row} of the {height} rows that `height` promises");
        };
        for (column, symbol) in line.chars().enumerate() {
            cells.push(terrain(symbol).with_context(|| format!("column {}", column + 1))?);
        }
        let length = cells.len() - row * width;
        ensure!(length == width, "this row is {length} wide, but `width` is {width}");
    }
    ensure!(
        lines.next_with_text().is_none(),
        "there are more rows than the {height} that `height` promises"
    );
    Ok(Map::new(width, cells))
}

/// The width and the height.
fn header(lines: &mut Lines) -> Result<(usize, usize)> {
    let (mut width, mut height, mut typed) = (None, None, false);
    loop {
        let line = lines
            .next_with_text()
            .context("the file ends before the header's last line, `map`")?
            .trim_start();
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (key, value) = (key.to_ascii_lowercase(), value.trim_start());
        let repeated = match key.as_str() {
            "type" => {
                ensure!(
                    value.eq_ignore_ascii_case("octile"),
                    "`type` must be `octile`, not {}",
                    quote(value)
                );
                std::mem::replace(&mut typed, true)
            }
            "width" => width.replace(side(&key, value)?).is_some(),
            "height" => height.replace(side(&key, value)?).is_some(),
            "map" if value.is_empty() => break,
            _ => bail!(
                "expected `type octile`, `height N`, `width N` or `map`, but found {}",
                quote(line)
            ),
        };
        ensure!(!repeated, "`{key}` is given twice");
    }
    ensure!(typed, "`type octile` is missing before `map`");
    let height = height.context("`height` is missing before `map`")?;
    let width = width.context("`width` is missing before `map`")?;
    ensure!(
        width * height <= MAX_CELLS,
        "{width} x {height} cells are more than the limit of {MAX_CELLS}"
    );
    Ok((width, height))
}

fn side(key: &str, value: &str) -> Result<usize> {
    let cells = value.parse().ok().filter(|n| (1..=MAX_SIDE).contains(n));
    cells.ok_or_else(|| {
        let found = quote(value);
        anyhow!("`{key}` must be a whole number from 1 to {MAX_SIDE}, not {found}")
    })
}

fn terrain(symbol: char) -> Result<Terrain> {
    Ok(match symbol {
        '.' | 'G' => Terrain::Street,
        'S' => Terrain::Lawn,
        '@' | 'O' => Terrain::Building { roof: 0 },
        'T' => Terrain::Tree,
        'W' => Terrain::Water,
        _ => bail!(
            "{symbol:?} is not a cell; use `.`, `G` or `S` for ground and `@`, `O`, `T` or `W` for a wall"
        ),
    })
}

/// The start of some text, safe to print even if the file is binary.
fn quote(text: &str) -> String {
    match text.char_indices().nth(24) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
