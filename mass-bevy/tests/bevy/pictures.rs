//! What instances and actors look like.

use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::{CustomData, Representation, Scale, Shown, Tilt, Velocity};

use crate::stage::*;

const RED: CustomData = CustomData([1.0, 0.0, 0.0, 1.0]);
const BLUE: CustomData = CustomData([0.0, 0.0, 1.0, 1.0]);

fn add(app: &mut App, config: &str, x: f32, colour: CustomData) -> MassEntity {
    let entity = put(mass(app), config, x, 0.0);
    mass(app).insert(entity, (colour, Velocity::default())).unwrap();
    entity
}

#[test]
fn instances_are_drawn_in_their_colours_with_shadows_and_move_between_frames() {
    let mut app = drawing(builder());
    add_floor(&mut app);
    let empty = picture(&mut app);
    let [red, blue] = [(-1.0, RED), (0.0, BLUE)].map(|(x, colour)| add(&mut app, "far", x, colour));
    run(&mut app, 2);
    let first = picture(&mut app);
    assert!(first.of_colour(0).len() > 100 && middle(&first.of_colour(0)) < 45.0);
    assert!((middle(&first.of_colour(2)) - 80.0).abs() < 3.0);
    assert!(
        first.changes(&empty).iter().filter(|&&column| column > 100).count() > 30,
        "no shadow falls to the right"
    );

    mass(&mut app).despawn(red).unwrap();
    mass(&mut app).get_mut::<MassTransform>(blue).unwrap().position.x = 1.0;
    let columns = [1.0, 0.5, 0.5].map(|steps| {
        advance(&mut app, steps);
        let now = picture(&mut app);
        assert!(now.of_colour(0).is_empty());
        middle(&now.of_colour(2))
    });
    assert!(
        columns[0] < 83.0
            && columns[2] > 120.0
            && (columns[1] - columns[0].midpoint(columns[2])).abs() < 2.0,
        "{columns:?}"
    );

    let lit = picture(&mut app).brightness(2);
    let roof = app.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::new(8.0, 0.1, 8.0));
    app.world_mut().spawn((
        Mesh3d(roof),
        MeshMaterial3d::<StandardMaterial>::default(),
        Transform::from_xyz(0.0, 4.0, 0.0),
    ));
    let material = app.world_mut().resource_mut::<Assets<StandardMaterial>>().add(Color::WHITE);
    app.world_mut()
        .query::<&mut MeshMaterial3d<StandardMaterial>>()
        .iter_mut(app.world_mut())
        .for_each(|mut it| it.0 = material.clone());
    assert!(picture(&mut app).brightness(2) < lit * 3 / 4, "it receives no shadow");
}

#[test]
fn instances_animate_and_blend_from_clip_to_clip() {
    let mut app = drawing(builder());
    let figure = add(&mut app, "far", 0.0, RED);
    add_floor(&mut app);
    run(&mut app, 2);
    let standing = picture(&mut app);
    mass(&mut app).insert(figure, Velocity(MassVec2::X * 2.0)).unwrap();
    run(&mut app, 1);
    assert!(picture(&mut app).changes(&standing).len() < 20, "the walk starts with a jump");
    run(&mut app, 4);
    let walking = picture(&mut app);
    assert!(picture(&mut app).changes(&walking).is_empty());
    advance(&mut app, 0.75);
    assert!(picture(&mut app).changes(&walking).len() > 60, "it stands still between frames");
}

#[test]
fn an_actor_looks_as_its_instance_would() {
    let pictures = |config, shown| {
        let mut app = drawing(builder());
        add_floor(&mut app);
        // Only the first clip moves the chest, and far up.
        let hips = r#"{"sampler":0,"target":{"node":0,"path":"translation"}}"#;
        let bytes = edited(hips, &format!("{hips},{}", hips.replace(":0,\"path", ":1,\"path")));
        load(&mut app, "figure", &bytes, Model::skinned).unwrap();
        let figure = add(&mut app, config, 0.0, BLUE);
        mass(&mut app)
            .insert(figure, (Tilt::new(10.0, 5.0), Scale(MassVec3::new(1.4, 1.0, 0.9))))
            .unwrap();
        run(&mut app, 10);
        assert_eq!(mass(&mut app).get::<Representation>(figure).unwrap().shown(), shown);
        mass(&mut app).insert(figure, Velocity(MassVec2::X * 2.0)).unwrap();
        let pictures = [1.5, 2.0, 1.75].map(|steps| {
            let at = mass(&mut app).get_mut::<MassTransform>(figure).unwrap();
            *at = at.moved(MassVec3::X * 0.3).turned(-40.0);
            advance(&mut app, steps);
            picture(&mut app)
        });
        let roots =
            Vec::from_iter(app.world_mut().query::<&Represents>().iter(app.world()).map(|it| **it));
        assert_eq!(roots, Vec::from_iter(shown.is_actor().then_some(figure)));
        pictures
    };
    for (instance, actor) in
        pictures("far", Shown::Instance).iter().zip(&pictures("near", Shown::HighDetail))
    {
        assert!(actor.of_colour(2).len() > 200);
        assert!(
            instance.changes(actor).len() < 60,
            "{} pixels differ",
            instance.changes(actor).len()
        );
    }
}

#[test]
fn a_crowd_takes_few_entities_and_serves_every_pass() {
    let mut app = drawing(builder());
    add_floor(&mut app);
    add(&mut app, "far", 0.0, RED);
    run(&mut app, 2);
    MassSpawn::of("far")
        .with(MassTransform::at(MassVec3::Y * -50.0))
        .many(mass(&mut app), 3000)
        .unwrap();
    add(&mut app, "far", 1.0, BLUE);
    run(&mut app, 2);
    let (plain, camera) = (picture(&mut app), camera(&mut app));
    assert!(plain.of_colour(0).len() > 100 && plain.of_colour(2).len() > 100);
    assert!(app.world_mut().query::<&Mesh3d>().iter(app.world()).count() < 20);
    app.world_mut().entity_mut(camera).insert((
        DepthPrepass,
        NormalPrepass,
        MotionVectorPrepass,
        DeferredPrepass,
    ));
    assert!(picture(&mut app).changes(&plain).len() < 10);
}

#[test]
fn debug_shapes_are_drawn_while_they_are_wanted() {
    #[processor]
    fn sketch(draw: DebugDraw) {
        draw.pen("sketch").map(|pen| pen.colour(0x00ff00).line([1.0, 0.0], [1.0, 2.0]));
    }

    let mut app = drawing(builder().add::<sketch>());
    app.init_resource::<DebugGizmos>();
    run(&mut app, 2);
    let line = picture(&mut app).of_colour(1);
    assert!(line.len() > 20 && middle(&line) > 100.0);
    app.world_mut().remove_resource::<DebugGizmos>();
    assert!(picture(&mut app).of_colour(1).is_empty());
}
