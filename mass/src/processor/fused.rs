//! Several `parallel` processors in one loop: each gets a chunk while it is still in the cache.
//!
//! Every member keeps its own tick, commands and first failure, and meets its rows in its own order.
//! The scheduler fuses only those whose conflicts lie in the rows at hand, so the result is that of
//! running them one after the other.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Runner;
use super::own_loop::{FirstFailure, RunPointers};
use super::signature::{Call, Kernel};
use crate::change::WorldCell;
use crate::query::{Chunks, Env, QueryState, Span, Splitter, Task, WorkerState};
use crate::requirement::{OWN, Usage};
use crate::stopwatch::Instant;
use crate::storage::{ChunkId, Storage, Tick, ValueReader};
use crate::workers::Workers;
use crate::{Commands, Error};

/// Each member stays bound on the stack while the loop runs.
pub(crate) const MAX_FUSED: usize = 16;
/// With fewer whole chunks than this for each thread, the threads could not even out.
const CHUNKS_PER_THREAD: usize = 4;
const NO_ENTRY: u32 = u32::MAX;

/// A processor and the list for its faults; `None` for one that is off.
type Member<'a> = Option<(&'a mut Runner, &'a mut Vec<Error>)>;

#[derive(Default)]
pub(crate) struct FusedLoop {
    /// The world, its epoch, and a bit for each member that is on.
    valid_for: (u64, u64, u32),
    /// Those of any member, in the order of iteration.
    chunks: Vec<ChunkId>,
    /// For each of them, its entry in each member's state.
    entries: Vec<u32>,
    /// A bit for each member that filters chunks by what an earlier one writes, and so must ask late.
    asks_late: u32,
    splits_chunks: bool,
    splitter: Splitter,
}

/// A member that is bound for a run.
struct Stage<'a> {
    earlier: Option<&'a Stage<'a>>,
    nth: usize,
    kernel: Kernel,
    state: &'a QueryState,
    reader: ValueReader<'a>,
    since: Tick,
    bound: RunPointers<(Env, *mut Commands)>,
    failure: FirstFailure,
}

/// What is the same for all members of one run.
#[derive(Clone, Copy)]
struct FusedRun<'a> {
    world: WorldCell<'a>,
    workers: &'a Workers,
    first_tick: Tick,
    members: usize,
    tasks: usize,
    /// By member, if they are timed.
    busy_ns: Option<&'a [AtomicU64; MAX_FUSED]>,
}

