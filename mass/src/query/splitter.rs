//! Cutting a loop into tasks, and running them on the workers.
//!
//! Tasks are consecutive pieces of the serial order, so whatever each records can be joined into
//! exactly what one thread would have recorded. Where the cuts fall never shows in the result.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::Span;
use crate::stopwatch::Instant;
use crate::workers::{SpanRecorder, WORTH_SHARING_NS, Workers};

/// Enough for threads that start late or run slowly to even out.
const TASKS_PER_THREAD: usize = 16;

/// A cut inside a chunk falls on a multiple of this, so that two threads share no cache line.
const ROW_STEP: usize = 64;

#[derive(Default)]
pub(crate) struct Splitter {
    spans: Vec<Span>,
    /// The same rows, with a span ending at each cut.
    pieces: Vec<Span>,
    /// Where each task ends in `pieces`.
    cuts: Vec<usize>,
    rows: usize,
    threads: usize,
    /// What a row has cost of late; unknown work counts as expensive.
    row_ns: Option<f32>,
}

/// One piece of a loop.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub spans: &'a [Span],
    /// Its position in the serial order.
    pub nth: usize,
    /// Different for all threads that are in the loop, and less than their number.
    pub worker: usize,
}

impl Splitter {
    /// Cuts the spans, and returns the number of tasks. Unless `split_chunks`, the spans of one
    /// chunk stay in one task.
    pub fn cut(
        &mut self,
        spans: impl Iterator<Item = Span>,
        threads: usize,
        split_chunks: bool,
    ) -> usize {
        self.spans.clear();
        self.spans.extend(spans);
        self.rows = self.spans.iter().map(|span| span.len()).sum();
        self.threads = threads;
        self.pieces.clear();
        self.cuts.clear();
        // Whether a frame is cut depends on the clock; this keeps that from deciding if it allocates.
        self.pieces.reserve(self.spans.len() + threads * TASKS_PER_THREAD);
        self.cuts.reserve(threads * TASKS_PER_THREAD);

        let cheap = threads == 1
            || self.row_ns.is_some_and(|ns| ns * (self.rows as f32) < WORTH_SHARING_NS);
        let mut share = self.rows.div_ceil(if cheap { 1 } else { threads * TASKS_PER_THREAD });
        if share > ROW_STEP {
            share = share.next_multiple_of(ROW_STEP);
        }
        let mut wanted = share;
        for (at, &span) in self.spans.iter().enumerate() {
            let mut rest = span;
            while split_chunks && rest.len() > wanted {
                let step = if share > ROW_STEP { ROW_STEP } else { 1 };
                let end = (rest.start as usize + wanted).next_multiple_of(step) as u32;
                if end >= rest.end {
                    break;
                }
                self.pieces.push(Span { end, ..rest });
                self.cuts.push(self.pieces.len());
                (rest.start, wanted) = (end, share);
            }
            self.pieces.push(rest);
            wanted = wanted.saturating_sub(rest.len());
            let may_cut = |next: &Span| wanted == 0 && (split_chunks || next.entry != span.entry);
            if self.spans.get(at + 1).is_none_or(may_cut) {
                self.cuts.push(self.pieces.len());
                wanted = share;
            }
        }
        self.cuts.len()
    }

    /// Runs each task of the last cut once.
    pub fn run(&mut self, workers: &Workers, work: &(dyn Fn(Task<'_>) + Sync)) {
        let (next_task, next_worker) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let busy_ns = AtomicU64::new(0);
        let take_tasks = || {
            let worker = next_worker.fetch_add(1, Relaxed);
            if worker >= self.threads {
                return;
            }
            let start = Instant::now();
            loop {
                let nth = next_task.fetch_add(1, Relaxed);
                let Some(&end) = self.cuts.get(nth) else { break };
                let spans = &self.pieces[nth.checked_sub(1).map_or(0, |last| self.cuts[last])..end];
                work(Task { spans, nth, worker });
            }
            busy_ns.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        };
        match self.cuts.len() {
            0 => return,
            1 => take_tasks(),
            tasks => {
                let recorder = SpanRecorder::of_helpers();
                let help = || {
                    let _span = recorder.as_ref().map(SpanRecorder::enter);
                    take_tasks();
                };
                workers.share(&|_| help(), |job| {
                    job.request_helpers(tasks.min(self.threads) - 1);
                    take_tasks();
                });
            }
        }
        let row_ns = busy_ns.into_inner() as f32 / self.rows as f32;
        // One expensive run is believed at once, and forgotten over several cheap ones.
        self.row_ns = Some(row_ns.max(self.row_ns.unwrap_or(0.0) * 0.5));
    }
}
