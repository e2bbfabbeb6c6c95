//! Which thread did what, and when. The clock is read only while a timeline is being recorded.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::Instant;

use crate::unwind::lock;

/// How many spans are kept for a reader that does not come.
const MAX_SPANS: usize = 1 << 16;

/// What a thread was doing. A number is a position in
/// [`Simulation::processors`](crate::Simulation::processors).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// Running a processor.
    Running(usize),
    /// Taking part in a parallel loop of a processor that another thread runs.
    Helping(usize),
    /// Applying commands, with their observers.
    Flushing,
}

/// A stretch of one thread's work, from
/// [`Simulation::take_timeline`](crate::Simulation::take_timeline).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TimelineSpan {
    /// What it did.
    pub activity: Activity,
    /// The thread.
    pub thread: ThreadId,
    /// When it began.
    pub start: Instant,
    /// When it ended.
    pub end: Instant,
}

#[derive(Clone, Default)]
pub(crate) struct Timeline(Arc<Mutex<Vec<TimelineSpan>>>);

impl Timeline {
    pub fn len(&self) -> usize {
        lock(&self.0).len()
    }

    pub fn take(&self) -> Vec<TimelineSpan> {
        std::mem::take(&mut lock(&self.0))
    }
}

/// Adds a span to the timeline each time that a thread does the activity.
#[derive(Clone)]
pub(crate) struct SpanRecorder(pub Timeline, pub Activity);

thread_local! {
    /// What this thread is in the middle of, so that a parallel loop can tell its helpers.
    static CURRENT: RefCell<Option<SpanRecorder>> = const { RefCell::new(None) };
}

impl SpanRecorder {
    /// The recorder for the threads that help with what this thread is doing.
    pub fn of_helpers() -> Option<Self> {
        match CURRENT.try_with(|current| current.borrow().clone()).ok()?? {
            Self(timeline, Activity::Running(at)) => Some(Self(timeline, Activity::Helping(at))),
            other => Some(other),
        }
    }

    /// Divides its spans from that position on among fused processors: its own and those after it, each
    /// by its share. They took turns far more often than a timeline could hold.
    #[cold]
    pub fn divide(&self, from: usize, shares: &[Option<f32>]) {
        let Self(timeline, Activity::Running(first)) = self else { return };
        let mut spans = lock(&timeline.0);
        for whole in spans.split_off(from) {
            let activity = match whole.activity {
                Activity::Running(at) if at == *first => Activity::Running,
                Activity::Helping(at) if at == *first => Activity::Helping,
                _ => {
                    spans.push(whole);
                    continue;
                }
            };
            let mut start = whole.start;
            for (at, share) in (*first..).zip(shares).filter_map(|(at, it)| Some((at, (*it)?))) {
                let end = whole.end.min(start + (whole.end - whole.start).mul_f32(share));
                spans.push(TimelineSpan { activity: activity(at), start, end, ..whole });
                start = end;
            }
        }
        spans.truncate(MAX_SPANS);
    }

    /// Starts a span, which lasts until the result is dropped.
    #[cold]
    pub fn enter(&self) -> SpanGuard {
        SpanGuard { outer: CURRENT.replace(Some(self.clone())), start: Instant::now() }
    }
}

pub(crate) struct SpanGuard {
    outer: Option<SpanRecorder>,
    start: Instant,
}

impl Drop for SpanGuard {
    #[cold]
    fn drop(&mut self) {
        let Some(SpanRecorder(timeline, activity)) = CURRENT.replace(self.outer.take()) else {
            return;
        };
        let (thread, end) = (std::thread::current().id(), Instant::now());
        let mut spans = lock(&timeline.0);
        if spans.len() < MAX_SPANS {
            spans.push(TimelineSpan { activity, thread, start: self.start, end });
        }
    }
}
