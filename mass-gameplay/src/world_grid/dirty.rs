//! Which caches a grid's writes may have outdated. Naming too many only costs time, while missing
//! one gives stale copies.

use std::collections::BTreeSet;

use glam::IVec2;

/// The round of refreshing in which the caches last matched this grid, and the middle cells of the
/// caches that writes have touched since. `None` stands for all caches.
#[derive(Debug)]
pub(super) struct DirtyCaches(Option<(u64, BTreeSet<[i32; 2]>)>);

/// A clone counts every cache as outdated, since none was filled from it.
impl Clone for DirtyCaches {
    fn clone(&self) -> Self {
        Self::ALL
    }
}

impl DirtyCaches {
    pub const ALL: Self = Self(None);

    pub fn add(&mut self, middles: [IVec2; 9]) {
        if let Some((_, all)) = &mut self.0 {
            all.extend(middles.map(<[i32; 2]>::from));
        }
    }

    #[inline]
    pub fn includes(&self, middle: IVec2) -> bool {
        self.0.as_ref().is_none_or(|(_, all)| all.contains(&middle.to_array()))
    }

    /// Counts every cache as outdated if the grid has missed a round. It was then out of the world,
    /// and the caches show another grid.
    pub fn expect_round(&mut self, round: u64) {
        self.0.take_if(|(own, _)| *own != round);
    }

    pub fn begin_round(&mut self, round: u64) {
        self.0 = Some((round, BTreeSet::new()));
    }
}
