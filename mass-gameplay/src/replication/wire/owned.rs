//! The two messages of an entity that a client owns: its inputs, and where they have led.
//!
//! A **term** is one spell of owning one entity, or none. Inputs are counted from its start.

use glam::{Vec2, Vec3};
use mass::Entity;

use super::bytes::{Reader, Writer};
use super::state::{self, EncodedValue};
use super::{CORRECTION, INPUTS};
use crate::replication::stats::Dropped;
use crate::{Transform, limits};

/// The most seconds of one input.
pub(crate) const LONGEST_INPUT: f32 = 0.25;

/// The most seconds of input that may be on the way, and so that a server takes at once.
pub(crate) const INPUT_BACKLOG: f32 = 1.0;

/// Every input counts at least this many seconds, which limits how many there are.
pub(crate) const SHORTEST_INPUT: f32 = 0.001;

pub(crate) struct InputBatch<'a> {
    pub session: u32,
    pub term: u32,
    /// How many came before the first.
    pub skipped: u64,
    /// The seconds and the envelope of each.
    pub inputs: Vec<(f32, &'a [u8])>,
}

impl<'a> InputBatch<'a> {
    /// Writes at least one message.
    pub fn write(&self, mut send: impl FnMut(&[u8])) {
        let begin = |skipped: u64| {
            let mut out = vec![INPUTS];
            [self.session.into(), self.term.into(), skipped]
                .into_iter()
                .for_each(|it| out.put_varint(it));
            out
        };
        let mut out = begin(self.skipped);
        for (skipped, (dt, envelope)) in (self.skipped..).zip(&self.inputs) {
            if out.len() + envelope.len() + 6 > limits::MESSAGE_BYTES {
                send(&std::mem::replace(&mut out, begin(skipped)));
            }
            out.extend(dt.to_le_bytes());
            out.put_bytes(envelope);
        }
        send(&out);
    }

    pub fn read(mut reader: Reader<'a>) -> Result<Self, Dropped> {
        let (session, term, skipped) = (reader.word()?, reader.word()?, reader.number()?);
        let mut inputs = Vec::new();
        while !reader.0.is_empty() {
            let dt = Some(reader.float()?).filter(|it| (0.0..=LONGEST_INPUT).contains(it));
            inputs.push((dt.ok_or(Dropped::Malformed)?, reader.bytes()?));
        }
        Ok(Self { session, term, skipped, inputs })
    }
}

/// An entity as the server has it, without rounding.
pub(crate) struct OwnedState<'a> {
    pub entity: Entity,
    pub transform: Transform,
    pub velocity: Vec2,
    pub values: Vec<EncodedValue<'a>>,
}

pub(crate) struct Correction<'a> {
    pub session: u32,
    pub number: u64,
    pub term: u32,
    /// How many inputs the state includes.
    pub applied: u64,
    pub state: Option<OwnedState<'a>>,
}

impl<'a> Correction<'a> {
    pub fn write(&self) -> Vec<u8> {
        let mut out = vec![CORRECTION];
        let numbers = [self.session.into(), self.number, self.term.into(), self.applied];
        numbers.into_iter().for_each(|it| out.put_varint(it));
        if let Some(OwnedState { entity, transform, velocity, values }) = &self.state {
            out.put_entity(*entity);
            let floats =
                [&transform.position.to_array()[..], transform.forward.as_ref(), velocity.as_ref()];
            out.extend(floats.into_iter().flatten().flat_map(|it| it.to_le_bytes()));
            state::write_values(&mut out, values);
        }
        out
    }

    pub fn read(mut reader: Reader<'a>) -> Result<Self, Dropped> {
        let (session, number) = (reader.word()?, reader.number()?);
        let (term, applied, mut state) = (reader.word()?, reader.number()?, None);
        if !reader.0.is_empty() {
            let entity = reader.entity()?;
            let position = Vec3::new(reader.float()?, reader.float()?, reader.float()?);
            let mut pair = || Ok(Vec2::new(reader.float()?, reader.float()?));
            let (transform, velocity) = (Transform { position, forward: pair()? }, pair()?);
            let values = state::values(&mut reader)?;
            state = Some(OwnedState { entity, transform, velocity, values });
        }
        if !reader.0.is_empty() {
            return Err(Dropped::Malformed);
        }
        Ok(Self { session, number, term, applied, state })
    }
}
