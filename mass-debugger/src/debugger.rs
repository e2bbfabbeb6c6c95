//! Attaching to a simulation.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;
use std::{fmt, io};

use mass::{Fragment, Simulation};

use crate::http::Server;
use crate::session::{Control, Gate, Link, Session};
use crate::view::Positions;

/// Why the debugger could not be attached. The simulation is then as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The port is taken, or not ours to use.
    #[error("the debugger cannot listen on port {port}: {cause}; choose another, or 0 for any")]
    #[non_exhaustive]
    Port {
        /// The port that was asked for.
        port: u16,
        /// What the system said.
        cause: io::Error,
    },
    /// The system refused the server its thread.
    #[error("the debugger cannot start its server: {0}")]
    Start(io::Error),
    /// A setting is out of range.
    #[error("{0}")]
    InvalidSetting(String),
}

/// A debugger that is attached. It belongs to the simulation and ends with it, so this handle need
/// not be kept.
///
/// ```
/// use mass::prelude::*;
/// use mass_debugger::Debugger;
///
/// let mut sim = Simulation::builder().build()?;
/// let debugger = Debugger::builder().port(0).paused(true).attach(&mut sim)?;
/// println!("{}", debugger.url());
/// // In each frame of a host that must not wait while the page has it paused:
/// if debugger.poll(&mut sim) {
///     sim.tick(0.1)?;
/// }
/// # Ok::<(), mass::BoxedError>(())
/// ```
///
/// # Limits
///
/// | what | at most |
/// |---|---|
/// | entities in the world view | 2,000,000 |
/// | shapes | 30,000 from processors, 30,000 from painters of moving things and 30,000 from scenery painters, in 64 categories; routes for 200 agents in view |
/// | the visual log | 16 entities, 3,600 frames and 32 MiB; the oldest frames go first |
/// | recent signals | the last 65,536 of the world, sent while a page was open. Past 64 in a frame, only selected and recorded entities keep their values |
/// | a printed value | 2,000 bytes |
/// | the parts that Edit lists | 200 |
///
/// Pages that are open at once share one pause and one visual log; up to 16 have their own
/// selection and shapes.
#[derive(Clone, Debug)]
pub struct Debugger {
    address: SocketAddr,
    gate: Weak<Mutex<Gate>>,
    held_ns: Arc<AtomicU64>,
}

impl Debugger {
    /// The port that is used unless it is taken, or another is chosen.
    pub const DEFAULT_PORT: u16 = 6277;

    /// Attaches with the default settings.
    ///
    /// # Errors
    /// As [`DebuggerBuilder::attach`].
    pub fn attach(simulation: &mut Simulation) -> Result<Self, Error> {
        Self::builder().attach(simulation)
    }

    /// Starts from the default settings.
    pub fn builder() -> DebuggerBuilder {
        DebuggerBuilder::default()
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address of the page, to open in a browser.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Answers the requests that are waiting, and says whether `tick` would start a frame at once.
    /// For a host that must not wait in `tick`, or that does not tick for a while. `simulation` is
    /// the one that this was attached to.
    pub fn poll(&self, simulation: &mut Simulation) -> bool {
        let Some(gate) = self.gate.upgrade() else { return true };
        gate.lock().unwrap_or_else(PoisonError::into_inner).poll(simulation)
    }

    /// How long `tick` has waited in all, while paused or slowed down.
    pub fn time_held(&self) -> Duration {
        Duration::from_nanos(self.held_ns.load(Relaxed))
    }
}

/// The settings of a new [`Debugger`].
#[derive(Default)]
#[must_use]
pub struct DebuggerBuilder {
    port: Option<u16>,
    paused: bool,
    speed: Option<f64>,
    positions: Positions,
}

impl DebuggerBuilder {
    /// The port on 127.0.0.1; 0 picks a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port: Some(port), ..self }
    }

    /// Whether the next `tick` waits until the page steps or resumes.
    pub fn paused(self, paused: bool) -> Self {
        Self { paused, ..self }
    }

    /// Holds frames back so that at most this many simulated seconds pass in a real one, from 0.001
    /// to 1,000. By default there is no limit.
    pub fn speed(self, speed: f64) -> Self {
        Self { speed: Some(speed), ..self }
    }

    /// Says where an entity with `T` is on the ground. Without this, the world view looks for a
    /// fragment named `Transform`, `Position`, `Pos`, `Translation` or `Location`.
    pub fn position<T: Fragment>(mut self, read: fn(&T) -> [f32; 2]) -> Self {
        self.positions.add(read);
        self
    }

    /// Starts the server, and has the simulation answer it before each frame.
    ///
    /// # Errors
    /// If the port that was chosen is taken, or the speed is out of range.
    pub fn attach(self, simulation: &mut Simulation) -> Result<Debugger, Error> {
        let mut control = Control::new(self.paused);
        control.set_speed(self.speed).map_err(|it| Error::InvalidSetting(it.message))?;
        let bind = |port| {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
            listener.map_err(|cause| Error::Port { port, cause })
        };
        let listener = match self.port {
            Some(port) => bind(port)?,
            None => bind(Debugger::DEFAULT_PORT).or_else(|_| bind(0))?,
        };
        let address = listener.local_addr().map_err(Error::Start)?;
        let (link, jobs) = Link::new();
        let server = Server::start(listener, link).map_err(Error::Start)?;

        let held_ns = Arc::default();
        let gate = Gate::new(Session::new(control, self.positions), jobs, Arc::clone(&held_ns));
        let gate = Arc::new(Mutex::new(gate));
        let debugger = Debugger { address, gate: Arc::downgrade(&gate), held_ns };
        simulation.before_each_frame(move |simulation| {
            let _runs_as_long_as_the_hook = &server;
            gate.lock().unwrap_or_else(PoisonError::into_inner).pass(simulation);
        });
        Ok(debugger)
    }
}

impl fmt::Debug for DebuggerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("DebuggerBuilder");
        builder.field("port", &self.port).field("paused", &self.paused).finish_non_exhaustive()
    }
}
