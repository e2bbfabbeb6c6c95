//! A client's report: what it has received, and where it looks.

use glam::Vec3;

use super::REPORT;
use super::bytes::{Reader, Writer};
use crate::replication::error::invalid;
use crate::replication::stats::Dropped;
use crate::{Frustum, NetError, Viewer, limits};

/// Which of the last 128 numbered messages have come. Numbers start at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct AckWindow {
    pub newest: u64,
    /// Bit `n` stands for `newest - n`.
    bits: u128,
}

impl AckWindow {
    /// Whether the message has come; `None` if it is too old to say.
    pub fn has(&self, number: u64) -> Option<bool> {
        match self.newest.checked_sub(number) {
            None => Some(false),
            Some(age) => (age < 128 && number > 0).then(|| self.bits >> age & 1 == 1),
        }
    }

    pub fn admits(&self, number: u64) -> Result<(), Dropped> {
        match self.has(number) {
            Some(false) => Ok(()),
            Some(true) => Err(Dropped::Duplicated),
            None => Err(Dropped::Late),
        }
    }

    /// Takes a number that it [admits](Self::admits).
    pub fn note(&mut self, number: u64) {
        if number > self.newest {
            self.bits = self.bits.unbounded_shl((number - self.newest).min(128) as u32);
            self.newest = number;
        }
        self.bits |= 1 << (self.newest - number);
    }
}

pub(crate) struct Report {
    pub session: u32,
    pub number: u64,
    pub received: AckWindow,
    pub viewer: Option<Viewer>,
}

/// Whether the viewer is within bounds, and its frustum made of directions.
fn is_valid(viewer: &Viewer) -> bool {
    let is_unit = |it: &Vec3| (it.length_squared() - 1.0).abs() < 0.01;
    viewer.position.abs().cmple(Vec3::splat(limits::VIEWER_METRES)).all()
        && viewer.frustum.is_none_or(|it| is_unit(&it.forward) && it.sides.iter().all(is_unit))
}

pub(crate) fn check(viewer: &Viewer) -> Result<(), NetError> {
    if is_valid(viewer) {
        return Ok(());
    }
    Err(invalid(format!(
        "a viewer must be within {} m of the origin, with a frustum from `Frustum::new`; this one is at {}",
        limits::VIEWER_METRES,
        viewer.position
    )))
}

impl Report {
    pub fn write(&self) -> Vec<u8> {
        let mut out = vec![REPORT];
        out.put_varint(self.session.into());
        out.put_varint(self.number);
        out.put_varint(self.received.newest);
        out.extend(self.received.bits.to_le_bytes());
        let frustum = self.viewer.and_then(|it| it.frustum);
        out.push(u8::from(self.viewer.is_some()) + u8::from(frustum.is_some()));
        let directions =
            frustum.into_iter().flat_map(|it| [it.forward].into_iter().chain(it.sides));
        let vectors = self.viewer.map(|it| it.position).into_iter().chain(directions);
        out.extend(vectors.flat_map(|it| it.to_array()).flat_map(f32::to_le_bytes));
        out
    }

    pub fn read(mut reader: Reader<'_>) -> Result<Self, Dropped> {
        let (session, number) = (reader.word()?, reader.number()?);
        let newest = reader.number()?;
        let received = AckWindow { newest, bits: u128::from_le_bytes(reader.array()?) };
        let form = reader.below(3)?;
        let mut vector = || Ok(Vec3::new(reader.float()?, reader.float()?, reader.float()?));
        let mut viewer = if form > 0 { Some(Viewer::at(vector()?)) } else { None };
        if form == 2 {
            let (forward, sides) = (vector()?, [vector()?, vector()?, vector()?, vector()?]);
            viewer = viewer.map(|it| it.seeing(Frustum { forward, sides }));
        }
        if !reader.0.is_empty() || !viewer.as_ref().is_none_or(is_valid) {
            return Err(Dropped::Malformed);
        }
        Ok(Self { session, number, received, viewer })
    }
}
