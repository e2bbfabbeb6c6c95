//! The place between two frames: it answers the server, and holds a paused simulation.
//!
//! A running simulation gives jobs a fixed share of its time, so no client can slow it by more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use mass::Simulation;

use super::Session;
use super::link::Job;

const SHARE_OF_TIME: f64 = 0.04;
/// The most seconds that are saved up for a burst of jobs.
const MAX_CREDIT: f64 = 0.005;
/// The most that are owed, so that one very slow job does not silence the API for long.
const MAX_DEBT: f64 = 0.1;
/// How long after its last request a page counts as open.
const LINGER: Duration = Duration::from_secs(10);

pub(crate) struct Gate {
    session: Session,
    jobs: Receiver<Job>,
    held_ns: Arc<AtomicU64>,
    /// When the last job ran, while a page counts as open.
    asked: Option<Instant>,
    /// When the last frame began, unless the debugger slept through it.
    began: Option<Instant>,
    /// Whether that frame was set up to record.
    recording: bool,
    /// Whether what it recorded has yet to be collected.
    uncollected: bool,
    /// Whether the host has been told that the next frame will begin at once.
    next_frame_reserved: bool,
    /// The seconds that jobs may take, and when that was reckoned.
    credit: (f64, Instant),
}

impl Gate {
    pub fn new(session: Session, jobs: Receiver<Job>, held_ns: Arc<AtomicU64>) -> Self {
        let credit = (MAX_CREDIT, Instant::now());
        let (asked, began, recording, uncollected, next_frame_reserved) = Default::default();
        Self {
            session,
            jobs,
            held_ns,
            asked,
            began,
            recording,
            uncollected,
            next_frame_reserved,
            credit,
        }
    }

    /// Returns when the next frame may begin.
    pub fn pass(&mut self, simulation: &mut Simulation) {
        // Any job could be a pause, so after a promise they wait for the next frame.
        let (next_frame_reserved, control) =
            (std::mem::take(&mut self.next_frame_reserved), &self.session.control);
        if !(self.recording || control.is_paused() || control.speed().is_some()) {
            // With no page open, this is all that a frame pays.
            if !next_frame_reserved && let Ok(job) = self.jobs.try_recv() {
                self.session.catch_up(simulation);
                self.run(job, simulation);
            }
            if self.asked.is_none() {
                return;
            }
        }
        if !next_frame_reserved && !self.serve(simulation) {
            let start = Instant::now();
            self.hold(simulation);
            self.held_ns.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
        self.session.control.begin_frame();
        self.asked.take_if(|asked| asked.elapsed() > LINGER);
        self.session.prepare(simulation, self.asked.is_some());
        self.recording = self.asked.is_some() || !self.session.log.entities().is_empty();
        (self.uncollected, self.began) = (self.recording, Some(Instant::now()));
    }

    /// As [`serve`](Self::serve). After a yes, the next [`pass`](Self::pass) does not wait.
    pub fn poll(&mut self, simulation: &mut Simulation) -> bool {
        self.next_frame_reserved = self.serve(simulation);
        self.next_frame_reserved
    }

    /// Runs the jobs that there is time for, and says whether the next frame may begin.
    fn serve(&mut self, simulation: &mut Simulation) -> bool {
        if let (true, Some(began)) = (std::mem::take(&mut self.uncollected), self.began) {
            let collect = AssertUnwindSafe(|| self.session.collect(simulation, began));
            if catch_unwind(collect).is_err() {
                // A painter or a `Debug` impl has panicked, and would again in every frame.
                self.session.log.stop_all();
            }
        }
        self.session.catch_up(simulation);
        let now = Instant::now();
        let earned = (now - self.credit.1).as_secs_f64() * SHARE_OF_TIME;
        self.credit = ((self.credit.0 + earned).min(MAX_CREDIT.max(earned)), now);
        if self.wait(simulation) == Duration::MAX {
            // While paused, there is no frame to take time from.
            self.credit.0 = MAX_CREDIT;
        }
        while self.credit.0 > 0.0
            && let Ok(job) = self.jobs.try_recv()
        {
            self.run(job, simulation);
        }
        self.wait(simulation).is_zero()
    }

    fn run(&mut self, job: Job, simulation: &mut Simulation) {
        let start = Instant::now();
        job(&mut self.session, simulation);
        self.credit.0 = (self.credit.0 - start.elapsed().as_secs_f64()).max(-MAX_DEBT);
        self.asked = Some(start);
    }

    /// How long the next frame has yet to wait.
    fn wait(&self, simulation: &Simulation) -> Duration {
        match (self.session.control.interval(simulation.world().time().dt()), self.began) {
            (None, _) => Duration::MAX,
            // The frames of a rollback take no simulated time.
            _ if self.session.progress.frames_to_rerun() > 0 => Duration::ZERO,
            (Some(interval), Some(began)) => interval.saturating_sub(began.elapsed()),
            (Some(_), None) => Duration::ZERO,
        }
    }

    fn hold(&mut self, simulation: &mut Simulation) {
        let credit = self.credit.0;
        while let Some(wait) = Some(self.wait(simulation)).filter(|wait| !wait.is_zero()) {
            match self.jobs.recv_timeout(wait) {
                Ok(job) => self.run(job, simulation),
                Err(RecvTimeoutError::Timeout) => {}
                // Nobody is left who could resume it.
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // Time that would have been spent waiting is free.
        self.credit.0 = credit;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::session::Control;
    use crate::view::{Paging, Positions};

    fn gate() -> (Gate, Sender<Job>, Simulation) {
        let (sender, jobs) = channel();
        let session = Session::new(Control::new(false), Positions::default());
        let simulation = Simulation::builder().threads(1).build().unwrap();
        (Gate::new(session, jobs, Arc::default()), sender, simulation)
    }

    #[test]
    fn a_pause_between_poll_and_tick_waits_for_the_next_frame() {
        let (mut gate, sender, mut sim) = gate();
        assert!(gate.poll(&mut sim));
        sender.send(Box::new(|session, _| session.control.set_paused(true))).unwrap();
        // So that a gate which does hold the frame lets go, and the test fails without hanging.
        drop(sender);
        gate.pass(&mut sim);
        assert!(!gate.session.control.is_paused());
        assert!(!gate.poll(&mut sim));
    }

    #[test]
    fn the_log_goes_on_for_a_host_that_polls_after_the_page_has_closed() {
        let (mut gate, sender, mut sim) = gate();
        let entity = sim.world_mut().spawn(());
        sender.send(Box::new(move |it, sim| it.log.start(sim.world(), entity).unwrap())).unwrap();
        for _ in 0..5 {
            assert!(gate.poll(&mut sim));
            gate.pass(&mut sim);
            sim.tick(0.1).unwrap();
            gate.asked = None;
        }
        gate.poll(&mut sim);
        assert_eq!(gate.session.log.summary(Paging::default())["last"], 5);
    }
}
