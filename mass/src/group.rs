//! Groups and the events of groups and contexts, which are signals that the world sends itself.
//!
//! An event is only sent once something has asked for its type.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use crate::change::{Change, ExclusiveCell, Interest, Listener, Role, Transition};
use crate::meta::{Declaration, Element, Signal, kind, short_name};
use crate::query::{Filter, QueryState};
use crate::requirement::Presence;
use crate::signal::Channels;
use crate::storage::{ArchetypeId, Storage, ToggleSet};
use crate::unwind::{lock, write};
use crate::{Entity, Error, Query, World};

/// The entities of one world that pass a filter made of `With`, `AnyOf` and `Without`.
///
/// Its events are the signals [`Entered`], [`Left`], [`Updated`] and [`Collected`].
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Health(u32);
/// #[derive(Tag)]
/// struct Dead;
///
/// type Living = (With<Health>, Without<Dead>);
///
/// let mut world = World::new();
/// let living = world.group::<Living>()?;
/// let mut deaths = world.signal_reader::<Left<Living>>();
///
/// let hero = world.spawn(Health(3));
/// assert_eq!(living.count(&world)?, 1);
/// world.insert(hero, Dead)?;
/// assert_eq!(deaths.read(&mut world)?.entities().collect::<Vec<_>>(), [hero]);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct Group<F> {
    world: u64,
    filter: PhantomData<fn() -> F>,
}

impl<F: Filter> Group<F> {
    fn query<'w>(&self, world: &'w World) -> Result<Query<'w, Entity, F>, Error> {
        world.check_id(self.world, "Group")?;
        Ok(world.query::<Entity>().filtered::<F>())
    }

    /// The members, in the order of iteration.
    ///
    /// # Errors
    /// If the group was made for another world, as in the two calls below.
    pub fn entities(&self, world: &World) -> Result<Vec<Entity>, Error> {
        self.query(world).map(|query| query.entities())
    }

    /// How many members there are.
    pub fn count(&self, world: &World) -> Result<usize, Error> {
        self.query(world).map(|query| query.count())
    }

    /// Whether the entity is a member.
    pub fn contains(&self, world: &World, entity: Entity) -> Result<bool, Error> {
        self.query(world).map(|query| query.contains(entity))
    }
}

impl<F> Clone for Group<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Group<F> {}

impl<F> fmt::Debug for Group<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&short_name(type_name::<Self>()))
    }
}

/// The filters of the groups that a world has made.
#[derive(Default)]
struct KnownGroups(Mutex<Vec<TypeId>>);

impl World {
    /// The group of the filter `F`. The first time, the world announces [`GroupCreated`].
    ///
    /// # Errors
    /// If `F` contradicts itself, has `Changed` or `Where`, or names a type of another context.
    pub fn group<F: Filter + 'static>(&mut self) -> Result<Group<F>, Error> {
        self.matcher::<F>().map(|_| Group { world: self.id(), filter: PhantomData })
    }

    fn matcher<F: Filter + 'static>(&mut self) -> Result<QueryState, Error> {
        let (state, filter) =
            (QueryState::standalone::<Entity, F>(self)?, short_name(type_name::<F>()));
        if state.is_watching() {
            let reason =
                "cannot define a group, which goes by types alone; leave out `Changed` and `Where`"
                    .to_owned();
            return Err(Error::Unsuitable { name: filter, reason });
        }
        state.usages().try_for_each(|(info, _)| self.register_type(info))?;
        let mut made = lock(&self.extension_or(|_| KnownGroups::default()).0);
        if !made.contains(&TypeId::of::<F>()) {
            made.push(TypeId::of::<F>());
            drop(made);
            self.announce(GroupCreated { filter });
        }
        Ok(state)
    }
}

/// What has happened to an entity in a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum GroupChange {
    /// See [`Entered`].
    Entered,
    /// See [`Left`].
    Left,
    /// See [`Updated`].
    Updated,
}

/// Sends the signal that `make` gives for each change of one group.
struct GroupEvents<S> {
    matcher: Mutex<QueryState>,
    toggles: ToggleSet,
    make: fn(GroupChange) -> Option<S>,
}

impl<S: Signal> GroupEvents<S> {
    fn install(world: &mut World, matcher: QueryState, make: fn(GroupChange) -> Option<S>) {
        Channels::open::<S>(world);
        let toggles = matcher.toggles(&world.storage);
        world.listen(
            Role::Bookkeeping,
            Arc::new(Self { matcher: Mutex::new(matcher), toggles, make }),
        );
    }

