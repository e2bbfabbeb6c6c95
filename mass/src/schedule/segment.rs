//! Running a segment: the processors between two points at which the whole world is at hand.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;

use super::layout::{Listed, Placement};
use super::node::{Node, SegmentRun, Unit};
use super::overlap::Overlap;
use super::registry::Registry;
use crate::World;
use crate::stopwatch::Instant;
use crate::storage::Tick;
use crate::unwind::{FirstPanic, lock_mut};
use crate::workers::{SpanRecorder, Workers};

pub(super) struct Segment {
    /// Positions in the sorted list.
    pub nodes: Range<usize>,
    pub flush_first: bool,
    units: Vec<Unit>,
    /// The positions in it of the processors that have run conditions.
    conditional: Vec<usize>,
    /// Whether any of its processors drops the signals that it misses.
    drops_missed: bool,
    /// `None` if its units could not overlap.
    overlap: Option<Overlap>,
}

impl Segment {
    /// `list` and `placements` are those of all processors.
    pub fn new(
        list: &[Listed<'_>],
        placements: &[Placement],
        nodes: Range<usize>,
        overlaps: bool,
    ) -> Self {
        let (own, mut units) = (&list[nodes.clone()], Vec::<Unit>::new());
        for fused in placements[nodes.clone()].chunk_by(|_, next| next.obstacle.is_none()) {
            let start = units.last().map_or(0, |last| last.nodes.end);
            units.push(Unit {
                nodes: start..start + fused.len(),
                fused: (fused.len() > 1).then(Box::default),
            });
        }
        let has_conditions = |&at: &usize| own[at].member.conditions().next().is_some();
        Self {
            flush_first: placements[nodes.start].flush_first,
            conditional: (0..own.len()).filter(has_conditions).collect(),
            drops_missed: own.iter().any(|it| it.member.runs.options.drop_missed),
            overlap: overlaps.then(|| Overlap::new(own, nodes.start, &units)).flatten(),
            units,
            nodes,
        }
    }

    /// Faults go to the world. `workers` are for the graph, and for the loops inside processors.
    ///
    /// # Safety
    /// `nodes` are those that it was made for, and are attached to the world.
    #[inline]
    pub unsafe fn run(
        &mut self,
        (nodes, registry): (&mut [Mutex<Node>], &Registry),
        world: &mut World,
        workers: &(Workers, Workers),
        timed: bool,
    ) {
        for &at in &self.conditional {
            world.storage.slots.flush_reservations();
            let node = lock_mut(&mut nodes[at]);
            node.allowed = node.enabled && registry.members[node.member].may_run(world);
        }
        if self.drops_missed {
            let off = nodes.iter_mut().map(lock_mut).filter(|node| !node.is_on());
            off.for_each(|node| node.runner.miss_signals(world));
        }
        let (first_tick, units) = (world.storage.take_ticks(nodes.len()), &self.units[..]);
        // Lends the world to units that share it, and then reports their faults.
        let together =
            |nodes: &mut [Mutex<Node>],
             own: Range<usize>,
             world: &mut World,
             body: &mut dyn FnMut(&[Mutex<Node>], SegmentRun<'_>)| {
                let run = SegmentRun {
                    world: *world.exclusive(),
                    workers: &workers.1,
                    first_tick,
                    timed,
                };
                let mut panic = FirstPanic::default();
                panic.catch(|| body(nodes, run));
                for node in nodes[own].iter_mut().map(lock_mut) {
                    node.faults.drain(..).for_each(|error| world.report(error));
                }
                panic.resume();
            };
        let in_order = |nodes: &mut [Mutex<Node>], world: &mut World, timed: bool| {
            for unit in units {
                if unit.fused.is_some() {
                    // SAFETY: the nodes are attached, an exclusive one is never fused, and nothing else runs.
                    together(nodes, unit.nodes.clone(), world, &mut |nodes, run| unsafe {
                        unit.run(nodes, run)
                    });
                    continue;
                }
                let node = lock_mut(&mut nodes[unit.nodes.start]);
                if node.is_on() {
                    let start = timed.then(Instant::now);
                    let _span = node.recorder.as_ref().map(SpanRecorder::enter);
                    node.runner.run_alone(world, &workers.1, first_tick + unit.nodes.start as Tick);
                    if let Some(start) = start {
                        node.note(start.elapsed());
                    }
                }
            }
        };
        match self.overlap.as_mut().filter(|_| workers.0.threads() > 1) {
            None => in_order(nodes, world, timed),
            Some(overlap) if overlap.pays() => {
                // SAFETY: the nodes are attached, and the overlap was made from their conflicts. An
                // exclusive one is alone in its segment, which then has no overlap.
                together(nodes, 0..nodes.len(), world, &mut |nodes, run| unsafe {
                    overlap.run(units, nodes, &workers.0, run)
                });
                overlap.review(units, nodes);
            }
            Some(overlap) => {
                let (start, timed) = (Instant::now(), timed || overlap.is_expensive());
                in_order(nodes, world, timed);
                overlap.note(start.elapsed());
                if timed {
                    overlap.review(units, nodes);
                }
            }
        }
    }
}
