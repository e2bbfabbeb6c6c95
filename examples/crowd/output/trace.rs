//! Positions as CSV. Each number is the shortest text that reads back as the same `f32`.

use std::io::{Result, Write};

use crate::crowd::Sighting;

/// Frame 0 brings the header.
pub fn write(mut out: impl Write, frame: u32, crowd: &[Sighting], has_heights: bool) -> Result<()> {
    if frame == 0 {
        writeln!(out, "frame,agent,x,y{}", if has_heights { ",z" } else { "" })?;
    }
    for (agent, Sighting { position, height, .. }) in crowd.iter().enumerate() {
        write!(out, "{frame},{agent},{},{}", position.x, position.y)?;
        if has_heights { writeln!(out, ",{height}") } else { writeln!(out) }?;
    }
    Ok(())
}
