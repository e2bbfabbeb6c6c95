//! Tilt, scale, leaning and attachments.

use mass::prelude::*;
use mass_gameplay::glam::{EulerRot, Mat3, Quat, vec3};
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

fn tilt(sim: &Simulation, entity: Entity) -> Tilt {
    *sim.world().get(entity).unwrap()
}

fn rotation(yaw: f32, pitch: f32, roll: f32) -> Quat {
    Quat::from_euler(EulerRot::ZYX, yaw.to_radians(), -pitch.to_radians(), roll.to_radians())
}

#[test]
fn the_axes_are_those_of_yaw_then_pitch_then_roll() {
    let (at, tilt) = (Transform::default().turned(70.0), Tilt::new(20.0, -35.0));
    assert!(at.axes(tilt).abs_diff_eq(Mat3::from_quat(rotation(70.0, 20.0, -35.0)), 1e-5));
    assert!((tilt.pitch() - 20.0).abs() < 1e-3 && (tilt.roll() + 35.0).abs() < 1e-3);
    let up = Transform::default().axes(Tilt::on_slope(0.5, -0.3)).z_axis;
    assert!(up.abs_diff_eq(vec3(-0.5, 0.3, 1.0).normalize(), 1e-5));
}

#[test]
fn a_chain_of_attachments_follows_in_one_frame_whatever_the_order_of_spawning() {
    let part = "attachment = { offset = [1, 0.5, 2], yaw = 30, pitch = 10, roll = 5, scale = 1.1 }";
    let catalog = Catalog::new()
        .config_toml("hull", "orientation = { pitch = 15, roll = -20, scale = 2 }")
        .config_toml("part", part);
    let mut sim = Simulation::builder().plugin(catalog.build().unwrap()).build().unwrap();
    let mut parts = Spawn::of("part").many(sim.world_mut(), 6).unwrap();
    parts.reverse();
    let hull = Spawn::of("hull")
        .with(Transform::at(vec3(5.0, 6.0, 7.0)).turned(100.0))
        .one(sim.world_mut())
        .unwrap();
    parts.iter().fold(hull, |parent, &part| {
        sim.world_mut().set_parent(part, parent).map(|()| part).unwrap()
    });
    let orphan = put(&mut sim, "part", Vec3::ONE);
    run(&mut sim, 1);

    let (mut position, mut turn, mut scale) =
        (vec3(5.0, 6.0, 7.0), rotation(100.0, 15.0, -20.0), 2.0);
    for part in parts {
        position += turn * vec3(1.0, 0.5, 2.0) * scale;
        (turn, scale) = (turn * rotation(30.0, 10.0, 5.0), scale * 1.1);
        let at = sim.world().get::<Transform>(part).unwrap();
        assert!(
            at.position.abs_diff_eq(position, 1e-3)
                && at.axes(tilt(&sim, part)).abs_diff_eq(Mat3::from_quat(turn), 1e-4)
        );
        assert!(sim.world().get::<Scale>(part).unwrap().0.abs_diff_eq(Vec3::splat(scale), 1e-4));
    }
    assert_eq!(place(&sim, orphan), Vec3::ONE);
}

#[test]
fn a_very_long_chain_does_not_overflow_the_stack() {
    let catalog = Catalog::new().config_toml("link", "attachment.offset = [0, 0, 1]");
    let mut sim = Simulation::builder().plugin(catalog.build().unwrap()).build().unwrap();
    let links = Spawn::of("link").many(sim.world_mut(), 20_000).unwrap();
    links.windows(2).rev().for_each(|it| sim.world_mut().set_parent(it[1], it[0]).unwrap());
    run(&mut sim, 1);
    assert_eq!(place(&sim, links[19_999]).z, 19_999.0);
}

#[test]
fn an_entity_leans_with_a_mesh_a_grid_and_a_lane() {
    let catalog = || Catalog::new().config_toml("it", "orientation.lean = 2");
    let mut grid = Field::new(Kind::Grid, "orientation.lean = 2").0;
    let cells = grid.world_mut().subsystem_mut::<NavGrid>().unwrap();
    cells
        .cells()
        .for_each(|cell| cells.set_height(cell, (cells.centre(cell).x - 8.0) / 3.0).unwrap());
    let shapes = "profiles.road = { speed_limit = 9, lanes = [{ width = 3, tags = ['car'] }] }
        splines = [{ name = 'ramp', profile = 'road', points = [[8, 15, 0], [20, 15, 4]] }]";
    let graph = ZoneShapes::from_toml(shapes).unwrap().build().unwrap();
    let lanes =
        Simulation::builder().plugin(catalog().build().unwrap()).subsystem(graph).build().unwrap();

    for (name, mut sim) in [("mesh", on(house(), catalog())), ("grid", grid), ("lane", lanes)] {
        let headings = [(0.0, [18.4, 0.0]), (180.0, [-18.4, 0.0]), (90.0, [0.0, -18.4])];
        let spawn = |(heading, _)| {
            Spawn::of("it")
                .with(Transform::at(vec3(14.0, 15.0, 2.0)).turned(heading))
                .one(sim.world_mut())
                .unwrap()
        };
        let entities = headings.map(spawn);
        run(&mut sim, 1);
        for (entity, (_, [pitch, roll])) in entities.into_iter().zip(headings) {
            let found = tilt(&sim, entity);
            assert!(
                (found.pitch() - pitch).abs() < 3.0 && (found.roll() - roll).abs() < 3.0,
                "{name}: {}, {}",
                found.pitch(),
                found.roll()
            );
        }
    }
}
