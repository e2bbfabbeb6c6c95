//! Who is told of structural changes, and of writes to the types that they watch.
//!
//! Bookkeeping is told closest to the change: after the observers that precede it and before those
//! that follow. So observers see indexes that are right, and their panics leave them right.

use std::ops::Deref;
use std::sync::Arc;

use crate::meta::{TypeInfo, TypeMap};
use crate::storage::{ArchetypeId, ChunkId, EdgeId, ElementId, Rows, Storage, Tick, Write};
use crate::{Entity, Error, World};

/// A world that is borrowed exclusively but shown as shared: its holder may write any data, and
/// the structure stands still.
#[derive(Clone, Copy)]
pub(crate) struct Held<'w>(&'w World);

impl<'w> Held<'w> {
    pub fn new(world: &'w mut World) -> Self {
        Self(world)
    }

    pub fn world(self) -> &'w World {
        self.0
    }
}

impl Deref for Held<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.0
    }
}

/// A kind of structural change. A spawn has no `from`, and a despawn no `edge`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub from: Option<ArchetypeId>,
    pub edge: Option<EdgeId>,
}

impl Step {
    /// Three places for each number: the edge as a change, the edge as a spawn, and the archetype's
    /// despawn.
    #[inline(always)]
    fn place(self) -> usize {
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
        let mut parts = storage.edit(edge.edit).leaves.iter().zip(&edge.writes);
        let stored = |write: Write| !matches!(write, Write::Nothing | Write::Discard);
        !edge.added.contains(&element)
            && parts.any(|(leaf, &write)| leaf.element == element && stored(write))
    }
}

/// Rows of one chunk that are about to take a step, or have just taken it.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub step: Step,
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
    Bookkeeping,
    Observer,
}

pub(crate) trait Listener: Send + Sync {
    /// The answer for a step must never change.
    fn interest(&self, storage: &Storage, step: Step) -> Interest;
    fn before(&self, _world: Held<'_>, _change: Change<'_>) {}
    fn after(&self, _world: Held<'_>, _change: Change<'_>) {}
}

/// Follows the values of one fragment, which can change without any structural change.
pub(crate) trait Watcher: Send + Sync {
    /// Whole columns are about to be lent mutably.
    fn will_write(&self);
    /// One entity's value is about to be.
    fn will_write_one(&self, entity: Entity);
    /// The world has been given other entities.
    #[cfg(feature = "serde")]
    fn reload(&self);
    /// Whether some values are not allowed.
    fn is_strict(&self) -> bool;

    /// Refuses values that are about to reach these entities, or new ones.
    ///
    /// # Safety
    /// Each pointer leads to a value of the fragment.
    unsafe fn admit(
        &self,
        world: Held<'_>,
        arrivals: &[(Option<Entity>, *const u8)],
    ) -> Result<(), Error>;

    /// If it is strict, takes note of the writes so far, so that they count as earlier than the next.
    ///
    /// # Safety
    /// Nothing is writing the fragment, and every later write has a tick after `until`.
    unsafe fn settle(&self, world: &World, until: &dyn Fn() -> Tick);

    /// Reports the values that are not allowed and have not been reported.
    ///
    /// # Safety
    /// Nothing is writing the fragment, and every later write has a tick after `until`.
    unsafe fn judge(&self, world: &World, until: Tick, report: &mut dyn FnMut(Error));
}

/// The listeners to one kind of step, each list in the order that it is told.
#[derive(Default)]
struct Audience {
    before: Vec<Arc<dyn Listener>>,
    bookkeeping_after: Vec<Arc<dyn Listener>>,
    observers_after: Vec<Arc<dyn Listener>>,
}

impl Audience {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.before.len() + self.bookkeeping_after.len() + self.observers_after.len() == 0
    }
}

/// Names the audience of a step until a listener is added.
#[derive(Clone, Copy)]
pub(super) struct AudienceId(usize);

