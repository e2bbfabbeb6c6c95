//! The tree that a parameter type declares. Trees nest as slices, because constants of generic
//! types cannot be concatenated.
#![allow(missing_docs)]

use std::any::Any;

use super::Usage;
use crate::meta::{Kind, TypeInfo, ValueRef};

/// A parameter's data is fetched in the order of its tree. `Data` and `Has` take the next place of
/// the chunk, or for a subsystem the next global; `Query`, `State` and `Received` take the next
/// global; the rest take nothing.
#[derive(Clone, Copy)]
pub enum Access {
    Data {
        info: &'static TypeInfo,
        usage: Usage,
        optional: bool,
        slice: bool,
    },
    Entity {
        slice: bool,
    },
    Has(&'static TypeInfo),
    With(&'static TypeInfo),
    Without(&'static TypeInfo),
    /// At least one of the `With`s inside.
    AnyOf(&'static Access),
    Changed(&'static TypeInfo),
    /// The chunks whose value of that type the function accepts.
    Where(&'static TypeInfo, fn(ValueRef<'_>) -> bool),
    All(&'static [Access]),
    Query(&'static Access),
    Time,
    Commands,
    World,
    State(&'static StateSpec),
    Received(&'static TypeInfo),
    /// What a `State` does to a type, on every entity.
    Uses(&'static TypeInfo, Usage),
}

/// A parameter that keeps something between runs.
pub struct StateSpec {
    pub(crate) name: &'static str,
    /// Whether the threads of a `parallel` processor can use it together.
    pub(crate) shareable: bool,
    /// Makes the state, in a form that only the layer which runs processors knows.
    pub(crate) make: fn() -> Box<dyn Any>,
}

impl Access {
    pub(crate) const fn optional(self) -> Self {
        match self {
            Self::Data { info, usage, slice, .. } => {
                Self::Data { info, usage, optional: true, slice }
            }
            _ => panic!("only data can be optional"),
        }
    }

    /// Whether it has `Changed` or `Where`.
    pub(crate) const fn watches(&self) -> bool {
        match *self {
            Self::Changed(_) | Self::Where(..) => true,
            Self::All([first, rest @ ..]) => first.watches() || Self::All(rest).watches(),
            _ => false,
        }
    }

    /// What the loop around these parameters looks like. Queries inside have their own.
    pub(crate) const fn shape(&self) -> Shape {
        let mut shape = Shape::NONE;
        match *self {
            Self::Data { info, usage, slice, .. } => {
                shape.in_chunks = info.kind.is_on_entity();
                shape.slices = slice;
                shape.rows = !slice && matches!(info.kind, Kind::Fragment);
                shape.writes_chunk =
                    matches!((info.kind, usage), (Kind::ChunkFragment, Usage::Write));
            }
            Self::Entity { slice } => {
                (shape.in_chunks, shape.slices, shape.rows) = (true, slice, !slice)
            }
            Self::Received(_) => (shape.in_chunks, shape.rows) = (true, true),
            Self::Has(_) => shape.in_chunks = true,
            Self::All(mut all) => {
                while let [first, rest @ ..] = all {
                    let inner = first.shape();
                    shape.in_chunks |= inner.in_chunks;
                    shape.rows |= inner.rows;
                    shape.slices |= inner.slices;
                    shape.writes_chunk |= inner.writes_chunk;
                    all = rest;
                }
            }
            _ => {}
        }
        shape
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// Whether anything is fetched from a chunk.
    pub in_chunks: bool,
    /// Whether anything differs from row to row.
    pub rows: bool,
    pub slices: bool,
    pub writes_chunk: bool,
}

impl Shape {
    const NONE: Self = Self { in_chunks: false, rows: false, slices: false, writes_chunk: false };

    /// Whether two threads may work on different rows of one chunk.
    pub const fn splits_chunks(self) -> bool {
        !self.slices && !self.writes_chunk
    }
}
