//! The parts of a grid that are cut off from each other. They answer "is there a way?" without a
//! search, and let a flow field hold only the cells that can reach its goal.

/// The free slots of a grid, sorted by region.
#[derive(Clone, Debug)]
pub(super) struct Regions {
    slots: Vec<u32>,
    /// Where each region starts in `slots`, and where the last ends.
    starts: Vec<usize>,
    /// The region and the rank of each slot.
    places: Vec<RegionSlot>,
    /// For each slot, whether it and all eight round it are free.
    in_the_open: Vec<bool>,
}

/// Where a slot stands among the regions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct RegionSlot {
    pub region: u32,
    /// Its position among the slots of its region.
    pub rank: u32,
}

impl RegionSlot {
    /// Stands for a blocked slot, which is in no region.
    pub const NONE: Self = Self { region: u32::MAX, rank: u32::MAX };
}

/// The slots before and after one, along x and then along y.
#[inline]
pub(super) fn beside(slot: usize, stride: usize) -> [usize; 4] {
    [slot - 1, slot + 1, slot - stride, slot + stride]
}

impl Regions {
    pub fn of(open: &[bool], stride: usize) -> Self {
        let mut places = vec![RegionSlot::NONE; open.len()];
        let (mut slots, mut starts) = (Vec::new(), vec![0]);
        for first in 0..open.len() {
            if !open[first] || places[first] != RegionSlot::NONE {
                continue;
            }
            let (region, start) = (starts.len() as u32 - 1, slots.len());
            places[first].region = region;
            slots.push(first as u32);
            let mut next = start;
            while let Some(&slot) = slots.get(next) {
                for exit in beside(slot as usize, stride) {
                    if open[exit] && places[exit] == RegionSlot::NONE {
                        places[exit].region = region;
                        slots.push(exit as u32);
                    }
                }
                next += 1;
            }
            // Ranks go row by row, so that neighbours are near each other in a field's memory.
            slots[start..].sort_unstable();
            for (rank, &slot) in (0..).zip(&slots[start..]) {
                places[slot as usize].rank = rank;
            }
            starts.push(slots.len());
        }
        let free = |middle: usize| open[middle - 1..=middle + 1] == [true; 3];
        let in_the_open =
            |slot| open[slot] && [slot - stride, slot, slot + stride].into_iter().all(free);
        Self { slots, starts, places, in_the_open: (0..open.len()).map(in_the_open).collect() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|span| &self.slots[span[0]..span[1]])
    }

    /// Whether two slots are in one region. At least one of them must be free.
    #[inline]
    pub fn joins(&self, a: usize, b: usize) -> bool {
        self.places[a].region == self.places[b].region
    }

    #[inline]
    pub fn place(&self, slot: usize) -> RegionSlot {
        self.places[slot]
    }

    #[inline]
    pub fn rank(&self, slot: usize) -> usize {
        self.places[slot].rank as usize
    }

    #[inline]
    pub fn is_in_the_open(&self, slot: usize) -> bool {
        self.in_the_open[slot]
    }

    /// The slots of the region that a free slot is in, by rank.
    pub fn around(&self, slot: usize) -> &[u32] {
        let region = self.places[slot].region as usize;
        &self.slots[self.starts[region]..self.starts[region + 1]]
    }
}
