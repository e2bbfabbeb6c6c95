//! The command line.

use std::path::PathBuf;

use clap::{Parser, value_parser};

use crate::city::Settings;
use crate::debug_flags::DebugFlags;

/// The pedestrians, vehicles and parked vehicles for which the generated town gets 1,200 junctions.
const LARGE_CITY: [usize; 3] = [35_000, 17_000, 45_000];

const MOST_JUNCTIONS: u32 = 5000;

/// Runs pedestrians and traffic on a street network, and draws where they end up.
#[derive(Parser, Debug)]
#[command(name = "city", allow_negative_numbers = true, args_override_self = true)]
pub struct Flags {
    /// A SUMO network, as .net.xml or .net.xml.gz [default: a generated town]
    #[arg(long, value_name = "FILE")]
    pub net: Option<PathBuf>,

    /// The least junctions of the generated town [default: enough for its people and vehicles]
    #[arg(long, value_name = "N", conflicts_with = "net", value_parser = value_parser!(u32).range(1..=i64::from(MOST_JUNCTIONS)))]
    pub intersections: Option<u32>,

    /// How many people walk
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(0..=1_000_000))]
    pub pedestrians: u32,

    /// How many vehicles drive; one in 25 tows a trailer
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = value_parser!(u32).range(0..=200_000))]
    pub vehicles: u32,

    /// How many vehicles are parked
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u32).range(0..=1_000_000))]
    pub parked: u32,

    /// How long to simulate [default: 120]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f64>,

    /// The frames of one simulated second, from 1 to 1000
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=1000))]
    pub rate: u32,

    /// Tick everyone in every frame, however far from the viewer
    #[arg(long)]
    pub no_lod: bool,

    /// Threads to use, from 1 to 256 [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,

    /// Decides the starting places and every later choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,

    /// Where to write the picture
    #[arg(long, value_name = "FILE.png", default_value = "city.png")]
    pub out: PathBuf,

    /// Also write everyone's place once a simulated second, as rows of time,kind,id,x,y,speed,lane
    #[arg(long, value_name = "FILE.csv")]
    pub trace: Option<PathBuf>,

    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub debug: DebugFlags,
}

impl Flags {
    /// Whether it runs for someone to watch, until they stop it.
    pub fn is_endless(&self) -> bool {
        self.debug.is_on() && self.seconds.is_none()
    }

    pub fn seconds(&self) -> f64 {
        self.seconds.unwrap_or(if self.is_endless() { 1e6 } else { 120.0 })
    }

    pub fn settings(&self) -> Settings {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Settings {
            pedestrians: self.pedestrians as usize,
            vehicles: self.vehicles as usize,
            parked: self.parked as usize,
            lod: !self.no_lod,
            threads: self.threads.map_or_else(cores, usize::from),
            seed: self.seed,
        }
    }

    pub fn frames(&self) -> u64 {
        (self.seconds() * f64::from(self.rate)).round() as u64
    }

    pub fn junctions(&self) -> usize {
        let counts = [self.pedestrians, self.vehicles, self.parked].into_iter().zip(LARGE_CITY);
        let needed = counts.map(|(count, large)| (count as usize * 1200).div_ceil(large));
        let enough = needed.fold(30, usize::max).min(MOST_JUNCTIONS as usize);
        self.intersections.map_or(enough, |given| given as usize)
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e6).contains(seconds));
    seconds.ok_or("expected a number of seconds from 0 to 1000000, such as 60")
}
