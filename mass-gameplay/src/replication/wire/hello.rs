//! The handshake. Each side sends its version and its schema, and checks the other's.

use std::ops::RangeInclusive;

use super::HELLO;
use super::bytes::{Reader, Writer};

use crate::replication::schema::{Schema, WHOLE_BYTES};
use crate::replication::stats::Dropped;

/// Every version starts its hello with this number.
const VERSION: u64 = 2;

const PART_BYTES: usize = 1024;
pub(crate) const PARTS: usize = WHOLE_BYTES / PART_BYTES;

/// The allowed steps of a position, in metres. At the finest, a position still reaches past
/// `limits::VIEWER_METRES`.
pub(crate) const PRECISIONS: RangeInclusive<f32> = 0.001..=10.0;

/// What the server decides for a connection. A client sends zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Terms {
    /// Tells this connection's messages from those of an earlier one.
    pub session: u32,
    pub precision: f32,
}

pub(crate) fn write(terms: Terms, schema: &Schema, mut send: impl FnMut(&[u8])) {
    let parts = schema.bytes.chunks(PART_BYTES);
    let count = parts.len();
    for (at, part) in parts.enumerate() {
        let mut out = vec![HELLO];
        out.put_varint(VERSION);
        out.put_varint(terms.session.into());
        out.extend(terms.precision.to_le_bytes());
        out.put_varint(count as u64);
        out.put_varint(at as u64);
        out.put_bytes(part);
        send(&out);
    }
}

/// The parts of the other side's hello that have come.
#[derive(Debug, Default)]
pub(crate) struct PartialHello {
    terms: Terms,
    parts: Vec<Option<Vec<u8>>>,
}

/// The result of a handshake: the terms, or how the two sides differ.
pub(crate) type Verdict = Result<Terms, String>;

impl PartialHello {
    /// Reads one part, and returns the verdict once there is one. `sides` names this side and the
    /// other.
    pub fn read(
        &mut self,
        mut reader: Reader<'_>,
        schema: &Schema,
        sides: [&str; 2],
    ) -> Result<Option<Verdict>, Dropped> {
        let (version, [us, them]) = (reader.number()?, sides);
        if version != VERSION {
            return Ok(Some(Err(format!(
                "the {us} speaks version {VERSION} of the protocol, and the {them} version {version}"
            ))));
        }
        let terms = Terms { session: reader.word()?, precision: reader.float()? };
        let count = reader.below(PARTS + 1)?;
        let (at, part) = (reader.below(count)?, reader.bytes()?);
        let valid = terms == Terms::default() || PRECISIONS.contains(&terms.precision);
        if !valid || part.len() > PART_BYTES || !reader.0.is_empty() {
            return Err(Dropped::Malformed);
        }
        if (terms, count) != (self.terms, self.parts.len()) {
            *self = Self { terms, parts: vec![None; count] };
        }
        if self.parts[at].is_some() {
            return Err(Dropped::Duplicated);
        }
        self.parts[at] = Some(part.to_vec());
        if self.parts.contains(&None) {
            return Ok(None);
        }
        let whole: Vec<u8> = self.parts.drain(..).flatten().flatten().collect();
        Ok(Some(schema.difference(&whole, sides).map_or(Ok(terms), Err)))
    }
}
