//! Numbered things, sorted into square cells by their bounds.

use glam::{IVec2, Vec2};

#[derive(Clone, Debug)]
pub(super) struct Cells {
    origin: Vec2,
    side: f32,
    size: IVec2,
    /// Where each cell's part of `items` begins, and last where they end.
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Cells {
    /// Each of the `things` is a number with its lowest and its highest corner.
    pub fn new(things: &[(u32, Vec2, Vec2)], least_side: f32) -> Self {
        let low = things.iter().map(|it| it.1).reduce(Vec2::min).unwrap_or_default();
        let span = things.iter().map(|it| it.2).reduce(Vec2::max).unwrap_or_default() - low;
        // A few things that are far apart get large cells, not many.
        let side = (span.x * span.y / (16 * things.len() + 1) as f32).sqrt().max(least_side);
        let size = (span / side).as_ivec2() + 1;
        let mut cells = Self { origin: low, side, size, starts: Vec::new(), items: Vec::new() };
        let mut starts = vec![0; (size.x * size.y) as usize + 1];
        for &(_, low, high) in things {
            cells.covering(low, high).for_each(|cell| starts[cell] += 1);
        }
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let mut items = vec![0; starts[starts.len() - 1] as usize];
        for &(number, low, high) in things.iter().rev() {
            for cell in cells.covering(low, high) {
                starts[cell] -= 1;
                items[starts[cell] as usize] = number;
            }
        }
        (cells.starts, cells.items) = (starts, items);
        cells
    }

    fn cell(&self, point: Vec2) -> IVec2 {
        ((point - self.origin) / self.side).as_ivec2().clamp(IVec2::ZERO, self.size - 1)
    }

    fn covering(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = usize> + use<> {
        let (low, high, width) = (self.cell(low), self.cell(high), self.size.x);
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| (y * width + x) as usize))
    }

    /// The things that may touch that box, some of them several times.
    pub fn near(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = u32> {
        let part = |cell: usize| self.starts[cell] as usize..self.starts[cell + 1] as usize;
        self.covering(low, high).flat_map(move |cell| &self.items[part(cell)]).copied()
    }

    /// Whether that box reaches into every cell.
    pub fn is_within(&self, low: Vec2, high: Vec2) -> bool {
        self.cell(low) == IVec2::ZERO && self.cell(high) == self.size - 1
    }
}
