//! A processor in a schedule, and the units that run as one: a node, or several that are fused.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use super::registry::Registry;
use crate::change::WorldCell;
use crate::processor::{FusedLoop, MAX_FUSED, Reads, Runner};
use crate::stopwatch::Instant;
use crate::storage::Tick;
use crate::unwind::lock;
use crate::workers::{SpanRecorder, Workers};
use crate::{Error, World};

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
    /// Its faults while it runs beside others, to be reported in the sorted order.
    pub faults: Vec<Error>,
    /// Only while a timeline is recorded.
    pub recorder: Option<SpanRecorder>,
}

impl Node {
    pub fn new(registry: &Registry, member: usize, world: &mut World) -> Result<Self, Error> {
        let added = &registry.members[member];
        let mut runner = Runner::new(added.runs)?;
        for condition in
            added.conditions().filter(|_| runner.changes_simulation && !added.allows_cosmetic)
        {
            if let Reads::Subsystem(info) = condition.reads()
                && world.cell().barred().includes(info.declaration.cosmetic)
            {
                let message = format!(
                    "`{}` changes the simulation, and its run condition reads the cosmetic `{}`, which may differ between players; decide by a type that is not cosmetic",
                    added.name,
                    info.name()
                );
                return Err(Error::InvalidAccess { message });
            }
        }
        runner.attach(world)?;
        let (spent, last) = (Duration::ZERO, Duration::ZERO);
        let (enabled, faults) = (added.enabled, Vec::new());
        Ok(Self { runner, member, enabled, allowed: true, spent, last, faults, recorder: None })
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

/// What is the same for every unit in one run of a segment.
#[derive(Clone, Copy)]
pub(super) struct SegmentRun<'a> {
    pub world: WorldCell<'a>,
    /// For the loops inside processors.
    pub workers: &'a Workers,
    /// That of the segment's first node. Each of the others has the next.
    pub first_tick: Tick,
    /// Whether the user has asked for each processor's time.
    pub timed: bool,
}

pub(super) struct Unit {
    /// Positions in its segment.
    pub nodes: Range<usize>,
    /// Unless it is one node.
    pub fused: Option<Box<Mutex<FusedLoop>>>,
}

impl Unit {
    /// Runs and times its nodes, and leaves their faults with them.
    ///
    /// # Safety
    /// `nodes` are those of its segment. Its own are attached to the world and not exclusive, and the
    /// layout has fused them. The cell comes from a mutable borrow, and nothing else that conflicts
    /// with one of them is running.
    pub unsafe fn run(&self, nodes: &[Mutex<Node>], run: SegmentRun<'_>) {
        let SegmentRun { world, workers, first_tick, timed } = run;
        let (nodes, first_tick) =
            (&nodes[self.nodes.clone()], first_tick + self.nodes.start as Tick);
        let Some(fused) = &self.fused else {
            let node = &mut *lock(&nodes[0]);
            if node.is_on() {
                let (start, _span) =
                    (Instant::now(), node.recorder.as_ref().map(SpanRecorder::enter));
                // SAFETY: it is attached and not exclusive, and no conflicting run can have started.
                unsafe {
                    node.runner.run(world, workers, first_tick, &mut |it| node.faults.push(it))
                };
                node.note(start.elapsed());
            }
            return;
        };

        let mut locked: [_; MAX_FUSED] = std::array::from_fn(|nth| nodes.get(nth).map(lock));
        let recorder = locked[0].as_ref().and_then(|node| node.recorder.clone());
        let mut members = locked.each_mut().map(|node| {
            let node = node.as_deref_mut().filter(|node| node.is_on())?;
            Some((&mut node.runner, &mut node.faults))
        });
        let (start, span) = (Instant::now(), recorder.as_ref().map(|it| (it.0.len(), it.enter())));
        let (members, is_timed) = (&mut members[..nodes.len()], timed || recorder.is_some());
        // SAFETY: likewise for each member, and the layout's rules are those that the loop needs.
        let shares = unsafe { lock(fused).run(members, world, workers, first_tick, is_timed) };
        let (elapsed, first_span) = (start.elapsed(), span.map(|(first, _)| first));
        for (node, share) in locked.iter_mut().flatten().zip(shares) {
            node.note(elapsed.mul_f32(share.unwrap_or(0.0)));
        }
        if let Some((recorder, first_span)) = recorder.zip(first_span) {
            recorder.divide(first_span, &shares);
        }
    }
}
