//! Compares entities with what their client was last sent.
//!
//! A bubble's entities lie all over memory. So they are read first, in loops that do little else,
//! where the processor waits for many of them at once. Then bytes are compared, not change versions:
//! those are by chunk, and every chunk of a moving crowd has changed.

use std::any::TypeId;
use std::ops::Range;

use mass::{Entity, Kind, TypeInfo, Value};

use super::ServerEvent;
use super::outbox::SendContext;
use super::slots::{ServerSlot, Unacked};
use crate::replication::wire::state::QuantizedPose;
use crate::{Transform, limits};

#[derive(Debug)]
enum Sample {
    Absent,
    Bytes(Range<usize>),
    Failed(Box<mass::Error>),
}

#[derive(Debug, Default)]
pub(super) struct Sampler {
    pub events: Vec<(TypeId, ServerEvent)>,
    reported: Vec<&'static TypeInfo>,
    /// The transform of each entity that was read, with the position of its first sample.
    transforms: Vec<(Option<Transform>, usize)>,
    samples: Vec<Sample>,
    bytes: Vec<u8>,
}

impl Sampler {
    /// Reads the transform and the replicated values of each entity, by its config.
    pub fn read(&mut self, context: &SendContext<'_>, entities: &[(Entity, u16)]) {
        self.transforms.clear();
        self.transforms
            .extend(entities.iter().map(|it| (context.transforms.get(it.0).copied(), 0)));

        let mut values = Vec::with_capacity(entities.len());
        for (&(entity, kind), (_, first)) in entities.iter().zip(&mut self.transforms) {
            *first = values.len();
            let Ok(entity) = context.world.entity(entity) else { continue };
            values.extend(context.send_settings(kind).types.iter().map(
                |&info| match info.kind() {
                    Kind::Tag => Err(entity.has_type(info)),
                    _ => entity.value(info).ok_or(false),
                },
            ));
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

    /// Updates the slot from the nth entity that was read. `number` is that of the next message.
    #[inline]
    pub fn compare(
        &mut self,
        context: &SendContext<'_>,
        nth: usize,
        slot: &mut ServerSlot,
        precision: f32,
        number: u64,
    ) {
        let (transform, first) = self.transforms[nth];
        let Some(transform) = transform.filter(|it| it.position.is_finite()) else {
            return slot.leave(number, context.now);
        };
        let pose = QuantizedPose::of(&transform, precision);
        if pose != slot.pose {
            (slot.pose, slot.pose_change, slot.has_changes) = (pose, Unacked(number), true);
        }
        for (at, &info) in context.send_settings(slot.member.kind).types.iter().enumerate() {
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
                    self.events.push((
                        info.id(),
                        ServerEvent::Unsendable { entity: slot.member.entity, reason },
                    ));
                }
                _ => {}
            }
        }
    }
}

/// A client drops a whole message for one bad value, so none may get into a slot.
fn replace(
    slot: &mut ServerSlot,
    at: usize,
    info: &'static TypeInfo,
    value: Option<&[u8]>,
    number: u64,
) -> Result<(), String> {
    let bytes = value.unwrap_or_default();
    let held: usize = slot.values.iter().map(|sent| sent.bytes.len()).sum();
    let (total, most) = (held - slot.values[at].bytes.len() + bytes.len(), limits::SENT_BYTES);
    if total > most {
        let name = info.name();
        return Err(format!("`{name}` brings its values to {total} bytes; the limit is {most}"));
    }
    if value.is_some() && info.kind() != Kind::Tag {
        Value::decode(info, bytes, |it| it).map_err(|error| error.to_string())?;
    }
    let sent = &mut slot.values[at];
    (sent.present, sent.bytes, sent.unacked) = (value.is_some(), bytes.into(), Unacked(number));
    slot.has_changes = true;
    Ok(())
}
