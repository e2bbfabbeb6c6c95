//! Walking crowds and spatial queries.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, SpatialHash, Walls};

use crate::counter::in_steady_state;

#[test]
fn a_walking_crowd_and_queries_about_it_allocate_nothing() {
    let config = "movement = true\nsteering = true\navoidance = true\nspatial = true";
    let content = Catalog::new().config_toml("person", config).build().unwrap();
    let walls = Walls::grid(Vec2::splat(-1.0), 1.0, 30, 30, |x, y| x == 12 && y % 3 == 0);
    let mut sim =
        Simulation::builder().plugin(content).subsystem(walls).threads(1).build().unwrap();
    let place = |i| Transform::at(Vec3::new((i % 10) as f32, (i / 10) as f32, 0.0));
    let spawn = Spawn::of("person").with(MoveTarget::to(Vec2::splat(25.0)));
    spawn.at(sim.world_mut(), &(0..50).map(place).collect::<Vec<_>>()).unwrap();

    let mut found = Vec::new();
    let allocations = in_steady_state(|| {
        sim.tick(0.05).unwrap();
        let hash = sim.world().subsystem::<SpatialHash>().unwrap();
        hash.nearest_k(Vec2::ZERO, f32::INFINITY, 5, |_| true, &mut found);
        assert_eq!(hash.nearest(Vec2::ZERO, 99.0, |_| true), Some(found[0]));
        assert_eq!(hash.in_radius(Vec2::ZERO, 99.0).count(), 50);
    });
    assert_eq!(allocations, 0);
}
