//! The types of both sides in one program.

use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_bevy::{y_up, z_up};

#[test]
fn a_transform_comes_back_as_it_was() {
    let there = MassTransform::at(MassVec3::new(1.0, 2.0, 3.0)).turned(30.0);
    let here = there.to_bevy();
    assert_eq!(here.translation, Vec3::new(1.0, 3.0, -2.0));
    assert!(here.forward().abs_diff_eq(Vec3::new(0.866, 0.0, -0.5), 1e-3) && here.up().y > 0.999);
    assert!(
        here.to_mass().position == there.position
            && here.to_mass().forward.abs_diff_eq(there.forward, 1e-6)
    );
    assert_eq!(y_up::<[f32; 3]>(z_up((4.0, 5.0, 6.0))), [4.0, 5.0, 6.0]);
}

#[test]
fn bevys_vectors_are_keys() {
    #[derive(SharedFragment)]
    #[mass(const, key)]
    struct Route(Vec<Vec3>, Quat);

    let mut world = MassWorld::new();
    let [a, b, c] = [0.0, -0.0, 1.0].map(|x| {
        let entity = world.spawn(Route(vec![Vec3::X * x], Quat::IDENTITY));
        world.shared_of::<Route>(entity).unwrap()
    });
    assert!(a == b && a != c);
}

/// A name that both preludes had would be ambiguous here.
#[test]
fn the_preludes_share_no_name() {
    #[allow(unused_imports)]
    use {
        Added as _, AnyOf as _, Bundle as _, Changed as _, ChildOf as _, Commands as _,
        Entity as _, Has as _, Local as _, Observer as _, Plugin as _, Query as _, Spawn as _,
        Time as _, Transform as _, Vec2 as _, Vec3 as _, With as _, Without as _, World as _,
    };
    assert!(
        std::any::type_name::<(Entity, MassEntity)>().contains("bevy_ecs::entity::Entity, mass::")
    );
}
