//! A flush: the commands, and the upkeep that follows them.

use crate::command::MAX_ROUNDS;
use crate::{Commands, Error, World};

impl World {
    /// Applies the commands and empties the buffer, then [flushes](Self::flush).
    ///
    /// # Errors
    /// As [`flush`](Self::flush). A command that fails does not stop the others.
    pub fn apply(&mut self, commands: &mut Commands) -> Result<(), Error> {
        commands.check_whole();
        self.apply_buffer(commands);
        self.flush()
    }

    /// Does the upkeep that ends each phase: checks primary keys, merges sparse chunks, and frees
    /// shared values and retained slots that nothing holds. A world that no simulation runs needs it
    /// now and then.
    ///
    /// # Errors
    /// The faults that showed only after a change was made, since they were last returned: in an
    /// observer, in a command, or a primary key that was duplicated in place.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.maintain();
        self.faults().take()
    }

    /// The upkeep of a flush, without returning the faults.
    #[inline]
    pub(crate) fn maintain(&mut self) {
        // Observers can flip too. None is left for a later flush, which only some players might make.
        let mut rounds = 0;
        while self.announce_flips() {
            self.finish_change();
            rounds += 1;
            if rounds == MAX_ROUNDS {
                self.report(Error::ObserverLoop { rounds, observers: Vec::new(), exceeded: None });
                break;
            }
        }
        self.finish_change();
        for watch in self.watchers.iter() {
            watch.check(
                self.reader(),
                Some(self.storage.take_ticks(1)),
                &self.workers,
                &mut |it| self.report(it),
            );
        }
        self.release_retained();
        self.storage.tidy();
    }
}
