//! A small game in which every input leaves a trace.

use mass::prelude::*;
use mass_gameplay::{Inputs, Session, SessionBuilder};
use serde::{Deserialize, Serialize};

/// Its variants differ in length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Move {
    #[default]
    Rest,
    Push(i32),
    Plant(Vec<u8>),
}

#[derive(Fragment, Clone, Copy, Serialize, Deserialize)]
pub struct Height(pub i64);

#[derive(Fragment, Clone, Copy, Serialize, Deserialize)]
pub struct Kind(pub u8);

#[derive(Signal, Clone, Debug, PartialEq)]
pub struct Planted(pub u64, pub usize);

#[processor(manual)]
fn play(moves: &Inputs<Move>, mut all: Query<&mut Height>, time: &Time, commands: &mut Commands) {
    for (player, input) in moves.iter() {
        match input {
            Move::Rest => {}
            Move::Push(by) => all
                .iter_mut()
                .for_each(|it| it.0 += i64::from(*by) * (time.frame() + player as u64) as i64),
            Move::Plant(kinds) => {
                kinds.iter().for_each(|&kind| commands.spawn((Height(0), Kind(kind))));
                commands.announce(Planted(time.frame(), player));
            }
        }
    }
}

/// It reads a frame late, so a checkpoint holds the signals.
#[processor(manual, before = play)]
fn notice(_: Signals<Planted>) {}

pub fn builder() -> SimulationBuilder {
    Simulation::builder()
        .threads(1)
        .add::<play>()
        .add::<notice>()
        .prepare(|world| _ = world.spawn((Height(1), Kind(0))))
}

pub fn simulation() -> Simulation {
    builder().build().unwrap()
}

pub fn session(players: usize) -> SessionBuilder<Move> {
    Session::builder(players, 0.05).frames(100)
}

pub fn bot(frame: u64, player: usize) -> Move {
    let mut random = Random::new(frame * 16 + player as u64);
    match random.below(6) {
        0 => Move::Push(random.below(9) as i32 - 4),
        1 => Move::Plant(vec![player as u8; random.below(4)]),
        _ => Move::Rest,
    }
}
