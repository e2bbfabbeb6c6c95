//! Running the phases.
//!
//! A phase is cut into segments, between which the whole world is at hand: at a flush, at a
//! processor with `&mut World`, and at a run condition. Only within a segment do processors overlap.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use super::graph::{Graph, Reason};
use super::order;
use super::overlap::Overlap;
use super::registry::{Member, Registry};
use crate::error::Faults;
use crate::processor::{Label, Runner};
use crate::stopwatch::Instant;
use crate::unwind::{FirstPanic, lock_mut};
use crate::workers::{Activity, SpanRecorder, Timeline, Workers};
use crate::{Error, NetMode, Phase, World};

pub(super) struct Node {
    pub runner: Runner,
    /// Its place in the registry.
    pub member: usize,
    pub enabled: bool,
    /// Whether its conditions let it run this time.
    pub allowed: bool,
    pub spent: Duration,
    /// How long its last run that was timed took.
    pub last: Duration,
    /// Its faults while it overlaps others, to be reported in the sorted order.
    pub faults: Vec<Error>,
    /// Only while a timeline is recorded.
    pub recorder: Option<SpanRecorder>,
}

impl Node {
    fn new(registry: &Registry, member: usize, world: &mut World) -> Result<Self, Error> {
        let mut runner = Runner::new(registry.members[member].runs)?;
        runner.attach(world)?;
        let (spent, last) = (Duration::ZERO, Duration::ZERO);
        Ok(Self {
            runner,
            member,
            enabled: registry.members[member].enabled,
            allowed: true,
            spent,
            last,
            faults: Vec::new(),
            recorder: None,
        })
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.enabled && self.allowed
    }

    pub fn note(&mut self, time: Duration) {
        self.last = time;
        self.spent += time;
    }
}

struct Segment {
    nodes: Range<usize>,
    flush_first: bool,
    /// Whether its first processor has run conditions.
    conditional: bool,
    /// Whether any of its processors drops the signals that it misses.
    drops_missed: bool,
    /// `None` if its processors could not overlap.
    overlap: Option<Overlap>,
}

#[derive(Default)]
pub(crate) struct Schedule {
    pub(super) registry: Registry,
    pub(super) graph: Graph,
    /// In the order of the graph.
    pub(super) nodes: Vec<Mutex<Node>>,
    /// The start-up processors.
    pub(super) startup: Vec<Mutex<Node>>,
    /// How many of those have run.
    pub started: usize,
    segments: [Vec<Segment>; 6],
    /// For the graph, and for the loops inside processors.
    pub workers: (Workers, Workers),
    pub timed: bool,
    /// The recorder of the flushes, while a timeline is recorded.
    pub(super) recorder: Option<SpanRecorder>,
    /// Taken from the world before user code gets `&mut World`, and could take or lose them.
    faults: Faults,
    pub mode: NetMode,
    pub lockstep: bool,
    /// The id of the world that everything is attached to, or zero.
    world: u64,
}

impl Schedule {
    /// Makes the graph from the registry, keeping the state of the processors that are there already.
    /// If that fails, nothing has changed.
    pub fn compile(&mut self, world: &mut World) -> Result<(), Error> {
        self.registry.check_names()?;
        if self.lockstep {
            self.registry.check_lockstep(self.mode)?;
        }
        let runs = |member: &Member| {
            !member.startup && !member.runs.is_observer() && member.runs.options.runs_in(self.mode)
        };
        let places: Vec<usize> = (0..self.registry.members.len())
            .filter(|&at| runs(&self.registry.members[at]))
            .collect();
        let members: Vec<&Member> = places.iter().map(|&at| &self.registry.members[at]).collect();
        let sorted = order::sort(&members, &self.registry.orders)?;

        let mut nodes: Vec<Node> = Vec::new();
        for &member in &places[self.nodes.len()..] {
            nodes.push(Node::new(&self.registry, member, world)?);
        }
        self.install_observers(world)?;
        nodes.extend(
            self.nodes.drain(..).map(|node| node.into_inner().unwrap_or_else(|it| it.into_inner())),
        );
        nodes.sort_by_key(|node| node.member);

        let processors: Vec<_> =
            members.iter().zip(&nodes).map(|(member, node)| (member.phase, &node.runner)).collect();
        self.graph = Graph::new(&processors, &sorted);
        let mut nodes: Vec<Option<Node>> = nodes.into_iter().map(Some).collect();
        self.nodes =
            sorted.list.iter().filter_map(|&at| nodes[at].take()).map(Mutex::new).collect();
        self.cut();
        self.record_on(self.recorder.clone().map(|recorder| recorder.0));
        self.world = 0;
        Ok(())
    }

