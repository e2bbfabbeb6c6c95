//! Models from files and meshes, and those that cannot be used.

use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::{CustomData, Velocity};

use crate::stage::*;

#[test]
fn a_model_that_cannot_be_used_says_why() {
    let mut app = drawing(builder());
    let unskinned = edited(",\"skin\":0", "");
    for (bytes, message) in [
        (&unskinned[..], "the model `odd` has no skin"),
        (&edited("\"animations\"", "\"animationz\""), "has no animation clip"),
        (
            &edited("\"joints\":[0,1,2,3,4,5,6,7,8,9]", "\"joints\":[0]"),
            "joints or weights do not fit",
        ),
        (&FIGURE[..2000], "cannot be loaded"),
        (b"", "cannot be loaded"),
    ] {
        let error = load(&mut app, "odd", bytes, Model::skinned).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert!(
        load(&mut app, "odd", FIGURE, |it| Model::skinned(it).height(-1.0))
            .unwrap_err()
            .contains("cannot be scaled to -1 m")
    );
    load(&mut app, "odd", &unskinned, Model::rigid).unwrap();
}

#[test]
fn a_plain_mesh_can_replace_a_model() {
    let mut app = drawing(builder());
    add_floor(&mut app);
    for (config, x, colour) in
        [("far", -1.0, [1.0, 0.0, 0.0, 1.0]), ("near", 1.0, [0.0, 0.0, 1.0, 1.0])]
    {
        let entity = put(mass(&mut app), config, x, 0.0);
        mass(&mut app).insert(entity, CustomData(colour)).unwrap();
    }
    run(&mut app, 10);
    let mesh = app.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::default());
    let material = app.world_mut().resource_mut::<Assets<StandardMaterial>>().add(Color::WHITE);
    app.world_mut()
        .resource_mut::<Models>()
        .insert("figure", Model::mesh(mesh, material).height(0.8));
    run(&mut app, 4);
    let cubes = picture(&mut app);
    assert!(cubes.of_colour(0).len() > 1400 && cubes.of_colour(2).len() > 1400);
}

#[test]
fn the_fox_walks_at_the_height_that_it_is_given() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/gltf/Fox.glb");
    let Ok(fox) = std::fs::read(path) else { return eprintln!("{path} is absent; skipping") };
    let mut app = drawing(builder());
    add_floor(&mut app);
    load(&mut app, "figure", &fox, |it| Model::skinned(it).height(1.0).clips(["walk"])).unwrap();
    let (empty, fox) = (picture(&mut app), put(mass(&mut app), "far", 0.0, 0.0));
    mass(&mut app).insert(fox, Velocity(MassVec2::X * 2.0)).unwrap();
    run(&mut app, 10);
    let first = picture(&mut app);
    assert!((1000..4000).contains(&first.changes(&empty).len()), "{}", first.changes(&empty).len());
    run(&mut app, 2);
    assert!(picture(&mut app).changes(&first).len() > 100);
}

#[test]
fn an_actor_leaves_out_the_cameras_of_its_file() {
    let mut app = drawing(builder());
    let lens = r#""skin":0,"camera":0}],"cameras":[{"type":"perspective","perspective":{"yfov":1,"znear":1}}]"#;
    load(&mut app, "figure", &edited(r#""skin":0}]"#, lens), Model::skinned).unwrap();
    put(mass(&mut app), "near", 0.0, 0.0);
    run(&mut app, 10);
    assert_eq!(app.world_mut().query::<&Represents>().iter(app.world()).count(), 1);
    assert_eq!(app.world_mut().query::<&Camera>().iter(app.world()).count(), 1);
}
