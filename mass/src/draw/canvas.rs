//! Where shapes are collected, and which of them are wanted.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::DebugShape;
use crate::Entity;
use crate::unwind::lock;

/// Which shapes a [`DebugCanvas`] wants. By default: all that belong to no entity.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DebugFilter {
    /// The entities whose shapes are wanted in every category, wherever they are.
    pub followed: Vec<Entity>,
    /// The categories whose shapes are wanted for all entities.
    pub for_all: Vec<String>,
    /// The categories that are not wanted at all.
    pub hidden: Vec<String>,
    /// The lower and the upper corner of the ground that is in view; `None` for all of it.
    pub area: Option<[[f32; 2]; 2]>,
}

/// A category that a pen has been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugCategory {
    /// Its name.
    pub name: &'static str,
    /// Whether its shapes are drawn for entities.
    pub per_entity: bool,
}

/// What the filter says of a category.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wish {
    category: DebugCategory,
    pub hidden: bool,
    pub for_all: bool,
}

/// Collects debug shapes from any thread. Clones share them.
#[derive(Clone, Debug)]
pub struct DebugCanvas(Arc<Sheet>);

#[derive(Debug)]
struct Sheet {
    filter: DebugFilter,
    /// Filled from the front, so that looking one up takes no lock.
    wishes: [OnceLock<Wish>; DebugCanvas::MAX_CATEGORIES],
    /// How many were offered: for no followed entity, and for one. A crowd cannot oust the latter.
    offered: [AtomicUsize; 2],
    shapes: Mutex<Vec<DebugShape>>,
}

impl DebugCanvas {
    /// How many shapes it holds; the followed entities have as many again.
    pub const MAX_SHAPES: usize = 30_000;
    /// How many categories it knows. Further ones get no pen.
    pub const MAX_CATEGORIES: usize = 64;

    /// An empty canvas.
    pub fn new(filter: DebugFilter) -> Self {
        let wishes = [const { OnceLock::new() }; Self::MAX_CATEGORIES];
        let (offered, shapes) = Default::default();
        Self(Arc::new(Sheet { filter, wishes, offered, shapes }))
    }

    /// Which shapes it wants.
    #[inline]
    pub fn filter(&self) -> &DebugFilter {
        &self.0.filter
    }

    /// The categories that have been asked for so far, wanted or not.
    pub fn categories(&self) -> impl Iterator<Item = DebugCategory> {
        self.0.wishes.iter().map_while(OnceLock::get).map(|wish| wish.category)
    }

    /// How many shapes found no room since the last [`take`](Self::take).
    pub fn dropped(&self) -> usize {
        self.0.offered.iter().map(|it| it.load(Relaxed).saturating_sub(Self::MAX_SHAPES)).sum()
    }

    /// Empties it. The shapes of several threads come in no fixed order.
    pub fn take(&self) -> Vec<DebugShape> {
        self.0.offered.iter().for_each(|count| count.store(0, Relaxed));
        std::mem::take(&mut lock(&self.0.shapes))
    }

    /// `None` if the category is hidden, or one too many.
    pub(super) fn wish(&self, name: &'static str, per_entity: bool) -> Option<Wish> {
        let (category, filter) = (DebugCategory { name, per_entity }, self.filter());
        let among = |names: &[String]| names.iter().any(|other| other == name);
        let new =
            || Wish { category, hidden: among(&filter.hidden), for_all: among(&filter.for_all) };
        let mut wishes = self.0.wishes.iter().map(|slot| *slot.get_or_init(new));
        wishes.find(|wish| wish.category == category).filter(|wish| !wish.hidden)
    }

    pub(super) fn add(&self, followed: bool, shape: impl FnOnce() -> DebugShape) {
        if self.0.offered[usize::from(followed)].fetch_add(1, Relaxed) < Self::MAX_SHAPES {
            let shape = shape();
            lock(&self.0.shapes).push(shape);
        }
    }
}
