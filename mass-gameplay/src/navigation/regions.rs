//! The parts of a grid that are cut off from each other. They answer "is there a way?" without a
//! search, and let a flow field hold only the cells that can reach its goal.

/// The free slots of a grid, sorted by region.
#[derive(Clone, Debug)]
pub(super) struct Regions {
    slots: Vec<u32>,
    /// Where each region starts in `slots`, and where the last ends.
    starts: Vec<usize>,
    /// For each free slot, its region and its rank within that.
    places: Vec<(u32, u32)>,
}

const UNSEEN: (u32, u32) = (u32::MAX, 0);

/// The slots before and after one, along x and then along y.
#[inline]
pub(super) fn beside(slot: usize, stride: usize) -> [usize; 4] {
    [slot - 1, slot + 1, slot - stride, slot + stride]
}

impl Regions {
    pub fn of(open: &[bool], stride: usize) -> Self {
        let mut places = vec![UNSEEN; open.len()];
        let (mut slots, mut starts) = (Vec::new(), vec![0]);
        for first in 0..open.len() {
            if !open[first] || places[first] != UNSEEN {
                continue;
            }
            let (region, start) = (starts.len() as u32 - 1, slots.len());
            places[first] = (region, 0);
            slots.push(first as u32);
            let mut next = start;
            while let Some(&slot) = slots.get(next) {
                for exit in beside(slot as usize, stride) {
                    if open[exit] && places[exit] == UNSEEN {
                        places[exit] = (region, 0);
                        slots.push(exit as u32);
                    }
                }
                next += 1;
            }
            // Ranks go row by row, so that neighbours are near each other in a field's memory.
            slots[start..].sort_unstable();
            for (rank, &slot) in (0..).zip(&slots[start..]) {
                places[slot as usize].1 = rank;
            }
            starts.push(slots.len());
        }
        Self { slots, starts, places }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|span| &self.slots[span[0]..span[1]])
    }

    /// Both slots are free.
    #[inline]
    pub fn joins(&self, a: usize, b: usize) -> bool {
        self.places[a].0 == self.places[b].0
    }

    #[inline]
    pub fn rank(&self, slot: usize) -> usize {
        self.places[slot].1 as usize
    }

    /// The region of a free slot, by rank.
    pub fn around(&self, slot: usize) -> &[u32] {
        let region = self.places[slot].0 as usize;
        &self.slots[self.starts[region]..self.starts[region + 1]]
    }
}
