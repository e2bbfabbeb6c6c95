//! The grid in a snapshot.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::{AreaId, Areas, Cell, Edits, GridLayout, NavError, NavGrid, NavLink, check_size};

#[derive(Serialize, Deserialize)]
pub(super) struct Saved<'a> {
    corner: Vec2,
    cell_size: f32,
    width: usize,
    /// `.` for a free cell, `W` for water and `@` for a blocked one.
    cells: String,
    /// A byte for each cell, unless all are plain ground.
    #[serde(default)]
    cell_areas: ByteBuf,
    /// A little-endian `f32` for each cell, unless the grid is flat.
    #[serde(default)]
    heights: ByteBuf,
    #[serde(default)]
    areas: Cow<'a, Areas>,
    #[serde(default)]
    links: Cow<'a, Edits<NavLink>>,
}

impl Serialize for NavGrid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let GridLayout { size, corner, cell_size } = self.frame;
        let symbols = self.cells.iter().map(|cell| b"@.W@"[usize::from(cell.medium())]);
        let cell_areas: Vec<u8> = if self.has_areas() {
            self.cells.iter().map(|it| it.area().0).collect()
        } else {
            Vec::new()
        };
        let heights: Vec<u8> = self.heights.iter().flat_map(|it| it.to_le_bytes()).collect();
        Saved {
            corner,
            cell_size,
            width: size.x as usize,
            cells: String::from_utf8(symbols.collect()).expect("the symbols are ASCII"),
            cell_areas: cell_areas.into(),
            heights: heights.into(),
            areas: Cow::Borrowed(&self.areas),
            links: Cow::Borrowed(&self.links),
        }
        .serialize(serializer)
    }
}

impl TryFrom<Saved<'_>> for NavGrid {
    type Error = NavError;

    fn try_from(saved: Saved<'_>) -> Result<Self, NavError> {
        let Saved { corner, cell_size, width, cells, cell_areas, heights, areas, links } = saved;
        let count = cells.len();
        if !count.is_multiple_of(width) {
            return Err(NavError::RaggedMap { width, cells: count });
        }
        check_size(width, count / width.max(1))?;
        let are_whole =
            [0, count].contains(&cell_areas.len()) && [0, 4 * count].contains(&heights.len());
        NavError::unless(
            are_whole,
            "a grid needs an area and a height for each cell, or for none",
        )?;
        let used = links.iter().map(|it| it.1.area.0).chain(cell_areas.iter().copied()).max();
        areas.get(AreaId(used.unwrap_or(0)))?;
        let heights: Vec<f32> =
            heights.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect();
        heights.iter().try_for_each(|&it| super::heights::check(it))?;

        let cell = |(at, symbol): (usize, u8)| {
            let medium = match symbol {
                b'.' => Cell::LAND,
                b'W' => Cell::WATER,
                _ => Cell::WALL,
            };
            Cell::new(medium, AreaId(cell_areas.get(at).copied().unwrap_or(0)))
        };
        let frame = GridLayout {
            size: IVec2::new(width as i32, (count / width) as i32),
            corner,
            cell_size,
        };
        let grid = Self::of_cells(
            frame,
            cells.bytes().enumerate().map(cell).collect(),
            areas.into_owned(),
        )?;
        Ok(Self { heights: Arc::new(heights), links: links.into_owned(), ..grid })
    }
}
