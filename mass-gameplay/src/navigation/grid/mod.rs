//! A map laid out in metres, whose cells can be blocked and freed, and have areas and heights.

mod bits;
mod changes;
mod flow;
mod heights;
mod layer;
mod map;
mod path;
mod route;
mod saved;
mod sight;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2};
use mass::{Random, Subsystem};
use serde::Deserialize;

pub use flow::{Flow, FlowField};
pub(super) use flow::{GridFlow, READ_AHEAD};
use layer::GridLayer;
pub(super) use layer::{GridTarget, GridView};
pub(super) use map::check_size;
pub use map::{GridMap, Terrain};
pub use path::GridPath;
pub(super) use route::NavRoute;

use super::area::{Areas, Filter};
use super::class::Layers;
use super::link::area_and_link_methods;
use super::regions::Tiled;
use super::revision::{Edits, hash_floats};
use super::{AreaId, NavArea, NavError, NavLink};
use crate::limits::MAP_METRES;
use crate::movement::WallCell;

/// Where agents can walk. Columns run along x and rows along y, and all beyond the edge is wall.
///
/// The host inserts it. Agents whom a change concerns are re-routed from their next tick on.
///
/// ```
/// use mass_gameplay::Terrain::{Ground, Wall};
/// use mass_gameplay::{GridMap, NavGrid, glam::ivec2};
///
/// let map = GridMap::new(3, vec![Ground, Wall, Ground, Ground, Ground, Ground])?;
/// let grid = NavGrid::new(&map, 2.0)?;
/// assert_eq!(grid.path(ivec2(0, 0), ivec2(2, 0))?.cells().len(), 5);
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Subsystem, Clone, Debug, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(try_from = "saved::Saved<'static>")]
pub struct NavGrid {
    frame: GridLayout,
    /// Row by row.
    cells: Vec<Cell>,
    /// A hash of each row, by which a change is found without reading the others.
    row_hashes: Vec<u64>,
    /// A hash of the frame and of all cells.
    hash: u64,
    /// One for each cell; none on a flat grid.
    heights: Arc<Vec<f32>>,
    areas: Areas,
    links: Edits<NavLink>,
    layers: Layers<GridLayer>,
}

/// Where the cells lie.
#[derive(Clone, Copy, Debug, PartialEq)]
struct GridLayout {
    size: IVec2,
    corner: Vec2,
    cell_size: f32,
}

impl GridLayout {
    #[inline]
    fn in_cells(&self, point: Vec2) -> DVec2 {
        (point.as_dvec2() - self.corner.as_dvec2()) / f64::from(self.cell_size)
    }

    #[inline]
    fn cell_at(&self, point: Vec2) -> IVec2 {
        let at = self.in_cells(point);
        let along = |at: f64, size: i32| if at >= 0.0 { (at as i32).min(size) } else { -1 };
        IVec2::new(along(at.x, self.size.x), along(at.y, self.size.y))
    }

    #[inline]
    fn centre(&self, cell: IVec2) -> Vec2 {
        self.corner + (cell.as_vec2() + 0.5) * self.cell_size
    }

    /// The cell's position, row by row; `None` off the map.
    #[inline]
    fn index(&self, cell: IVec2) -> Option<usize> {
        let is_inside = cell.as_uvec2().cmplt(self.size.as_uvec2()).all();
        is_inside.then(|| (cell.y * self.size.x + cell.x) as usize)
    }
}

