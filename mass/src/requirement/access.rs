//! The tree that a parameter type declares. Trees nest as slices, because constants of generic
//! types cannot be concatenated.
#![allow(missing_docs)]

use std::any::Any;

use super::Usage;
use crate::meta::{Cosmetic, Kind, ThreadSafety, TypeInfo, ValueRef};

/// A parameter's data is fetched in the order of its tree. `Data`, `Has` and `Toggle` take the next place of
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
    /// Reads and writes the bit of a toggle.
    Toggle(&'static TypeInfo),
    With(&'static TypeInfo),
    Without(&'static TypeInfo),
    /// At least one of the `With`s inside.
    AnyOf(&'static Access),
    Changed(&'static TypeInfo),
    Added(&'static TypeInfo),
    /// The chunks whose value of that type the function accepts.
    Where(&'static TypeInfo, fn(ValueRef<'_>) -> bool),
    All(&'static [Access]),
    Query(&'static Access),
    Time,
    Commands,
    World,
    /// Reads whatever any entity has.
    Entities,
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

    /// Whether it has `Changed`, `Added` or `Where`.
    pub(crate) const fn watches(&self) -> bool {
        match *self {
            Self::Changed(_) | Self::Added(_) | Self::Where(..) => true,
            Self::All([first, rest @ ..]) => first.watches() || Self::All(rest).watches(),
            _ => false,
        }
    }

    /// Whether several threads may hold it at once. With `own_rows`, no two of them reach one entity.
    pub(crate) const fn is_shareable(&self, own_rows: bool) -> bool {
        match *self {
            Self::Data { info, usage, .. } => match (info.kind, usage) {
                (Kind::Subsystem(ThreadSafety::GameThread | ThreadSafety::Exclusive), _) => false,
                (Kind::Fragment, Usage::Write) => own_rows,
                _ => matches!(usage, Usage::Read),
            },
            Self::Toggle(_) => own_rows,
            Self::Commands | Self::World => false,
            Self::State(state) => state.shareable,
            Self::Uses(_, usage) => matches!(usage, Usage::Read),
            Self::Query(inner) => inner.is_shareable(false),
            Self::All([first, rest @ ..]) => {
                first.is_shareable(own_rows) && Self::All(rest).is_shareable(own_rows)
            }
            Self::All([])
            | Self::Entity { .. }
            | Self::Has(_)
            | Self::Time
            | Self::Entities
            | Self::Received(_) => true,
            Self::With(_)
            | Self::Without(_)
            | Self::AnyOf(_)
            | Self::Changed(_)
            | Self::Added(_)
            | Self::Where(..) => true,
        }
    }

    /// A cosmetic type among those that a filter names.
    pub(crate) const fn cosmetic(&self) -> Option<Cosmetic> {
        match *self {
            Self::With(info) | Self::Without(info) => info.declaration.cosmetic,
            Self::AnyOf(inner) => inner.cosmetic(),
            Self::All([first, rest @ ..]) => {
                Cosmetic::among(&[first.cosmetic(), Self::All(rest).cosmetic()])
            }
            _ => None,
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
            Self::Received(_) | Self::Toggle(_) => (shape.in_chunks, shape.rows) = (true, true),
            Self::Has(info) => {
                (shape.in_chunks, shape.runs, shape.has_toggle) =
                    (true, info.is_toggle(), info.is_toggle())
            }
            Self::With(info) | Self::Without(info) => shape.runs = info.is_toggle(),
            Self::Changed(info) | Self::Added(info) => shape.runs = info.is_tracked(),
            Self::AnyOf(inner) => return inner.shape(),
            Self::All(mut all) => {
                while let [first, rest @ ..] = all {
                    let inner = first.shape();
                    shape.in_chunks |= inner.in_chunks;
                    shape.rows |= inner.rows;
                    shape.slices |= inner.slices;
                    shape.writes_chunk |= inner.writes_chunk;
                    shape.runs |= inner.runs;
                    shape.has_toggle |= inner.has_toggle;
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
    /// Whether a chunk's rows are visited in runs, since a toggle or a tracked fragment tells them apart.
    pub runs: bool,
    /// Whether it has `Has` of a toggle, which is the same throughout a run.
    pub has_toggle: bool,
}

impl Shape {
    const NONE: Self = Self {
        in_chunks: false,
        rows: false,
        slices: false,
        writes_chunk: false,
        runs: false,
        has_toggle: false,
    };

    /// Whether two threads may work on different rows of one chunk.
    pub const fn splits_chunks(self) -> bool {
        !self.slices && !self.writes_chunk
    }
}
