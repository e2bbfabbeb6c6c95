//! Compares entities with what their client was last told.
//!
//! A bubble's entities lie all over memory. So they are read first, in loops that do little else,
//! where the processor waits for many of them at once. Then bytes are compared, not change versions:
//! those are by chunk, and every chunk of a moving crowd has changed.

use std::ops::Range;

use mass::{Entity, Kind, TypeInfo, Value};

use super::ServerEvent;
use super::outbox::Frame;
use super::slots::{Owed, Slot};
use crate::replication::wire::state::Pose;
use crate::{Transform, limits};

#[derive(Debug)]
enum Sample {
    Absent,
    Bytes(Range<usize>),
    Failed(Box<mass::Error>),
}

#[derive(Debug, Default)]
pub(super) struct Sampler {
    pub events: Vec<ServerEvent>,
    reported: Vec<&'static TypeInfo>,
    /// Of each entity that was read, with where its samples begin.
    transforms: Vec<(Option<Transform>, usize)>,
    samples: Vec<Sample>,
    bytes: Vec<u8>,
}

impl Sampler {
    /// Reads entities, each of its kind.
    pub fn read(&mut self, frame: &Frame<'_>, entities: &[(Entity, u16)]) {
        self.transforms.clear();
        self.transforms.extend(entities.iter().map(|it| (frame.transforms.get(it.0).copied(), 0)));

        let mut values = Vec::with_capacity(entities.len());
        for (&(entity, kind), (_, first)) in entities.iter().zip(&mut self.transforms) {
            *first = values.len();
            let Ok(entity) = frame.world.entity(entity) else { continue };
            values.extend(frame.sending(kind).types.iter().map(|&info| match info.kind() {
                Kind::Tag => Err(entity.has_type(info)),
                _ => entity.value(info).ok_or(false),
            }));
        }

        let bytes = &mut self.bytes;
        bytes.clear();
        self.samples.clear();
        self.samples.extend(values.into_iter().map(|value| {
            let start = bytes.len();
            match value.map(|value| value.encode(bytes)) {
                Err(false) => Sample::Absent,
                Err(true) | Ok(Ok(())) => Sample::Bytes(start..bytes.len()),
                Ok(Err(error)) => Sample::Failed(error.into()),
            }
        }));
    }

    /// Brings the slot up to the nth entity that was read. `number` is that of the next message.
    #[inline]
    pub fn compare(
        &mut self,
        frame: &Frame<'_>,
        nth: usize,
        slot: &mut Slot,
        precision: f32,
        number: u64,
    ) {
        let (transform, first) = self.transforms[nth];
        let Some(transform) = transform.filter(|it| it.position.is_finite()) else {
            return slot.leave(number, frame.now);
        };
        let pose = Pose::of(&transform, precision);
        if pose != slot.pose {
            (slot.pose, slot.place, slot.has_news) = (pose, Owed(number), true);
        }
        for (at, &info) in frame.sending(slot.member.kind).types.iter().enumerate() {
            let sampled = match &self.samples[first + at] {
                Sample::Absent => Ok(None),
                Sample::Bytes(range) => Ok(Some(&self.bytes[range.clone()])),
                Sample::Failed(error) => Err(error.to_string()),
            };
            if sampled == Ok(slot.values[at].value()) {
                continue;
            }
            match sampled.and_then(|value| replace(slot, at, info, value, number)) {
                Err(reason) if !self.reported.contains(&info) => {
                    self.reported.push(info);
                    self.events
                        .push(ServerEvent::Unsendable { entity: slot.member.entity, reason });
                }
                _ => {}
            }
        }
    }
}

/// A client drops a whole message for one bad value, so none may get into a slot.
fn replace(
    slot: &mut Slot,
    at: usize,
    info: &'static TypeInfo,
    value: Option<&[u8]>,
    number: u64,
) -> Result<(), String> {
    let bytes = value.unwrap_or_default();
    let held: usize = slot.values.iter().map(|told| told.bytes.len()).sum();
    let (total, most) = (held - slot.values[at].bytes.len() + bytes.len(), limits::SENT_BYTES);
    if total > most {
        let name = info.name();
        return Err(format!("`{name}` brings its values to {total} bytes; the limit is {most}"));
    }
    if value.is_some() && info.kind() != Kind::Tag {
        Value::decode(info, bytes, |it| it).map_err(|error| error.to_string())?;
    }
    let told = &mut slot.values[at];
    (told.present, told.bytes, told.owed) = (value.is_some(), bytes.into(), Owed(number));
    slot.has_news = true;
    Ok(())
}
