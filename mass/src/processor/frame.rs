//! What the start and the end of a frame do to a world.

use crate::signal::Channels;
use crate::{Error, World};

impl World {
    /// Starts a frame, or changes nothing.
    pub(crate) fn begin_frame(&mut self, dt: f32) -> Result<(), Error> {
        self.subsystems.check_thread()?;
        self.time.begin_frame(dt)?;
        Channels::release_due(self);
        Ok(())
    }

    pub(crate) fn end_frame(&mut self) {
        self.time.end_frame();
        Channels::end_frame(self);
    }
}
