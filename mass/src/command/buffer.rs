//! The buffer and its queues.
#![allow(unsafe_code)]

use std::fmt;

use crossbeam_utils::CachePadded;

use super::spec::{Action, Spec, Step};
use crate::Entity;
use crate::copier::Copier;
use crate::meta::{AnyVec, TypeMap};

use crate::unwind::FirstPanic;

pub(super) struct Queue {
    pub spec: &'static Spec,
    pub targets: Vec<Entity>,
    pub payloads: AnyVec,
    /// One for each signal.
    pub addressees: Vec<Addressee>,
    pub used: bool,
}

/// Whom a signal is for, and what decides whether it is sent.
#[derive(Clone, Copy)]
pub(crate) struct Addressee {
    pub target: Option<Entity>,
    /// Whether the target was alive where the signal stands in the order of recording, as far as is known.
    pub was_alive: bool,
    /// How many despawns were recorded before it.
    pub(super) despawns: u32,
}

/// A step, with its place among the other commands.
pub(super) struct RecordedStep {
    /// `None` once it has been applied.
    pub step: Option<Step>,
    /// How many stretches and how many despawns were recorded before it.
    pub stretches: usize,
    pub despawns: usize,
}

impl Queue {
    #[inline(always)]
    pub fn push_target(&mut self, target: Entity) {
        crate::memory::reserve(&mut self.targets, 1);
        self.targets.push(target);
    }
}

/// Consecutive edits in one queue. It ends where that queue's next stretch starts.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub queue: usize,
    pub start: usize,
}

/// Changes to a world that wait for the next flush.
///
/// A processor takes `&mut Commands`, and its commands are flushed at the end of the phase. Any
/// thread can also fill a buffer of its own, and hand it to [`World::apply`](crate::World::apply).
/// A command on an entity that is no longer alive is skipped.
///
/// In a simulation, a flush that moves a few thousand entities or more copies their values on all
/// threads, while the calling thread updates the handles. That happens only if the commands are in
/// iteration order, as a processor records them, no observer, group or index watches the change, and
/// it neither drops nor overwrites a value. The result is the same either way.
///
/// A `_batch` command is one command for each handle, so a handle that is named twice counts twice
/// among the skipped.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Age(u32);
///
/// let worker = std::thread::spawn(|| {
///     let mut commands = Commands::new();
///     commands.spawn(Age(0));
///     commands
/// });
/// let mut world = World::new();
/// world.apply(&mut worker.join().unwrap())?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Default)]
pub struct Commands {
    /// The address of the spec of the last edit, and its queue. Zero matches no spec.
    pub(super) last_edit: (usize, usize),
    /// Kept when they are emptied, so that a steady frame allocates nothing.
    pub(super) queues: Vec<Queue>,
    pub(super) despawns: Vec<Entity>,
    places: TypeMap<usize>,
    /// The queues that hold commands, in the order of their first.
    pub(super) used: Vec<usize>,
    pub(super) stretches: Vec<Stretch>,
    pub(super) steps: Vec<RecordedStep>,
    /// The first `barriers` hold what was recorded before each barrier. The rest keep their memory.
    pub(super) earlier: Vec<Commands>,
    pub(super) barriers: usize,
    pub(super) lanes: Vec<CachePadded<Commands>>,
    pub(super) open_lanes: usize,
    /// `None` until large buffers have been joined to it.
    pub(super) copier: Option<Box<Copier>>,
    /// How many parallel loops it is lent to. In one, it holds an arbitrary part of the commands.
    pub(super) nesting: u32,
}

static_assertions::assert_impl_all!(Commands: Send);

// SAFETY: a command need not be `Sync`, but nothing reaches one through a shared borrow.
unsafe impl Sync for Commands {}

impl Commands {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    pub(crate) fn has_any(&self) -> bool {
        self.used.len() + self.despawns.len() + self.steps.len() + self.barriers != 0
    }

    /// Has every command so far applied, with those that its observers give, before any later one. A
    /// flush otherwise goes [kind by kind](crate::CommandKind).
    ///
    /// The commands of the processors that share a flush are one buffer, so it parts theirs too. It
    /// also parts the batches, which makes a barrier for each entity slow.
    pub fn barrier(&mut self) {
        if self.earlier.len() == self.barriers {
            self.earlier.push(Self::new());
        }
        let mut earlier = std::mem::take(&mut self.earlier);
        earlier[self.barriers].append_last_part(self);
        (self.earlier, self.barriers) = (earlier, self.barriers + 1);
    }

    pub(crate) fn push_step(&mut self, step: Step) {
        let (stretches, despawns) = (self.stretches.len(), self.despawns.len());
        self.steps.push(RecordedStep { step: Some(step), stretches, despawns });
        self.last_edit = (0, 0);
    }

