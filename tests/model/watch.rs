//! The observers and the groups that watch a world, and the model's twin of each group.

use mass::prelude::*;
use mass::{Filter, GroupChange};

use crate::model::Record;
use crate::parts::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Spawned,
    Despawned,
    Added(Slot),
    Removed(Slot),
}

/// One call of an observer, with a value that it could read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub entity: Entity,
    pub event: Event,
    pub owned: Option<u32>,
}

#[derive(Subsystem, Default)]
pub struct Sightings(pub Vec<Sighting>);

macro_rules! observe {
    ($world:ident, $event:expr, $($when:tt)*) => {{
        #[observer($($when)*)]
        fn note(entity: Entity, owned: Option<&Owned>, sightings: &mut Sightings) {
            crate::injection::maybe_panic();
            sightings.0.push(Sighting { entity, event: $event, owned: owned.map(|it| it.0) });
        }
        $world.observe::<note>();
    }};
}

pub fn install_observers(world: &mut World) {
    macro_rules! observe_types {
        ($($name:ident)*) => {$(
            observe!(world, Event::Added(Slot::$name), add = $name);
            observe!(world, Event::Removed(Slot::$name), remove = $name);
        )*};
    }
    world.insert_subsystem(Sightings::default());
    observe!(world, Event::Spawned, spawn);
    observe!(world, Event::Despawned, despawn);
    observe_types!(Small Owned Wide Red Blue Look Gait Bounds Team Name Lit);
}

/// Gives a group's members, and its events since the last call.
pub type Reader = Box<dyn FnMut(&mut World) -> (Vec<Entity>, Vec<(Entity, GroupChange)>)>;

pub struct Twin {
    pub open: fn(&mut World) -> Reader,
    pub matches: fn(Record) -> bool,
    /// The types whose overwriting is an update.
    pub values: &'static [Slot],
}

pub const GROUPS: [Twin; 6] = [
    Twin {
        open: open::<(With<(Lit, Small)>, Without<Blue>)>,
        matches: |it| it.has(Slot::Lit) && it.has(Slot::Small) && !it.has(Slot::Blue),
        values: &[Slot::Small],
    },
    Twin {
        open: open::<AnyOf<(Lit, Red)>>,
        matches: |it| it.has(Slot::Lit) || it.has(Slot::Red),
        values: &[],
    },
    Twin {
        open: open::<(With<Small>, Without<Red>)>,
        matches: |it| it.has(Slot::Small) && !it.has(Slot::Red),
        values: &[Slot::Small],
    },
    Twin {
        open: open::<AnyOf<(Owned, Blue)>>,
        matches: |it| it.has(Slot::Owned) || it.has(Slot::Blue),
        values: &[Slot::Owned],
    },
    Twin {
        open: open::<Without<(Owned, Look)>>,
        matches: |it| !it.has(Slot::Owned) && !it.has(Slot::Look),
        values: &[],
    },
    Twin {
        open: open::<With<(Team, Look)>>,
        matches: |it| it.has(Slot::Team) && it.has(Slot::Look),
        values: &[Slot::Team, Slot::Look],
    },
];

fn open<F: Filter + 'static>(world: &mut World) -> Reader {
    let (group, mut reader) = (world.group::<F>().unwrap(), world.signal_reader::<Collected<F>>());
    Box::new(move |world| {
        let members = group.entities(world).unwrap();
        assert_eq!(group.count(world).unwrap(), members.len());
        let events = reader.read(world).unwrap();
        (members, events.iter().map(|(entity, it)| (entity.unwrap(), it.change())).collect())
    })
}
