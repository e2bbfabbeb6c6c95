//! A schedule's state, and making it from the registry.
//!
//! Adding a processor only checks and sorts. The segments are made at the next frame, and the graph
//! when it is asked for, so many can be added in a row.

use std::sync::{Mutex, OnceLock};

use super::graph::Graph;
use super::layout::{self, Listed, Placement};
use super::node::Node;
use super::order::{self, Sorted};
use super::registry::{Member, Registry};
use super::segment::Segment;
use crate::error::Faults;
use crate::processor::Label;
use crate::unwind::{lock, lock_mut};
use crate::workers::{Activity, SpanRecorder, Timeline, Workers};
use crate::{Error, NetMode, World};

#[derive(Default)]
pub(crate) struct Schedule {
    pub(super) registry: Registry,
    /// How many of its members have been compiled.
    compiled: usize,
    sorted: Sorted,
    graph: OnceLock<Graph>,
    /// In the sorted order.
    pub(super) nodes: Vec<Mutex<Node>>,
    /// The start-up processors.
    pub(super) startup: Vec<Mutex<Node>>,
    /// How many of those have run.
    pub started: usize,
    /// By phase.
    pub(super) segments: [Vec<Segment>; 6],
    /// Whether the segments are those of the nodes.
    is_cut: bool,
    /// For the graph, and for the loops inside processors.
    pub workers: (Workers, Workers),
    pub timed: bool,
    pub fuses: bool,
    /// The recorder of the flushes, while a timeline is recorded.
    pub(super) recorder: Option<SpanRecorder>,
    /// Taken from the world before user code gets `&mut World`, and could take or lose them.
    pub(super) faults: Faults,
    pub mode: NetMode,
    pub lockstep: bool,
    /// The id of the world that everything is attached to, or zero.
    world: u64,
}

impl Schedule {
    /// Takes in the registry's new members. If that fails, nothing has changed.
    pub fn compile(&mut self, world: &mut World) -> Result<(), Error> {
        self.registry.check_names(self.compiled)?;
        if self.lockstep {
            self.registry.check_lockstep(self.compiled, self.mode)?;
        }
        let runs = |member: &Member| {
            !member.startup && !member.runs.is_observer() && member.runs.options.runs_in(self.mode)
        };
        let places: Vec<usize> = (0..self.registry.members.len())
            .filter(|&at| runs(&self.registry.members[at]))
            .collect();
        let members: Vec<&Member> = places.iter().map(|&at| &self.registry.members[at]).collect();
        let sorted = order::sort(&members, &self.registry.orders)?;
        let new = places[self.nodes.len()..].iter().map(|&at| Node::new(&self.registry, at, world));
        let new: Vec<Node> = new.collect::<Result<_, _>>()?;
        self.install_observers(self.compiled, world)?;

        let mut positions = vec![0; self.registry.members.len()];
        sorted.list.iter().enumerate().for_each(|(nth, &at)| positions[places[at]] = nth);
        self.nodes.extend(new.into_iter().map(Mutex::new));
        self.nodes.sort_by_cached_key(|node| positions[lock(node).member]);
        (self.sorted, self.compiled) = (sorted, self.registry.members.len());
        (self.graph, self.is_cut, self.world) = (OnceLock::new(), false, 0);
        Ok(())
    }

    fn with_layout<R>(&self, read: impl FnOnce(&[Listed<'_>], &[Placement]) -> R) -> R {
        let (nodes, stated) = (Vec::from_iter(self.nodes.iter().map(lock)), self.sorted.stated());
        let list = Vec::from_iter(nodes.iter().zip(&stated).map(|(node, stated)| Listed {
            member: &self.registry.members[node.member],
            requirements: &node.runner.requirements,
            exclusive: node.runner.exclusive,
            on_caller: node.runner.on_caller,
            grain: node.runner.own.grain,
            stated,
        }));
        read(&list, &layout::place(&list, self.fuses))
    }

    pub fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| self.with_layout(Graph::new))
    }

    /// Makes the segments, unless they are there.
    #[inline]
    pub(super) fn cut(&mut self) {
        #[inline(never)]
        fn cut(schedule: &mut Schedule) {
            let overlaps = !schedule.workers.0.is_alone();
            schedule.segments = schedule.with_layout(|list, placements| {
                let (mut segments, mut start) = (<[Vec<Segment>; 6]>::default(), 0);
                for own in placements.chunk_by(|_, next| next.barrier.is_none()) {
                    let segment =
                        Segment::new(list, placements, start..start + own.len(), overlaps);
                    segments[list[start].member.phase as usize].push(segment);
                    start += own.len();
                }
                segments
            });
            schedule.record_on(schedule.recorder.clone().map(|recorder| recorder.0));
            schedule.is_cut = true;
        }
        if !self.is_cut {
            cut(self);
        }
    }

    /// Frees the processors' buffers and cached matches.
    pub fn shrink(&mut self) {
        let nodes = self.nodes.iter_mut().chain(&mut self.startup).map(lock_mut);
        nodes.for_each(|node| node.runner.shrink());
        (self.segments, self.is_cut) = Default::default();
    }

    pub(super) fn record_on(&mut self, timeline: Option<Timeline>) {
        let recorder = |activity| timeline.clone().map(|timeline| SpanRecorder(timeline, activity));
        self.recorder = recorder(Activity::Flushing);
        for (at, node) in self.nodes.iter_mut().map(lock_mut).enumerate() {
            node.recorder = recorder(Activity::Running(at));
        }
    }

    /// Those from that position in the registry on.
    fn install_observers(&self, from: usize, world: &mut World) -> Result<(), Error> {
        let observers = self.registry.members[from..].iter().filter(|it| it.runs.is_observer());
        let mut observers = observers.filter(|it| it.runs.options.runs_in(self.mode));
        observers.try_for_each(|member| world.install(member.runs))
    }

    /// Safe code can put another world in the place of the one that the simulation was built with.
    #[inline]
    pub fn attach(&mut self, world: &mut World) -> Result<(), Error> {
        if self.world != world.id() {
            self.world = 0;
            self.nodes.iter_mut().try_for_each(|node| lock_mut(node).runner.attach(world))?;
            self.install_observers(0, world)?;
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

    /// Visits each processor and its switch.
    #[cfg(feature = "serde")]
    pub fn each_runner(
        &self,
        visit: &mut dyn FnMut(&mut crate::processor::Runner, &mut bool) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.nodes.iter().chain(&self.startup).try_for_each(|node| {
            let Node { runner, enabled, .. } = &mut *lock(node);
            visit(runner, enabled)
        })
    }
}
