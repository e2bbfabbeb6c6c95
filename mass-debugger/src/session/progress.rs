//! Notices when the simulation has gone back, as in a rollback.

/// After going back further than this, as to an old save, no frame counts as run again.
const LONGEST_ROLLBACK: u64 = 120;

/// A frame's number is how many frames have ended after it.
#[derive(Default)]
pub(crate) struct Progress {
    /// The frame that has run last, or that the simulation has been put at.
    pub frame: u64,
    /// Whether that frame had run before.
    pub is_rerun: bool,
    furthest: u64,
    pub rollbacks: u64,
}

impl Progress {
    /// Takes note of the world's frame, and says whether that is earlier than expected.
    pub fn has_gone_back_to(&mut self, frame: u64) -> bool {
        let has_gone_back = frame < std::mem::replace(&mut self.frame, frame);
        self.rollbacks += u64::from(has_gone_back);
        if !(frame..=frame.saturating_add(LONGEST_ROLLBACK)).contains(&self.furthest) {
            self.furthest = frame;
        }
        has_gone_back
    }

    /// How many of the next frames have run before.
    pub fn frames_to_rerun(&self) -> u64 {
        self.furthest - self.frame
    }

    pub fn begin_frame(&mut self) {
        self.is_rerun = self.frames_to_rerun() > 0;
        self.frame += 1;
        self.furthest = self.furthest.max(self.frame);
    }
}
