//! Who is told of structural changes.
//!
//! Bookkeeping is told closest to the change: after the observers that precede it and before those
//! that follow. So observers see indexes that are right, and their panics leave them right.

use std::sync::Arc;

use super::{ExclusiveCell, World};
use crate::Entity;
use crate::storage::{ArchetypeId, ChunkId, EdgeId, ElementId, Rows, Storage, ToggleSet};

/// A kind of structural change. A spawn has no `from`, and a despawn no `edge`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Transition {
    pub from: Option<ArchetypeId>,
    pub edge: Option<EdgeId>,
    /// Those of the listener's own toggles that the rows had before. While that is not known, each
    /// answer is whether it holds for some rows.
    pub toggles: Option<ToggleSet>,
}

impl Transition {
    #[inline(always)]
    pub fn new(from: Option<ArchetypeId>, edge: Option<EdgeId>) -> Self {
        Self { from, edge, toggles: None }
    }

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

    /// The toggles that rows have afterwards, if they had these.
    pub fn toggles_after(self, storage: &Storage, before: ToggleSet) -> ToggleSet {
        self.edge.map_or(ToggleSet::default(), |edge| storage.edge(edge).toggles.apply(before))
    }

    pub fn adds(self, storage: &Storage, element: ElementId) -> bool {
        if let Some(toggle) = storage.toggle_of(element) {
            let before = self.toggles.unwrap_or_default();
            return !before.has(toggle) && self.toggles_after(storage, before).has(toggle);
        }
        self.edge.is_some_and(|edge| storage.edge(edge).added.contains(&element))
    }

    pub fn removes(self, storage: &Storage, element: ElementId) -> bool {
        if let Some(toggle) = storage.toggle_of(element) {
            let before = self.toggles.unwrap_or(ToggleSet::from_iter([toggle]));
            return self.from.is_some()
                && before.has(toggle)
                && !self.toggles_after(storage, before).has(toggle);
        }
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

/// Which listeners are told before a change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Told {
    All,
    Observers,
    Bookkeeping,
}

pub(crate) trait Listener: Send + Sync {
    /// The toggles that its interest depends on. It gets a change in pieces whose rows agree in those.
    /// Other listeners get the change whole, so a cosmetic tag cannot sway how they are called.
    fn toggles(&self) -> ToggleSet {
        ToggleSet::default()
    }

    /// The answer for a transition must never change.
    fn interest(&self, storage: &Storage, transition: Transition) -> Interest;
    fn before(&self, _world: &mut ExclusiveCell<'_>, _change: Change<'_>) {}
    fn after(&self, _world: &mut ExclusiveCell<'_>, _change: Change<'_>) {}
}

/// The listeners to one kind of transition, each list in the order that it is told.
#[derive(Default)]
struct Subscribers {
    before: Vec<(Role, Arc<dyn Listener>)>,
    after: Vec<(Role, Arc<dyn Listener>)>,
}

impl Subscribers {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.before.len() + self.after.len() == 0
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
            let those = |role: Role, when: fn(Interest) -> bool| -> Vec<_> {
                let all = self
                    .all
                    .iter()
                    .filter(|(own, it)| *own == role && when(it.interest(storage, transition)));
                all.cloned().collect()
            };
            Subscribers {
                before: [Role::Observer, Role::Bookkeeping]
                    .map(|role| those(role, |it| it.before))
                    .concat(),
                after: [Role::Bookkeeping, Role::Observer]
                    .map(|role| those(role, |it| it.after))
                    .concat(),
            }
        });
        (!subscribers.is_empty()).then_some(SubscribersId(at))
    }

    fn subscribers(&self, id: SubscribersId) -> &Subscribers {
        self.by_transition[id.0].as_ref().expect("no listener is added during a change")
    }
}

/// Calls `tell` with the change, or with those pieces of it that the listener wants. `toggles` has
/// what each row had before, and is empty for new rows.
fn in_pieces<'a>(
    (storage, listener): (&Storage, &dyn Listener),
    (change, toggles): (Change<'a>, &[ToggleSet]),
    wants: fn(Interest) -> bool,
    tell: &mut dyn FnMut(Change<'a>),
) {
    let own = listener.toggles();
    if own.is_empty() {
        return tell(change);
    }
    let before = |nth: usize| toggles.get(nth).map_or(ToggleSet::default(), |it| it.among(own));
    let (mut start, len) = (0, change.rows.len());
    while start < len {
        let end = (start + 1..len).find(|&nth| before(nth) != before(start)).unwrap_or(len);
        let transition = Transition { toggles: Some(before(start)), ..change.transition };
        if wants(listener.interest(storage, transition)) {
            tell(Change { transition, rows: change.rows.slice(start..end), ..change });
        }
        start = end;
    }
}

impl World {
    pub(crate) fn listen(&mut self, role: Role, listener: Arc<dyn Listener>) {
        self.observe_toggles(listener.toggles());
        self.listeners.all.push((role, listener));
        self.listeners.forget_transitions();
    }

    /// `None` if nobody listens.
    #[inline(always)]
    pub(super) fn subscribers(&mut self, transition: Transition) -> Option<SubscribersId> {
        if self.listeners.is_empty() {
            None
        } else {
            self.listeners.find_subscribers(&self.storage, transition)
        }
    }

    pub(super) fn notify_before(&mut self, id: SubscribersId, told: Told, change: Change<'_>) {
        self.storage.settle();
        let mut toggles = std::mem::take(&mut self.toggles_before);
        toggles.clear();
        if !self.flips.is_empty() {
            toggles
                .extend(change.rows.iter().map(|row| self.storage.told_toggles(change.chunk, row)));
        }
        let mut world = self.exclusive();
        for (role, listener) in &world.listeners().subscribers(id).before {
            if told == Told::All || (told == Told::Observers) == (*role == Role::Observer) {
                let (to, what) = ((world.storage(), &**listener), (change, &toggles[..]));
                in_pieces(to, what, |it| it.before, &mut |piece| {
                    listener.before(&mut world, piece)
                });
            }
        }
        self.toggles_before = toggles;
    }

    /// For an edit, [`notify_before`](Self::notify_before) has been called with its one change.
    pub(super) fn notify_after<'a>(
        &mut self,
        id: SubscribersId,
        changes: impl Iterator<Item = Change<'a>> + Clone,
    ) {
        self.storage.settle();
        let toggles = std::mem::take(&mut self.toggles_before);
        let mut world = self.exclusive();
        for (_, listener) in &world.listeners().subscribers(id).after {
            for change in changes.clone() {
                let before = if change.transition.from.is_some() { &toggles[..] } else { &[] };
                let (to, what) = ((world.storage(), &**listener), (change, before));
                in_pieces(to, what, |it| it.after, &mut |piece| listener.after(&mut world, piece));
            }
        }
        self.toggles_before = toggles;
    }
}
