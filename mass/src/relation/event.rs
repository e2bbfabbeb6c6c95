//! The signal that a world sends itself when a link changes.

use std::fmt;
use std::marker::PhantomData;

use super::Relation;
use crate::meta::{Declaration, Element, kind};
use crate::signal::Channels;
use crate::{Entity, World};

/// A signal to each entity whose link of the relation `R` is made, changed or cut, also by a despawn of
/// either end. It is only sent once something receives it.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct Relinked<R> {
    from: Option<Entity>,
    to: Option<Entity>,
    #[cfg_attr(feature = "serde", serde(skip))]
    relation: PhantomData<fn() -> R>,
}

impl<R> Relinked<R> {
    /// The target that it had.
    pub fn from(&self) -> Option<Entity> {
        self.from
    }

    /// The target that it got.
    pub fn to(&self) -> Option<Entity> {
        self.to
    }
}

// A derive would ask the same of `R`.
impl<R> Clone for Relinked<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Relinked<R> {}

impl<R> fmt::Debug for Relinked<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relinked").field("from", &self.from).field("to", &self.to).finish()
    }
}

fn announce<R: Relation>(world: &mut World) {
    let mut events = std::mem::take(&mut world.link_table::<R>().events);
    let log = Channels::open::<Relinked<R>>(world);
    for (source, [from, to]) in events.drain(..) {
        log.push(Some(source), Relinked { from, to, relation: PhantomData });
    }
    world.link_table::<R>().events = events;
}

impl<R: Relation> Element for Relinked<R> {
    type Kind = kind::Signal;
    crate::__saving!(element);
    const DECLARATION: Declaration = Declaration {
        generic: true,
        set_up: Some(|set_up| {
            Channels::open::<Self>(set_up.world());
            set_up.world().link_table::<R>().announce = Some(announce::<R>);
        }),
        ..Declaration::new("Relinked", concat!(module_path!(), "Relinked"))
    };

    fn __debug(&self) -> Option<&dyn fmt::Debug> {
        Some(self)
    }
}
