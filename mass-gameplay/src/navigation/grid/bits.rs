//! One bit for each cell, kept by rows and by columns, so that a search reads 64 cells at a time.

use glam::IVec2;

/// Lines of bits. The line before the first and the one after the last can be read, and so can 64
/// bits beyond either end of a line. They are all clear.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines {
    words: Vec<u64>,
    stride: usize,
}

impl Lines {
    fn new(length: i32, count: i32) -> Self {
        let stride = length as usize / 64 + 4;
        Self { words: vec![0; stride * (count as usize + 2)], stride }
    }

    #[inline(always)]
    fn place(&self, line: i32, at: i32) -> (usize, u32) {
        ((line + 1) as usize * self.stride + (at + 64) as usize / 64, (at + 64) as u32 % 64)
    }

    /// The 64 bits from that one on, which is the lowest.
    #[inline(always)]
    pub fn window(&self, line: i32, at: i32) -> u64 {
        let (word, shift) = self.place(line, at);
        let pair = &self.words[word..word + 2];
        ((u128::from(pair[1]) << 64 | u128::from(pair[0])) >> shift) as u64
    }

    #[inline(always)]
    fn set(&mut self, line: i32, at: i32, value: bool) {
        let (word, shift) = self.place(line, at);
        self.words[word] = self.words[word] & !(1 << shift) | u64::from(value) << shift;
    }
}

/// The rows, and then the columns. A cell must be on the map, or at most one cell off it.
#[derive(Clone, Debug, Default)]
pub(super) struct Bits(pub [Lines; 2]);

impl Bits {
    pub fn new(size: IVec2) -> Self {
        Self([Lines::new(size.x, size.y), Lines::new(size.y, size.x)])
    }

    #[inline(always)]
    pub fn get(&self, cell: IVec2) -> bool {
        let (word, shift) = self.0[0].place(cell.y, cell.x);
        self.0[0].words[word] >> shift & 1 != 0
    }

    #[inline(always)]
    pub fn set(&mut self, cell: IVec2, value: bool) {
        self.0[0].set(cell.y, cell.x, value);
        self.0[1].set(cell.x, cell.y, value);
    }
}
