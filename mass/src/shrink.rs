//! Giving back the memory that every layer keeps for reuse.

use crate::command::Deferred;
use crate::memory::pages::trim_heap;
use crate::query::QueryCache;
use crate::signal::Channels;
use crate::{Simulation, World};

impl World {
    /// Gives the system the memory that is only kept for reuse: buffers, caches, spare chunks, and the
    /// room of what has gone. Call it after a peak, such as at the end of a level. It changes no result,
    /// and the next frames allocate again.
    ///
    /// It does not [`flush`](Self::flush), which is what frees unused shared values. Twelve bytes stay
    /// for each entity of the peak, since they keep old handles dead. In a simulation, use
    /// [`Simulation::shrink_to_fit`].
    pub fn shrink_to_fit(&mut self) {
        _ = self.each_runner(&mut |runner, _| {
            runner.shrink();
            Ok(())
        });
        self.extension_mut().map(Deferred::shrink);
        self.extension_mut().map(Channels::shrink);
        *self.extension_or(|_| QueryCache::default()) = QueryCache::default();
        self.shrink_links();
        self.shrink_state();
        trim_heap();
    }
}

impl Simulation {
    /// As [`World::shrink_to_fit`], and also for the processors' buffers of commands.
    pub fn shrink_to_fit(&mut self) {
        self.schedule.shrink();
        self.world.shrink_to_fit();
    }
}