    pub(super) fn record_on(&mut self, timeline: Option<Timeline>) {
        let recorder = |activity| timeline.clone().map(|timeline| SpanRecorder(timeline, activity));
        self.recorder = recorder(Activity::Flushing);
        for (at, node) in self.nodes.iter_mut().map(lock_mut).enumerate() {
            node.recorder = recorder(Activity::Running(at));
        }
    }

    fn cut(&mut self) {
        self.segments = Default::default();
        let (mut flushed_at, mut after_exclusive) = (0, false);
        for (at, node) in self.nodes.iter_mut().map(lock_mut).enumerate() {
            let member = &self.registry.members[node.member];
            let mut edges = self.graph.edges().iter().filter(|edge| edge.ends.1 == at);
            let asked = edges
                .any(|edge| edge.ends.0 >= flushed_at && edge.reasons().contains(&Reason::Flush));
            let flush_first = asked || node.runner.exclusive;
            let conditional = member.is_conditional();
            let segments = &mut self.segments[member.phase as usize];
            match segments.last_mut() {
                Some(last) if !(flush_first || conditional || after_exclusive) => {
                    last.nodes.end += 1
                }
                _ => segments.push(Segment {
                    nodes: at..at + 1,
                    flush_first,
                    conditional,
                    drops_missed: false,
                    overlap: None,
                }),
            }
            after_exclusive = node.runner.exclusive;
            if flush_first {
                flushed_at = at;
            }
        }
        for segment in self.segments.iter_mut().flatten() {
            let mut nodes = self.nodes[segment.nodes.clone()].iter_mut().map(lock_mut);
            segment.drops_missed = nodes.any(|node| node.runner.definition.options.drop_missed);
            segment.overlap = Overlap::new(&self.graph, segment.nodes.clone(), &mut self.nodes);
        }
    }

    fn install_observers(&self, world: &mut World) -> Result<(), Error> {
        let mut observers = self.registry.members.iter().filter(|member| member.runs.is_observer());
        observers.try_for_each(|member| {
            if member.runs.options.runs_in(self.mode) { world.install(member.runs) } else { Ok(()) }
        })
    }

    /// Safe code can put another world in the place of the one that the simulation was built with.
    #[inline]
    pub fn attach(&mut self, world: &mut World) -> Result<(), Error> {
        if self.world != world.id() {
            self.world = 0;
            self.nodes.iter_mut().try_for_each(|node| lock_mut(node).runner.attach(world))?;
            self.install_observers(world)?;
            (world.mode, world.workers) = (self.mode, self.workers.1.clone());
            (self.world, world.lockstep) = (world.id(), self.lockstep);
        }
        Ok(())
    }

    /// Makes a processor of the registry the next start-up processor.
    pub fn start_with(&mut self, label: Label, world: &mut World) -> Result<(), Error> {
        for at in self.registry.named(label)? {
            let member = &mut self.registry.members[at];
            if !std::mem::replace(&mut member.startup, true)
                && member.runs.options.runs_in(self.mode)
            {
                self.startup.push(Mutex::new(Node::new(&self.registry, at, world)?));
            }
        }
        Ok(())
    }

    pub fn start_up(&mut self, world: &mut World) {
        // Observers must reach a new world even if there is no processor.
        _ = self.attach(world);
        if world.storage.generation > 0 && world.time.frame() > 0 {
            // A world that was loaded in mid-run has been set up.
            self.started = self.startup.len();
        }
        while self.started < self.startup.len() {
            self.started += 1;
            let attached = self.attach(world);
            let node = lock_mut(&mut self.startup[self.started - 1]);
            if let Err(error) = attached.and_then(|()| node.runner.attach(world)) {
                world.report(error);
            } else if node.enabled && self.registry.members[node.member].may_run(world) {
                world.run_and_flush(&mut node.runner);
            }
        }
    }

