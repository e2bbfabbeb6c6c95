//! The figures of a run, as text or JSON.

use std::hash::Hasher;
use std::io::{Result, Write};
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::city::{City, Kind, Sighting};
use crate::flags::Flags;

/// What is added up while the city runs.
#[derive(Default)]
pub struct Tally {
    pub frame_times: Vec<Duration>,
    /// Each processor's time before the first frame.
    pub set_up: Vec<Duration>,
    /// The vehicles on the network and the sum of their speeds, over all whole seconds.
    vehicles: u64,
    speeds: f64,
    seconds: u64,
}

impl Tally {
    pub fn count(&mut self, speeds: impl Iterator<Item = f32>) {
        self.seconds += 1;
        for speed in speeds {
            (self.vehicles, self.speeds) = (self.vehicles + 1, self.speeds + f64::from(speed));
        }
    }
}

/// FNV-1a over the little-endian bytes of every id, x and y.
fn checksum(all: &[Sighting]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for it in all {
        hasher.write(&it.id.to_le_bytes());
        hasher.write(&it.position.x.to_le_bytes());
        hasher.write(&it.position.y.to_le_bytes());
    }
    hasher.finish()
}

pub fn figures(flags: &Flags, city: &City, all: &[Sighting], mut tally: Tally) -> Value {
    let count = |kind| all.iter().filter(|it| it.kind == kind).count();
    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    let frames = tally.frame_times.len();
    let per_frame = |total: Duration| ms(total) / frames.max(1) as f64;
    tally.frame_times.sort_unstable();
    let slow = tally.frame_times.get(frames * 99 / 100).copied().unwrap_or_default();
    let timings = city.simulation.timings().zip(&tally.set_up);
    let processors =
        timings.map(|((name, total), &before)| (name.to_owned(), json!(per_frame(total - before))));
    json!({
        "lanes": city.graph().named_lanes(),
        "signals": city.graph().light_programs().len(),
        "pedestrians": count(Kind::Pedestrian),
        "vehicles": count(Kind::Vehicle),
        "trailers": count(Kind::Trailer),
        "parked": count(Kind::Parked),
        "seconds": flags.seconds(),
        "frames": frames,
        "lod": !flags.no_lod,
        "threads": flags.settings().threads,
        "seed": flags.seed,
        "mean_vehicles": tally.vehicles as f64 / tally.seconds.max(1) as f64,
        "mean_speed": tally.speeds / tally.vehicles.max(1) as f64,
        "ms_per_frame": per_frame(tally.frame_times.iter().sum()),
        "ms_per_frame_p99": ms(slow),
        "ms_per_processor": processors.collect::<Map<_, _>>(),
        // Text, because many JSON readers round a 64-bit number.
        "checksum": format!("{:016x}", checksum(all)),
        "notes": city.notes,
        "picture": flags.out.display().to_string(),
    })
}

pub fn write_text(out: &mut impl Write, figures: &Value, indent: usize) -> Result<()> {
    for (key, value) in figures.as_object().into_iter().flatten() {
        let key = if indent == 0 { key.replace('_', " ") } else { key.clone() };
        let label = format!("{:indent$}{key}", "");
        match value {
            Value::Object(_) => {
                writeln!(out, "{label}").and_then(|()| write_text(out, value, 2))?
            }
            Value::Array(_) => {}
            Value::String(text) => writeln!(out, "{label:<35} {text}")?,
            Value::Number(number) if number.is_f64() => {
                writeln!(out, "{label:<35} {:.3}", number.as_f64().unwrap_or_default())?;
            }
            _ => writeln!(out, "{label:<35} {value}")?,
        }
    }
    Ok(())
}
