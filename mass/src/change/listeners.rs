//! Who is told of structural changes.
//!
//! Bookkeeping is told closest to the change: after the observers that precede it and before those
//! that follow. So observers see indexes that are right, and their panics leave them right.

use std::sync::Arc;

use super::{ExclusiveCell, World};
use crate::Entity;
use crate::storage::{ArchetypeId, ChunkId, EdgeId, ElementId, Rows, Storage};

/// A kind of structural change. A spawn has no `from`, and a despawn no `edge`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Transition {
    pub from: Option<ArchetypeId>,
    pub edge: Option<EdgeId>,
}

impl Transition {
    /// A position of its own in a dense table. Each id has three: for the edge with that id as an edit,
    /// for it as a spawn, and for a despawn from the archetype with that id.
    #[inline(always)]
    fn index(self) -> usize {
        match (self.from, self.edge) {
            (Some(_), Some(edge)) => edge.index() * 3,
            (None, Some(edge)) => edge.index() * 3 + 1,
            (from, None) => from.unwrap_or_default().index() * 3 + 2,
        }
    }

    pub fn to(self, storage: &Storage) -> Option<ArchetypeId> {
        self.edge.map(|edge| storage.edge(edge).to)
    }

    pub fn adds(self, storage: &Storage, element: ElementId) -> bool {
        self.edge.is_some_and(|edge| storage.edge(edge).added.contains(&element))
    }

    pub fn removes(self, storage: &Storage, element: ElementId) -> bool {
        match self.edge {
            Some(edge) => storage.edge(edge).removed.contains(&element),
            None => self.from.is_some_and(|from| storage.archetype(from).has(element)),
        }
    }

    pub fn overwrites(self, storage: &Storage, element: ElementId) -> bool {
        let Some(edge) = self.edge.map(|edge| storage.edge(edge)) else { return false };
        let mut parts = storage.edit(edge.edit).parts.iter().zip(&edge.writes);
        !edge.added.contains(&element)
            && parts.any(|(part, write)| part.element == element && write.column().is_some())
    }
}

/// Rows of one chunk that are about to make a transition, or have just made it.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub transition: Transition,
    pub chunk: ChunkId,
    pub rows: Rows<'a>,
}

impl<'a> Change<'a> {
    pub fn entities(self, storage: &'a Storage) -> impl Iterator<Item = Entity> {
        let entities = storage.chunk(self.chunk).entities();
        self.rows.iter().map(|row| entities[row as usize])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Interest {
    pub before: bool,
    pub after: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Keeps an index, a group or a relation right.
    Bookkeeping,
    Observer,
}

pub(crate) trait Listener: Send + Sync {
    /// The answer for a transition must never change.
    fn interest(&self, storage: &Storage, transition: Transition) -> Interest;
    fn before(&self, _world: &mut ExclusiveCell<'_>, _change: Change<'_>) {}
    fn after(&self, _world: &mut ExclusiveCell<'_>, _change: Change<'_>) {}
}

/// The listeners to one kind of transition, each list in the order that it is told.
#[derive(Default)]
struct Subscribers {
    before: Vec<Arc<dyn Listener>>,
    bookkeeping_after: Vec<Arc<dyn Listener>>,
    observers_after: Vec<Arc<dyn Listener>>,
}

impl Subscribers {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.before.len() + self.bookkeeping_after.len() + self.observers_after.len() == 0
    }
}

/// Names the subscribers of a transition until a listener is added.
#[derive(Clone, Copy)]
pub(super) struct SubscribersId(usize);

#[derive(Default)]
pub(crate) struct Listeners {
    all: Vec<(Role, Arc<dyn Listener>)>,
    /// By the index of their transition.
    by_transition: Vec<Option<Subscribers>>,
}

impl Listeners {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn add(&mut self, role: Role, listener: Arc<dyn Listener>) {
        self.all.push((role, listener));
        self.forget_transitions();
    }

    /// The ids of archetypes and edges have been given anew, or a listener has come.
    pub fn forget_transitions(&mut self) {
        self.by_transition.clear();
    }

    /// False also if the transition has not been made since the last listener came.
    #[inline(always)]
    pub fn is_known_unobserved(&self, transition: Transition) -> bool {
        self.is_empty()
            || matches!(self.by_transition.get(transition.index()), Some(Some(subscribers)) if subscribers.is_empty())
    }

    #[inline(never)]
    fn find_subscribers(
        &mut self,
        storage: &Storage,
        transition: Transition,
    ) -> Option<SubscribersId> {
        let at = transition.index();
        if at >= self.by_transition.len() {
            self.by_transition.resize_with(at + 1, || None);
        }
        let subscribers = self.by_transition[at].get_or_insert_with(|| {
            let those = |role: Role, when: fn(Interest) -> bool| -> Vec<Arc<dyn Listener>> {
                let all = self
                    .all
                    .iter()
                    .filter(|(own, it)| *own == role && when(it.interest(storage, transition)));
                all.map(|(_, listener)| Arc::clone(listener)).collect()
            };
            Subscribers {
                before: [Role::Observer, Role::Bookkeeping]
                    .map(|role| those(role, |it| it.before))
                    .concat(),
                bookkeeping_after: those(Role::Bookkeeping, |it| it.after),
                observers_after: those(Role::Observer, |it| it.after),
            }
        });
        (!subscribers.is_empty()).then_some(SubscribersId(at))
    }

    fn subscribers(&self, id: SubscribersId) -> &Subscribers {
        self.by_transition[id.0].as_ref().expect("no listener is added during a change")
    }
}

impl World {
    /// `None` if nobody listens.
    #[inline(always)]
    pub(super) fn subscribers(&mut self, transition: Transition) -> Option<SubscribersId> {
        if self.listeners.is_empty() {
            None
        } else {
            self.listeners.find_subscribers(&self.storage, transition)
        }
    }

    pub(super) fn notify_before(&mut self, id: SubscribersId, change: Change<'_>) {
        let mut world = self.exclusive();
        for listener in &world.listeners().subscribers(id).before {
            listener.before(&mut world, change);
        }
    }

    pub(super) fn notify_after<'a>(
        &mut self,
        id: SubscribersId,
        changes: impl Iterator<Item = Change<'a>> + Clone,
    ) {
        let mut world = self.exclusive();
        let subscribers = world.listeners().subscribers(id);
        for listener in subscribers.bookkeeping_after.iter().chain(&subscribers.observers_after) {
            changes.clone().for_each(|change| listener.after(&mut world, change));
        }
    }
}
