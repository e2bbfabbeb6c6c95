//! Which caches a grid's writes may have outdated. Too many is only slow; too few is wrong.

use std::collections::BTreeSet;

use glam::IVec2;

/// The round in which the caches last matched this grid, and the middles of those touched since.
#[derive(Debug)]
pub(super) struct Touched(Option<(u64, BTreeSet<[i32; 2]>)>);

/// No cache has been filled from a copy.
impl Clone for Touched {
    fn clone(&self) -> Self {
        Self::ALL
    }
}

impl Touched {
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

    /// A grid that has missed a round was out of the world, and the caches show another.
    pub fn expect_round(&mut self, round: u64) {
        self.0.take_if(|(own, _)| *own != round);
    }

    pub fn begin_round(&mut self, round: u64) {
        self.0 = Some((round, BTreeSet::new()));
    }
}