    /// Records a signal, whose payload is of the spec's type.
    #[inline(always)]
    pub(crate) fn push_signal<T: 'static>(
        &mut self,
        spec: &'static Spec,
        target: Option<Entity>,
        payload: T,
    ) {
        let despawns = self.despawns.len() as u32;
        let queue = self.queue(spec);
        queue.payloads.push(payload);
        queue.addressees.push(Addressee { target, was_alive: false, despawns });
    }

    /// The addressees of the signals since the last barrier.
    pub(super) fn addressees(&mut self) -> impl Iterator<Item = &mut Addressee> {
        self.queues.iter_mut().flat_map(|queue| &mut queue.addressees)
    }

    /// Starts a stretch, unless the last one is of that queue and no step has come since.
    pub(super) fn start_stretch(&mut self, stretch: Stretch) {
        let follows_step = self.steps.last().is_some_and(|it| it.stretches == self.stretches.len());
        if follows_step || self.stretches.last().is_none_or(|last| last.queue != stretch.queue) {
            self.stretches.push(stretch);
        }
    }

    #[track_caller]
    pub(crate) fn check_whole(&self) {
        assert!(
            self.nesting == 0,
            "a parallel loop sees only a part of its commands, and which part depends on the threads; only record commands there"
        );
    }

    /// Whether no command is waiting.
    ///
    /// # Panics
    /// In a parallel loop, as every call does that looks at the commands so far.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many commands are waiting.
    #[track_caller]
    pub fn len(&self) -> usize {
        self.check_whole();
        let len = |queue: &Queue| queue.targets.len().max(queue.payloads.len());
        let earlier = self.earlier[..self.barriers].iter().map(Self::len);
        self.despawns.len()
            + self.steps.len()
            + self.queues.iter().map(len).chain(earlier).sum::<usize>()
    }

    /// Drops the commands without applying them.
    #[track_caller]
    pub fn clear(&mut self) {
        self.check_whole();
        self.discard().resume();
    }

    /// Frees the memory of a buffer that is empty.
    pub(crate) fn shrink(&mut self) {
        if !self.has_any() {
            *self = Self::new();
        }
    }

    /// Empties the buffer, and returns the first panic of a payload's `Drop`.
    pub(crate) fn discard(&mut self) -> FirstPanic {
        let mut panic = self.discard_lanes();
        for part in &mut self.earlier[..std::mem::take(&mut self.barriers)] {
            panic.merge(part.discard());
        }
        for at in self.used.drain(..) {
            let queue = &mut self.queues[at];
            queue.used = false;
            queue.targets.clear();
            queue.addressees.clear();
            panic.merge(queue.payloads.clear());
        }
        if !self.steps.is_empty() {
            panic.drop_each(self.steps.drain(..));
        }
        self.despawns.clear();
        self.stretches.clear();
        self.nesting = 0;
        self.last_edit = (0, 0);
        panic
    }

    /// Empties the lanes of a loop that panicked.
    pub(super) fn discard_lanes(&mut self) -> FirstPanic {
        let mut panic = FirstPanic::default();
        for lane in &mut self.lanes[..std::mem::take(&mut self.open_lanes)] {
            panic.merge(lane.discard());
        }
        panic
    }

    #[inline(always)]
    pub(super) fn place_of(&mut self, spec: &'static Spec) -> usize {
        #[cold]
        fn add(commands: &mut Commands, spec: &'static Spec) -> usize {
            commands.places.insert(spec.key, commands.queues.len());
            commands.queues.push(Queue {
                spec,
                targets: Vec::new(),
                payloads: (spec.payloads)(),
                addressees: Vec::new(),
                used: false,
            });
            commands.queues.len() - 1
        }
        match self.places.get(spec.key) {
            Some(&at) => at,
            None => add(self, spec),
        }
    }

    /// The queue of `spec`, which counts as used from now on.
    #[inline(always)]
    pub(super) fn queue(&mut self, spec: &'static Spec) -> &mut Queue {
        let at = self.place_of(spec);
        let queue = &mut self.queues[at];
        if !queue.used {
            queue.used = true;
            self.used.push(at);
        }
        queue
    }

    /// As [`queue`](Self::queue), for an edit.
    #[inline(always)]
    pub(super) fn edit_queue(&mut self, spec: &'static Spec) -> &mut Queue {
        #[inline(never)]
        fn switch(commands: &mut Commands, spec: &'static Spec) {
            debug_assert!(matches!(spec.action, Action::Edit(_)));
            let start = commands.queue(spec).targets.len();
            let queue = commands.place_of(spec);
            commands.start_stretch(Stretch { queue, start });
            commands.last_edit = (std::ptr::from_ref(spec).addr(), queue);
        }
        if self.last_edit.0 != std::ptr::from_ref(spec).addr() {
            switch(self, spec);
        }
        // SAFETY: `switch` has noted one of the queues, and none is ever removed.
        unsafe { self.queues.get_unchecked_mut(self.last_edit.1) }
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}
