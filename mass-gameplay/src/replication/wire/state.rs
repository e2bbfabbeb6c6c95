//! The message that carries entities. It can be read without any earlier one.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use mass::Entity;

use super::STATE;
use super::bytes::{Reader, Writer};
use crate::replication::stats::Dropped;
use crate::{Transform, limits};

const MOVE: u64 = 0;
const CHANGE: u64 = 1;
const ENTER: u64 = 2;
const LEAVE: u64 = 3;
const NEW_HEIGHT: u64 = 4;

/// A [`Transform`] in steps of the precision, and 256ths of a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct QuantizedPose {
    pub position: [i32; 3],
    heading: u8,
}

/// The heading in 256ths of a turn, by a polynomial that is within 0.01 degrees of `atan2`. The
/// branches of `atan2` itself are unpredictable in a crowd.
#[inline]
fn heading(Vec2 { x, y }: Vec2) -> u8 {
    let steep = y.abs() > x.abs();
    let slope = x.abs().min(y.abs()) / x.abs().max(y.abs());
    let square = slope * slope;
    let radians =
        slope * (0.999_215 + square * (-0.321_182 + square * (0.146_277 - square * 0.038_993)));
    let mirrored = |steps: u8, about: u8, mirror: bool| {
        std::hint::select_unpredictable(mirror, about.wrapping_sub(steps), steps)
    };
    let in_octant = (radians * (256.0 / TAU) + 0.5) as u8;
    mirrored(mirrored(mirrored(in_octant, 64, steep), 128, x < 0.0), 0, y < 0.0)
}

impl QuantizedPose {
    #[inline]
    pub fn of(transform: &Transform, precision: f32) -> Self {
        let nearest = |it: f64| (it + 0.5_f64.copysign(it)) as i32;
        let steps = transform.position.as_dvec3() / f64::from(precision);
        Self { position: steps.to_array().map(nearest), heading: heading(transform.forward) }
    }

    pub fn transform(self, precision: f32) -> Transform {
        let position = self.position.map(|it| (f64::from(it) * f64::from(precision)) as f32);
        let (sin, cos) = libm::sincosf(f32::from(self.heading as i8) / 256.0 * TAU);
        Transform { position: Vec3::from_array(position), forward: Vec2::new(cos, sin) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub session: u32,
    pub number: u64,
    /// The server's clock.
    pub millis: u64,
    /// The x and y that records count from.
    pub origin: [i32; 2],
}

/// A type's position in its config, and its bytes if the entity has it.
pub(crate) type EncodedValue<'a> = (usize, Option<&'a [u8]>);

/// What is said of an entity that is in the bubble.
pub(crate) struct Update<'a> {
    /// Its handle and its config, which are sent until the client has acknowledged them.
    pub identity: Option<(Entity, u16)>,
    pub pose: QuantizedPose,
    pub values: Vec<EncodedValue<'a>>,
}

/// A slot of the client's table, and its entity unless that has left.
pub(crate) type Record<'a> = (usize, Option<Update<'a>>);

/// Writes records in the order of their slots.
#[derive(Debug, Default)]
pub(crate) struct StateWriter {
    pub out: Vec<u8>,
    origin: [i32; 2],
    next_slot: usize,
    height: i32,
}

impl StateWriter {
    pub fn begin(&mut self, header: Header) {
        (self.origin, self.next_slot, self.height) = (header.origin, 0, 0);
        self.out.clear();
        self.out.push(STATE);
        self.out.put_varint(header.session.into());
        self.out.put_varint(header.number);
        self.out.put_varint(header.millis);
        header.origin.into_iter().for_each(|it| self.out.put_zigzag(it));
    }

    /// Adds a record, and returns whether it fitted. If not, the message is complete without it.
    #[inline]
    pub fn add(&mut self, slot: usize, update: Option<&Update<'_>>) -> bool {
        let (before, skipped) = (self.out.len(), ((slot - self.next_slot) as u64) << 3);
        self.next_slot = slot + 1;
        match update {
            Some(update) => self.update(skipped, update),
            None => self.out.put_varint(skipped | LEAVE),
        }
        let fits = self.out.len() <= limits::MESSAGE_BYTES;
        if !fits {
            self.out.truncate(before);
        }
        fits
    }

    #[inline]
    fn update(&mut self, skipped: u64, Update { identity, pose, values }: &Update<'_>) {
        let ([x, y, z], out) = (pose.position, &mut self.out);
        let rise = z.wrapping_sub(std::mem::replace(&mut self.height, z));
        let form = match identity {
            Some(_) => ENTER,
            None if values.is_empty() => MOVE,
            None => CHANGE,
        };
        out.put_varint(skipped | form | if rise == 0 { 0 } else { NEW_HEIGHT });
        out.put_zigzag(x.wrapping_sub(self.origin[0]));
        out.put_zigzag(y.wrapping_sub(self.origin[1]));
        if rise != 0 {
            out.put_zigzag(rise);
        }
        out.push(pose.heading);
        if let Some((entity, kind)) = *identity {
            out.put_entity(entity);
            out.put_varint(kind.into());
        }
        if form != MOVE {
            write_values(out, values);
        }
    }
}

pub(super) fn write_values(out: &mut Vec<u8>, values: &[EncodedValue<'_>]) {
    out.put_varint(values.iter().fold(0, |mask, it| mask | 1 << it.0));
    for (_, bytes) in values {
        out.put_varint(bytes.map_or(0, |it| it.len() as u64 + 1));
        out.extend_from_slice(bytes.unwrap_or_default());
    }
}

pub(crate) fn read(mut reader: Reader<'_>) -> Result<(Header, Vec<Record<'_>>), Dropped> {
    let (session, number, millis) = (reader.word()?, reader.number()?, reader.number()?);
    let origin = [reader.signed()?, reader.signed()?];
    let (mut records, mut next_slot, mut height) = (Vec::new(), 0, 0_i32);
    while records.is_empty() || !reader.0.is_empty() {
        let head = reader.below((limits::BUBBLE - next_slot) << 3)?;
        let (slot, flags) = (next_slot + (head >> 3), head as u64 & 7);
        next_slot = slot + 1;
        if flags & 3 == LEAVE {
            records.push((slot, None));
            continue;
        }
        let x = origin[0].wrapping_add(reader.signed()?);
        let y = origin[1].wrapping_add(reader.signed()?);
        if flags & NEW_HEIGHT != 0 {
            height = height.wrapping_add(reader.signed()?);
        }
        let pose = QuantizedPose { position: [x, y, height], heading: reader.array::<1>()?[0] };
        let identity = if flags & 3 == ENTER { Some(identity(&mut reader)?) } else { None };
        let values = if flags & 3 == MOVE { Vec::new() } else { values(&mut reader)? };
        records.push((slot, Some(Update { identity, pose, values })));
    }
    Ok((Header { session, number, millis, origin }, records))
}

fn identity(reader: &mut Reader<'_>) -> Result<(Entity, u16), Dropped> {
    Ok((reader.entity()?, reader.below(1 << 16)? as u16))
}

pub(super) fn values<'a>(reader: &mut Reader<'a>) -> Result<Vec<EncodedValue<'a>>, Dropped> {
    let mask = reader.word()?;
    let read = |at| match reader.below(limits::SENT_BYTES + 2)?.checked_sub(1) {
        Some(length) => Ok((at, Some(reader.take(length)?))),
        None => Ok((at, None)),
    };
    (0..limits::SENT_TYPES).filter(|at| mask >> at & 1 == 1).map(read).collect()
}
