//! Platforms that glide to and fro: `cargo run --example ping_pong`.

use mass::prelude::*;

#[derive(Fragment)]
struct Position(f32);

/// The two ends that a platform moves between.
#[derive(Fragment)]
struct Track {
    from: f32,
    to: f32,
}

/// From 0 to 1 on the way out, and on to 2 on the way back.
#[derive(Fragment, Default)]
struct Progress(f32);

/// Stored once for all platforms that keep the same pace.
#[derive(SharedFragment)]
#[mass(const, key)]
struct Pace {
    seconds_one_way: f32,
}

#[processor(parallel)]
fn advance(progress: &mut Progress, pace: &Pace, time: &Time) {
    progress.0 = (progress.0 + time.dt() / pace.seconds_one_way) % 2.0;
}

#[processor(parallel, after = advance)]
fn interpolate(position: &mut Position, progress: &Progress, track: &Track) {
    let share = 1.0 - (1.0 - progress.0).abs();
    position.0 = track.from + (track.to - track.from) * share;
}

fn platforms() -> Result<(Simulation, Vec<Entity>), mass::Error> {
    let mut sim = Simulation::builder().add::<advance>().add::<interpolate>().build()?;
    let platforms = [(0.0, 16.0, 2.0), (36.0, 20.0, 2.0), (40.0, 56.0, 1.0)];
    let platforms = sim.world_mut().spawn_batch(platforms.map(|(from, to, seconds_one_way)| {
        (Position(from), Track { from, to }, Progress::default(), Pace { seconds_one_way })
    }));
    Ok((sim, platforms))
}

fn main() -> Result<(), mass::Error> {
    let (mut sim, _) = platforms()?;
    for _ in 0..16 {
        sim.tick(0.25)?;
        let mut row = ['.'; 57];
        for position in sim.world().query::<&Position>().iter() {
            row[position.0.round() as usize] = '#';
        }
        println!("{:.2} s  {}", sim.world().time().elapsed(), String::from_iter(row));
    }
    Ok(())
}

#[test]
fn each_platform_turns_at_its_ends_at_its_own_pace() -> Result<(), mass::Error> {
    let (mut sim, platforms) = platforms()?;
    // The last step is longer than a round trip.
    for (dt, expected) in [
        (1.0, [8.0, 28.0, 56.0]),
        (1.0, [16.0, 20.0, 40.0]),
        (0.5, [12.0, 24.0, 48.0]),
        (1.5, [0.0, 36.0, 40.0]),
        (4.5, [4.0, 32.0, 48.0]),
    ] {
        sim.tick(dt)?;
        let position = |&platform| sim.world().get::<Position>(platform).unwrap().0;
        assert_eq!(platforms.iter().map(position).collect::<Vec<_>>(), expected);
    }
    Ok(())
}
