//! Avoidance among unlike units: weights, layers, and the preset for armies.

use mass::prelude::*;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{AvoidanceTrait, MoveTarget, WallEdge, Walls};

use crate::walkers::{DT, at, get, put, run, send, set, watch};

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
fn those_who_come_at_a_gate_from_the_sides_use_its_middle_too() {
    let mut sim = battlefield();
    let walls = sim.world_mut().subsystem_mut::<Walls>().unwrap();
    for side in [-1.0, 1.0] {
        walls.add_edge(WallEdge::new(vec2(0.0, 3.0 * side), vec2(0.0, 40.0 * side)));
    }
    let mut waiting = Vec::new();
    for (at, side) in squad().flat_map(|it| [(it, -1.0), (it, 1.0)]) {
        waiting.push((put(&mut sim, "soldier", at + vec2(-9.0, 9.0 * side)), side));
    }
    let mut by_the_middle = 0;
    for _ in 0..600 {
        waiting.retain(|&(soldier, side)| {
            let at = at(&sim, soldier);
            let point = if at.y.abs() > 2.6 { vec2(0.0, 2.4 * side) } else { at + Vec2::X * 30.0 };
            set(&mut sim, soldier, MoveTarget::via(point, 30.0));
            by_the_middle += usize::from(at.x > 0.0 && at.y.abs() < 1.5);
            at.x <= 0.0
        });
        run(&mut sim, DT);
    }
    assert!(waiting.is_empty() && by_the_middle > 30, "{} wait, {by_the_middle}", waiting.len());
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

#[test]
fn a_tank_drives_round_a_soldier_who_is_halted() {
    let mut sim = battlefield();
    let tank = send(&mut sim, "tank", vec2(-9.0, 0.0), vec2(9.0, 0.0));
    let soldier = put(&mut sim, "soldier", vec2(0.0, 0.05));
    sim.world_mut().insert(soldier, mass_gameplay::Halted).unwrap();
    let distances = watch(&mut sim, 15.0, |sim| at(sim, tank).distance(at(sim, soldier)));
    assert!(distances.iter().all(|&it| it > 2.0) && at(&sim, tank).x > 8.0);
}
