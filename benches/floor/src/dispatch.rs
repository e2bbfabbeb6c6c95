//! The slice loops, compiled for each vector width and chosen at run time.

use crate::{Position, Velocity, advance_all, steer_all};

macro_rules! dispatched {
    ($name:ident = $body:ident($velocities:ty)) => {
        pub(crate) fn $name(positions: &mut [Position], velocities: $velocities) {
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f")]
                fn avx512(positions: &mut [Position], velocities: $velocities) {
                    $body(positions, velocities);
                }

                #[target_feature(enable = "avx2")]
                fn avx2(positions: &mut [Position], velocities: $velocities) {
                    $body(positions, velocities);
                }

                if is_x86_feature_detected!("avx512f") {
                    // SAFETY: the processor has the feature, as just checked.
                    return unsafe { avx512(positions, velocities) };
                }
                if is_x86_feature_detected!("avx2") {
                    // SAFETY: the processor has the feature, as just checked.
                    return unsafe { avx2(positions, velocities) };
                }
            }
            $body(positions, velocities);
        }
    };
}

dispatched!(advance = advance_all(&[Velocity]));
dispatched!(steer = steer_all(&mut [Velocity]));
