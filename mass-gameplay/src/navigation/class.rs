//! Agents that can take the same ways, and the layer that a ground keeps for each such class.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::area::Filter;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Class {
    pub filter: Filter,
    /// How much room it needs beyond the least, in steps that the ground chooses.
    pub size: u8,
    /// Whether it is in the water of a grid.
    pub swims: bool,
}

/// Tells classes apart.
#[inline]
pub(super) fn class_key(filter: &Filter, size: u8, swims: bool) -> u64 {
    filter.hash() ^ u64::from(size) << 1 ^ u64::from(swims)
}

impl Class {
    pub fn key(&self) -> u64 {
        class_key(&self.filter, self.size, self.swims)
    }
}

/// The size for so many steps. Large ones are rounded up by at most a sixteenth, so that agents of
/// nearly one size share a layer.
#[inline]
pub(super) fn size_for(steps: f32) -> u8 {
    if steps > 0.0 {
        let steps = steps.min(240.0).ceil() as u8;
        steps.next_multiple_of(1 << steps.ilog2().saturating_sub(4))
    } else {
        0
    }
}

/// The layers that have been asked for so far, as a list that grows behind a shared borrow. A layer
/// follows from the ground and its class alone, so who makes it, and when, never shows.
#[derive(Clone, Debug)]
pub(super) struct Layers<L>(OnceLock<Box<Entry<L>>>);

#[derive(Clone, Debug)]
struct Entry<L> {
    key: u64,
    /// Shared with checkpoints until it changes.
    layer: OnceLock<Arc<L>>,
    rest: Layers<L>,
}

impl<L> Default for Layers<L> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<L: Clone> Layers<L> {
    #[inline]
    pub fn get(&self, key: u64, make: impl FnOnce() -> L) -> &L {
        let mut list = self;
        loop {
            let new = || Box::new(Entry { key, layer: OnceLock::new(), rest: Self::default() });
            let entry = list.0.get_or_init(new);
            if entry.key == key {
                return entry.layer.get_or_init(|| Arc::new(make()));
            }
            list = &entry.rest;
        }
    }

    pub fn update(&mut self, mut update: impl FnMut(&mut L)) {
        let mut list = self;
        while let Some(entry) = list.0.get_mut() {
            entry.layer.get_mut().into_iter().for_each(|layer| update(Arc::make_mut(layer)));
            list = &mut entry.rest;
        }
    }
}
