//! The rules of the battle. They know nothing of a network or a window: orders come in as `Inputs`,
//! and what has happened goes out as signals.

pub mod bot;
mod combat;
pub mod level;
mod orders;

use mass::BoxedError;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{CustomData, Radius, Session, SessionBuilder};
use serde::{Deserialize, Serialize};

pub use combat::{Died, Shot, Stunned};
use level::Level;
pub use orders::{GateBuilt, GateFell, Order};

pub const DT: f32 = 0.05;

/// Linear colours, for the two players.
pub const COLOURS: [[f32; 4]; 2] = [[0.9, 0.12, 0.08, 1.0], [0.08, 0.3, 1.0, 1.0]];

/// Each squad's config and its share of the army: the front row from south to north, then the back row.
const SQUADS: [(&str, u32); 16] = {
    let (soldier, archer, knight, giant) =
        (("soldier", 10), ("archer", 10), ("knight", 5), ("giant", 1));
    [
        soldier, soldier, knight, soldier, soldier, giant, soldier, knight, archer, soldier,
        archer, soldier, archer, knight, archer, soldier,
    ]
};

#[derive(Fragment, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    pub player: u8,
    pub squad: u8,
}

pub fn session() -> SessionBuilder<Order> {
    Session::builder(2, DT)
}

/// The simulation, before its armies are [deployed](deploy).
pub fn builder(level: &Level, seed: u64) -> Result<SimulationBuilder, BoxedError> {
    let catalog = Catalog::new()
        .fragment::<Side>()
        .fragment::<Radius>()
        .config_toml("shown", include_str!("assets/shown.toml"))
        .config_toml("soldier", include_str!("assets/soldier.toml"))
        .config_toml("archer", include_str!("assets/archer.toml"))
        .config_toml("knight", include_str!("assets/knight.toml"))
        .config_toml("giant", include_str!("assets/giant.toml"))
        .config_toml("arrow", include_str!("assets/arrow.toml"))
        .config_toml("gate", include_str!("assets/gate.toml"))
        .state_tree_toml("unit", include_str!("assets/unit.tree.toml"));
    let content = combat::register(orders::register(catalog)).build()?;
    let builder = Simulation::builder()
        .lockstep(true)
        .world(World::builder().seed(seed).build()?)
        .plugin(content);
    Ok(builder
        .subsystem(level.bake()?)
        .subsystem(*level)
        .plugin(orders::Orders)
        .plugin(combat::Combat))
}

/// Lines up two armies, with that many units between them.
pub fn deploy(world: &mut World, level: &Level, units: u32) -> Result<(), BoxedError> {
    let (whole, mut shares, mut placed) = (2 * SQUADS.iter().map(|it| it.1).sum::<u32>(), 0, 0);
    for (squad, (config, share)) in (0..).zip(SQUADS) {
        for player in 0..2 {
            shares += share;
            let count = units * shares / whole - placed;
            placed += count;
            let (side, files) = (Side { player, squad }, count.isqrt() + 1);
            let (middle, spacing) = (level.camp(side), 0.9 * level.camp_width() / files as f32);
            let place = |nth: u32| {
                let cell =
                    Vec2::new((nth % files) as f32, (nth / files) as f32) - files as f32 / 2.0;
                Transform::at(middle + (cell * spacing).extend(0.0))
                    .turned(180.0 * f32::from(player))
            };
            let colour = CustomData(COLOURS[usize::from(player)]);
            Spawn::of(config)
                .with(side)
                .with(colour)
                .at(world, &Vec::from_iter((0..count).map(place)))?;
        }
    }
    Ok(())
}
