//! An observer gives each new balloon a random colour: `cargo run --example random_colour`.
//!
//! It runs however the fragment arrives, so no code that makes a balloon has to know of it.

use std::io::{IsTerminal, stdout};

use mass::prelude::*;

#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Colour([u8; 3]);

/// How the balloon got its `Colour`.
#[derive(Fragment)]
struct Route(&'static str);

/// `Random` is the entity's own stream, drawn from the world's seed.
#[observer(add = Colour)]
fn paint(colour: &mut Colour, mut random: Random) {
    colour.0 = std::array::from_fn(|_| 64 + random.below(192) as u8);
}

#[processor]
fn inflate(commands: &mut Commands) {
    commands.spawn((Route("a command"), Colour::default()));
}

fn balloons(seed: u64) -> Result<Vec<(&'static str, Colour)>, mass::Error> {
    let mut world = World::builder().seed(seed).build()?;
    world.observe::<paint>();

    world.spawn((Route("spawn"), Colour::default()));
    world.spawn_batch((0..3).map(|_| (Route("spawn_batch"), Colour::default())));
    let plain = world.spawn(Route("insert"));
    world.insert(plain, Colour::default())?;
    world.run::<inflate>(0.0)?;

    let balloons = world.query::<(&Route, &Colour)>();
    Ok(balloons.iter().map(|(route, colour)| (route.0, *colour)).collect())
}

fn main() -> Result<(), mass::Error> {
    for (route, Colour([red, green, blue])) in balloons(7)? {
        if stdout().is_terminal() {
            print!("\x1b[48;2;{red};{green};{blue}m    \x1b[0m ");
        }
        println!("#{red:02x}{green:02x}{blue:02x}  from {route}");
    }
    Ok(())
}

#[test]
fn every_route_gives_a_colour_of_its_own() -> Result<(), mass::Error> {
    let colours: std::collections::HashSet<_> =
        balloons(7)?.into_iter().map(|(_, colour)| colour).collect();
    assert_eq!(colours.len(), 6);
    assert!(!colours.contains(&Colour::default()));
    Ok(())
}

#[test]
fn the_seed_decides_the_colours() -> Result<(), mass::Error> {
    assert_eq!(balloons(7)?, balloons(7)?);
    assert_ne!(balloons(7)?, balloons(8)?);
    Ok(())
}
