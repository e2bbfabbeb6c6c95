//! The spans of the last frames.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Instant;

use mass::{Simulation, TimelineSpan};

use super::progress::Progress;
use crate::view::processors::fused_loops;

const MAX_FRAMES: usize = 120;
const MAX_SPANS_A_FRAME: usize = 4096;
/// How many frames the time of a frame is averaged over.
const AVERAGED: usize = 30;

pub(crate) struct FrameSpans {
    /// The number of frames that had ended after it.
    pub frame: u64,
    /// Whether a frame of that number had run before.
    pub is_rerun: bool,
    pub start: Instant,
    pub end: Instant,
    /// The thread that called `tick`.
    pub caller: ThreadId,
    /// Of the processors of the graph.
    pub names: Arc<[String]>,
    /// For each of them, the first processor of its fused loop.
    pub loops: Vec<Option<usize>>,
    pub spans: Vec<TimelineSpan>,
}

#[derive(Default)]
pub(crate) struct Timeline {
    frames: VecDeque<Arc<FrameSpans>>,
    names: Arc<[String]>,
}

impl Timeline {
    pub(super) fn collect(
        &mut self,
        simulation: &mut Simulation,
        start: Instant,
        progress: &Progress,
    ) {
        let mut spans = simulation.take_timeline();
        let Some(end) = spans.iter().map(|span| span.end).max() else { return };
        spans.truncate(MAX_SPANS_A_FRAME);
        if simulation.graph().processors().count() != self.names.len() {
            self.names = simulation.graph().processors().map(|(_, name)| name.to_owned()).collect();
        }
        if self.frames.len() == MAX_FRAMES {
            self.frames.pop_front();
        }
        let (&Progress { frame, is_rerun, .. }, caller) = (progress, std::thread::current().id());
        let (names, loops) = (Arc::clone(&self.names), fused_loops(simulation));
        self.frames.push_back(Arc::new(FrameSpans {
            frame,
            is_rerun,
            start,
            end,
            caller,
            names,
            loops,
            spans,
        }));
    }

    pub fn frames(&self) -> Vec<Arc<FrameSpans>> {
        self.frames.iter().cloned().collect()
    }

    fn recent(&self) -> impl ExactSizeIterator<Item = &Arc<FrameSpans>> {
        self.frames.iter().rev().take(AVERAGED)
    }

    pub fn frame_ms(&self) -> Option<f64> {
        let total: f64 = self.recent().map(|it| (it.end - it.start).as_secs_f64()).sum();
        (!self.frames.is_empty()).then(|| total * 1e3 / self.recent().len() as f64)
    }

    /// The mean milliseconds a frame of each processor of the graph.
    pub fn processor_ms(&self) -> Vec<f64> {
        let mut ms = vec![0.0; self.names.len()];
        let frames: Vec<_> = self.recent().filter(|it| it.names.len() == ms.len()).collect();
        for span in frames.iter().flat_map(|frame| &frame.spans) {
            if let mass::Activity::Running(at) = span.activity
                && let Some(sum) = ms.get_mut(at)
            {
                *sum += (span.end - span.start).as_secs_f64() * 1e3 / frames.len() as f64;
            }
        }
        ms
    }
}
