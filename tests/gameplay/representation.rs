//! How entities are shown: actors, their pools and budget, instances, and the options.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::Shown::{HighDetail, Instance, LowDetail, Nothing};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Actors, CustomData, Frustum, Instances, Mesh, RepresentationTrait, Scale, Tilt, Viewer, Viewers,
};

use crate::stage::*;

#[test]
fn the_levels_show_as_two_actors_an_instance_and_nothing() {
    for preset in ["distance", "crowd"] {
        let (mut sim, stage) = staged(&format!("visual_lod.preset = '{preset}'"));
        let all = [1.0, 20.0, 70.0, 200.0].map(|x| spawn(&mut sim, x));
        sim.tick(0.1).unwrap();
        assert_eq!(all.map(|it| shown(&sim, it)), [HighDetail, LowDetail, Instance, Nothing]);
        assert_eq!(stage.visible(), ["fine", "coarse"]);
        assert_eq!(bodies(&sim), [all[2]]);
        let puppet = stage.puppet(actor(&sim, all[1]).unwrap());
        assert_eq!(puppet.entity, Some(all[1]));
        assert_eq!(puppet.pose.unwrap().transform.position.x, 20.0);
    }
}

#[test]
fn a_config_maps_levels_as_it_likes() {
    let (mut sim, _) =
        staged("representation.levels = ['low_detail', 'nothing', 'high_detail', 'instance']");
    let it = spawn(&mut sim, 0.0);
    let seen = [1.0, 20.0, 70.0, 200.0, 20.0].map(|x| go(&mut sim, it, x));
    assert_eq!(seen, [LowDetail, Nothing, HighDetail, Instance, Nothing]);
}

#[test]
fn an_entity_stays_an_instance_until_its_actor_is_ready() {
    let (mut sim, stage) = staged("");
    stage.scene().loading = Some("coarse");
    let it = spawn(&mut sim, 0.0);
    assert_eq!([20.0, 20.0].map(|x| go(&mut sim, it, x)), [Instance; 2]);
    assert_eq!((bodies(&sim), actor(&sim, it)), (&[it][..], None));

    stage.scene().loading = Some("fine");
    assert_eq!([20.0, 1.0, 1.0].map(|x| go(&mut sim, it, x)), [LowDetail; 3]);
    assert!(bodies(&sim).is_empty());

    stage.scene().loading = None;
    assert_eq!(go(&mut sim, it, 1.0), HighDetail);
    assert_eq!(stage.visible(), ["fine"]);
    assert_eq!(stage.scene().spawned, 2);
}

#[test]
fn the_spawn_budget_goes_to_the_nearest() {
    let actors = Actors::new(Stage::default()).spawns_per_frame(2);
    let mut sim = builder("").subsystem(actors).build().unwrap();
    let all = [5.0, 1.0, 4.0, 2.0, 3.0].map(|x| spawn(&mut sim, x));
    sim.tick(0.1).unwrap();
    assert_eq!(all.map(|it| shown(&sim, it).is_actor()), [false, true, false, true, false]);
    sim.tick(0.1).unwrap();
    assert_eq!(bodies(&sim), [all[0]]);
}

#[test]
fn actors_are_reused_from_a_bounded_pool_and_all_destroyed_at_the_end() {
    let stage = Stage::default();
    let mut sim = builder("").subsystem(Actors::new(stage.clone()).pool_size(2)).build().unwrap();
    let first = [1.0; 3].map(|x| spawn(&mut sim, x));
    sim.tick(0.1).unwrap();
    sim.world_mut().despawn_batch(&first);
    sim.tick(0.1).unwrap();
    assert!(stage.visible().is_empty());
    assert_eq!(stage.scene().puppets.len(), 2);

    let next = spawn(&mut sim, 0.0);
    assert_eq!(go(&mut sim, next, 2.0), HighDetail);
    assert_eq!(stage.scene().spawned, 3);
    assert_eq!(sim.world_mut().subsystem_mut::<Actors>().unwrap().idle(), 1);
    drop(sim);
    assert!(stage.scene().puppets.is_empty());
}

#[test]
fn the_crowd_preset_keeps_a_low_detail_actor_hidden_behind_its_instance() {
    for (changes, keeps) in [
        ("", false),
        ("representation.keep_low_detail = true", true),
        ("visual_lod.preset = 'crowd'", true),
        ("visual_lod.preset = 'crowd'\nrepresentation.keep_low_detail = false", false),
    ] {
        let (mut sim, stage) = staged(changes);
        let it = spawn(&mut sim, 0.0);
        assert_eq!([20.0, 70.0].map(|x| go(&mut sim, it, x)), [LowDetail, Instance]);
        assert!(stage.visible().is_empty());
        assert_eq!(actor(&sim, it).is_some(), keeps, "{changes}");
        assert_eq!(
            [20.0, 1.0, 70.0].map(|x| go(&mut sim, it, x)),
            [LowDetail, HighDetail, Instance]
        );
        assert_eq!(actor(&sim, it), None);
        assert_eq!([20.0, 200.0].map(|x| go(&mut sim, it, x)), [LowDetail, Nothing]);
        assert_eq!(actor(&sim, it), None);
    }
}

