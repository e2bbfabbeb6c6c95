//! The last frames by thread, for the page and as a Chrome trace.

use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Instant;

use mass::{Activity, TimelineSpan};
use serde::Serialize;
use serde_json::{Value, json};

use crate::session::FrameSpans;

#[derive(Serialize)]
struct Span<'a> {
    name: &'a str,
    kind: &'static str,
    processor: Option<usize>,
    r#loop: Option<usize>,
    thread: usize,
    start_us: f64,
    duration_us: f64,
}

#[derive(Serialize)]
struct Frame<'a> {
    frame: u64,
    rerun: bool,
    /// Whether a later rollback has gone back before it.
    undone: bool,
    start_us: f64,
    duration_us: f64,
    spans: Vec<Span<'a>>,
}

/// Times count from the start of the first frame.
#[derive(Serialize)]
pub(crate) struct Timeline<'a> {
    threads: Vec<String>,
    frames: Vec<Frame<'a>>,
}

fn micros(from: Instant, to: Instant) -> f64 {
    (to - from).as_nanos() as f64 / 1e3
}

/// `now` is the frame that the simulation is at.
pub(crate) fn timeline(recorded: &[Arc<FrameSpans>], now: u64) -> Timeline<'_> {
    let mut helpers: Vec<ThreadId> = Vec::new();
    let mut frames = Vec::new();
    for frame in recorded {
        let origin = recorded[0].start;
        let span = |span: &TimelineSpan| {
            let (kind, processor) = match span.activity {
                Activity::Running(at) => ("processor", Some(at)),
                Activity::Helping(at) => ("helper", Some(at)),
                _ => ("flush", None),
            };
            if span.thread != frame.caller && !helpers.contains(&span.thread) {
                helpers.push(span.thread);
            }
            Span {
                name: processor.and_then(|at| frame.names.get(at)).map_or(kind, String::as_str),
                kind,
                processor,
                r#loop: processor.and_then(|at| *frame.loops.get(at)?),
                thread: helpers.iter().position(|&it| it == span.thread).map_or(0, |at| at + 1),
                start_us: micros(origin, span.start),
                duration_us: micros(span.start, span.end),
            }
        };
        let mut spans: Vec<_> = frame.spans.iter().map(span).collect();
        spans.sort_by(|a, b| a.start_us.total_cmp(&b.start_us));
        let (start_us, duration_us) = (micros(origin, frame.start), micros(frame.start, frame.end));
        frames.push(Frame {
            frame: frame.frame,
            rerun: frame.is_rerun,
            undone: false,
            start_us,
            duration_us,
            spans,
        });
    }
    let mut least_later = now.saturating_add(1);
    for it in frames.iter_mut().rev() {
        (it.undone, least_later) = (it.frame >= least_later, least_later.min(it.frame));
    }
    let helpers = (1..=helpers.len()).map(|nth| format!("worker {nth}"));
    Timeline { threads: ["main".to_owned()].into_iter().chain(helpers).collect(), frames }
}

impl Timeline<'_> {
    /// In the Trace Event Format, which Perfetto and Chrome's tools read.
    pub fn chrome_trace(&self) -> Value {
        let event = |name: &str, category: &str, thread: usize, start: f64, duration: f64| {
            json!({
                "ph": "X", "name": name, "cat": category,
                "pid": 1, "tid": thread, "ts": start, "dur": duration,
            })
        };
        let named = self.threads.iter().enumerate().map(|(thread, name)| {
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": thread, "args": { "name": name } })
        });
        let mut events: Vec<Value> = named.collect();
        for Frame { frame, rerun, start_us, duration_us, spans, .. } in &self.frames {
            let name = format!("frame {frame}{}", if *rerun { " again" } else { "" });
            events.push(event(&name, "frame", 0, *start_us, *duration_us));
            events.extend(
                spans
                    .iter()
                    .map(|it| event(it.name, it.kind, it.thread, it.start_us, it.duration_us)),
            );
        }
        json!({ "displayTimeUnit": "ms", "traceEvents": events })
    }
}
