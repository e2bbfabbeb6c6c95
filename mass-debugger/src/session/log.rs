//! The visual log: the shapes, notes and values of a few entities, frame by frame.

use std::collections::VecDeque;

use mass::{Composition, DebugFigure, DebugShape, Entity, World};
use serde_json::{Value, json};

use super::signals::Signals;
use super::watch::Watch;
use crate::refusal::{Answer, Refusal};
use crate::view::{Paging, Positions, printed, shape_json};

const MAX_ENTITIES: usize = 16;
const MAX_FRAMES: usize = 3600;
const MAX_BYTES: usize = 32 << 20;
const MAX_SHAPES_AN_ENTRY: usize = 512;
/// How many frames of an entity's way are shown behind it.
const TRAIL: usize = 600;

struct Entry {
    entity: Entity,
    position: Option<[f32; 3]>,
    types: Composition,
    values: Vec<String>,
    shapes: Vec<DebugShape>,
    /// What is new since the frame before.
    events: Vec<String>,
    is_destroyed: bool,
}

impl Entry {
    fn notes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.shapes.iter().filter_map(|shape| match &shape.figure {
            DebugFigure::Note { text } => Some((shape.category, text.as_str())),
            _ => None,
        })
    }

    fn news_since(&self, before: Option<&Self>) -> Vec<String> {
        let is_new = |note: &(&str, &str)| before.is_none_or(|it| it.notes().all(|it| it != *note));
        let notes =
            self.notes().filter(is_new).map(|(category, text)| format!("{category}: {text}"));
        let mut news: Vec<String> = notes.collect();
        let before = before.unwrap_or(self);
        for (verb, has, lacks) in [("gained", self, before), ("lost", before, self)] {
            let only = has.types.types().iter().filter(|info| !lacks.types.contains(info));
            news.extend(only.map(|info| format!("{verb} {}", info.name())));
        }
        news
    }

    fn bytes(&self) -> usize {
        let words = self.shapes.iter().map(|shape| match &shape.figure {
            DebugFigure::Note { text } | DebugFigure::Text { text, .. } => text.capacity(),
            _ => 0,
        });
        let lines = self.values.iter().chain(&self.events);
        let lines = lines.map(|line| size_of::<String>() + line.capacity());
        size_of::<Self>() + size_of_val(&self.shapes[..]) + words.chain(lines).sum::<usize>()
    }
}

struct Moment {
    frame: u64,
    entries: Vec<Entry>,
}

impl Moment {
    fn of(&self, entity: Entity) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.entity == entity)
    }

    fn bytes(&self) -> usize {
        self.entries.iter().map(Entry::bytes).sum()
    }
}

#[derive(Default)]
pub(crate) struct VisualLog {
    entities: Vec<Entity>,
    moments: VecDeque<Moment>,
    bytes: usize,
}

impl VisualLog {
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn start(&mut self, world: &World, entity: Entity) -> Answer<()> {
        world.entity(entity)?;
        if !self.entities.contains(&entity) {
            if self.entities.len() == MAX_ENTITIES {
                let message = format!("the log records {MAX_ENTITIES} entities at most; stop one");
                return Err(Refusal::conflict(message));
            }
            self.entities.push(entity);
        }
        Ok(())
    }

    pub fn stop(&mut self, entity: Entity) {
        self.entities.retain(|&other| other != entity);
    }

    pub(super) fn stop_all(&mut self) {
        self.entities.clear();
    }

    pub(super) fn forget_after(&mut self, frame: u64) {
        while let Some(undone) = self.moments.pop_back_if(|moment| moment.frame > frame) {
            self.bytes -= undone.bytes();
            for entry in undone.entries.iter().filter(|entry| entry.is_destroyed) {
                if self.entities.len() < MAX_ENTITIES && !self.entities.contains(&entry.entity) {
                    self.entities.push(entry.entity);
                }
            }
        }
    }

