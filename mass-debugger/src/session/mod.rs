//! What the debugger keeps on the simulation's thread.
//!
//! The server never touches the simulation: it sends jobs over the `link`, and the `gate` runs them
//! between frames. Nothing is recorded while no page is open, except the visual log.

mod control;
mod gate;
mod link;
mod log;
mod progress;
mod signals;
mod timeline;
mod watch;

pub(crate) use control::Control;
pub(crate) use gate::Gate;
pub(crate) use link::Link;
pub(crate) use timeline::FrameSpans;
pub(crate) use watch::{PageId, Picture};

use std::time::Instant;

use mass::{Entity, Simulation};
use serde::Serialize;

use crate::view::{ArchetypeIds, Positions};

pub(crate) struct Session {
    pub control: Control,
    pub positions: Positions,
    pub archetypes: ArchetypeIds,
    pub watch: watch::Watch,
    pub timeline: timeline::Timeline,
    pub signals: signals::Signals,
    pub log: log::VisualLog,
    progress: progress::Progress,
}

#[derive(Serialize)]
pub(crate) struct Status {
    frame: u64,
    elapsed: f64,
    entities: usize,
    threads: usize,
    paused: bool,
    pub steps_left: u32,
    speed: Option<f64>,
    frame_ms: Option<f64>,
    logged: Vec<String>,
    rollbacks: u64,
    frames_to_rerun: u64,
}

impl Session {
    pub fn new(control: Control, positions: Positions) -> Self {
        let (archetypes, watch, timeline, signals, log, progress) = Default::default();
        Self { control, positions, archetypes, watch, timeline, signals, log, progress }
    }

    pub fn status(&self, simulation: &Simulation) -> Status {
        let world = simulation.world();
        Status {
            frame: world.time().frame(),
            elapsed: world.time().elapsed(),
            entities: world.len(),
            threads: simulation.threads(),
            paused: self.control.is_paused(),
            steps_left: self.control.steps_left(),
            speed: self.control.speed(),
            frame_ms: self.timeline.frame_ms(),
            logged: self.log.entities().iter().map(Entity::to_string).collect(),
            rollbacks: self.progress.rollbacks,
            frames_to_rerun: self.progress.frames_to_rerun(),
        }
    }

    /// Sets up what the next frame records.
    fn prepare(&mut self, simulation: &mut Simulation, watched: bool) {
        self.catch_up(simulation);
        self.progress.begin_frame();
        simulation.record_timeline(watched);
        simulation.world_mut().set_debug_canvas(self.watch.canvas(watched, self.log.entities()));
    }

    /// Collects what the frame that began then has left.
    fn collect(&mut self, simulation: &mut Simulation, began: Instant) {
        self.timeline.collect(simulation, began, &self.progress);
        self.watch.collect();
        // The host may have restored a checkpoint since.
        if simulation.world().time().frame() == self.progress.frame {
            let followed =
                |entity| self.watch.is_selected(entity) || self.log.entities().contains(&entity);
            self.signals.collect(simulation.world_mut(), followed);
            self.log.collect(simulation.world(), &self.positions, &self.watch, &self.signals);
        }
    }

    /// Forgets the frames that a rollback has undone.
    fn catch_up(&mut self, simulation: &Simulation) {
        let frame = simulation.world().time().frame();
        if self.progress.has_gone_back_to(frame) {
            self.watch.forget_drawn();
            self.signals.forget_after(frame);
            self.log.forget_after(frame);
        }
    }
}
