//! The map with the scenery that the picture shows. Everything beyond its edge counts as a wall.

use mass_gameplay::{GridMap, NavError, NavGrid, Terrain as Symbol};

/// What covers one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terrain {
    Street,
    Lawn,
    /// `roof` only picks a colour in the picture.
    Building {
        roof: u8,
    },
    Tree,
    Water,
}

impl Terrain {
    pub fn is_walkable(self) -> bool {
        matches!(self, Self::Street | Self::Lawn)
    }
}

/// Cells are numbered row by row from the top left corner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    width: usize,
    cells: Vec<Terrain>,
}

impl Map {
    pub fn new(width: usize, cells: Vec<Terrain>) -> Self {
        assert!(!cells.is_empty() && cells.len().is_multiple_of(width));
        Self { width, cells }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    pub fn terrain(&self, column: i32, row: i32) -> Option<Terrain> {
        let (column, row) = (usize::try_from(column).ok()?, usize::try_from(row).ok()?);
        (column < self.width).then(|| self.cells.get(row * self.width + column).copied()).flatten()
    }

    pub fn is_walkable(&self, column: i32, row: i32) -> bool {
        self.terrain(column, row).is_some_and(Terrain::is_walkable)
    }

    /// With the water, if agents may start there.
    pub fn free_cells(&self, with_water: bool) -> usize {
        self.cells
            .iter()
            .filter(|&&cell| cell.is_walkable() || (with_water && cell == Terrain::Water))
            .count()
    }

    pub fn grid(&self, cell_size: f32) -> Result<NavGrid, NavError> {
        let symbol = |cell: &Terrain| match cell {
            Terrain::Street | Terrain::Lawn => Symbol::Ground,
            Terrain::Water => Symbol::Water,
            Terrain::Building { .. } | Terrain::Tree => Symbol::Wall,
        };
        NavGrid::new(&GridMap::new(self.width, self.cells.iter().map(symbol).collect())?, cell_size)
    }
}

impl From<&GridMap> for Map {
    fn from(map: &GridMap) -> Self {
        let scenery = |symbol: &Symbol| match symbol {
            Symbol::Ground => Terrain::Street,
            Symbol::Swamp => Terrain::Lawn,
            Symbol::Tree => Terrain::Tree,
            Symbol::Water => Terrain::Water,
            _ => Terrain::Building { roof: 0 },
        };
        Self::new(map.width(), map.cells().iter().map(scenery).collect())
    }
}