#[derive(Default)]
pub(crate) struct Listeners {
    all: Vec<(Role, Arc<dyn Listener>)>,
    /// By the place of their step.
    audiences: Vec<Option<Audience>>,
    watchers: Vec<Arc<dyn Watcher>>,
    watcher_of: TypeMap<usize>,
}

impl Listeners {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn add(&mut self, role: Role, listener: Arc<dyn Listener>) {
        self.all.push((role, listener));
        self.forget_steps();
    }

    pub fn forget_steps(&mut self) {
        self.audiences.clear();
    }

    pub fn watch(&mut self, info: &TypeInfo, watcher: Arc<dyn Watcher>) {
        self.watcher_of.insert(info.id, self.watchers.len());
        self.watchers.push(watcher);
    }

    #[inline(always)]
    pub fn watchers(&self) -> &[Arc<dyn Watcher>] {
        &self.watchers
    }

    #[inline(always)]
    pub fn watcher(&self, info: &TypeInfo) -> Option<&dyn Watcher> {
        self.watcher_of.get(info.id).map(|&at| &*self.watchers[at])
    }

    #[inline(always)]
    pub fn will_write(&self, info: &TypeInfo) {
        if let Some(watcher) = self.watcher(info) {
            watcher.will_write();
        }
    }

    /// False also if the step has not been taken since the last listener came.
    #[inline(always)]
    pub fn is_known_unheard(&self, step: Step) -> bool {
        self.is_empty()
            || matches!(self.audiences.get(step.place()), Some(Some(audience)) if audience.is_empty())
    }

    #[inline(never)]
    fn find_audience(&mut self, storage: &Storage, step: Step) -> Option<AudienceId> {
        let at = step.place();
        if at >= self.audiences.len() {
            self.audiences.resize_with(at + 1, || None);
        }
        let audience = self.audiences[at].get_or_insert_with(|| {
            let those = |role: Role, when: fn(Interest) -> bool| -> Vec<Arc<dyn Listener>> {
                let all = self
                    .all
                    .iter()
                    .filter(|(own, it)| *own == role && when(it.interest(storage, step)));
                all.map(|(_, listener)| Arc::clone(listener)).collect()
            };
            Audience {
                before: [Role::Observer, Role::Bookkeeping]
                    .map(|role| those(role, |it| it.before))
                    .concat(),
                bookkeeping_after: those(Role::Bookkeeping, |it| it.after),
                observers_after: those(Role::Observer, |it| it.after),
            }
        });
        (!audience.is_empty()).then_some(AudienceId(at))
    }

    fn audience(&self, id: AudienceId) -> &Audience {
        self.audiences[id.0].as_ref().expect("no listener is added during a change")
    }
}

impl World {
    #[cfg(feature = "serde")]
    pub(crate) fn reload_watchers(&mut self) -> crate::unwind::FirstPanic {
        let mut panic = crate::unwind::FirstPanic::default();
        self.listeners.watchers().iter().for_each(|watcher| _ = panic.catch(|| watcher.reload()));
        panic
    }

    /// `None` if nobody listens.
    #[inline(always)]
    pub(super) fn audience(&mut self, step: Step) -> Option<AudienceId> {
        if self.listeners.is_empty() {
            None
        } else {
            self.listeners.find_audience(&self.storage, step)
        }
    }

    pub(super) fn tell_before(&mut self, audience: AudienceId, change: Change<'_>) {
        let world = Held::new(self);
        world.listeners.audience(audience).before.iter().for_each(|it| it.before(world, change));
    }

    pub(super) fn tell_after<'a>(
        &mut self,
        audience: AudienceId,
        changes: impl Iterator<Item = Change<'a>> + Clone,
    ) {
        let world = Held::new(self);
        let audience = world.listeners.audience(audience);
        for listener in audience.bookkeeping_after.iter().chain(&audience.observers_after) {
            changes.clone().for_each(|change| listener.after(world, change));
        }
    }
}