#[test]
fn an_actor_can_stay_for_the_first_frame_of_its_instance() {
    let (mut sim, stage) = staged("representation.keep_actor_extra_frame = true");
    let it = spawn(&mut sim, 0.0);
    let drawn = [1.0, 70.0, 70.0, 70.0].map(|x| {
        go(&mut sim, it, x);
        (stage.visible().len(), bodies(&sim).len())
    });
    assert_eq!(drawn, [(1, 0), (1, 1), (0, 1), (0, 1)]);
}

#[test]
fn the_first_update_can_be_spread_over_half_a_second() {
    let (mut sim, _) = staged("representation.spread_first_update = true");
    Spawn::of("it").with(Transform::at(Vec3::X * 70.0)).many(sim.world_mut(), 1000).unwrap();
    for frame in 1..=4 {
        sim.tick(0.125).unwrap();
        assert!(bodies(&sim).len().abs_diff(frame * 250) < 60, "{}", bodies(&sim).len());
    }
    assert_eq!(bodies(&sim).len(), 1000);
}

#[test]
fn unseen_entities_change_within_half_a_second_and_seen_ones_at_once() {
    let (mut sim, _) = staged("");
    let camera = Viewer::at(Vec3::ZERO).seeing(Frustum::new(Vec3::X, 90.0, 60.0).unwrap());
    sim.world_mut().subsystem_mut::<Viewers>().unwrap().set(0, camera).unwrap();
    let [ahead, behind] = [200.0, -200.0].map(|x| [x; 200].map(|x| spawn(&mut sim, x)));
    sim.tick(0.125).unwrap();
    sim.world_mut().query_mut::<&mut Transform>().for_each(|it| it.position /= 4.0);
    let drawn =
        |sim: &Simulation, all: &[Entity]| bodies(sim).iter().filter(|it| all.contains(it)).count();
    sim.tick(0.125).unwrap();
    assert_eq!(drawn(&sim, &ahead), 200);
    assert!((25..75).contains(&drawn(&sim, &behind)));
    (0..3).for_each(|_| sim.tick(0.125).unwrap());
    assert_eq!(drawn(&sim, &behind), 200);
}

#[test]
fn a_dedicated_server_makes_no_visuals_unless_asked() {
    for (changes, count) in [("", 0), ("representation.on_server = true", 1)] {
        let stage = Stage::default();
        let server = builder(changes).mode(NetMode::Server);
        let mut sim = server.subsystem(Actors::new(stage.clone())).build().unwrap();
        _ = [1.0, 70.0].map(|x| spawn(&mut sim, x));
        sim.tick(0.1).unwrap();
        assert_eq!((stage.scene().puppets.len(), bodies(&sim).len()), (count, count));
    }
}

#[test]
fn without_a_host_or_a_model_the_next_best_stands_in() {
    let mut sim = builder("").build().unwrap();
    let it = spawn(&mut sim, 0.0);
    assert_eq!(go(&mut sim, it, 1.0), Instance);

    let plain = RepresentationTrait::default().meshes([Mesh::new("body")]);
    for (looks, expected) in [(plain.clone().low_detail("coarse"), LowDetail), (plain, Instance)] {
        let (mut sim, _) = staged("");
        let it = Spawn::of("it").with(looks).one(sim.world_mut()).unwrap();
        assert_eq!(go(&mut sim, it, 1.0), expected);
    }
}

#[test]
fn each_config_has_its_own_host() {
    let (usual, other) = (Stage::default(), Stage::default());
    let actors = Actors::new(usual.clone()).host("other", other);
    let mut sim = builder("representation.host = 'other'").subsystem(actors).build().unwrap();
    Spawn::of("person").one(sim.world_mut()).unwrap();
    spawn(&mut sim, 20.0);
    sim.tick(0.1).unwrap();
    assert_eq!(usual.visible(), ["fine"]);
    let actors = sim.world_mut().subsystem_mut::<Actors>().unwrap();
    assert_eq!(actors.host_mut::<Stage>("other").unwrap().visible(), ["coarse"]);
}

#[test]
fn a_host_that_is_missing_or_fails_is_an_error_and_the_others_are_still_served() {
    for (changes, message) in [
        (
            "representation.host = 'defualt'",
            "unknown actor host `defualt`; did you mean `default`?",
        ),
        ("representation.high_detail = 'missing'", "could not spawn `missing`: no such file"),
    ] {
        let (mut sim, _) = staged(changes);
        let it = spawn(&mut sim, 0.0);
        let person = Spawn::of("person").one(sim.world_mut()).unwrap();
        let error = sim.tick(0.1).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!([shown(&sim, it), shown(&sim, person)], [Instance, HighDetail]);
        assert_eq!(bodies(&sim), [it]);
    }
}

