//! Times the frames of 100,000 agents that wait in a state tree, on one thread.

use std::time::Instant;

use mass::prelude::*;
use mass_gameplay::prelude::*;

const DT: f32 = 1.0 / 60.0;

/// Agents that go from one wait to the next. `seconds` is as in a file.
fn waiters(count: usize, seconds: &str, traits: &str) -> anyhow::Result<Simulation> {
    let state = |name, to| {
        format!(
            "[[states]]\nname = '{name}'\ntasks = [{{ wait = {seconds} }}]
            transitions = [{{ on = 'success', to = '{to}' }}]\n"
        )
    };
    let content = Catalog::new()
        .state_tree_toml("shifts", &(state("day", "night") + &state("night", "day")))
        .config_toml("waiter", &format!("state_tree = 'shifts'\n{traits}"))
        .build()?;
    let mut sim = Simulation::builder().plugin(content).threads(1).build()?;
    Spawn::of("waiter").many(sim.world_mut(), count)?;
    Ok(sim)
}

/// The microseconds of a frame, on average.
fn time(sim: &mut Simulation, frames: u16) -> anyhow::Result<f64> {
    let start = Instant::now();
    (0..frames).try_for_each(|_| sim.tick(DT))?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(frames))
}

fn main() -> anyhow::Result<()> {
    let cases = [
        ("no agents", 0, "3600", ""),
        ("100,000 wait for an hour", 100_000, "3600", ""),
        ("100,000 wait 5 to 15 s, again and again", 100_000, "{ between = [5, 15] }", ""),
        ("100,000 wait for an hour, and glance about", 100_000, "3600", "look_at.idle = 'random'"),
    ];
    println!("{:44}{:>16}{:>16}", "", "first frame, us", "a frame, us");
    for (name, count, seconds, traits) in cases {
        let mut sim = waiters(count, seconds, traits)?;
        let first = time(&mut sim, 1)?;
        // By then the waits end at a steady rate.
        time(&mut sim, 1800)?;
        println!("{name:44}{first:16.0}{:16.2}", time(&mut sim, 3600)?);
    }
    Ok(())
}

#[test]
fn the_timed_agents_do_change_state() -> anyhow::Result<()> {
    let mut sim = waiters(10, "1", "")?;
    time(&mut sim, 90)?;
    let states = sim.world().query::<&mass_gameplay::ActiveStates>();
    assert_eq!(states.iter().filter(|states| states.is_in("night")).count(), 10);
    Ok(())
}
