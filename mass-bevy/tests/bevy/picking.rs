//! The level, and what is under the mouse.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::{BakeSettings, NavMesh};

use crate::stage::*;

#[test]
fn the_marked_meshes_are_baked_where_they_stand() {
    let mut app = drawing(builder());
    let floor = add_floor(&mut app);
    let geometry = |app: &mut App| {
        app.world_mut()
            .run_system_once(|level: LevelMeshes| level.geometry().map_err(|it| it.to_string()))
            .unwrap()
    };
    assert!(geometry(&mut app).unwrap_err().contains("add `LevelMesh`"));
    let mirrored = Transform::from_xyz(100.0, 3.0, 50.0).with_scale(Vec3::new(-1.0, 1.0, 1.0));
    app.world_mut().spawn((LevelMesh::default(), mirrored, Visibility::default())).add_child(floor);
    let mesh = NavMesh::bake(&geometry(&mut app).unwrap(), BakeSettings::default()).unwrap();
    let place = MassVec3::new(108.0, -58.0, 3.0);
    assert!(mesh.nearest(place, 5.0).unwrap().distance(place) < 0.2);
}

#[test]
fn agents_and_the_ground_are_picked_where_they_are_drawn() {
    let mut app = drawing(builder());
    let floor = add_floor(&mut app);
    app.world_mut().entity_mut(floor).insert(LevelMesh::default());
    let [front, back, left] = [("near", 0.0, 0.0), ("far", 0.0, 2.0), ("far", -1.2, 0.0)]
        .map(|(it, x, y)| put(mass(&mut app), it, x, y));
    run(&mut app, 10);
    let check = move |mass: Mass,
                      mut picker: Picker,
                      camera: Single<(&Camera, &GlobalTransform), With<Camera3d>>| {
        let ray = |from: Vec3, to: Vec3| Ray3d::new(from, Dir3::new(to - from).unwrap());
        assert_eq!(picker.agent(&mass, ray(vec3(0.0, 1.0, 9.0), Vec3::Y)), Some(front));
        assert_eq!(picker.agent(&mass, ray(vec3(0.0, 1.0, -9.0), Vec3::Y)), Some(back));
        assert_eq!(picker.agent(&mass, ray(vec3(0.0, 1.9, 9.0), Vec3::Y * 1.9)), None);
        let point = vec3(3.0, 0.0, 1.0);
        assert!(picker.ground(ray(Vec3::Y * 5.0, point)).unwrap().distance(point) < 1e-3);
        assert_eq!(picker.ground(ray(Vec3::Y, Vec3::Y * 2.0)), None);
        assert_eq!(picker.agents_in(&mass, *camera, Rect::new(0.0, 0.0, 60.0, 160.0)), [left]);
        assert_eq!(
            picker.agents_in(&mass, *camera, Rect::new(60.0, 0.0, 160.0, 160.0)),
            [front, back]
        );
    };
    app.world_mut().run_system_once(check).unwrap();

    let wall = (app.world().get::<Mesh3d>(floor).unwrap().clone(), LevelMesh::default());
    app.world_mut().spawn((wall, Transform::from_xyz(0.0, 3.0, 0.0)));
    run(&mut app, 1);
    let from_above = |mass: Mass, mut picker: Picker| {
        [2.5, 3.5].map(|y| picker.agent(&mass, Ray3d::new(Vec3::Y * y, Dir3::NEG_Y)))
    };
    assert_eq!(app.world_mut().run_system_once(from_above).unwrap(), [Some(front), None]);
}
