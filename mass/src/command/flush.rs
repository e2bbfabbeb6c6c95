//! A flush: the commands, the rounds of commands that observers answer with, and the upkeep.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Commands;
use super::apply::Turns;
use crate::meta::short_name;
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::{Entity, Error, World};

const MAX_ROUNDS: usize = 1000;

/// The observers of the last this many rounds are blamed for a loop.
const BLAMED_ROUNDS: usize = 100;

#[derive(Default)]
struct Answers {
    commands: Commands,
    /// The paths of the observers that gave them.
    observers: Vec<&'static str>,
}

/// The commands that listeners have given during a change.
#[derive(Default)]
pub(crate) struct Deferred {
    answers: Mutex<Answers>,
    spare: Mutex<Answers>,
    /// The entities that a cascade has reached.
    doomed: Mutex<Vec<Entity>>,
    dying: Vec<Entity>,
    turns: Turns,
    /// Whether a buffer is being applied. A closure command may replace the world, so whoever sets
    /// this keeps a hold on it.
    busy: Arc<AtomicBool>,
}

impl Deferred {
    pub fn answer(&self, observer: &'static str, commands: &mut Commands) {
        let mut answers = lock(&self.answers);
        answers.commands.append(commands);
        if !answers.observers.contains(&observer) {
            answers.observers.push(observer);
        }
    }

    #[cfg(feature = "serde")]
    pub fn discard(&mut self) -> FirstPanic {
        lock_mut(&mut self.doomed).clear();
        lock_mut(&mut self.answers).commands.discard()
    }

    pub fn despawn(&self, entities: impl Iterator<Item = Entity>) {
        lock(&self.doomed).extend(entities);
    }
}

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
        self.keep_up();
        self.faults().take()
    }

    #[inline]
    pub(crate) fn keep_up(&mut self) {
        self.finish_cascades();
        self.settle();
        for watcher in self.listeners.watchers() {
            // SAFETY: the world is borrowed exclusively, and later writes get later ticks.
            unsafe {
                watcher.judge(self, self.storage.take_ticks(1), &mut |error| self.report(error))
            };
        }
        self.release_retained();
        self.storage.tidy();
    }

    /// Applies and empties the buffer. The caller settles.
    pub(crate) fn apply_buffer(&mut self, commands: &mut Commands) {
        if !commands.has_any() {
            return;
        }
        let busy = Arc::clone(&self.deferred.busy);
        let was_busy = busy.swap(true, Relaxed);
        let mut turns = std::mem::take(&mut self.deferred.turns);
        let mut panic = FirstPanic::default();
        panic.catch(|| commands.apply_to(self, &mut turns));
        self.deferred.turns = turns;
        busy.store(was_busy, Relaxed);
        if panic.happened() {
            panic.merge(lock_mut(&mut self.deferred.answers).commands.discard());
        }
        panic.merge(commands.discard());
        panic.merge(self.storage.graveyard.bury_each());
        panic.resume();
    }

    #[inline]
    pub(crate) fn finish_cascades(&mut self) {
        if !lock_mut(&mut self.deferred.doomed).is_empty() {
            self.destroy_doomed();
        }
    }

    fn destroy_doomed(&mut self) {
        let (mut next, mut panic) =
            (std::mem::take(&mut self.deferred.dying), FirstPanic::default());
        while !lock_mut(&mut self.deferred.doomed).is_empty() && !panic.happened() {
            std::mem::swap(&mut next, lock_mut(&mut self.deferred.doomed));
            panic.catch(|| self.destroy_listed(&next));
            // Those that a panic has spared go at the next despawn or flush.
            lock_mut(&mut self.deferred.doomed).extend(next.drain(..).filter(|_| panic.happened()));
        }
        self.deferred.dying = next;
        panic.resume();
    }

    /// Applies the listeners' commands, and those that they cause, unless an outer call will.
    pub(crate) fn apply_deferred(&mut self) {
        self.storage.slots.keep_promises();
        if !lock_mut(&mut self.deferred.answers).commands.has_any()
            || self.deferred.busy.load(Relaxed)
        {
            return;
        }
        let mut round = std::mem::take(lock_mut(&mut self.deferred.spare));
        let (mut rounds, mut blamed) = (0, Vec::new());
        while lock_mut(&mut self.deferred.answers).commands.has_any() {
            std::mem::swap(&mut round, lock_mut(&mut self.deferred.answers));
            rounds += 1;
            for observer in
                round.observers.drain(..).filter(|_| rounds > MAX_ROUNDS - BLAMED_ROUNDS)
            {
                if !blamed.contains(&observer) {
                    blamed.push(observer);
                }
            }
            if rounds > MAX_ROUNDS {
                blamed.sort_unstable();
                let observers = blamed.iter().map(|path| short_name(path)).collect();
                self.report(Error::ObserverLoop { rounds: MAX_ROUNDS, observers });
                round.commands.clear();
                break;
            }
            self.apply_buffer(&mut round.commands);
        }
        self.storage.slots.keep_promises();
        *lock_mut(&mut self.deferred.spare) = round;
    }
}
