//! Which debug shapes the page wants, and those that the last frame drew.

use std::collections::BTreeSet;
use std::sync::Arc;

use mass::{DebugCanvas, DebugFilter, DebugLayer, DebugShape, Entity, World};

/// No ground is in here, so only the shapes of followed entities get through.
const NOWHERE: [[f32; 2]; 2] = [[f32::INFINITY; 2], [f32::NEG_INFINITY; 2]];

#[derive(Default)]
pub(crate) struct Watch {
    /// It follows the selected entity, if any.
    filter: DebugFilter,
    /// Where the processors draw.
    canvas: Option<DebugCanvas>,
    drawn: Arc<Vec<DebugShape>>,
    dropped: usize,
    /// The name of each, and whether it is drawn for entities.
    categories: BTreeSet<(&'static str, bool)>,
}

pub(crate) struct Picture {
    pub frame: u64,
    pub painted: Vec<DebugShape>,
    pub drawn: Arc<Vec<DebugShape>>,
    pub dropped: usize,
    pub filter: DebugFilter,
    pub categories: BTreeSet<(&'static str, bool)>,
}

impl Watch {
    pub fn set_filter(&mut self, filter: DebugFilter) {
        self.filter = filter;
    }

    pub(super) fn selected(&self) -> Option<Entity> {
        self.filter.followed.first().copied()
    }

    /// The canvas for the next frame.
    pub(super) fn canvas(&mut self, watched: bool, logged: &[Entity]) -> Option<DebugCanvas> {
        let mut filter = if watched { self.filter.clone() } else { following(&[]) };
        filter.followed.retain(|entity| !logged.contains(entity));
        filter.followed.extend(logged);
        if !watched && logged.is_empty() {
            (self.canvas, self.drawn, self.dropped) = Default::default();
        } else if self.canvas.as_ref().is_none_or(|canvas| *canvas.filter() != filter) {
            self.canvas = Some(DebugCanvas::new(filter));
        }
        self.canvas.clone()
    }

    pub(super) fn collect(&mut self) {
        if let Some(canvas) = self.canvas.clone() {
            (self.dropped, self.drawn) = (canvas.dropped(), Arc::new(canvas.take()));
            self.learn(&canvas);
        }
    }

    fn learn(&mut self, canvas: &DebugCanvas) {
        self.categories.extend(canvas.categories().map(|it| (it.name, it.per_entity)));
    }

    pub fn picture(&mut self, world: &World, layer: DebugLayer) -> Picture {
        let mut filter = self.filter.clone();
        let (mut drawn, mut dropped) = (Arc::clone(&self.drawn), self.dropped);
        if layer == DebugLayer::Scenery {
            (filter.followed, drawn, dropped) = Default::default();
        }
        let canvas = DebugCanvas::new(filter.clone());
        world.debug_paint(layer, &canvas);
        self.learn(&canvas);
        Picture {
            frame: world.time().frame(),
            dropped: dropped + canvas.dropped(),
            painted: canvas.take(),
            drawn,
            filter,
            categories: self.categories.clone(),
        }
    }

    /// What the painters draw for these entities, and what the last frame did.
    pub fn shapes_of(&self, world: &World, entities: &[Entity]) -> Vec<DebugShape> {
        let canvas = DebugCanvas::new(following(entities));
        world.debug_paint(DebugLayer::Overlay, &canvas);
        let theirs = |shape: &DebugShape| shape.entity.is_some_and(|it| entities.contains(&it));
        let drawn = self.drawn.iter().filter(|shape| theirs(shape)).cloned();
        canvas.take().into_iter().filter(theirs).chain(drawn).collect()
    }
}

fn following(entities: &[Entity]) -> DebugFilter {
    let mut filter = DebugFilter::default();
    (filter.followed, filter.area) = (entities.to_vec(), Some(NOWHERE));
    filter
}
