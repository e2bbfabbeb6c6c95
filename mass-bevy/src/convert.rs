//! Between Bevy's space, with y up, and that of Mass, with z up. Bevy's (x, y, z) is (x, -z, y) in Mass.

use bevy::math::Affine3A;
use bevy::prelude::*;
use mass_gameplay::{Scale, Tilt, glam};

use crate::prelude::{MassTransform, MassVec2, MassVec3};

/// A vector of any library with y up, such as a physics engine's, as Mass has it.
pub fn z_up(vector: impl Into<[f32; 3]>) -> MassVec3 {
    let [x, y, z] = vector.into();
    MassVec3::new(x, -z, y)
}

/// A vector of Mass, as one of any library with y up.
pub fn y_up<V: From<[f32; 3]>>(vector: MassVec3) -> V {
    [vector.x, vector.z, -vector.y].into()
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Vec3 {}
    impl Sealed for super::Transform {}
    impl Sealed for super::GlobalTransform {}
    impl Sealed for super::MassVec2 {}
    impl Sealed for super::MassVec3 {}
    impl Sealed for super::MassTransform {}
}

/// Turns a value of Bevy into that of Mass.
pub trait ToMass: sealed::Sealed {
    /// The type that Mass has for it.
    type Output;

    /// A transform keeps its position, and the direction of its `forward()` as seen from above.
    fn to_mass(&self) -> Self::Output;
}

/// Turns a value of Mass into that of Bevy.
pub trait ToBevy: sealed::Sealed {
    /// The type that Bevy has for it.
    type Output;

    /// A vector on the ground gets a height of zero. A transform's heading becomes its `forward()`.
    fn to_bevy(&self) -> Self::Output;
}

impl ToMass for Vec3 {
    type Output = MassVec3;

    fn to_mass(&self) -> MassVec3 {
        z_up(*self)
    }
}

impl ToMass for Transform {
    type Output = MassTransform;

    fn to_mass(&self) -> MassTransform {
        let forward = z_up(self.rotation * Vec3::NEG_Z).truncate().normalize_or(MassVec2::X);
        MassTransform { position: z_up(self.translation), forward }
    }
}

impl ToMass for GlobalTransform {
    type Output = MassTransform;

    fn to_mass(&self) -> MassTransform {
        self.compute_transform().to_mass()
    }
}

impl ToBevy for MassVec3 {
    type Output = Vec3;

    fn to_bevy(&self) -> Vec3 {
        y_up(*self)
    }
}

impl ToBevy for MassVec2 {
    type Output = Vec3;

    fn to_bevy(&self) -> Vec3 {
        y_up(self.extend(0.0))
    }
}

impl ToBevy for MassTransform {
    type Output = Transform;

    fn to_bevy(&self) -> Transform {
        Transform::from_translation(y_up(self.position)).looking_to(self.forward.to_bevy(), Vec3::Y)
    }
}

/// From a model, which faces Bevy's forward, to the world.
pub(crate) fn placement(at: &MassTransform, tilt: Tilt, Scale(scale): Scale) -> Affine3A {
    let glam::Mat3 { x_axis: ahead, y_axis: left, z_axis: up } = at.axes(tilt);
    Affine3A::from_cols(
        y_up(-left * scale.y),
        y_up(up * scale.z),
        y_up(-ahead * scale.x),
        y_up(at.position),
    )
}
