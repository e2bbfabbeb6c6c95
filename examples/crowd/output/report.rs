//! The figures of a run, as text or JSON.

use std::io::{Result, Write};
use std::path::PathBuf;

use mass::Simd;
use serde_json::json;

pub struct Report {
    pub agents: usize,
    pub frames: u32,
    pub threads: usize,
    pub simd: Simd,
    pub seed: u64,
    /// The mean time of a tick, without set-up and output; 0 if there was none.
    pub ms_per_frame: f64,
    /// Each processor's name and milliseconds per frame.
    pub processors: Vec<(String, f64)>,
    pub arrivals: u64,
    pub unreachable: usize,
    pub inside_walls: usize,
    pub checksum: u64,
    pub picture: PathBuf,
}

impl Report {
    pub fn write_text(&self, mut out: impl Write) -> Result<()> {
        writeln!(out, "agents        {}", self.agents)?;
        writeln!(out, "frames        {}", self.frames)?;
        writeln!(out, "threads       {}", self.threads)?;
        writeln!(out, "simd          {}", self.simd)?;
        writeln!(out, "per frame     {:.3} ms", self.ms_per_frame)?;
        for (name, ms) in &self.processors {
            writeln!(out, "  {name:<16}{ms:.3} ms")?;
        }
        writeln!(out, "arrivals      {}", self.arrivals)?;
        writeln!(out, "unreachable   {}", self.unreachable)?;
        writeln!(out, "inside walls  {}", self.inside_walls)?;
        writeln!(out, "checksum      {:016x}", self.checksum)?;
        writeln!(out, "picture       {}", self.picture.display())
    }

    pub fn write_json(&self, mut out: impl Write) -> Result<()> {
        let processors = self.processors.iter().map(|(name, ms)| (name.clone(), json!(ms)));
        let report = json!({
            "agents": self.agents,
            "frames": self.frames,
            "threads": self.threads,
            "simd": self.simd.to_string(),
            "seed": self.seed,
            "ms_per_frame": self.ms_per_frame,
            "ms_per_processor": processors.collect::<serde_json::Map<_, _>>(),
            "arrivals": self.arrivals,
            "unreachable": self.unreachable,
            "inside_walls": self.inside_walls,
            // Text, because many JSON readers round a 64-bit number.
            "checksum": format!("{:016x}", self.checksum),
        });
        writeln!(out, "{report}")
    }
}
