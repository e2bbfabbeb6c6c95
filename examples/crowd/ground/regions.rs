//! The parts of a map that are cut off from each other. Cells that touch only at a corner are not joined.

use super::Map;

/// Each region as a list of its cells.
pub struct Regions {
    cells: Vec<u32>,
    starts: Vec<usize>,
}

impl Regions {
    pub fn of(map: &Map) -> Self {
        let mut seen = vec![false; map.cell_count()];
        let (mut cells, mut starts) = (Vec::new(), vec![0]);
        for first in map.walkable_cells() {
            if std::mem::replace(&mut seen[first], true) {
                continue;
            }
            let mut next = cells.len();
            cells.push(first as u32);
            while let Some(&cell) = cells.get(next) {
                for exit in map.exits(cell as usize).into_iter().flatten() {
                    if !std::mem::replace(&mut seen[exit], true) {
                        cells.push(exit as u32);
                    }
                }
                next += 1;
            }
            starts.push(cells.len());
        }
        Self { cells, starts }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|span| &self.cells[span[0]..span[1]])
    }
}
