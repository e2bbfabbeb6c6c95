//! Reads a `.map` file: a header, then one character per cell.

use std::io::Read;

use crate::limits::MAP_SIDE;
use crate::navigation::grid::check_size;
use crate::navigation::text::{self, Lines, ReadError, quote};
use crate::navigation::{GridMap, Terrain};

impl GridMap {
    /// Reads a Moving AI `.map` file.
    ///
    /// `.`, `G` and `S` are ground, and `@`, `O` and `T` are walls. `W` is water: an agent that is
    /// in it can cross it, but none gets in or out. On the grid, `S` has the area `swamp` and `W`
    /// the area `water`.
    ///
    /// ```text
    /// type octile
    /// height 3
    /// width 5
    /// map
    /// ..@..
    /// .....
    /// ..T.W
    /// ```
    ///
    /// Any line ending, blank lines, trailing spaces, and UTF-8 or UTF-16 with a byte-order mark
    /// are fine.
    ///
    /// # Errors
    /// If it cannot be read, is past a [limit](crate::limits), or is malformed.
    pub fn read(source: impl Read) -> Result<Self, ReadError> {
        text::read(source, parse)
    }
}

fn parse(lines: &mut Lines<'_>) -> Result<GridMap, String> {
    let (width, height) = header(lines)?;
    let mut cells = Vec::with_capacity(width * height);
    for row in 0..height {
        let line = lines.next_with_text().ok_or_else(|| {
            format!("the file ends after {row} of the {height} rows that `height` promises")
        })?;
        for (column, symbol) in line.chars().enumerate() {
            cells.push(terrain(symbol).map_err(|it| format!("column {}: {it}", column + 1))?);
        }
        let length = cells.len() - row * width;
        if length != width {
            return Err(format!("this row is {length} wide, but `width` is {width}"));
        }
    }
    if lines.next_with_text().is_some() {
        return Err(format!("there are more rows than the {height} that `height` promises"));
    }
    GridMap::new(width, cells).map_err(|error| error.to_string())
}

/// The width and the height.
fn header(lines: &mut Lines<'_>) -> Result<(usize, usize), String> {
    let (mut width, mut height, mut typed) = (None, None, None);
    loop {
        let line = lines.next_with_text();
        let line = line.ok_or("the file ends before the header's last line, `map`")?.trim_start();
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (key, value) = (key.to_ascii_lowercase(), value.trim_start());
        let repeated = match key.as_str() {
            "type" if value.eq_ignore_ascii_case("octile") => typed.replace(()).is_some(),
            "type" => return Err(format!("`type` must be `octile`, not {}", quote(value))),
            "width" => width.replace(side(&key, value)?).is_some(),
            "height" => height.replace(side(&key, value)?).is_some(),
            "map" if value.is_empty() => break,
            _ => {
                return Err(format!(
                    "expected `type octile`, `height N`, `width N` or `map`, but found {}",
                    quote(line)
                ));
            }
        };
        if repeated {
            return Err(format!("`{key}` is given twice"));
        }
    }
    typed.ok_or("`type octile` is missing before `map`")?;
    let height = height.ok_or("`height` is missing before `map`")?;
    let width = width.ok_or("`width` is missing before `map`")?;
    check_size(width, height).map_err(|error| error.to_string())?;
    Ok((width, height))
}

fn side(key: &str, value: &str) -> Result<usize, String> {
    let cells = value.parse().ok().filter(|n| (1..=MAP_SIDE).contains(n));
    cells.ok_or_else(|| {
        format!("`{key}` must be a whole number from 1 to {MAP_SIDE}, not {}", quote(value))
    })
}

fn terrain(symbol: char) -> Result<Terrain, String> {
    match symbol {
        '.' | 'G' => Ok(Terrain::Ground),
        'S' => Ok(Terrain::Swamp),
        '@' | 'O' => Ok(Terrain::Wall),
        'T' => Ok(Terrain::Tree),
        'W' => Ok(Terrain::Water),
        _ => Err(format!(
            "{symbol:?} is not a cell; use `.`, `G` or `S` for ground, `W` for water, and `@`, `O` or `T` for a wall"
        )),
    }
}
