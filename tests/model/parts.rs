//! The types that entities have, and the bundles that are made of them.

use mass::prelude::*;

use crate::ledger::Counted;

/// Few enough that primary keys collide now and then.
pub const KEYS: u32 = 600;
pub const TEAMS: u32 = 5;
pub const LOOKS: u32 = 3;

/// Names a type in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Small,
    Owned,
    Wide,
    Red,
    Blue,
    Look,
    Gait,
    Bounds,
    Team,
    Name,
    Lit,
}

impl Slot {
    pub const ALL: [Self; 11] = {
        use Slot::*;
        [Small, Owned, Wide, Red, Blue, Look, Gait, Bounds, Team, Name, Lit]
    };

    /// What the type holds in a bundle that was made from `number`.
    pub fn value(self, number: u32) -> u32 {
        match self {
            Self::Small | Self::Owned | Self::Wide => number,
            Self::Red | Self::Blue | Self::Lit | Self::Bounds => 0,
            Self::Look => number % LOOKS,
            Self::Gait => number % 2,
            Self::Team => number % TEAMS,
            Self::Name => number % KEYS,
        }
    }
}

#[derive(Fragment, Clone, Default)]
pub struct Small(pub u32);

#[derive(Fragment, Clone)]
pub struct Owned(pub u32, pub Counted);

#[derive(Fragment, Clone, PartialEq)]
#[mass(tracked)]
#[repr(align(32))]
pub struct Wide(pub [u32; 8]);

#[derive(Tag, Clone)]
pub struct Red;

#[derive(Tag, Clone)]
pub struct Blue;

#[derive(Tag, Clone)]
#[mass(toggle)]
pub struct Lit;

#[derive(SharedFragment, Clone)]
pub struct Look(#[mass(key)] pub u32, #[mass(skip)] pub Counted);

#[derive(SharedFragment, Clone)]
#[mass(const, key)]
pub struct Gait(pub u32);

#[derive(ChunkFragment, Clone)]
pub struct Bounds(pub Counted);

impl Default for Bounds {
    fn default() -> Self {
        crate::injection::maybe_panic();
        Self(Counted::new(Slot::Bounds))
    }
}

#[derive(Fragment, Clone)]
pub struct Team {
    #[mass(index)]
    pub id: u32,
}

#[derive(Fragment, Clone)]
pub struct Name {
    #[mass(primary_index)]
    pub key: u32,
}

/// A bundle that the model can follow.
pub trait Sample: Bundle + Clone {
    fn slots() -> Vec<Slot>;
    fn from_number(number: u32) -> Self;
}

macro_rules! samples {
    ($($name:ident: $make:expr,)*) => {$(
        impl Sample for $name {
            fn slots() -> Vec<Slot> {
                vec![Slot::$name]
            }

            fn from_number(number: u32) -> Self {
                let make: fn(u32) -> Self = $make;
                make(Slot::$name.value(number))
            }
        }
    )*};
}

samples! {
    Small: Small,
    Owned: |value| Owned(value, Counted::new(Slot::Owned)),
    Wide: |value| Wide([value; 8]),
    Red: |_| Red,
    Blue: |_| Blue,
    Lit: |_| Lit,
    Look: |value| Look(value, Counted::new(Slot::Look)),
    Gait: Gait,
    Bounds: |_| Bounds::default(),
    Team: |id| Team { id },
    Name: |key| Name { key },
}

impl<A: Sample, B: Sample> Sample for (A, B) {
    fn slots() -> Vec<Slot> {
        [A::slots(), B::slots()].concat()
    }

    fn from_number(number: u32) -> Self {
        (A::from_number(number), B::from_number(number))
    }
}

/// Calls a generic method of a trial with a random type of bundle.
macro_rules! with_any_bundle {
    ($trial:ident.$method:ident($($argument:expr),*)) => {{
        use $crate::parts::*;
        let kinds = if $trial.features == $crate::trial::Features::All { 19 } else { 15 };
        match $trial.random.below(kinds) {
            0 => $trial.$method::<Small>($($argument),*),
            1 => $trial.$method::<Owned>($($argument),*),
            2 | 3 => $trial.$method::<Red>($($argument),*),
            4 => $trial.$method::<Blue>($($argument),*),
            5 => $trial.$method::<Look>($($argument),*),
            6 => $trial.$method::<Bounds>($($argument),*),
            7 | 8 => $trial.$method::<(Small, Owned)>($($argument),*),
            9 => $trial.$method::<(Wide, Blue)>($($argument),*),
            10 => $trial.$method::<((Owned, Look), (Gait, Red))>($($argument),*),
            11 => $trial.$method::<((Bounds, Small), Gait)>($($argument),*),
            12 | 13 => $trial.$method::<Lit>($($argument),*),
            14 => $trial.$method::<((Lit, Wide), Small)>($($argument),*),
            15 => $trial.$method::<(Team, Small)>($($argument),*),
            16 => $trial.$method::<Team>($($argument),*),
            17 => $trial.$method::<Name>($($argument),*),
            _ => $trial.$method::<((Name, Owned), (Team, Look))>($($argument),*),
        }
    }};
}

pub(crate) use with_any_bundle;
