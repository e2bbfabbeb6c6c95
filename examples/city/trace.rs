//! Everyone's place, as CSV.

use std::io::{Result, Write};

use mass_gameplay::ZoneGraph;

use crate::city::{Kind, Sighting};

/// The rows of one second, after the header if it is the first.
pub fn write(out: &mut impl Write, second: u64, graph: &ZoneGraph, all: &[Sighting]) -> Result<()> {
    if second == 0 {
        writeln!(out, "time,kind,id,x,y,speed,lane")?;
    }
    for Sighting { kind, id, position, speed, lane, .. } in all {
        let kind = match kind {
            Kind::Vehicle => "vehicle",
            Kind::Trailer => "trailer",
            Kind::Pedestrian => "pedestrian",
            Kind::Parked => "parked",
        };
        let position = position.as_dvec2() + graph.origin();
        write!(out, "{second},{kind},{id},{:.3},{:.3},{speed:.3},", position.x, position.y)?;
        match lane.map_or("", |lane| graph[lane].name()) {
            name if name.contains([',', '"', '\n', '\r']) => {
                writeln!(out, "\"{}\"", name.replace('"', "\"\""))?
            }
            name => writeln!(out, "{name}")?,
        }
    }
    Ok(())
}
