//! Applying a buffer, and finishing a change: the rounds of commands that observers answer with.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Commands;
use super::apply::Turns;
use crate::change::WorldCell;
use crate::meta::short_name;
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::{Error, World};

const MAX_ROUNDS: usize = 1000;

/// The observers of the last this many rounds are blamed for a loop.
const BLAMED_ROUNDS: usize = 100;

/// The commands that observers have given since the last round was applied.
#[derive(Default)]
struct Round {
    commands: Commands,
    /// The paths of the observers that gave them.
    observers: Vec<&'static str>,
}

/// What a world keeps for applying commands.
#[derive(Default)]
pub(crate) struct Deferred {
    next: Mutex<Round>,
    /// The memory of the round that is being applied.
    spare: Round,
    turns: Turns,
    /// Whether a buffer is being applied. A closure command may replace the world, so whoever sets
    /// this keeps a hold on it.
    busy: Arc<AtomicBool>,
}

impl Deferred {
    /// The world's own, which must exist before an observer runs.
    pub fn of(world: &mut World) -> &mut Self {
        world.extension_or(|_| Self::default())
    }

    /// Moves an observer's commands to the next round.
    pub fn push(world: WorldCell<'_>, observer: &'static str, commands: &mut Commands) {
        let mut next = lock(&world.extension::<Self>().expect("an observer is installed").next);
        next.commands.append(commands);
        if !next.observers.contains(&observer) {
            next.observers.push(observer);
        }
    }

    /// Drops the commands of the next round.
    pub fn discard(&mut self) -> FirstPanic {
        self.next().commands.discard()
    }

    #[inline]
    fn next(&mut self) -> &mut Round {
        lock_mut(&mut self.next)
    }
}

impl World {
    /// Applies and empties the buffer. The caller finishes the change.
    pub(crate) fn apply_buffer(&mut self, commands: &mut Commands) {
        if !commands.has_any() {
            return;
        }
        let deferred = Deferred::of(self);
        let (busy, mut turns) = (Arc::clone(&deferred.busy), std::mem::take(&mut deferred.turns));
        let was_busy = busy.swap(true, Relaxed);
        let mut panic = FirstPanic::default();
        panic.catch(|| commands.apply_to(self, &mut turns));
        let deferred = Deferred::of(self);
        deferred.turns = turns;
        busy.store(was_busy, Relaxed);
        if panic.happened() {
            panic.merge(deferred.discard());
        }
        panic.merge(commands.discard());
        panic.merge(self.storage.dropped.try_drop_all());
        panic.resume();
    }

    /// Ends a direct call: drops what has left the world, and applies the observers' commands.
    #[inline(always)]
    pub(crate) fn finish_change(&mut self) {
        self.storage.dropped.drop_all();
        if !self.listeners.is_empty() {
            self.apply_deferred();
        }
    }

    /// Applies the observers' commands, and those that they cause, unless an outer call will.
    fn apply_deferred(&mut self) {
        self.storage.slots.flush_reservations();
        let Some(deferred) = self.extension_mut::<Deferred>() else { return };
        if !deferred.next().commands.has_any() || deferred.busy.load(Relaxed) {
            return;
        }
        let mut round = std::mem::take(&mut deferred.spare);
        let (mut rounds, mut blamed) = (0, Vec::new());
        while Deferred::of(self).next().commands.has_any() {
            std::mem::swap(&mut round, Deferred::of(self).next());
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
        self.storage.slots.flush_reservations();
        Deferred::of(self).spare = round;
    }
}
