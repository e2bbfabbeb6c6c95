//! The six passes of `pipeline`. Each writes one fragment and reads one other, and needs an earlier pass.

use crate::motion::GOAL;
use crate::{DT, Vec3};

#[inline(always)]
pub fn attract(force: &mut Vec3, position: &Vec3) {
    *force = GOAL.minus(*position).times(0.01);
}

#[inline(always)]
pub fn drag(force: &mut Vec3, velocity: &Vec3) {
    *force = force.minus(velocity.times(0.1));
}

#[inline(always)]
pub fn weigh(force: &mut Vec3, lightness: &f32) {
    *force = force.times(*lightness);
}

#[inline(always)]
pub fn accelerate(velocity: &mut Vec3, force: &Vec3) {
    *velocity = velocity.plus(force.times(DT));
}

#[inline(always)]
pub fn travel(position: &mut Vec3, velocity: &Vec3) {
    crate::advance(position, velocity, DT);
}

#[inline(always)]
pub fn spend(energy: &mut f32, velocity: &Vec3) {
    *energy += (velocity.x * velocity.x + velocity.y * velocity.y + velocity.z * velocity.z) * DT;
}

/// Declares the further types of `pipeline`, beside those of [`declare_fragments`](crate::declare_fragments).
#[macro_export]
macro_rules! declare_pipeline {
    ($($derive:path)?) => {
        #[derive($($derive,)? Clone, Copy)]
        struct Force($crate::Vec3);

        #[derive($($derive,)? Clone, Copy)]
        struct Lightness(f32);

        #[derive($($derive,)? Clone, Copy)]
        struct Energy(f32);

        fn particles(count: u32) -> impl ExactSizeIterator<Item = (Position, Velocity, Force, Lightness, Energy)> {
            starting(count).map(|(position, velocity, id)| {
                let lightness = Lightness(1.0 / (1 + id.0 % 4) as f32);
                (position, velocity, Force(velocity.0), lightness, Energy(0.0))
            })
        }

        fn digest_particle((position, velocity, energy): (&Position, &Velocity, &Energy)) -> u64 {
            $crate::digest((position.0, velocity.0, energy.0.to_bits()))
        }
    };
}

/// Calls a macro with each pass in order: its function, the type that it writes and the one that it reads.
#[macro_export]
macro_rules! for_each_pass {
    ($each:ident) => {
        $each!(attract, Force, Position);
        $each!(drag, Force, Velocity);
        $each!(weigh, Force, Lightness);
        $each!(accelerate, Velocity, Force);
        $each!(travel, Position, Velocity);
        $each!(spend, Energy, Velocity);
    };
}
