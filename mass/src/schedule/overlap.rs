//! Running the independent processors of a segment at the same time, when that pays.
//!
//! The clock only decides which thread runs what. Ticks, commands and faults all follow the sorted
//! order, so the result is the same either way.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[cfg(debug_assertions)]
use super::detector::Detector;
use super::execute::Node;
use super::graph::Graph;
use crate::World;
use crate::stopwatch::Instant;
use crate::storage::Tick;
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::workers::{Job, SpanRecorder, WORTH_SHARING_NS, Workers};

/// How many frames a segment goes on overlapping after the last in which that paid.
const PATIENCE_FRAMES: u8 = 8;

/// What handing one processor to a thread costs, in nanoseconds.
const HANDOVER_NS: f32 = 500.0;

#[derive(Default)]
struct Progress {
    /// By node, how many others it still waits for.
    waits: Vec<u32>,
    ready: Vec<usize>,
    running: usize,
    panic: FirstPanic,
}

pub(super) struct Overlap {
    /// By node, those that wait for it.
    followers: Vec<Vec<usize>>,
    waits: Vec<u32>,
    on_caller: Vec<bool>,
    progress: Mutex<Progress>,
    /// By node, when it could start if there were threads enough.
    starts: Vec<Duration>,
    frames_left: u8,
    expensive: bool,
    #[cfg(debug_assertions)]
    detector: Detector,
}

impl Overlap {
    /// `None` if each of the nodes waits for the one before.
    pub fn new(graph: &Graph, range: Range<usize>, nodes: &mut [Mutex<Node>]) -> Option<Self> {
        let (mut followers, mut waits) = (vec![Vec::new(); range.len()], vec![0; range.len()]);
        let inside = graph
            .edges()
            .iter()
            .map(|edge| edge.ends)
            .filter(|(a, b)| range.contains(a) && range.contains(b));
        for (first, then) in inside {
            followers[first - range.start].push(then - range.start);
            waits[then - range.start] += 1;
        }
        if (1..range.len()).all(|at| followers[at - 1].contains(&at)) {
            return None;
        }
        Some(Self {
            #[cfg(debug_assertions)]
            detector: Detector::of(nodes[range.clone()].iter_mut().map(|it| &lock_mut(it).runner)),
            followers,
            waits,
            progress: Mutex::new(Progress {
                ready: Vec::with_capacity(range.len()),
                ..Progress::default()
            }),
            starts: vec![Duration::ZERO; range.len()],
            on_caller: nodes[range]
                .iter_mut()
                .map(|node| lock_mut(node).runner.on_caller)
                .collect(),
            frames_left: PATIENCE_FRAMES,
            expensive: true,
        })
    }

    pub fn pays(&self) -> bool {
        self.frames_left > 0
    }

    /// Whether the segment takes long enough for its processors to be worth timing.
    pub fn is_expensive(&self) -> bool {
        self.expensive
    }

    pub fn note(&mut self, total: Duration) {
        self.expensive = total.as_secs_f32() * 1e9 > WORTH_SHARING_NS;
    }

    /// Decides from the nodes' last times whether the next frames overlap.
    pub fn review(&mut self, nodes: &mut [Mutex<Node>]) {
        self.starts.fill(Duration::ZERO);
        let (mut total, mut longest_chain) = (Duration::ZERO, Duration::ZERO);
        for (at, node) in nodes.iter_mut().map(lock_mut).enumerate() {
            let time = if node.is_on() { node.last } else { Duration::ZERO };
            let end = self.starts[at] + time;
            self.followers[at]
                .iter()
                .for_each(|&next| self.starts[next] = self.starts[next].max(end));
            (total, longest_chain) = (total + time, longest_chain.max(end));
        }
        // Two threads save half of the total at most.
        let gain_ns = (total - longest_chain).min(total / 2).as_secs_f32() * 1e9;
        let pays = gain_ns > WORTH_SHARING_NS + HANDOVER_NS * nodes.len() as f32;
        self.frames_left = if pays { PATIENCE_FRAMES } else { self.frames_left.saturating_sub(1) };
    }

    /// Runs the nodes. The ticks from `first_tick` on are set aside for them.
    ///
    /// # Safety
    /// The nodes are those that it was made from, attached to the world, and none is exclusive.
    pub unsafe fn run(
        &mut self,
        nodes: &mut [Mutex<Node>],
        world: &mut World,
        workers: (&Workers, &Workers),
        first_tick: Tick,
    ) {
        let progress = lock_mut(&mut self.progress);
        progress.waits.clone_from(&self.waits);
        progress.ready.clear();
        progress.ready.extend((0..nodes.len()).filter(|&at| self.waits[at] == 0));

        let (this, shared, world) = (&*self, &*nodes, *world.exclusive());
        let run_node = |at: usize| {
            let node = &mut *lock(&shared[at]);
            if node.is_on() {
                #[cfg(debug_assertions)]
                let _running = this.detector.enter(at, world.storage());
                let (start, _span) =
                    (Instant::now(), node.recorder.as_ref().map(SpanRecorder::enter));
                // SAFETY: the node is attached and not exclusive, and all that conflict with it have
                // ended or wait for it.
                unsafe {
                    node.runner.run(world, workers.1, first_tick + at as Tick, &mut |it| {
                        node.faults.push(it)
                    })
                };
                node.note(start.elapsed());
            }
        };
        let caller_needed = AtomicBool::new(false);
        workers.0.share(&|job| _ = this.work(job, Some(&caller_needed), &run_node), |job| {
            while !this.work(job, None, &run_node) {
                job.help_others_until(&caller_needed);
            }
        });

        for node in nodes.iter_mut().map(lock_mut) {
            node.faults.drain(..).for_each(|error| world.report(error));
        }
        std::mem::take(&mut lock_mut(&mut self.progress).panic).resume();
    }

    /// Runs nodes until none is ready for this thread, and says whether the segment has ended. A
    /// helper brings the flag that calls the caller back.
    fn work(
        &self,
        job: &Job<'_>,
        helper: Option<&AtomicBool>,
        run_node: &(dyn Fn(usize) + Sync),
    ) -> bool {
        let mut progress = lock(&self.progress);
        loop {
            if progress.panic.happened() {
                progress.ready.clear();
            }
            // The caller first takes those that no helper can.
            let ready = progress.ready.iter().enumerate();
            let mine = ready.filter(|&(_, &at)| helper.is_none() || !self.on_caller[at]);
            let next =
                mine.min_by_key(|&(_, &at)| (!self.on_caller[at], at)).map(|(place, _)| place);
            let next = next.map(|place| progress.ready.swap_remove(place));
            progress.running += usize::from(next.is_some());

            let for_helpers = progress.ready.iter().filter(|&&at| !self.on_caller[at]).count();
            let (ended, more) =
                (progress.running == 0 && progress.ready.is_empty(), !progress.ready.is_empty());
            drop(progress);
            if let Some(flag) = helper.filter(|_| ended || more) {
                job.wake_owner(flag);
            }
            let Some(at) = next else { return ended };
            if for_helpers > 0 {
                job.request_helpers(for_helpers);
            }

            let mut panic = FirstPanic::default();
            panic.catch(|| run_node(at));
            progress = lock(&self.progress);
            progress.panic.merge(panic);
            progress.running -= 1;
            for &follower in &self.followers[at] {
                progress.waits[follower] -= 1;
                if progress.waits[follower] == 0 {
                    progress.ready.push(follower);
                }
            }
        }
    }
}