#[test]
fn each_mesh_has_one_buffer_of_matrices_and_custom_data() {
    let (mut sim, _) = staged(
        "representation.meshes = [{ name = 'body' }, { name = 'hat', offset = [1, 0, 2], scale = 0.5 }]
        assorted.CustomData = [1, 2, 3, 4]",
    );
    let north = Transform { position: Vec3::new(50.0, 5.0, 0.0), forward: Vec2::Y };
    let it = Spawn::of("it").with(north).one(sim.world_mut()).unwrap();
    let person = Spawn::of("person").with(north).one(sim.world_mut()).unwrap();
    sim.tick(0.1).unwrap();
    let instances = sim.world().subsystem::<Instances>().unwrap();
    let hat = [
        [0.0, -0.5, 0.0, 50.0],
        [0.5, 0.0, 0.0, 6.0],
        [0.0, 0.0, 0.5, 2.0],
        [0.0; 4],
        [1.0, 2.0, 3.0, 4.0],
    ];
    assert_eq!(instances.of("hat").floats(), hat.as_flattened());
    let body = instances.of("body");
    let mut rows: Vec<_> =
        body.entities().iter().copied().zip(body.iter().map(|it| it.custom())).collect();
    rows.sort_by_key(|row| row.0);
    assert_eq!(rows, [(it, CustomData(hat[4])), (person, CustomData::default())]);

    go(&mut sim, it, 500.0);
    assert!(sim.world().subsystem::<Instances>().unwrap().of("hat").floats().is_empty());
}

#[test]
fn actors_are_no_part_of_a_snapshot_and_follow_a_load_or_a_rollback() {
    let (mut sim, stage) = staged("");
    let mut bare = builder("").build().unwrap();
    let [near, _] = [&mut sim, &mut bare].map(|sim| {
        let near = spawn(sim, 1.0);
        sim.tick(0.1).unwrap();
        near
    });
    assert_eq!(sim.world().checksum().unwrap(), bare.world().checksum().unwrap());
    let (bytes, checkpoint) =
        (sim.to_bytes(SnapshotFormat::Binary).unwrap(), sim.checkpoint().unwrap());

    for by_file in [true, false] {
        spawn(&mut sim, 20.0);
        assert_eq!(go(&mut sim, near, 500.0), Nothing);
        assert_eq!(stage.visible(), ["coarse"]);
        if by_file { sim.load_bytes(&bytes) } else { sim.restore(&checkpoint) }.unwrap();
        sim.tick(0.1).unwrap();
        assert_eq!(stage.visible(), ["fine"]);
        assert_eq!(stage.puppet(actor(&sim, near).unwrap()).entity, Some(near));
    }
}

#[test]
fn in_a_churning_crowd_each_entity_is_drawn_once_as_its_fragment_says() {
    let (mut sim, stage) = staged(
        "visual_lod = { preset = 'crowd', off_interval = 0.2 }\nwalker.speed = { between = [0, 90] }",
    );
    let (mut random, mut all) = (Random::new(3), Vec::new());
    for _ in 0..100 {
        all.extend([(); 8].map(|()| spawn(&mut sim, random.range(-150.0..20.0))));
        sim.world_mut().despawn(all.swap_remove(random.below(all.len()))).unwrap();
        sim.tick(0.05).unwrap();
        let mut drawn = bodies(&sim).to_vec();
        drawn.extend(
            stage.scene().puppets.values().filter(|it| it.visible).flat_map(|it| it.entity),
        );
        drawn.sort();
        all.sort();
        let expected: Vec<_> =
            all.iter().copied().filter(|&it| shown(&sim, it) != Nothing).collect();
        assert_eq!(drawn, expected);
    }
    assert!(stage.visible().len() > 10 && bodies(&sim).len() > 10);
}

#[test]
fn an_instance_and_an_actor_honour_tilt_and_scale() {
    let mesh = "representation.meshes = [{ name = 'body', offset = [1, 0, 0], scale = 3 }]";
    let (mut sim, stage) = staged(&format!("orientation = {{ pitch = 90, scale = 2 }}\n{mesh}"));
    let (near, _far) = (spawn(&mut sim, 1.0), spawn(&mut sim, 70.0));
    sim.tick(0.1).unwrap();
    let pose = stage.puppet(actor(&sim, near).unwrap()).pose.unwrap();
    assert_eq!((pose.tilt, pose.scale), (Tilt::new(90.0, 0.0), Scale(Vec3::splat(2.0))));
    let instance = sim.world().subsystem::<Instances>().unwrap().of("body").iter().next().unwrap();
    assert!(instance.position().abs_diff_eq(Vec3::new(70.0, 0.0, 2.0), 1e-4));
    assert!(
        (instance.axes() * Vec3::new(1.0, 2.0, 3.0)).abs_diff_eq(Vec3::new(-18.0, 12.0, 6.0), 1e-4)
    );
}