/// The cells from `low` to `high`, row by row.
fn cells_between(low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> {
    (low.y..high.y + 1).flat_map(move |y| (low.x..high.x + 1).map(move |x| IVec2::new(x, y)))
}

/// What a cell is, in the two low bits, and its area in the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Cell(u8);

impl Cell {
    const WALL: u8 = 0;
    const LAND: u8 = 1;
    const WATER: u8 = 2;

    fn new(medium: u8, area: AreaId) -> Self {
        Self(medium | area.0 << 2)
    }

    #[inline]
    fn medium(self) -> u8 {
        self.0 & 3
    }

    #[inline]
    fn area(self) -> AreaId {
        AreaId(self.0 >> 2)
    }

    /// Saved routes hold the revision of their grid, so plain land and walls must keep these hashes.
    #[inline]
    fn hash(self, cell: IVec2, width: i32) -> u64 {
        let slot = ((cell.y + 1) * (width + 2) + cell.x + 1) as u64;
        if self.0 == 0 { 0 } else { Random::new(slot | u64::from(self.0 - 1) << 32).u64() }
    }
}

impl NavGrid {
    pub(super) fn areas(&self) -> &Areas {
        &self.areas
    }

    /// The map with cells of that many metres, and the outer corner of cell (0, 0) at the origin.
    /// Swamp and water get the areas `swamp` and `water`, which cost as much as plain ground.
    ///
    /// # Errors
    /// If a cell is under 0.01 m, or the map reaches past [`MAP_METRES`].
    pub fn new(map: &GridMap, cell_size: f32) -> Result<Self, NavError> {
        Self::with_corner(map, cell_size, Vec2::ZERO)
    }

    /// As [`new`](Self::new), with that corner somewhere else.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with_corner(map: &GridMap, cell_size: f32, corner: Vec2) -> Result<Self, NavError> {
        let mut areas = Areas::default();
        let mut area = |terrain, name| match map.cells().contains(&terrain) {
            true => areas.put(NavArea::new(name)),
            false => Ok(AreaId::GROUND),
        };
        let (swamp, water) = (area(Terrain::Swamp, "swamp")?, area(Terrain::Water, "water")?);
        let cell = |terrain: &Terrain| match terrain {
            Terrain::Ground => Cell::new(Cell::LAND, AreaId::GROUND),
            Terrain::Swamp => Cell::new(Cell::LAND, swamp),
            Terrain::Water => Cell::new(Cell::WATER, water),
            Terrain::Wall | Terrain::Tree => Cell::default(),
        };
        let size = IVec2::new(map.width() as i32, map.height() as i32);
        Self::of_cells(
            GridLayout { size, corner, cell_size },
            map.cells().iter().map(cell).collect(),
            areas,
        )
    }

    fn of_cells(frame: GridLayout, cells: Vec<Cell>, areas: Areas) -> Result<Self, NavError> {
        let GridLayout { size, corner, cell_size } = frame;
        if cell_size.is_nan() || cell_size < 0.01 {
            return Err(NavError::CellSize { metres: cell_size });
        }
        let ends = [corner, corner + size.as_vec2() * cell_size].map(|it| it.abs().to_array());
        if let Some(&metres) =
            ends.as_flattened().iter().find(|it| it.is_nan() || **it > MAP_METRES)
        {
            return Err(NavError::Extent { metres });
        }
        let row_hash = |(y, row): (i32, &[Cell])| {
            (0..).zip(row).fold(0, |hash, (x, cell)| hash ^ cell.hash(IVec2::new(x, y), size.x))
        };
        let row_hashes: Vec<u64> = (0..).zip(cells.chunks(size.x as usize)).map(row_hash).collect();
        let hash = hash_floats([corner.x, corner.y, cell_size, size.x as f32, size.y as f32]);
        let hash = row_hashes.iter().fold(hash, |hash, row| hash ^ row);
        let (heights, links, layers) = Default::default();
        Ok(Self { frame, cells, row_hashes, hash, heights, areas, links, layers })
    }

    /// The number of columns and of rows.
    pub fn size(&self) -> IVec2 {
        self.frame.size
    }

    /// The side of a cell, in metres.
    pub fn cell_size(&self) -> f32 {
        self.frame.cell_size
    }

    /// Every cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> + use<> {
        cells_between(IVec2::ZERO, self.frame.size - 1)
    }

    /// The cell under a point. For a point off the map or not finite, it is a cell off the map.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        self.frame.cell_at(point)
    }

    /// The middle of a cell, in metres.
    #[inline]
    pub fn centre(&self, cell: IVec2) -> Vec2 {
        self.frame.centre(cell)
    }

    /// Whether the cell is on the map, and neither blocked nor water.
    #[inline]
    pub fn is_walkable(&self, cell: IVec2) -> bool {
        self.get(cell).medium() == Cell::LAND
    }

    /// Whether the cell is water, which only what is in the water already can cross.
    #[inline]
    pub fn is_water(&self, cell: IVec2) -> bool {
        self.get(cell).medium() == Cell::WATER
    }

    /// Blocks or frees a cell, whatever the map had there. It keeps its area, unless it was water.
    ///
    /// # Errors
    /// If it is off the map.
    pub fn set_walkable(&mut self, cell: IVec2, walkable: bool) -> Result<(), NavError> {
        let area = if self.is_water(cell) { AreaId::GROUND } else { self.get(cell).area() };
        self.set(cell, Cell::new(if walkable { Cell::LAND } else { Cell::WALL }, area))
    }

    /// The cell's area; `None` off the map.
    pub fn area(&self, cell: IVec2) -> Option<AreaId> {
        Some(self.cells[self.frame.index(cell)?].area())
    }

    /// Gives a cell an area.
    ///
    /// # Errors
    /// If it is off the map, or the area is not one of this grid's.
    pub fn set_area(&mut self, cell: IVec2, area: AreaId) -> Result<(), NavError> {
        self.areas.get(area)?;
        self.set(cell, Cell::new(self.get(cell).medium(), area))
    }

    area_and_link_methods!();

    /// Whether some way leads from one cell to the other. Cells that touch only at a corner are
    /// not joined.
    pub fn connects(&self, start: IVec2, goal: IVec2) -> bool {
        self.view_between(start, goal).is_ok()
    }

    /// The walkable cells of each part of the map that is cut off from the rest. A link joins two
    /// parts if it is two-way.
    pub fn regions(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = IVec2>> {
        let (view, mut all) = (self.plain_view(false), BTreeMap::<u32, Vec<IVec2>>::new());
        for cell in self.cells() {
            view.region(view.node(cell))
                .into_iter()
                .for_each(|it| all.entry(it).or_default().push(cell));
        }
        let mut all: Vec<Vec<IVec2>> = all.into_values().collect();
        all.sort_unstable_by_key(|cells| (cells[0].y, cells[0].x));
        all.into_iter().map(Vec::into_iter)
    }

    /// Off the map, a wall.
    #[inline]
    fn get(&self, cell: IVec2) -> Cell {
        self.frame.index(cell).map_or_else(Cell::default, |index| self.cells[index])
    }

    fn set(&mut self, cell: IVec2, value: Cell) -> Result<(), NavError> {
        self.frame.index(cell).ok_or(NavError::OffMap { cell })?;
        if self.write(cell, value) {
            self.refresh(cell, cell);
        }
        Ok(())
    }

    /// Sets a cell of the map without telling the layers, and says whether that changed it.
    fn write(&mut self, cell: IVec2, value: Cell) -> bool {
        let width = self.frame.size.x;
        let old = std::mem::replace(&mut self.cells[(cell.y * width + cell.x) as usize], value);
        let difference = old.hash(cell, width) ^ value.hash(cell, width);
        self.hash ^= difference;
        self.row_hashes[cell.y as usize] ^= difference;
        old != value
    }

    /// Tells the layers that the cells from `low` to `high` have changed.
    fn refresh(&mut self, low: IVec2, high: IVec2) {
        self.layers.update(|layer| layer.refresh(&self.cells, low, high));
    }

    /// For the smallest agents with no costs of their own.
    fn plain_view(&self, swims: bool) -> GridView<'_> {
        self.view(&Filter::default(), 0, swims)
    }

    /// The view in which a cell is open.
    fn view_at(&self, cell: IVec2, swims: bool) -> Result<GridView<'_>, NavError> {
        self.frame.index(cell).ok_or(NavError::OffMap { cell })?;
        Some(self.plain_view(swims)).filter(|it| it.is_open(cell)).ok_or(NavError::Blocked { cell })
    }

    /// The view in which a way leads from one cell to the other.
    fn view_between(&self, start: IVec2, goal: IVec2) -> Result<GridView<'_>, NavError> {
        let swims = self.is_water(start) && self.is_water(goal);
        let view = self.view_at(start, swims).and(self.view_at(goal, swims))?;
        let is_joined = view.reaches(view.node(start), view.node(goal));
        if is_joined { Ok(view) } else { Err(NavError::Unreachable { start, goal }) }
    }

    /// A hash of all that routes depend on.
    #[inline]
    pub(super) fn revision(&self) -> u64 {
        self.hash ^ self.areas.hash() ^ self.links.hash()
    }

    /// The corner of a cell that has the least x and y, in metres.
    pub(super) fn corner_of(&self, cell: IVec2) -> Vec2 {
        self.frame.corner + cell.as_vec2() * self.frame.cell_size
    }

    pub(super) fn has_areas(&self) -> bool {
        self.areas.hash() != 0
    }

    /// Whether the point is in a blocked cell of the map.
    pub(super) fn is_in_a_wall(&self, point: Vec2) -> bool {
        self.frame
            .index(self.cell_at(point))
            .is_some_and(|index| self.cells[index].medium() == Cell::WALL)
    }

    /// What a cell is to movement.
    #[inline]
    pub(super) fn wall_cell(&self, cell: IVec2) -> WallCell {
        match self.get(cell).medium() {
            Cell::LAND => WallCell::Free,
            Cell::WATER => WallCell::Water,
            _ => WallCell::Blocked,
        }
    }
}
