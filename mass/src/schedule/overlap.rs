//! Running the independent processors of a segment at the same time, when that pays.
//!
//! The clock only decides which thread runs what. Ticks, commands and faults all follow the sorted
//! order, so the result is the same either way.
#![allow(unsafe_code)]

use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

#[cfg(debug_assertions)]
use super::detector::Detector;
use super::layout::Listed;
use super::node::{Node, SegmentRun, Unit};
use super::waits::Waits;
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::workers::{Job, WORTH_SHARING_NS, Workers};

/// How many frames a segment goes on overlapping after the last in which that paid.
const PATIENCE_FRAMES: u8 = 8;

/// What handing one processor to a thread costs, in nanoseconds.
const HANDOVER_NS: f32 = 500.0;

/// A bit for each unit that can start, and that no thread has taken.
struct Ready(Vec<AtomicU64>);

impl Ready {
    fn new(units: usize) -> Self {
        Self((0..units.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    fn insert(&self, at: usize) {
        self.0[at / 64].fetch_or(1 << (at % 64), Release);
    }

    fn take_first(&self) -> Option<usize> {
        self.0.iter().enumerate().find_map(|(nth, word)| {
            let without_lowest = |bits: u64| (bits != 0).then(|| bits & (bits - 1));
            let bits = word.fetch_update(Acquire, Relaxed, without_lowest).ok()?;
            Some(nth * 64 + bits.trailing_zeros() as usize)
        })
    }

    fn len(&self) -> usize {
        self.0.iter().map(|word| word.load(Relaxed).count_ones() as usize).sum()
    }
}

pub(super) struct Overlap {
    waits: Waits,
    /// By unit, whether it must run on the calling thread.
    on_caller: Vec<bool>,
    /// By gate, how many units it still waits for.
    pending: Vec<AtomicUsize>,
    for_anyone: Ready,
    for_caller: Ready,
    /// By gate, when it could open if there were threads enough.
    opens_at: Vec<Duration>,
    frames_left: u8,
    expensive: bool,
    #[cfg(debug_assertions)]
    detector: Detector,
}

/// What the threads of one run share.
struct Progress<'a> {
    run_unit: &'a (dyn Fn(usize) + Sync),
    units_left: AtomicUsize,
    caller_needed: AtomicBool,
    /// After a panic the other units only count as run.
    has_panicked: AtomicBool,
    panic: Mutex<FirstPanic>,
}

impl Overlap {
    /// `None` if each of the units waits for the one before. The arguments are those of [`Waits::new`].
    pub fn new(list: &[Listed<'_>], start: usize, units: &[Unit]) -> Option<Self> {
        let waits = Some(Waits::new(list, start, units)).filter(|it| !it.is_chain())?;
        let on_caller = |unit: &Unit| list[unit.nodes.clone()].iter().any(|it| it.on_caller);
        Some(Self {
            #[cfg(debug_assertions)]
            detector: Detector::of(list.iter().map(|it| (it.member.runs.label, it.requirements))),
            on_caller: units.iter().map(on_caller).collect(),
            pending: waits.gates.iter().map(|_| AtomicUsize::new(0)).collect(),
            for_anyone: Ready::new(units.len()),
            for_caller: Ready::new(units.len()),
            opens_at: vec![Duration::ZERO; waits.gates.len()],
            waits,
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
    pub fn review(&mut self, units: &[Unit], nodes: &mut [Mutex<Node>]) {
        self.opens_at.fill(Duration::ZERO);
        let (mut total, mut longest_chain) = (Duration::ZERO, Duration::ZERO);
        for (at, unit) in units.iter().enumerate() {
            let own = nodes[unit.nodes.clone()].iter_mut().map(lock_mut);
            let time: Duration = own.filter(|node| node.is_on()).map(|node| node.last).sum();
            let end = self.opens_at[self.waits.gate_of[at]] + time;
            for &gate in &self.waits.followers[at] {
                self.opens_at[gate] = self.opens_at[gate].max(end);
            }
            (total, longest_chain) = (total + time, longest_chain.max(end));
        }
        // Two threads save half of the total at most.
        let gain_ns = (total - longest_chain).min(total / 2).as_secs_f32() * 1e9;
        let pays = gain_ns > WORTH_SHARING_NS + HANDOVER_NS * units.len() as f32;
        self.frames_left = if pays { PATIENCE_FRAMES } else { self.frames_left.saturating_sub(1) };
    }

    /// Runs every unit, and leaves the faults with the nodes.
    ///
    /// # Safety
    /// The units and their nodes are those that it was made from. They are attached to the world and
    /// not exclusive, and the cell comes from a mutable borrow.
    pub unsafe fn run(
        &mut self,
        units: &[Unit],
        nodes: &[Mutex<Node>],
        workers: &Workers,
        run: SegmentRun<'_>,
    ) {
        for (pending, gate) in self.pending.iter_mut().zip(&self.waits.gates) {
            *pending.get_mut() = gate.waits;
        }
        let run_unit = |at: usize| {
            #[cfg(debug_assertions)]
            let _running = self.detector.enter(units[at].nodes.clone(), run.world.storage());
            // SAFETY: its gate is open, so all that conflict with it have ended or wait for it.
            unsafe { units[at].run(nodes, run) };
        };
        let mut progress = Progress {
            run_unit: &run_unit,
            units_left: AtomicUsize::new(units.len()),
            caller_needed: AtomicBool::new(false),
            has_panicked: AtomicBool::new(false),
            panic: Mutex::default(),
        };
        self.open(0);
        workers.share(&|job| self.work(job, &progress, false), |job| {
            self.work(job, &progress, true);
            while progress.units_left.load(Acquire) > 0 {
                job.help_others_until(&progress.caller_needed);
                self.work(job, &progress, true);
            }
        });
        std::mem::take(lock_mut(&mut progress.panic)).resume();
    }

    fn open(&self, gate: usize) {
        for &at in &self.waits.gates[gate].opens {
            if self.on_caller[at] { &self.for_caller } else { &self.for_anyone }.insert(at);
        }
    }

    /// Runs units until none is ready for this thread. Whoever opens a gate looks for work afterwards,
    /// so no unit is left behind, whether or not a helper comes.
    fn work(&self, job: &Job<'_>, progress: &Progress<'_>, is_caller: bool) {
        let mut has_opened = is_caller;
        loop {
            // The caller first takes those that no helper can.
            let next = is_caller.then(|| self.for_caller.take_first()).flatten();
            let next = next.or_else(|| self.for_anyone.take_first());
            if std::mem::take(&mut has_opened) {
                let waiting = self.for_anyone.len();
                if !is_caller && waiting + self.for_caller.len() > 0 {
                    job.wake_owner(&progress.caller_needed);
                }
                if waiting > 0 {
                    job.request_helpers(waiting);
                }
            }
            let Some(at) = next else { return };

            let mut panic = FirstPanic::default();
            if !progress.has_panicked.load(Relaxed)
                && panic.catch(|| (progress.run_unit)(at)).is_none()
            {
                progress.has_panicked.store(true, Relaxed);
                lock(&progress.panic).merge(panic);
            }
            for &gate in &self.waits.followers[at] {
                if self.pending[gate].fetch_sub(1, AcqRel) == 1 {
                    self.open(gate);
                    has_opened = true;
                }
            }
            if progress.units_left.fetch_sub(1, Release) == 1 && !is_caller {
                job.wake_owner(&progress.caller_needed);
            }
        }
    }
}
