//! The links of one relation, by slot. The sources of one target are a doubly linked list, so each link
//! and unlink takes constant time.

use std::any::TypeId;
use std::num::NonZero;

use crate::memory::Paged;
use crate::storage::Slots;
use crate::{Entity, World};

/// The slot of a living entity. It takes half the room of a handle, and a checkpoint copies them all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position(NonZero<u32>);

impl Position {
    #[inline]
    pub fn of(entity: Entity, slots: &Slots) -> Self {
        let inverted = NonZero::new(!(slots.position(entity) as u32));
        Self(inverted.expect("no world has 2^32 entities"))
    }

    #[inline]
    fn index(self) -> usize {
        !self.0.get() as usize
    }

    #[inline]
    pub fn entity(self, slots: &Slots) -> Entity {
        slots.entity_at(self.index())
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub target: Option<Position>,
    pub first_source: Option<Position>,
    last_source: Option<Position>,
    previous: Option<Position>,
    pub next: Option<Position>,
}

#[derive(Default)]
pub(crate) struct LinkNodes {
    nodes: Paged<Node>,
    links: usize,
}

impl Clone for LinkNodes {
    fn clone(&self) -> Self {
        Self { nodes: self.nodes.clone(), links: self.links }
    }

    fn clone_from(&mut self, source: &Self) {
        self.nodes.clone_from(&source.nodes);
        self.links = source.links;
    }
}

impl LinkNodes {
    pub(super) const fn new() -> Self {
        Self { nodes: Paged::new(), links: 0 }
    }

    #[inline]
    pub(super) fn get(&self, at: Position) -> Node {
        self.nodes.get(at.index()).copied().unwrap_or_default()
    }

    #[inline]
    fn get_mut(&mut self, at: Position) -> &mut Node {
        self.nodes.entry(at.index())
    }

    /// Returns the target that it had.
    #[inline]
    fn detach(&mut self, source: Position) -> Option<Position> {
        let node = self.nodes.get_mut(source.index())?;
        let (target, previous, next) =
            (node.target.take()?, node.previous.take(), node.next.take());
        match previous {
            Some(previous) => self.get_mut(previous).next = next,
            None => self.get_mut(target).first_source = next,
        }
        match next {
            Some(next) => self.get_mut(next).previous = previous,
            None => self.get_mut(target).last_source = previous,
        }
        self.links -= 1;
        Some(target)
    }

    /// Each source with its target; the sources of one target in the order of linking.
    #[cfg(feature = "serde")]
    pub fn pairs(&self, entity_at: impl Fn(usize) -> Entity) -> Vec<(Entity, Entity)> {
        let firsts = self.nodes.iter().map(|node| node.first_source);
        let sources =
            firsts.flat_map(|first| std::iter::successors(first, |&it| self.get(it).next));
        let pair = |source: Position| {
            Some((entity_at(source.index()), entity_at(self.get(source).target?.index())))
        };
        sources.filter_map(pair).collect()
    }

    /// The source has no link.
    pub(super) fn attach(&mut self, source: Position, target: Position) {
        let last = self.get_mut(target).last_source.replace(source);
        match last {
            Some(last) => self.get_mut(last).next = Some(source),
            None => self.get_mut(target).first_source = Some(source),
        }
        let node = self.get_mut(source);
        (node.target, node.previous) = (Some(target), last);
        self.links += 1;
    }
}

/// A source, with its old target and its new one.
pub(super) type Event = (Entity, [Option<Entity>; 2]);

pub(crate) struct LinkTable {
    pub(super) id: TypeId,
    pub name: String,
    pub(super) cascade: bool,
    /// Sends the events as [`Relinked`](super::Relinked), once something receives that.
    pub(super) announce: Option<fn(&mut World)>,
    pub(super) events: Vec<Event>,
    pub(super) nodes: LinkNodes,
}

impl LinkTable {
    #[inline]
    pub fn has_links(&self) -> bool {
        self.nodes.links > 0
    }

    /// Links the source to another target, or to none, and returns the one that it had.
    #[inline]
    pub(super) fn relink(
        &mut self,
        slots: &Slots,
        source: Position,
        target: Option<Position>,
    ) -> Option<Position> {
        let old = self.nodes.detach(source);
        target.inspect(|&target| self.nodes.attach(source, target));
        if self.announce.is_some() && old != target {
            self.events
                .push((source.entity(slots), [old, target].map(|it| Some(it?.entity(slots)))));
        }
        old
    }

    /// Cuts every link from and to an entity.
    #[inline]
    pub(super) fn isolate(&mut self, slots: &Slots, entity: Position) {
        self.relink(slots, entity, None);
        while let Some(source) = self.nodes.get(entity).first_source {
            self.relink(slots, source, None);
        }
    }

    pub(super) fn shrink(&mut self) {
        self.events.shrink_to_fit();
        self.nodes.nodes.shrink(|node| node.target.is_some() || node.first_source.is_some());
    }

    #[cfg(feature = "serde")]
    pub fn nodes(&self) -> &LinkNodes {
        &self.nodes
    }
}
