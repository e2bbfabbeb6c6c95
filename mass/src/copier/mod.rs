//! Copies of raw bytes: made at once, or noted by one thread and made by others while it goes on.
#![allow(unsafe_code)]

mod step;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex};

pub(crate) use step::{CopyStep, copy_value};

use crate::unwind::{FirstPanic, lock};
use crate::workers::{SpanRecorder, Workers};

/// A task is handed over once it has this much to copy. A scattered value counts as a cache line.
const TASK_BYTES: usize = 128 << 10;
const CACHE_LINE: usize = 64;
/// Room that each task starts with, so that it does not matter which one gets which steps.
const TASK_ROWS: usize = 2 * TASK_BYTES / CACHE_LINE;
const MAX_TASKS: usize = 64;

/// Steps that are made in order, by one thread.
#[derive(Default)]
struct Task {
    /// Each with the part of `rows` or of `holes` that it takes.
    steps: Vec<(CopyStep, Range<usize>)>,
    rows: Vec<u32>,
    holes: Vec<(u32, u32)>,
    bytes: usize,
}

#[derive(Default)]
struct Tasks {
    waiting: VecDeque<Task>,
    spare: VecDeque<Task>,
    /// How many there are, wherever they are.
    count: usize,
}

#[derive(Default)]
struct Queue {
    tasks: Mutex<Tasks>,
    /// How many have been handed over and have not ended.
    unfinished: AtomicUsize,
}

impl Queue {
    /// Says whether a task was waiting.
    fn run_one(&self) -> bool {
        let Some(mut task) = lock(&self.tasks).waiting.pop_front() else { return false };
        for (step, part) in task.steps.drain(..) {
            let (rows, holes) = (task.rows.get(part.clone()), task.holes.get(part));
            // SAFETY: whoever noted the step keeps its memory to it until the copier has finished, which
            // waits for this task. No other task touches what it writes, or writes what it reads.
            unsafe { step.make(rows.unwrap_or_default(), holes.unwrap_or_default()) };
        }
        task.rows.clear();
        task.holes.clear();
        task.bytes = 0;
        lock(&self.tasks).spare.push_back(task);
        self.unfinished.fetch_sub(1, Release);
        true
    }
}

/// The noting thread's side. It keeps its memory, so that a steady frame allocates nothing.
#[derive(Default)]
pub(crate) struct Copier {
    task: Task,
    queue: Arc<Queue>,
    /// Where the rows and the holes of the last [`list`](Self::list) start.
    listed: (usize, usize),
    /// Whether a task has been handed over since helpers were last called.
    wants_help: bool,
}

/// Asks for threads, if the copier has new tasks for them.
pub(crate) type CallHelpers<'a> = &'a dyn Fn(&mut Copier);

impl Copier {
    /// Runs `body` on the copier's owner, with threads at hand. Every step has been made when it
    /// returns or unwinds.
    pub fn share<T: ?Sized>(
        owner: &mut T,
        copier: fn(&mut T) -> &mut Self,
        workers: &Workers,
        body: &mut dyn FnMut(&mut T, CallHelpers<'_>),
    ) {
        copier(owner).make_tasks((workers.threads() * 4).min(MAX_TASKS));
        let (queue, recorder) = (Arc::clone(&copier(owner).queue), SpanRecorder::of_helpers());
        let help = || {
            let _span = recorder.as_ref().map(SpanRecorder::enter);
            while queue.run_one() {}
        };
        workers.share(&|_| help(), |job| {
            let mut panic = FirstPanic::default();
            panic.catch(|| {
                body(owner, &|copier| {
                    if std::mem::take(&mut copier.wants_help) {
                        job.request_helpers(queue.unfinished.load(Relaxed));
                    }
                });
            });
            copier(owner).finish();
            panic.resume();
        });
    }

    fn make_tasks(&mut self, count: usize) {
        let tasks = &mut *lock(&self.queue.tasks);
        if tasks.count < count {
            let task = || Task {
                steps: Vec::with_capacity(TASK_ROWS / 16),
                rows: Vec::with_capacity(TASK_ROWS),
                holes: Vec::with_capacity(TASK_ROWS),
                bytes: 0,
            };
            tasks.waiting.reserve(count + 1);
            tasks.spare.reserve(count + 1);
            tasks.spare.extend(std::iter::repeat_with(task).take(count - tasks.count));
            (self.task, tasks.count) = (task(), count);
        }
    }

    /// Gives the rows of the next `Gather`s and the holes of the next `Fill`s, up to the next cut.
    pub fn list(&mut self, rows: &[u32], holes: &[(u32, u32)]) {
        self.listed = (self.task.rows.len(), self.task.holes.len());
        self.task.rows.extend_from_slice(rows);
        self.task.holes.extend_from_slice(holes);
    }

    /// # Safety
    /// It is called within [`share`](Self::share), and the step is fit to be [made](CopyStep::make) with
    /// what was listed last. Until the next [`finish`](Self::finish), its memory stays in place, and
    /// only steps between the same two cuts touch what it writes or write what it reads.
    pub unsafe fn note(&mut self, step: CopyStep) {
        let Task { steps, rows, holes, bytes } = &mut self.task;
        let (part, size) = match step {
            CopyStep::Bytes { len, .. } => (0..0, len),
            CopyStep::Gather { size, .. } => (self.listed.0..rows.len(), size.max(CACHE_LINE)),
            CopyStep::Fill { size, .. } => (self.listed.1..holes.len(), size.max(CACHE_LINE)),
        };
        *bytes += size * part.len().max(1);
        steps.push((step, part));
    }

    /// Says that later steps do not depend on earlier ones.
    #[inline]
    pub fn cut(&mut self) {
        if self.task.bytes >= TASK_BYTES {
            self.hand_over();
        }
    }

    /// If the helpers fall behind, this thread does some of their work.
    fn hand_over(&mut self) {
        loop {
            let mut tasks = lock(&self.queue.tasks);
            if let Some(spare) = tasks.spare.pop_front() {
                self.queue.unfinished.fetch_add(1, Relaxed);
                tasks.waiting.push_back(std::mem::replace(&mut self.task, spare));
                self.wants_help = true;
                return;
            }
            drop(tasks);
            if !self.queue.run_one() {
                std::thread::yield_now();
            }
        }
    }

    /// Returns once every step so far has been made.
    pub fn finish(&mut self) {
        if !self.task.steps.is_empty() {
            self.hand_over();
        }
        while self.queue.unfinished.load(Acquire) > 0 {
            if !self.queue.run_one() {
                std::thread::yield_now();
            }
        }
        self.task.rows.clear();
        self.task.holes.clear();
        self.wants_help = false;
    }
}
