//! Which debug shapes the pages want, and those that the last frame drew.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::Vec2;
use mass::{DebugCanvas, DebugFilter, DebugLayer, DebugShape, Entity, World};

/// No ground is in here, so only the shapes of followed entities get through.
const NOWHERE: [[f32; 2]; 2] = [[f32::INFINITY; 2], [f32::NEG_INFINITY; 2]];

/// A page repeats its filter more often than this while it is in view.
const PAGE_LIFE: Duration = Duration::from_secs(15);
const MAX_PAGES: usize = 16;

/// The name that a page has given itself. All requests without one count as one page's.
pub(crate) type PageId = Option<Box<[u8]>>;

struct PageFilter {
    page_id: PageId,
    /// It follows the selected entity, if any.
    filter: DebugFilter,
    sent: Instant,
}

#[derive(Default)]
pub(crate) struct Watch {
    pages: Vec<PageFilter>,
    /// All that any of them wants.
    wanted: DebugFilter,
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
    pub fn set_filter(&mut self, page_id: PageId, filter: DebugFilter) {
        self.pages.retain(|it| {
            it.page_id != page_id && (it.page_id.is_none() || it.sent.elapsed() < PAGE_LIFE)
        });
        if self.pages.len() == MAX_PAGES {
            self.pages.remove(0);
        }
        self.pages.push(PageFilter { page_id, filter, sent: Instant::now() });
        self.wanted =
            self.pages.iter().map(|it| it.filter.clone()).reduce(either).unwrap_or_default();
    }

    pub(super) fn is_selected(&self, entity: Entity) -> bool {
        self.wanted.followed.contains(&entity)
    }

    /// Drops the shapes of a frame that has been undone.
    pub(super) fn forget_drawn(&mut self) {
        (self.drawn, self.dropped) = Default::default();
    }

    /// The canvas for the next frame.
    pub(super) fn canvas(&mut self, watched: bool, logged: &[Entity]) -> Option<DebugCanvas> {
        let mut filter = if watched { self.wanted.clone() } else { following(&[]) };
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

    pub fn picture(&mut self, page_id: &PageId, world: &World, layer: DebugLayer) -> Picture {
        let own = self.pages.iter().find(|it| it.page_id == *page_id);
        let mut filter = own.map(|it| it.filter.clone()).unwrap_or_default();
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

/// The filter that wants what either does.
fn either(mut all: DebugFilter, other: DebugFilter) -> DebugFilter {
    all.followed.retain(|it| !other.followed.contains(it));
    all.followed.extend(other.followed);
    all.for_all.extend(other.for_all);
    all.hidden.retain(|it| other.hidden.contains(it));
    all.area = all.area.zip(other.area).map(|(a, b)| {
        [Vec2::from(a[0]).min(b[0].into()).into(), Vec2::from(a[1]).max(b[1].into()).into()]
    });
    all
}

fn following(entities: &[Entity]) -> DebugFilter {
    let mut filter = DebugFilter::default();
    (filter.followed, filter.area) = (entities.to_vec(), Some(NOWHERE));
    filter
}
