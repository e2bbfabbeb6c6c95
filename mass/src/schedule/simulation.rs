//! A world with the processors that run on it.

use std::fmt;

use std::time::Duration;

use super::registry::Adjustment;
use super::{Frame, Graph, Schedule, SimulationBuilder};
use crate::processor::{Addable, Label, Orderable, Processor};
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::workers::{Timeline, TimelineSpan, Workers};
use crate::{Error, World};

type Hook = Box<dyn FnMut(&mut Simulation) + Send + Sync>;

/// A world, the processors that run on it, and their threads.
pub struct Simulation {
    pub(crate) world: World,
    pub(crate) schedule: Schedule,
    pub(super) workers: Workers,
    hooks: Vec<Hook>,
}

static_assertions::assert_impl_all!(Simulation: Send, Sync);

impl Simulation {
    /// Starts a simulation without processors.
    pub fn builder() -> SimulationBuilder {
        SimulationBuilder::default()
    }

    pub(super) fn new(world: World, schedule: Schedule, workers: Workers) -> Self {
        Self { world, schedule, workers, hooks: Vec::new() }
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change between frames.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Gives up the processors, and keeps the world with its observers.
    pub fn into_world(self) -> World {
        self.world
    }

    /// Runs one frame of `dt` seconds.
    ///
    /// # Errors
    /// If `dt` is negative or not finite, or a game-thread subsystem belongs to another thread;
    /// nothing runs then. Any other fault, such as a processor's error or a missing subsystem, lets
    /// the rest of the frame run, and is returned at its end.
    ///
    /// # Panics
    /// If user code does. The commands that were waiting are dropped, and the world stays usable.
    pub fn tick(&mut self, dt: f32) -> Result<(), Error> {
        self.begin_frame(dt)?.finish()
    }

    /// Starts a frame of `dt` seconds, whose phases the host runs one at a time.
    ///
    /// # Errors
    /// If `dt` is negative or not finite, or a game-thread subsystem belongs to another thread.
    pub fn begin_frame(&mut self, dt: f32) -> Result<Frame<'_>, Error> {
        if !self.hooks.is_empty() {
            self.run_hooks();
        }
        self.world.begin_frame(dt)?;
        Ok(Frame::new(self))
    }

    /// Has `hook` called before each frame, on the thread that starts it. A tool looks at the whole
    /// simulation there, or holds the frame back.
    pub fn before_each_frame(&mut self, hook: impl FnMut(&mut Self) + Send + Sync + 'static) {
        self.hooks.push(Box::new(hook));
    }

    #[inline(never)]
    fn run_hooks(&mut self) {
        let (mut hooks, mut panic) = (std::mem::take(&mut self.hooks), FirstPanic::default());
        panic.catch(|| hooks.iter_mut().for_each(|hook| hook(self)));
        hooks.append(&mut self.hooks);
        self.hooks = hooks;
        panic.resume();
    }

    /// Adds a processor or an observer between frames.
    ///
    /// # Errors
    /// As [`SimulationBuilder::build`]. The simulation is then as it was.
    pub fn add<P: Addable>(&mut self) -> Result<(), Error> {
        let before = self.schedule.registry.members.len();
        self.schedule.registry.add(P::__DEFINITION, false)?;
        // The `Default` of a `Local` runs here.
        let mut panic = FirstPanic::default();
        let compiled = panic.catch(|| self.schedule.compile(&mut self.world));
        if !matches!(compiled, Some(Ok(()))) {
            self.schedule.registry.members.truncate(before);
        }
        panic.resume();
        compiled.unwrap_or(Ok(()))
    }

    /// Turns a processor, or all in a group, on or off. Changes and signals wait for one that is off,
    /// unless it has the option `drop_missed`. For an observer, use [`World::set_observer_enabled`].
    ///
    /// # Errors
    /// If the processor was not added.
    pub fn set_enabled<P: Orderable>(&mut self, enabled: bool) -> Result<(), Error> {
        self.schedule.registry.adjust(Label::of::<P>(), &Adjustment::Enabled(enabled))?;
        let named = self.schedule.registry.named(Label::of::<P>())?;
        let nodes = self.schedule.nodes.iter_mut().chain(&mut self.schedule.startup).map(lock_mut);
        for node in nodes.filter(|node| named.binary_search(&node.member).is_ok()) {
            if !std::mem::replace(&mut node.enabled, enabled) {
                node.runner.miss_signals(&self.world);
            }
        }
        Ok(())
    }

    /// Whether the processor was added, runs in this mode, and is on.
    pub fn is_enabled<P: Processor>(&self) -> bool {
        let (members, id) = (&self.schedule.registry.members, P::__DEFINITION.label.id);
        self.schedule.nodes.iter().map(lock).any(|node| node.enabled && members[node.member].is(id))
    }

    /// Which processor waits for which, and why.
    pub fn graph(&self) -> &Graph {
        self.schedule.graph()
    }

    /// The name of each processor and all the time that it has taken, in the order of the graph.
    /// Empty unless the simulation was built with [`timings`](SimulationBuilder::timings). The time of a
    /// fused loop is divided by how long the threads spent in each of its processors.
    pub fn timings(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.names_and_times().filter(|_| self.schedule.timed)
    }

    fn names_and_times(&self) -> impl Iterator<Item = (&str, Duration)> {
        let members = &self.schedule.registry.members;
        self.schedule.nodes.iter().map(lock).map(|node| (&*members[node.member].name, node.spent))
    }

    /// Starts or stops recording which thread does what. Nothing is recorded on
    /// `wasm32-unknown-unknown`, which has no clock.
    pub fn record_timeline(&mut self, record: bool) {
        let record = record && !cfg!(all(target_family = "wasm", target_os = "unknown"));
        if record != self.schedule.recorder.is_some() {
            self.schedule.record_on(record.then(Timeline::default));
        }
    }

    /// What has been [recorded](Self::record_timeline) since the last call, up to 65,536 spans.
    pub fn take_timeline(&mut self) -> Vec<TimelineSpan> {
        self.schedule.recorder.as_ref().map_or_else(Vec::new, |recorder| recorder.0.take())
    }

    /// How many threads may work on a frame, the calling one included.
    pub fn threads(&self) -> usize {
        self.workers.threads()
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let processors: Vec<&str> = self.names_and_times().map(|(name, _)| name).collect();
        f.debug_struct("Simulation")
            .field("world", &self.world)
            .field("processors", &processors)
            .finish_non_exhaustive()
    }
}
