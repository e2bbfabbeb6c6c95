//! Reads the file of `--routes`.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use mass_gameplay::glam::Vec3;
use mass_gameplay::limits::MAP_METRES;

const MOST_BYTES: usize = 64 << 20;

const COLUMNS: [&str; 6] = ["start_x", "start_y", "start_z", "goal_x", "goal_y", "goal_z"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Route {
    pub start: Vec3,
    pub goal: Vec3,
}

/// The header names the columns, in any order. Further ones are ignored.
pub fn read(source: impl Read) -> Result<Vec<Route>> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MOST_BYTES,
        "the file is larger than the limit of {} MiB",
        MOST_BYTES >> 20
    );
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    // Where a comma is the decimal mark, spreadsheets separate by semicolons or tabs.
    let header = text.trim_start().lines().next().unwrap_or_default();
    let delimiter = [b';', b'\t']
        .into_iter()
        .find(|&it| header.trim_end().contains(char::from(it)) && !header.contains(','))
        .unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = reader
        .from_reader(text.as_bytes())
        .into_records()
        .filter(|row| !row.as_ref().is_ok_and(|row| row.iter().all(str::is_empty)));

    let expected = COLUMNS.join(",");
    let header = rows
        .next()
        .with_context(|| format!("the file is empty; expected the header `{expected}`"))??;
    let mut positions = [0; 6];
    for (position, name) in positions.iter_mut().zip(COLUMNS) {
        let found = header.iter().position(|it| it.eq_ignore_ascii_case(name));
        *position = found.with_context(|| {
            let shown: String =
                header.iter().collect::<Vec<&str>>().join(",").chars().take(60).collect();
            format!("the header has no `{name}`; expected `{expected}`, not {shown:?}")
        })?;
    }
    rows.map(|row| {
        let row = row?;
        let mut numbers = [0.0; 6];
        for ((number, position), name) in numbers.iter_mut().zip(positions).zip(COLUMNS) {
            let field = row.get(position).unwrap_or_default();
            let parsed = field.replace(',', ".").parse().ok().filter(|it: &f32| it.abs() <= MAP_METRES);
            *number = parsed.with_context(|| {
                // A row's position is that of the blank lines before it.
                let start = row.position().map_or(0, |it| it.byte() as usize);
                let line = text[..text.len() - text[start..].trim_start_matches('\n').len()].matches('\n').count() + 1;
                let shown: String = field.chars().take(24).collect();
                format!("line {line}: `{name}` must be a number within {MAP_METRES} m of zero, not {shown:?}")
            })?;
        }
        Ok(Route { start: Vec3::from_slice(&numbers), goal: Vec3::from_slice(&numbers[3..]) })
    })
    .collect()
}
