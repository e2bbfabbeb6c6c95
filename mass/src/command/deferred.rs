//! Applying a buffer, and finishing a change: the rounds of commands that observers answer with.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Commands;
use super::apply::{Progress, SlotTables};
use crate::change::WorldCell;
use crate::meta::short_name;
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::{Error, World};

pub(crate) const MAX_ROUNDS: usize = 1000;

/// The memory of deeper rounds is not kept.
const KEPT_ROUNDS: usize = 8;

/// The observers of the last this many rounds are blamed for a loop.
const BLAMED_ROUNDS: usize = 100;

/// The commands that observers have given since the last round was applied.
#[derive(Default)]
struct Round {
    commands: Commands,
    /// The paths of the observers that gave them.
    observers: Vec<&'static str>,
}

/// What is needed while commands are applied. It is kept, so that a steady frame allocates nothing.
#[derive(Default)]
struct Workspace {
    /// That of the buffer which the caller gave.
    progress: Progress,
    /// The rounds that are being applied: each was caused by the one before it, which waits for it.
    rounds: Vec<(Round, Progress)>,
    tables: SlotTables,
}

/// What a world keeps for applying commands.
#[derive(Default)]
pub(crate) struct Deferred {
    next: Mutex<Round>,
    workspace: Option<Box<Workspace>>,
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
        // The entity that an observer signals may be on its way out.
        let is_alive = |entity| world.storage().slots.locate(entity).is_some();
        commands.addressees().for_each(|it| it.was_alive = it.target.is_some_and(is_alive));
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

    /// Whether observers have given commands that wait.
    #[inline]
    pub(super) fn has_commands(world: &mut World) -> bool {
        !world.listeners.is_empty()
            && world.extension_mut::<Self>().is_some_and(|it| it.next().commands.has_any())
    }

    #[inline]
    fn next(&mut self) -> &mut Round {
        lock_mut(&mut self.next)
    }
}

impl Workspace {
    /// Applies the observers' commands, and those that they cause.
    fn apply_rounds(&mut self, world: &mut World) {
        let mut depth = 0;
        loop {
            if Deferred::has_commands(world) {
                if self.rounds.len() == depth {
                    self.rounds.push(Default::default());
                }
                std::mem::swap(&mut self.rounds[depth].0, Deferred::of(world).next());
                self.rounds[depth].1.restart();
                depth += 1;
            }
            if depth > MAX_ROUNDS {
                let last = self.rounds[depth - BLAMED_ROUNDS..depth].iter();
                let mut blamed: Vec<&str> =
                    last.flat_map(|(round, _)| round.observers.iter().copied()).collect();
                blamed.sort_unstable();
                blamed.dedup();
                let observers = blamed.into_iter().map(short_name).collect();
                world.report(Error::ObserverLoop { rounds: MAX_ROUNDS, observers });
                return self.discard_rounds().resume();
            }
            let Some((round, progress)) = self.rounds[..depth].last_mut() else { return };
            if !round.commands.advance(world, progress, &mut self.tables) {
                round.observers.clear();
                round.commands.discard().resume();
                world.storage.dropped.drop_all();
                depth -= 1;
            }
        }
    }

    fn discard_rounds(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        for (round, _) in &mut self.rounds {
            round.observers.clear();
            panic.merge(round.commands.discard());
        }
        panic
    }
}

impl World {
    /// Applies and empties the buffer. The caller finishes the change.
    pub(crate) fn apply_buffer(&mut self, commands: &mut Commands) {
        if commands.has_any() {
            self.apply_with_rounds(Some(commands));
        }
    }

    /// Ends a direct call: drops what has left the world, and applies the observers' commands.
    #[inline(always)]
    pub(crate) fn finish_change(&mut self) {
        #[inline(never)]
        fn apply_deferred(world: &mut World) {
            world.storage.slots.flush_reservations();
            if Deferred::has_commands(world) && !Deferred::of(world).busy.load(Relaxed) {
                world.apply_with_rounds(None);
            }
        }
        self.storage.dropped.drop_all();
        if !self.listeners.is_empty() {
            apply_deferred(self);
        }
    }

    /// Applies the commands, and between their stages those of the observers, unless an outer call will.
    fn apply_with_rounds(&mut self, mut commands: Option<&mut Commands>) {
        let deferred = Deferred::of(self);
        let (busy, mut space) =
            (Arc::clone(&deferred.busy), deferred.workspace.take().unwrap_or_default());
        let was_busy = busy.swap(true, Relaxed);
        let mut panic = FirstPanic::default();
        panic.catch(|| {
            if commands.is_some() {
                self.announce_flips();
            }
            space.progress.restart();
            loop {
                if !was_busy {
                    space.apply_rounds(self);
                }
                let Workspace { progress, tables, .. } = &mut *space;
                if !commands.as_mut().is_some_and(|it| it.advance(self, progress, tables)) {
                    break;
                }
            }
        });
        busy.store(was_busy, Relaxed);
        if panic.happened() {
            panic.merge(space.discard_rounds());
            panic.merge(Deferred::of(self).discard());
        }
        space.rounds.truncate(KEPT_ROUNDS);
        Deferred::of(self).workspace = Some(space);
        self.storage.slots.flush_reservations();
        commands.into_iter().for_each(|it| panic.merge(it.discard()));
        panic.merge(self.storage.dropped.try_drop_all());
        panic.resume();
    }
}
