//! Reads a `.scen` file: a version, then one trip per row.

use std::io::Read;

use glam::IVec2;

use crate::limits::MAP_SIDE;
use crate::navigation::text::{self, Lines, ReadError, quote};
use crate::navigation::{GridMap, Terrain};

/// The trips of a Moving AI `.scen` file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// In the order of the file.
    pub rows: Vec<ScenarioRow>,
}

/// One trip between two cells of the map. No way need lead from one to the other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScenarioRow {
    /// The file's class of difficulty.
    pub bucket: u32,
    /// A column and a row.
    pub start: IVec2,
    /// A column and a row.
    pub goal: IVec2,
    /// The length of a shortest path in cells, as the file gives it.
    pub optimal_length: f64,
}

impl Scenario {
    /// Reads the trips across `map`. The map's name in the file is ignored.
    ///
    /// A `.scen` file has the line `version 1`, and then rows of bucket, map name, width, height,
    /// start x, start y, goal x, goal y and optimal length. Tabs, spaces, semicolons or commas
    /// separate them. A trip may be impossible.
    ///
    /// # Errors
    /// If it cannot be read, is too large or malformed, or is for another map: a row has another size
    /// or a cell off the map, or at least half of the rows start in a wall.
    pub fn read(source: impl Read, map: &GridMap) -> Result<Self, ReadError> {
        text::read(source, |lines| parse(lines, map))
    }
}

fn parse(lines: &mut Lines<'_>, map: &GridMap) -> Result<Scenario, String> {
    let first = lines.next_with_text().ok_or("the file is empty; expected `version 1`")?;
    let is_version = matches!(fields(first)[..], [word, version]
        if word.eq_ignore_ascii_case("version") && decimal(version) == Some(1.0));
    if !is_version {
        return Err(format!("expected `version 1`, but found {}", quote(first)));
    }
    let (mut rows, mut in_walls) = (Vec::new(), Vec::new());
    while let Some(line) = lines.next_with_text() {
        let row = row(line, map)?;
        if map.terrain(row.start).is_some_and(|it| !it.is_walkable() && it != Terrain::Water) {
            in_walls.push((lines.number, row.start));
        }
        rows.push(row);
    }
    if let Some(&(line, IVec2 { x, y })) =
        in_walls.first().filter(|_| 2 * in_walls.len() >= rows.len())
    {
        lines.number = line;
        let (count, all) = (in_walls.len(), rows.len());
        return Err(format!(
            "the start ({x}, {y}) is a wall, as in {count} of the {all} rows; is this the right map?"
        ));
    }
    Ok(Scenario { rows })
}

/// Editors turn tabs into spaces. Spreadsheets add quotes, and write semicolons or commas.
fn fields(line: &str) -> Vec<&str> {
    // Beside a tab or a semicolon, or alone, a comma is a decimal one.
    let commas = !line.contains(['\t', ';']) && line.matches(',').count() > 1;
    let parts = |c: char| c.is_whitespace() || c == '"' || c == ';' || (commas && c == ',');
    line.split(parts).filter(|it| !it.is_empty()).collect()
}

fn decimal(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0)
}

fn whole(what: &str, text: &str) -> Result<u32, String> {
    let number = decimal(text).filter(|it| it.fract() == 0.0 && *it <= f64::from(u32::MAX));
    let wrong = || format!("the {what} must be a whole number, zero or more, not {}", quote(text));
    number.map(|it| it as u32).ok_or_else(wrong)
}

fn row(line: &str, map: &GridMap) -> Result<ScenarioRow, String> {
    let fields = fields(line);
    // The map's name may have spaces in it, so the numbers are counted from the end.
    let [bucket, _, .., width, height, start_x, start_y, goal_x, goal_y, length] = fields[..]
    else {
        return Err(format!(
            "this row has {} of the 9 fields: bucket, map, width, height, start x, start y, goal x, goal y, length",
            fields.len()
        ));
    };
    let bucket = whole("bucket", bucket)?;
    let size = (whole("width", width)? as usize, whole("height", height)? as usize);
    if size != (map.width(), map.height()) {
        let (width, height) = (map.width(), map.height());
        return Err(format!(
            "this row is for a map of {} x {} cells, but the map has {width} x {height}",
            size.0, size.1
        ));
    }
    let cell = |what: &str, x, y| {
        let (x, y) = (whole(what, x)?, whole(what, y)?);
        let cell = IVec2::from([x, y].map(|it| it.min(MAP_SIDE as u32) as i32));
        map.terrain(cell)
            .map(|_| cell)
            .ok_or_else(|| format!("the {what} ({x}, {y}) is off the map"))
    };
    Ok(ScenarioRow {
        bucket,
        start: cell("start", start_x, start_y)?,
        goal: cell("goal", goal_x, goal_y)?,
        optimal_length: decimal(length).ok_or_else(|| {
            format!("the length must be a number, zero or more, not {}", quote(length))
        })?,
    })
}
