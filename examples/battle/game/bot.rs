//! A player that gives orders by a plan and by chance. It never looks at the field, so its orders
//! are the same however the network behaves.

use mass::Random;

use super::level::{DECK, Level};
use super::{Order, Side};

pub fn order(level: &Level, seed: u64, player: usize, frame: u64) -> Order {
    let mut random = Random::new(seed ^ (2 * frame + player as u64) << 32);
    let squad = match frame {
        0..16 => frame as u8,
        20 if player == 0 => return Order::BuildGate,
        _ if frame % 30 == 15 * player as u64 => random.below(16) as u8,
        _ => return Order::None,
    };
    // Towards the enemy is 1 for the western army.
    let ahead = 1.0 - 2.0 * player as f32;
    let across = level.camp(Side { player: 0, squad }).with_x(0.0)
        + level.at(ahead * random.range(10.0..40.0), 0.0);
    let [south, north] = level.gateway();
    let goal = match squad % 8 {
        0 | 1 if player == 1 && frame < 400 => south.midpoint(north).with_x(3.0),
        2 => level.at(0.0, random.range(-5.0..30.0)),
        3 => level.at(0.0, 0.0).with_z(DECK),
        6 => level.hilltop(),
        4 | 7 => level.at(ahead * 45.0, 0.0).with_y(across.y),
        _ => across,
    };
    Order::March { squads: 1 << squad, goal }
}
