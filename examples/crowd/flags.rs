//! The command line.

use std::path::PathBuf;

use clap::{Parser, value_parser};

use crate::crowd::Settings;
use crate::debug_flags::DebugFlags;

/// Walks a crowd through a town, a map or a 3D level to its goals, and draws where it ends up.
#[derive(Parser, Debug)]
#[command(name = "crowd", allow_negative_numbers = true, args_override_self = true)]
pub struct Flags {
    /// How many agents walk, at most 10,000,000 [default: 100000, one for each row of --scen or --routes, or what suits the --mesh]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=10_000_000))]
    pub agents: Option<u32>,

    /// How many frames of 1/30 s to simulate [default: 900; with --routes, until all have arrived, and at most 9000]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,

    /// Threads to use, from 1 to 256 [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,

    /// Decides the goals, the starting places and every later choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,

    /// Where to write the picture
    #[arg(long, value_name = "FILE.png", default_value = "crowd.png")]
    pub out: PathBuf,

    /// A Moving AI .map file to walk in [default: the built-in town]
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,

    /// A Moving AI .scen file for the map: each agent walks the trip of its row
    #[arg(long, value_name = "FILE", requires = "map")]
    pub scen: Option<PathBuf>,

    /// A level to walk in, as an OBJ file with y up
    #[arg(long, value_name = "FILE.obj", conflicts_with_all = ["map", "cell"])]
    pub mesh: Option<PathBuf>,

    /// Rows of start_x,start_y,start_z,goal_x,goal_y,goal_z in metres: each agent walks the trip of its row
    #[arg(long, value_name = "FILE.csv", conflicts_with = "scen")]
    pub routes: Option<PathBuf>,

    /// The side of a map cell, from 0.01 to 1000
    #[arg(long, value_name = "METRES", default_value_t = 2.0, value_parser = cell_size)]
    pub cell: f32,

    /// Also write positions, as rows of frame,agent,x,y in metres, and z with --mesh
    #[arg(long, value_name = "FILE.csv")]
    pub trace: Option<PathBuf>,

    /// Trace frame 0 and every Nth after it
    #[arg(long, value_name = "N", default_value_t = 30, requires = "trace", value_parser = value_parser!(u32).range(1..))]
    pub trace_every: u32,

    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub debug: DebugFlags,
}

impl Flags {
    /// Whether it runs for someone to watch, until they stop it.
    pub fn is_endless(&self) -> bool {
        self.debug.is_on() && self.frames.is_none()
    }

    pub fn frames(&self) -> u32 {
        let usual = if self.routes.is_some() { 9000 } else { 900 };
        self.frames.unwrap_or(if self.is_endless() { u32::MAX } else { usual })
    }

    /// Whether the run ends as soon as nobody is on the way.
    pub fn ends_on_arrival(&self) -> bool {
        self.routes.is_some() && self.frames.is_none() && !self.is_endless()
    }

    /// `agents` is how many walk unless the flags say so.
    pub fn settings(&self, agents: usize) -> Settings {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Settings {
            agents: self.agents.map_or(agents, |agents| agents as usize),
            cell_size: self.cell,
            threads: self.threads.map_or_else(cores, usize::from),
            seed: self.seed,
        }
    }
}

fn cell_size(text: &str) -> Result<f32, &'static str> {
    let metres = text.parse().ok().filter(|metres| (0.01..=1000.0).contains(metres));
    metres.ok_or("expected a number of metres from 0.01 to 1000, such as 0.5")
}
