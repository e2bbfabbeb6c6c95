//! Macros for what must be spelled out once per library, or once per type.

/// Declares the workloads' types in the calling module, each with the given derive, and the loops
/// over slices of them. Each library needs its own, since the derives differ.
#[macro_export]
macro_rules! declare_fragments {
    ($($derive:path)?) => {
        #[derive($($derive,)? Clone, Copy)]
        pub(crate) struct Position($crate::Vec3);

        #[derive($($derive,)? Clone, Copy)]
        pub(crate) struct Velocity($crate::Vec3);

        #[derive($($derive,)? Clone, Copy)]
        pub(crate) struct Id(u32);

        type Fragments = (Position, Velocity, Id);

        #[inline(always)]
        fn fragments((position, velocity, id): $crate::Body) -> Fragments {
            (Position(position), Velocity(velocity), Id(id))
        }

        fn starting(count: u32) -> impl ExactSizeIterator<Item = Fragments> {
            (0..count).map(|id| fragments($crate::starting_body(id)))
        }

        fn digest((position, velocity, id): (&Position, &Velocity, &Id)) -> u64 {
            $crate::digest((position.0, velocity.0, id.0))
        }

        /// The input of the spawning workloads, in the form that the peers' batch calls take fastest.
        #[derive(Clone)]
        struct Columns {
            positions: Vec<Position>,
            velocities: Vec<Velocity>,
            ids: Vec<Id>,
        }

        #[allow(dead_code, reason = "each library uses only the forms that it takes")]
        impl Columns {
            fn starting(count: u32) -> Self {
                let (positions, velocities, ids) = starting(count).collect();
                Self { positions, velocities, ids }
            }

            #[inline]
            fn push(&mut self, (position, velocity, id): Fragments) {
                self.positions.push(position);
                self.velocities.push(velocity);
                self.ids.push(id);
            }

            fn clear(&mut self) {
                self.positions.clear();
                self.velocities.clear();
                self.ids.clear();
            }

            #[inline(always)]
            fn rows(&self) -> impl ExactSizeIterator<Item = Fragments> {
                let rows = self.positions.iter().zip(&self.velocities).zip(&self.ids);
                rows.map(|((position, velocity), id)| (*position, *velocity, *id))
            }
        }
    };
}

/// Declares `advance_all` and `steer_all` over slices of the types of [`declare_fragments`].
#[macro_export]
macro_rules! declare_slice_loops {
    (#[$inline:meta]) => {
        #[allow(dead_code, reason = "hecs is faster through its prepared query")]
        #[$inline]
        fn advance_all(positions: &mut [Position], velocities: &[Velocity]) {
            for (position, velocity) in positions.iter_mut().zip(velocities) {
                $crate::advance(&mut position.0, &velocity.0, $crate::DT);
            }
        }

        #[$inline]
        fn steer_all(positions: &mut [Position], velocities: &mut [Velocity]) {
            for (position, velocity) in positions.iter_mut().zip(velocities) {
                $crate::steer(&mut position.0, &mut velocity.0, $crate::DT);
            }
        }
    };
}

/// Repeats a statement with the constant `$bit` set to each of the ten bits of `fragmented`. An
/// entity has the tags whose bits are set in its id, which makes 1,024 archetypes.
#[macro_export]
macro_rules! for_each_bit {
    ($bit:ident => $body:expr) => {
        $crate::repeat!($bit in [0 1 2 3 4 5 6 7 8 9] => $body)
    };
}

/// Repeats a statement with the constant `$kind` set to each of the 20 types of `schedule_100`.
#[macro_export]
macro_rules! for_each_counter {
    ($kind:ident => $body:expr) => {
        $crate::repeat!($kind in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19] => $body)
    };
}

/// Repeats a statement for the 100 processors of `schedule_100`: each adds `$step` to one type.
#[macro_export]
macro_rules! for_each_processor {
    ($kind:ident, $step:ident => $body:expr) => {
        $crate::repeat!($step in [1 2 3 4 5] => $crate::for_each_counter!($kind => $body))
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! repeat {
    ($name:ident in [$($value:literal)*] => $body:expr) => {{
        $({
            const $name: u32 = $value;
            $body;
        })*
    }};
}
