//! Positions as CSV. Each number is the shortest text that reads back as the same `f32`.

use std::io::{Result, Write};

use crate::crowd::Sighting;

/// Frame 0 brings the header.
pub fn write(mut out: impl Write, frame: u32, crowd: &[Sighting]) -> Result<()> {
    if frame == 0 {
        writeln!(out, "frame,agent,x,y")?;
    }
    for (agent, Sighting { position, .. }) in crowd.iter().enumerate() {
        writeln!(out, "{frame},{agent},{},{}", position.x, position.y)?;
    }
    Ok(())
}