    pub(super) fn collect(
        &mut self,
        world: &World,
        positions: &Positions,
        watch: &Watch,
        signals: &Signals,
    ) {
        if self.entities.is_empty() {
            return;
        }
        let frame = world.time().frame();
        let shapes = watch.shapes_of(world, &self.entities);
        let entry = |&entity: &Entity| {
            let last = self.moments.back().filter(|moment| moment.frame + 1 == frame);
            let before = last.and_then(|moment| moment.of(entity));
            let Ok(view) = world.entity(entity) else {
                let (types, values, shapes) = Default::default();
                let (position, events) =
                    (before.and_then(|it| it.position), vec!["destroyed".into()]);
                return Entry {
                    entity,
                    position,
                    types,
                    values,
                    shapes,
                    events,
                    is_destroyed: true,
                };
            };
            let types = view.composition();
            let own = types.types().iter().filter(|info| !info.kind().is_shared());
            let text =
                |info: &&'static _| view.value(info).map_or_else(|| info.name(), |it| printed(&it));
            let values = own.map(text).collect();
            let shapes = shapes.iter().filter(|shape| shape.entity == Some(entity));
            let shapes = shapes.take(MAX_SHAPES_AN_ENTRY).cloned().collect();
            let position = positions.of(view);
            let mut entry = Entry {
                entity,
                position,
                types,
                values,
                shapes,
                events: Vec::new(),
                is_destroyed: false,
            };
            entry.events = entry.news_since(before);
            entry
                .events
                .extend(signals.sent_to(entity, frame).map(|it| format!("signal {}", it.1)));
            entry
        };
        let moment = Moment { frame, entries: self.entities.iter().map(entry).collect() };
        self.entities.retain(|&entity| world.contains(entity));
        self.bytes += moment.bytes();
        self.moments.push_back(moment);
        while self.moments.len() > MAX_FRAMES || self.bytes > MAX_BYTES {
            self.bytes -= self.moments.pop_front().map_or(self.bytes, |oldest| oldest.bytes());
        }
    }

    /// The frames that it holds, and its events, the newest first.
    pub fn summary(&self, paging: Paging) -> Value {
        let entries = self
            .moments
            .iter()
            .rev()
            .flat_map(|moment| moment.entries.iter().map(move |entry| (moment.frame, entry)));
        let events = entries.flat_map(|(frame, entry)| {
            entry.events.iter().map(move |text| (frame, entry.entity, text))
        });
        json!({
            "first": self.moments.front().map(|moment| moment.frame),
            "last": self.moments.back().map(|moment| moment.frame),
            "events": paging.page(events, |(frame, entity, text)| {
                json!({ "frame": frame, "entity": entity.to_string(), "text": text })
            }),
        })
    }

    /// The entity's way up to the moment before `end`, the newest point first, in one piece for each
    /// time that it was recorded.
    fn trails(&self, entity: Entity, end: usize) -> Vec<Vec<[f32; 2]>> {
        let past = self.moments.range(..end).rev().take(TRAIL);
        let points: Vec<_> =
            past.filter_map(|it| Some((it.frame, it.of(entity)?.position?))).collect();
        let pieces = points.chunk_by(|later, earlier| earlier.0 + 1 == later.0);
        pieces.map(|piece| piece.iter().map(|&(_, [x, y, _])| [x, y]).collect()).collect()
    }

    /// The last moment up to that frame, or with `nearest` the first if there is none.
    pub fn moment(&self, frame: u64, nearest: bool) -> Answer<Value> {
        let end = self.moments.partition_point(|moment| moment.frame <= frame);
        let end = end.max(usize::from(nearest && !self.moments.is_empty()));
        let Some(moment) = end.checked_sub(1).map(|at| &self.moments[at]) else {
            return Err(Refusal::missing(format!("the log does not go back to frame {frame}")));
        };
        let entries = moment.entries.iter().map(|entry| {
            let mut trails = self.trails(entry.entity, end).into_iter();
            let trail = entry.position.and_then(|_| trails.next()).unwrap_or_default();
            json!({
                "entity": entry.entity.to_string(),
                "height": entry.position.map(|it| it[2]),
                "trail": trail,
                "earlier_trails": trails.collect::<Vec<_>>(),
                "values": entry.values,
                "events": entry.events,
                "shapes": entry.shapes.iter().filter_map(shape_json).collect::<Vec<_>>(),
            })
        });
        Ok(json!({ "frame": moment.frame, "entries": entries.collect::<Vec<_>>() }))
    }
}
