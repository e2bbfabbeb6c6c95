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
    /// Whether that frame has left something to collect.
    recorded: bool,
    /// The seconds that jobs may take, and when that was reckoned.
    credit: (f64, Instant),
}

impl Gate {
    pub fn new(session: Session, jobs: Receiver<Job>, held_ns: Arc<AtomicU64>) -> Self {
        let credit = (MAX_CREDIT, Instant::now());
        Self { session, jobs, held_ns, asked: None, began: None, recorded: false, credit }
    }

    /// Returns when the next frame may begin.
    pub fn pass(&mut self, simulation: &mut Simulation) {
        let control = &self.session.control;
        if !(self.recorded || control.is_paused() || control.speed().is_some()) {
            // With no page open, this is all that a frame pays.
            match self.jobs.try_recv() {
                Ok(job) => self.run(job, simulation),
                Err(_) if self.asked.is_none() => return,
                Err(_) => {}
            }
        }
        if !self.poll(simulation) {
            let start = Instant::now();
            self.hold(simulation);
            self.held_ns.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
        self.session.control.begin_frame();
        self.asked.take_if(|asked| asked.elapsed() > LINGER);
        self.session.prepare(simulation, self.asked.is_some());
        self.recorded = self.asked.is_some() || !self.session.log.entities().is_empty();
        self.began = Some(Instant::now());
    }

    /// Runs the jobs that there is time for, and says whether the next frame may begin.
    pub fn poll(&mut self, simulation: &mut Simulation) -> bool {
        if let (true, Some(began)) = (std::mem::take(&mut self.recorded), self.began) {
            let collect = AssertUnwindSafe(|| self.session.collect(simulation, began));
            if catch_unwind(collect).is_err() {
                // A painter or a `Debug` impl has panicked, and would again in every frame.
                self.session.log.stop_all();
            }
        }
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
