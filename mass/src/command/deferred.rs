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

/// How many commands a round may have once an observer has a third turn in a cascade: this many, or
/// [`MAX_GROWTH`] times those of the first round. One that multiplies would fill the memory long before
/// the last round.
const MAX_ROUND_COMMANDS: usize = 1 << 21;
const MAX_GROWTH: usize = 8;
/// An observer's second turn may have this many times more, since a cascade that ends can meet it twice.
const SECOND_TURN_ALLOWANCE: usize = 16;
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
    /// How many they have given.
    len: usize,
}

/// What is known of the rounds that a change has caused so far.
#[derive(Default)]
struct Cascade {
    next: Round,
    /// The observers of each of the rounds that have caused the next.
    earlier: Vec<&'static str>,
    /// The most commands that those may bring the next round to.
    limit: usize,
    /// The limit that one has gone past. Its commands have been dropped.
    exceeded: Option<usize>,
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
    cascade: Mutex<Cascade>,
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
        let own = world.extension::<Self>().expect("an observer is installed");
        let Cascade { next, earlier, limit, exceeded } = &mut *lock(&own.cascade);
        next.len += commands.len();
        if !next.observers.contains(&observer) {
            next.observers.push(observer);
        }
        if next.len > *limit && exceeded.is_none() {
            let own = match earlier.iter().filter(|&&it| it == observer).count() {
                0 => usize::MAX,
                1 => limit.saturating_mul(SECOND_TURN_ALLOWANCE),
                _ => *limit,
            };
            *exceeded = (next.len > own).then_some(own);
        }
        if exceeded.is_some() { commands.clear() } else { next.commands.append(commands) }
    }

    /// Drops the commands of the next round.
    pub fn discard(&mut self) -> FirstPanic {
        let cascade = self.cascade();
        cascade.earlier.clear();
        cascade.exceeded = None;
        cascade.next.discard()
    }

    pub fn shrink(&mut self) {
        self.workspace = None;
        self.cascade().next.commands.shrink();
    }

    /// Whether observers have given commands that wait.
    #[inline]
    pub(super) fn has_commands(world: &mut World) -> bool {
        !world.listeners.is_empty()
            && world
                .extension_mut::<Self>()
                .is_some_and(|it| !it.cascade().next.observers.is_empty())
    }

    #[inline]
    fn cascade(&mut self) -> &mut Cascade {
        lock_mut(&mut self.cascade)
    }
}

impl Round {
    fn discard(&mut self) -> FirstPanic {
        self.observers.clear();
        self.len = 0;
        self.commands.discard()
    }
}

impl Workspace {
    /// Applies the observers' commands, and those that they cause.
    fn apply_rounds(&mut self, world: &mut World) {
        let (mut depth, mut exceeded) = (0, None);
        loop {
            if Deferred::has_commands(world) {
                if self.rounds.len() == depth {
                    self.rounds.push(Default::default());
                }
                let ((round, progress), cascade) =
                    (&mut self.rounds[depth], Deferred::of(world).cascade());
                std::mem::swap(round, &mut cascade.next);
                progress.restart();
                if depth == 0 {
                    cascade.limit = MAX_ROUND_COMMANDS.max(round.len.saturating_mul(MAX_GROWTH));
                }
                cascade.earlier.extend(&round.observers);
                exceeded = cascade.exceeded;
                depth += 1;
            }
            if depth > MAX_ROUNDS || exceeded.is_some() {
                let last = self.rounds[depth.saturating_sub(BLAMED_ROUNDS)..depth].iter();
                let mut blamed: Vec<&str> =
                    last.flat_map(|(round, _)| round.observers.iter().copied()).collect();
                blamed.sort_unstable();
                blamed.dedup();
                let observers = blamed.into_iter().map(short_name).collect();
                world.report(Error::ObserverLoop { rounds: depth - 1, observers, exceeded });
                let mut panic = self.discard_rounds();
                panic.merge(Deferred::of(world).discard());
                return panic.resume();
            }
            let Some((round, progress)) = self.rounds[..depth].last_mut() else { return };
            if !round.commands.advance(world, progress, &mut self.tables) {
                let earlier = &mut Deferred::of(world).cascade().earlier;
                earlier.truncate(earlier.len().saturating_sub(round.observers.len()));
                round.discard().resume();
                world.storage.dropped.drop_all();
                depth -= 1;
            }
        }
    }

    fn discard_rounds(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        self.rounds.iter_mut().for_each(|(round, _)| panic.merge(round.discard()));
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