    fn change(&self, storage: &Storage, transition: Transition) -> Option<GroupChange> {
        let mut matcher = lock(&self.matcher);
        let mut is_in = |archetype: Option<ArchetypeId>, toggles: ToggleSet| {
            archetype.is_some_and(|id| matcher.matches_row(storage, id, toggles))
        };
        let before = transition.toggles.unwrap_or_default();
        let after = transition.toggles_after(storage, before);
        match (is_in(transition.from, before), is_in(transition.to(storage), after)) {
            (false, true) => Some(GroupChange::Entered),
            (true, false) => Some(GroupChange::Left),
            (false, false) => None,
            (true, true) => {
                let named =
                    matcher.presences().filter(|&(_, presence)| presence != Presence::Absent);
                let mut elements = named.filter_map(|(info, _)| storage.element(info.id));
                elements
                    .any(|element| transition.overwrites(storage, element))
                    .then_some(GroupChange::Updated)
            }
        }
    }

    fn send(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        let Some(what) = self.change(world.storage(), change.transition) else { return };
        let mut log = write(Channels::log::<S>(**world));
        for (entity, signal) in
            change.entities(world.storage()).zip(std::iter::from_fn(|| (self.make)(what)))
        {
            log.push(Some(entity), signal);
        }
    }
}

impl<S: Signal> Listener for GroupEvents<S> {
    fn toggles(&self) -> ToggleSet {
        self.toggles
    }

    fn interest(&self, storage: &Storage, transition: Transition) -> Interest {
        let sends = if self.toggles.is_empty() || transition.toggles.is_some() {
            self.change(storage, transition).and_then(self.make).is_some()
        } else {
            let mut ends = transition.from.into_iter().chain(transition.to(storage));
            ends.any(|id| lock(&self.matcher).matches(storage, id))
        };
        Interest {
            before: sends && transition.edge.is_none(),
            after: sends && transition.edge.is_some(),
        }
    }

    fn before(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        self.send(world, change);
    }

    fn after(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        self.send(world, change);
    }
}

macro_rules! group_events {
    ($($(#[$doc:meta])* $name:ident: $changes:pat,)*) => {$(
        $(#[$doc])*
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = "", transparent))]
        pub struct $name<F>(GroupChange, PhantomData<fn() -> F>);

        impl<F> $name<F> {
            /// What has happened.
            pub fn change(&self) -> GroupChange {
                self.0
            }
        }

        impl<F> fmt::Debug for $name<F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<F: Filter + 'static> Element for $name<F> {
            type Kind = kind::Signal;
            crate::__saving!(element);
            const DECLARATION: Declaration = Declaration {
                generic: true,
                cosmetic: F::ACCESS.cosmetic(),
                set_up: Some(|set_up| match set_up.world().matcher::<F>() {
                    Ok(matcher) => GroupEvents::install(set_up.world(), matcher, |it| matches!(it, $changes).then_some(Self(it, PhantomData))),
                    Err(error) => set_up.world().report(error),
                }),
                ..Declaration::new(stringify!($name), concat!(module_path!(), stringify!($name)))
            };
        }
    )*};
}

group_events! {
    /// A signal to each entity that comes to pass the filter `F`, by a spawn or a change of types.
    Entered: GroupChange::Entered,
    /// A signal to each entity that stops passing the filter `F`, by a change of types or a despawn.
    Left: GroupChange::Left,
    /// A signal to each member of the group `F` on which `insert` or `set` overwrites a type that `F`
    /// asks for. For writes in place, use [`Changed`](crate::Changed).
    Updated: GroupChange::Updated,
    /// All of [`Entered`], [`Left`] and [`Updated`] in one signal, in the order that they happened.
    Collected: _,
}

macro_rules! context_events {
    ($($(#[$doc:meta])* $name:ident: $change:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub struct $name;

        crate::__saving!(known $name);

        impl Element for $name {
            type Kind = kind::Signal;
            crate::__saving!(element);
            const DECLARATION: Declaration = Declaration {
                set_up: Some(|set_up| GroupEvents::install(set_up.world(), QueryState::default(), |it| (it == GroupChange::$change).then_some(Self))),
                ..Declaration::new(stringify!($name), concat!(module_path!(), stringify!($name)))
            };
        }
    )*};
}

context_events! {
    /// A signal to each new entity. To act at once, use `#[observer(spawn)]`.
    Created: Entered,
    /// A signal to each destroyed entity, for [`Signals`](crate::Signals). To act while its data is
    /// still there, use `#[observer(despawn)]`.
    Destroyed: Left,
}

/// A signal to nobody, sent when a world first makes a group of a filter.
#[derive(crate::Signal, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct GroupCreated {
    /// The filter's name, such as `With<Health>`.
    pub filter: String,
}