    /// Visits each processor and its switch.
    #[cfg(feature = "serde")]
    pub fn each_runner(
        &self,
        visit: &mut dyn FnMut(&mut Runner, &mut bool) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.nodes.iter().chain(&self.startup).try_for_each(|node| {
            let Node { runner, enabled, .. } = &mut *crate::unwind::lock(node);
            visit(runner, enabled)
        })
    }

    /// Faults go to the world. After a panic no processor has commands left.
    pub fn run_phase(&mut self, world: &mut World, phase: Phase) {
        let Some(first) = self.segments[phase as usize].first() else { return };
        let mut pending = first.nodes.start..first.nodes.start;
        let mut panic = FirstPanic::default();
        panic.catch(|| {
            for at in 0..self.segments[phase as usize].len() {
                let segment = &self.segments[phase as usize][at];
                let end = segment.nodes.end;
                if segment.flush_first {
                    self.flush(world, &mut pending);
                }
                if let Err(error) = self.attach(world) {
                    world.report(error);
                    break;
                }
                pending.end = end;
                self.run_segment(world, phase, at);
            }
            self.flush(world, &mut pending);
        });
        if panic.happened() {
            self.nodes
                .iter_mut()
                .for_each(|node| panic.merge(lock_mut(node).runner.commands.discard()));
        }
        panic.resume();
    }

    /// Applies the commands of the `pending` nodes as one buffer.
    fn flush(&mut self, world: &mut World, pending: &mut Range<usize>) {
        self.faults.append(world.faults());
        let buffers =
            self.nodes[pending.clone()].iter_mut().map(|node| &mut lock_mut(node).runner.commands);
        let mut buffers = buffers.filter(|commands| commands.has_any());
        if let Some(first) = buffers.next() {
            let _span = self.recorder.as_ref().map(SpanRecorder::enter);
            buffers.for_each(|later| first.append(later));
            world.apply_buffer(first);
        }
        pending.start = pending.end;
        world.maintain();
        self.faults.append(world.faults());
    }

    /// Flushes the world, and returns every fault that has not been returned.
    pub fn conclude(&mut self, world: &mut World) -> Result<(), Error> {
        self.flush(world, &mut (0..0));
        self.faults.take()
    }

    fn run_segment(&mut self, world: &mut World, phase: Phase, at: usize) {
        let segment = &mut self.segments[phase as usize][at];
        let nodes = &mut self.nodes[segment.nodes.clone()];
        if segment.conditional {
            world.storage.slots.flush_reservations();
            let node = lock_mut(&mut nodes[0]);
            node.allowed = node.enabled && self.registry.members[node.member].may_run(world);
        }
        if segment.drops_missed {
            let off = nodes.iter_mut().map(lock_mut).filter(|node| !node.is_on());
            off.for_each(|node| node.runner.miss_signals(world));
        }
        let first_tick = world.storage.take_ticks(nodes.len());
        let (graph_workers, loop_workers) = &self.workers;
        let overlap = segment.overlap.as_mut().filter(|_| graph_workers.threads() > 1);
        let in_order = |nodes: &mut [Mutex<Node>], world: &mut World, timed: bool| {
            for (tick, node) in
                (first_tick..).zip(nodes.iter_mut().map(lock_mut)).filter(|(_, node)| node.is_on())
            {
                let start = timed.then(Instant::now);
                let _span = node.recorder.as_ref().map(SpanRecorder::enter);
                node.runner.run_alone(world, loop_workers, tick);
                if let Some(start) = start {
                    node.note(start.elapsed());
                }
            }
        };
        match overlap {
            None => in_order(nodes, world, self.timed),
            Some(overlap) if overlap.pays() => {
                // SAFETY: every node is attached, none is exclusive, and the overlap was made from
                // their conflicts.
                unsafe { overlap.run(nodes, world, (graph_workers, loop_workers), first_tick) };
                overlap.review(nodes);
            }
            Some(overlap) => {
                let (start, timed) = (Instant::now(), self.timed || overlap.is_expensive());
                in_order(nodes, world, timed);
                overlap.note(start.elapsed());
                if timed {
                    overlap.review(nodes);
                }
            }
        }
    }
}
