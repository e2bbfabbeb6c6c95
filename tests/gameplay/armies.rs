//! Avoidance among unlike units: weights, layers, and the preset for armies.

use mass::prelude::*;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{AvoidanceTrait, MoveTarget};

use crate::walkers::{at, get, put, run, send, watch};

fn battlefield() -> Simulation {
    let content = Catalog::new()
        .config_toml(
            "soldier",
            "movement = { radius = 0.3, speed = 3 }\nsteering = true\navoidance = true",
        )
        .config_toml("tank", "parent = 'soldier'\nmovement.radius = 1.8\navoidance.weight = 20")
        .config_toml("ghost", "parent = 'soldier'\navoidance = { layer = 1, ignores = [0] }")
        .config_toml("sceptic", "parent = 'soldier'\navoidance.ignores = [1]")
        .config_toml("pillar", "obstacle.radius = 0.3");
    Simulation::builder().plugin(content.build().unwrap()).threads(1).build().unwrap()
}

fn squad() -> impl Iterator<Item = Vec2> {
    (0..64).map(|n| vec2((n / 8) as f32, (n % 8) as f32 - 3.5) * 0.8)
}

#[test]
fn soldiers_pass_a_parked_tank_and_do_not_shove_it() {
    let mut sim = battlefield();
    let tank = put(&mut sim, "tank", vec2(10.0, 0.0));
    let all: Vec<_> =
        squad().map(|it| send(&mut sim, "soldier", it, it + vec2(40.0, 0.0))).collect();
    assert!(
        watch(&mut sim, 18.0, |sim| at(sim, tank).distance(vec2(10.0, 0.0)))
            .iter()
            .all(|&it| it < 0.1)
    );
    assert!(all.iter().all(|&it| at(&sim, it).x > 12.0));
}

#[test]
fn soldiers_make_way_for_a_tank_and_close_up_behind_it() {
    let mut sim = battlefield();
    let tank = send(&mut sim, "tank", vec2(-6.0, 0.0), vec2(16.0, 0.0));
    let all: Vec<_> = squad().map(|it| put(&mut sim, "soldier", it)).collect();
    run(&mut sim, 10.0);
    assert!(!get::<MoveTarget>(&sim, tank).is_moving());
    run(&mut sim, 15.0);
    assert!(
        all.iter().filter(|&&it| at(&sim, it).y.abs() < 1.6 && at(&sim, it).x < 8.0).count() >= 26
    );
}

#[test]
fn a_config_chooses_whom_it_avoids_but_all_avoid_obstacles() {
    let swerves = |one, other| {
        let mut sim = battlefield();
        let one = send(&mut sim, one, vec2(0.0, 0.0), vec2(8.0, 0.0));
        put(&mut sim, other, vec2(4.0, 0.1));
        watch(&mut sim, 3.0, |sim| at(sim, one).y.abs()).iter().any(|&it| it > 0.1)
    };
    assert!(
        !swerves("ghost", "sceptic")
            && !swerves("sceptic", "ghost")
            && !swerves("ghost", "soldier")
    );
    assert!(
        swerves("soldier", "ghost") && swerves("ghost", "ghost") && swerves("sceptic", "soldier")
    );
    assert!(swerves("ghost", "pillar") && swerves("tank", "pillar") && !swerves("tank", "soldier"));
}

#[test]
fn other_keys_override_a_preset_and_wrong_ones_are_named() {
    let base = "movement = true\nsteering = true";
    let catalog = |more: &str| {
        Catalog::new()
            .config_toml("base", &format!("{base}\navoidance.caution = 0.1"))
            .config_toml("it", &format!("parent = 'base'\n{more}"))
            .build()
    };
    let content = catalog("avoidance = { preset = 'army', weight = 2 }").unwrap();
    let mut sim = Simulation::builder().plugin(content).build().unwrap();
    let agent = put(&mut sim, "it", Vec2::ZERO);
    let value = sim.world().shared_of::<AvoidanceTrait>(agent).unwrap();
    assert_eq!(
        sim.world().shared(&value).unwrap(),
        &AvoidanceTrait::army().caution(0.1).weight(2.0)
    );
    for (more, message) in [
        ("avoidance.preset = 'armee'", "did you mean `army`?"),
        ("avoidance.weight = 0", "`avoidance.weight`"),
        ("avoidance.layer = 32", "layers are numbered from 0 to 31"),
        ("avoidance.ignores = [1, 200]", "layers are numbered from 0 to 31"),
    ] {
        let faults = catalog(more).unwrap_err().to_string();
        assert!(faults.contains(message), "{faults}");
    }
}
