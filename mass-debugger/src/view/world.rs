//! The places of all entities at once: the one answer that is too large for JSON alone.

use mass::{Entity, World};
use serde::Deserialize;
use serde_json::{Value, json};

use super::archetypes::brief;
use super::toggled::Toggled;
use super::types::Gauge;
use crate::refusal::{Answer, Refusal};
use crate::session::Session;

const MAX_ENTITIES: usize = 2_000_000;

/// What to read from each entity besides its x and y.
#[derive(Deserialize)]
pub(crate) struct Measured {
    r#type: Option<String>,
    field: Option<String>,
    #[serde(default)]
    heights: bool,
}

pub(crate) struct Places {
    header: Value,
    entities: Vec<Entity>,
    points: Vec<[f32; 3]>,
    has_heights: bool,
    values: Vec<f32>,
}

pub(crate) fn places(session: &mut Session, world: &World, measured: &Measured) -> Answer<Places> {
    let gauge = match (&measured.r#type, &measured.field) {
        (Some(name), Some(field)) => {
            let info = world.type_named(name)?;
            Some((info, Gauge::named(world, info, field)?))
        }
        (None, None) => None,
        _ => return Err(Refusal::invalid("give both `type` and `field`, or neither")),
    };
    let room = world.len().min(MAX_ENTITIES);
    let (mut entities, mut points) = (Vec::with_capacity(room), Vec::with_capacity(room));
    let (mut values, mut archetypes) =
        (Vec::with_capacity(gauge.as_ref().map_or(0, |_| room)), vec![]);
    let toggles: Vec<_> = world.types().filter(|info| info.is_toggle()).collect();
    for report in world.occupancy() {
        let chunks: Vec<_> = world.chunks_of(report.archetype)?.collect();
        let sample = world.entity(chunks[0].entities()[0])?;
        let Some((placed_by, reader)) = session.positions.reader(sample, &report.composition)
        else {
            continue;
        };
        let before = entities.len();
        let mut toggled = Toggled::default();
        for chunk in chunks {
            if entities.len() + chunk.entities().len() > MAX_ENTITIES {
                break;
            }
            let Some(places) = chunk.values(placed_by) else { continue };
            toggled.add(chunk, &toggles);
            entities.extend_from_slice(chunk.entities());
            points.extend(places.map(&*reader));
            if let Some((info, gauge)) = &gauge {
                if let (Some(all), Some(gauge)) = (chunk.values(info), gauge) {
                    values.extend(all.map(|value| gauge.read(value)));
                }
                values.resize(entities.len(), f32::NAN);
            }
        }
        toggled.sort(&mut entities[before..]);
        toggled.sort(&mut points[before..]);
        toggled.sort(values.get_mut(before..).unwrap_or_default());
        for &(bits, count) in toggled.groups() {
            let mut archetype = brief(&mut session.archetypes, &report);
            let own = toggles.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
            if let Some(tags) = archetype["tags"].as_array_mut() {
                tags.extend(own.map(|(_, info)| Value::from(info.name())));
            }
            archetype["entities"] = count.into();
            archetypes.push(archetype);
        }
    }
    let has_heights = measured.heights && points.iter().any(|it| it[2].abs() > 0.0);
    let header = json!({
        "frame": world.time().frame(),
        "context": world.context_id(),
        "count": entities.len(),
        "unplaced": world.len() - entities.len(),
        "archetypes": archetypes,
        "has_heights": has_heights,
    });
    Ok(Places { header, entities, points, has_heights, values })
}

impl Places {
    /// The header's length, the header padded to a multiple of four, and then the arrays.
    pub fn into_bytes(self) -> Vec<u8> {
        let mut header = self.header.to_string().into_bytes();
        header.resize(header.len().next_multiple_of(4), b' ');
        let mut words = Vec::with_capacity(1 + header.len() / 4 + 6 * self.entities.len());
        words.push((header.len() as u32).to_le_bytes());
        words.extend_from_slice(header.as_chunks().0);
        words.extend(
            self.entities.iter().flat_map(|it| [it.index(), it.serial()].map(u32::to_le_bytes)),
        );
        words.extend(self.points.iter().flat_map(|&[x, y, _]| [x, y].map(f32::to_le_bytes)));
        words.extend(self.values.iter().map(|it| it.to_le_bytes()));
        if self.has_heights {
            words.extend(self.points.iter().map(|it| it[2].to_le_bytes()));
        }
        words.into_flattened()
    }
}
