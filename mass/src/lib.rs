//! Mass is an entity-component system for frames of 100,000 to 1,000,000 agents.
//!
//! Annotate structs with the derives, write plain functions with [`#[processor]`](macro@processor),
//! and add them to a [`Simulation`]. Mistakes fail at `cargo check`, and a run gives the same bits
//! on any number of threads.
//!
//! ```
//! use mass::prelude::*;
//!
//! #[derive(Fragment)]
//! struct Position(f32);
//! #[derive(Fragment)]
//! struct Velocity(f32);
//!
//! #[processor(parallel)]
//! fn walk(position: &mut Position, velocity: &Velocity, time: &Time) {
//!     position.0 += velocity.0 * time.dt();
//! }
//!
//! let mut sim = Simulation::builder().add::<walk>().build()?;
//! let walker = sim.world_mut().spawn((Position(0.0), Velocity(2.0)));
//! sim.tick(0.5)?;
//! assert_eq!(sim.world().get::<Position>(walker).unwrap().0, 1.0);
//! # Ok::<(), mass::Error>(())
//! ```

// The few files that need it opt in.
#![deny(unsafe_code)]

extern crate self as mass;

/// Calls a macro with `T0 0 T1 1 ..` for each length of tuple up to 16.
macro_rules! for_tuples {
    ($macro:ident) => {
        for_tuples!($macro [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8 T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15);
    };
    ($macro:ident [$($done:tt)*]) => {
        $macro!($($done)*);
    };
    ($macro:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $macro!($($done)*);
        for_tuples!($macro [$($done)* $name $index] $($rest)*);
    };
}

mod change;
mod command;
mod copier;
mod draw;
mod entity;
mod error;
mod group;
mod index;
mod memory;
mod meta;
mod param;
mod phase;
mod probing;
mod processor;
mod query;
mod random;
mod reflect;
mod relation;
mod requirement;
mod schedule;
mod shrink;
mod signal;
#[cfg(feature = "serde")]
mod snapshot;
mod stopwatch;
mod storage;
mod time;
mod unwind;
mod workers;
mod world;

pub use change::{NetMode, World};
pub use command::{BatchedCommand, CommandKind, Commands};
pub use draw::{
    DebugCanvas, DebugCategory, DebugDraw, DebugFigure, DebugFilter, DebugLayer, DebugPen,
    DebugShape,
};
pub use entity::Entity;
pub use error::{BoxedError, Error};
pub use group::{
    Collected, Created, Destroyed, Entered, Group, GroupChange, GroupCreated, Left, Updated,
};
pub use index::{Index, IndexKey, IndexSource, Unique};
pub use mass_derive::{
    Bundle, ChunkFragment, Fragment, Params, ProcessorGroup, SharedFragment, SharedKey, Signal,
    Subsystem, Tag, observer, processor,
};
pub use meta::{
    ArcValue, ChunkFragment, Element, EntityElement, FieldInfo, Fragment, KeyWriter, Kind,
    SharedFragment, SharedKey, Signal, Subsystem, Tag, ThreadSafety, TypeInfo, Value, ValueMut,
    ValueRef,
};
#[cfg(feature = "serde")]
pub use meta::{SnapshotFormat, decode, encode, encoded_layout};
pub use param::{
    Concurrent, Entities, EntityRef, Item, Lent, Local, Params, Partition, Partitioned, Received,
    Threads,
};
pub use phase::Phase;
pub use processor::{Addable, ConditionInput, Observer, Orderable, Processor, ProcessorGroup};
pub use query::{
    Added, AnyOf, ChangeCursor, Changed, ChunkFilter, ElementSet, Filter, Has, Iter, IterMut,
    IterableData, Narrowing, ParallelData, Query, QueryData, ReadOnlyData, Scratch, Toggle,
    Unnarrowed, Where, With, Without, WorkerState,
};
pub use random::{Random, RandomSource};
pub use reflect::{ArchetypeReport, ChunkRef, FieldLayout, LayoutReport, NewRows};
pub use relation::{ChildOf, Links, Relation, Relinked};
pub use requirement::{Grain, Presence, Requirement, Requirements, Usage};
pub use schedule::{
    Edge, FixedStep, Frame, Fusion, Graph, Hindrance, Occasion, Plugin, ProcessorRef, Reason,
    Simulation, SimulationBuilder,
};
pub use signal::{SignalReader, Signals};
#[cfg(feature = "serde")]
pub use snapshot::{Checkpoint, Transient};
pub use storage::{Bundle, Columns, Shared};
pub use time::Time;
pub use workers::{Activity, Simd, TaskPool, TimelineSpan};
pub use world::{Archetype, Composition, EntityMut, Leak, Reserve, Retained, Status, WorldBuilder};

/// The derives, the attributes, and the types that processors and their hosts use every day.
pub mod prelude {
    pub use crate::{
        Added, AnyOf, BatchedCommand, Bundle, ChangeCursor, Changed, ChildOf, ChunkFilter,
        ChunkFragment, Collected, CommandKind, Commands, Composition, Concurrent, Created,
        DebugDraw, Destroyed, Entered, Entities, Entity, FixedStep, Fragment, Group, Has, Index,
        Left, Links, Local, NetMode, Observer, Params, Phase, Plugin, Processor, ProcessorGroup,
        Query, Random, RandomSource, Received, Relation, Reserve, Scratch, Shared, SharedFragment,
        SharedKey, Signal, Signals, Simulation, SimulationBuilder, Status, Subsystem, Tag, Time,
        Toggle, Updated, Where, With, Without, World, observer, processor,
    };
}

/// What the macros' expansions use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::change::declare_tracked;
    pub use crate::index::{declare_index, declare_unique, find_all, find_one};
    pub use crate::meta::{Cosmetic, Declaration, Fallback, Probe, Saving, tag_field};

    /// The kinds without their traits, which nobody else may implement.
    pub mod kind {
        pub use crate::meta::kind::{
            Chunk, ConstShared, Fragment, GameThreadSubsystem, ReadSubsystem, Shared, Signal,
            Subsystem, Tag, WriteSubsystem,
        };
    }

    #[cfg(feature = "serde")]
    pub use crate::meta::{DeclaredType, Serialisers, SerialisersFallback, SerialisersOf, Wire};
    pub use crate::param::{On, signal};
    pub use crate::processor::{
        Condition, Definition, Event, Label, Options, Parameter, Registration, Signature,
    };
    pub use crate::query::{Cursor, Param};
    pub use crate::requirement::{Access, Verdict, check};
    pub use crate::storage::Part;
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
