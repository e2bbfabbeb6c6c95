//! The flags that attach the debugger, for the examples that have them.

use anyhow::Result;
use mass::Simulation;
use mass_debugger::Debugger;

#[derive(clap::Args, Debug)]
pub struct DebugFlags {
    /// Show the run in a browser, and print the address. Unless a length is given, it goes on in
    /// real time until you stop it
    #[arg(long)]
    debug: bool,

    /// The debugger's port on 127.0.0.1; 0 picks a free one [default: 6277, if it is free]
    #[arg(long, value_name = "N")]
    debug_port: Option<u16>,

    /// Wait before the first frame, until the debugger steps or resumes
    #[arg(long)]
    debug_paused: bool,
}

impl DebugFlags {
    /// Each of the flags is enough.
    pub fn is_on(&self) -> bool {
        self.debug || self.debug_port.is_some() || self.debug_paused
    }

    pub fn attach(&self, simulation: &mut Simulation, real_time: bool) -> Result<Option<Debugger>> {
        if !self.is_on() {
            return Ok(None);
        }
        let mut builder = Debugger::builder().paused(self.debug_paused);
        if let Some(port) = self.debug_port {
            builder = builder.port(port);
        }
        if real_time {
            builder = builder.speed(1.0);
        }
        Ok(Some(builder.attach(simulation)?))
    }
}