impl FusedLoop {
    /// Runs the members, which have the ticks from `first_tick` on. Returns each one's share of the
    /// time, which is even unless they are `timed`.
    ///
    /// # Safety
    /// The members are the same in each call. Each meets the conditions of [`Runner::run`], but for its
    /// conflicts with the others. Those are all over a fragment, chunk fragment or toggle that both
    /// reach only in their own loops, and which is not compared between two of them. All are
    /// `parallel`, and run for each entity or chunk without a trigger.
    pub unsafe fn run(
        &mut self,
        members: &mut [Member<'_>],
        world: WorldCell<'_>,
        workers: &Workers,
        first_tick: Tick,
        timed: bool,
    ) -> [Option<f32>; MAX_FUSED] {
        let (storage, threads) = (world.storage(), workers.threads());
        self.refresh(members, storage);
        let busy_ns = [const { AtomicU64::new(1) }; MAX_FUSED];
        let is_coarse =
            threads > 1 && !self.splits_chunks && self.chunks.len() < threads * CHUNKS_PER_THREAD;
        if is_coarse && members.iter().flatten().any(|(runner, _)| runner.own.splits_chunks) {
            // So few chunks stay in the cache anyway, and some members can use more threads alone.
            for (nth, member) in members.iter_mut().enumerate() {
                let (Some((runner, faults)), start) = (member, Instant::now()) else { continue };
                // SAFETY: the earlier members have ended, and the later ones have not started.
                unsafe {
                    runner.run(world, workers, first_tick + nth as Tick, &mut |it| faults.push(it))
                };
                busy_ns[nth].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            }
        } else {
            let whole =
                |(at, &id): (usize, &ChunkId)| Span::new(at, 0, storage.chunk(id).len() as u32);
            let spans = self.chunks.iter().enumerate().map(whole).filter(|span| span.len() > 0);
            let tasks = self.splitter.cut(spans, threads, self.splits_chunks);
            let busy_ns = timed.then_some(&busy_ns);
            let run =
                FusedRun { world, workers, first_tick, members: members.len(), tasks, busy_ns };
            // SAFETY: the members are as this call requires, and the cut is of their chunks.
            unsafe { self.bind_and_run(members, None, run) };
        }
        let busy =
            |nth: usize| members.get(nth)?.as_ref().map(|_| busy_ns[nth].load(Relaxed) as f32);
        let total: f32 = (0..members.len()).filter_map(busy).sum();
        std::array::from_fn(|nth| Some(busy(nth)? / total))
    }

    fn refresh(&mut self, members: &mut [Member<'_>], storage: &Storage) {
        members.iter_mut().flatten().for_each(|(runner, _)| runner.own.state.refresh(storage));
        let on = members.iter().rev().fold(0, |bits, it| bits << 1 | u32::from(it.is_some()));
        let valid_for = (storage.id(), storage.epoch(), on);
        if self.valid_for == valid_for {
            return;
        }
        let runner = |nth: usize| members[nth].as_ref().map(|(runner, _)| &**runner);
        let used = |nth: usize, usage: Usage| {
            let all = runner(nth).into_iter().flat_map(|it| &it.requirements);
            all.filter(move |it| it.scope == OWN && it.usage == usage).map(|it| it.info)
        };
        let asks_late = |&nth: &usize| {
            let written = || (0..nth).flat_map(|earlier| used(earlier, Usage::Write));
            used(nth, Usage::Watch).any(|watched| written().any(|it| it == watched))
        };
        self.asks_late = (0..members.len()).filter(asks_late).fold(0, |bits, nth| bits | 1 << nth);
        // A chunk has one version for all its rows, so it must be in one thread's hands for that.
        self.splits_chunks = self.asks_late == 0
            && (0..members.len()).filter_map(runner).all(|it| it.own.splits_chunks);

        self.chunks.clear();
        self.entries.clear();
        // Each state lists every chunk of its archetypes, and all list them in the same order.
        let mut next = [0; MAX_FUSED];
        let head =
            |nth: usize, entry: u32| runner(nth)?.own.state.chunks().get(entry as usize).copied();
        while let Some(chunk) = (0..members.len())
            .filter_map(|nth| head(nth, next[nth]))
            .min_by_key(|&id| storage.chunk(id).archetype())
        {
            self.chunks.push(chunk);
            for (nth, entry) in next.iter_mut().enumerate().take(members.len()) {
                let has_it = head(nth, *entry) == Some(chunk);
                self.entries.push(if has_it { *entry } else { NO_ENTRY });
                *entry += u32::from(has_it);
            }
        }
        self.valid_for = valid_for;
    }

    /// Binds the members that are left, and runs the loop while all are bound.
    ///
    /// # Safety
    /// As [`run`](Self::run), for the last members of that call. The loop is refreshed and cut.
    unsafe fn bind_and_run(
        &mut self,
        left: &mut [Member<'_>],
        earlier: Option<&Stage<'_>>,
        run: FusedRun<'_>,
    ) {
        let (nth, mut is_bound) = (run.members - left.len(), false);
        let [member, rest @ ..] = left else {
            // SAFETY: `earlier` has the stage of each member that could be bound. Their conflicts lie in
            // their own rows, and a task gives each of its spans to one member after the other.
            return unsafe { self.run_stages(earlier, run) };
        };
        if let Some((runner, faults)) = member {
            let (tick, report) = (run.first_tick + nth as Tick, &mut |it| faults.push(it));
            // SAFETY: the members' conflicts lie in their own rows, and no loop over those starts before
            // all are bound. The inner call has the caller's promise for the remaining members, and
            // uses this stage's pointers only while the closure lends them.
            unsafe {
                runner.run_as(
                    run.world,
                    run.workers,
                    tick,
                    report,
                    |context, own, env, mut commands, _| {
                        is_bound = true;
                        let (reader, since) = (context.values(), context.since);
                        own.state.freeze(reader, since);
                        let bound = RunPointers((env, commands.__open(run.tasks, 0)));
                        let (kernel, state, failure) =
                            (own.definition.kernel, &own.state, FirstFailure::default());
                        let stage =
                            Stage { earlier, nth, kernel, state, reader, since, bound, failure };
                        self.bind_and_run(rest, Some(&stage), run);
                        commands.__close(run.workers);
                        stage.failure.take()
                    },
                )
            };
        }
        if !is_bound {
            // SAFETY: the caller's promise holds for fewer members too.
            unsafe { self.bind_and_run(rest, earlier, run) };
        }
    }

    /// # Safety
    /// As [`bind_and_run`](Self::bind_and_run), and the stages are the members that could be bound.
    unsafe fn run_stages(&mut self, last: Option<&Stage<'_>>, run: FusedRun<'_>) {
        let mut stages = [None; MAX_FUSED];
        std::iter::successors(last, |it| it.earlier).for_each(|it| stages[it.nth] = Some(it));
        let (stages, Self { entries, asks_late, splitter, .. }) = (&stages[..run.members], self);
        splitter.run(run.workers, &|task: Task<'_>| {
            let (mut clock, mut busy_ns) = (run.busy_ns.map(|_| Instant::now()), [0; MAX_FUSED]);
            for &span in task.spans {
                let entries = &entries[span.entry as usize * stages.len()..];
                for (stage, &entry) in stages.iter().zip(entries).filter(|it| *it.1 != NO_ENTRY) {
                    let Some(&Stage {
                        nth,
                        state,
                        reader,
                        since,
                        ref failure,
                        ref bound,
                        kernel,
                        ..
                    }) = *stage
                    else {
                        continue;
                    };
                    let passes = match *asks_late >> nth & 1 {
                        0 => !state.is_watching() || state.passes(reader, entry as usize, since),
                        _ => state.test(reader, state.chunks()[entry as usize], since),
                    };
                    if passes {
                        let (span, (env, lanes)) = ([Span { entry, ..span }], bound.0);
                        let chunks = Some(Chunks::new(reader, state, since).over(&span));
                        // SAFETY: the span is rows of that entry, which only this task has, and whole if a
                        // member needs that. No other member's items are alive, and the lane is this task's.
                        failure.note(task.nth, unsafe {
                            let env =
                                env.with(<&mut Commands>::__lane(lanes, task.nth, task.worker));
                            kernel(&Call { chunks, env, triggered: false })
                        });
                    }
                    if let Some(clock) = &mut clock {
                        let start = std::mem::replace(clock, Instant::now());
                        busy_ns[nth] += clock.duration_since(start).as_nanos() as u64;
                    }
                }
            }
            for (sum, own) in run.busy_ns.into_iter().flatten().zip(busy_ns) {
                sum.fetch_add(own, Relaxed);
            }
        });
    }
}
