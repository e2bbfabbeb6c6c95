//! The preludes of this crate, `mass` and `mass_gameplay`, to import beside Bevy's. A name that Bevy's prelude
//! has too starts with `Mass` here.

pub use mass::prelude::{
    Added as MassAdded, AnyOf as MassAnyOf, BatchedCommand, Bundle as MassBundle, ChangeCursor,
    Changed as MassChanged, ChildOf as MassChildOf, ChunkFilter, ChunkFragment, Collected,
    CommandKind, Commands as MassCommands, Composition, Concurrent, Created, DebugDraw, Destroyed,
    Entered, Entities, Entity as MassEntity, FixedStep, Fragment, Group, Has as MassHas, Index,
    Left, Links, Local as MassLocal, NetMode, Observer as MassObserver, Params, Phase,
    Plugin as SimulationPlugin, Processor, ProcessorGroup, Query as MassQuery, Random,
    RandomSource, Received, Relation, Reserve, Scratch, Shared, SharedFragment, SharedKey, Signal,
    Signals, Simulation, SimulationBuilder, Status, Subsystem, Tag, Time as MassTime, Toggle,
    Updated, Where, With as MassWith, Without as MassWithout, World as MassWorld, observer,
    processor,
};
pub use mass_gameplay::prelude::{
    Catalog, Draw, EntityConfig, EntityTrait, Landmarks, PointQueries, PointQuery, Site,
    Spawn as MassSpawn, Spawner, Spawners, Spawning, TemplateBuilder, Templates,
    Transform as MassTransform, Vec2 as MassVec2, Vec3 as MassVec3,
};

pub use crate::{
    AddSignal, Agent, DebugGizmos, LevelMesh, LevelMeshes, Mass, MassPlugin, MassSystems, Model,
    Models, Picker, Represents, Signalled, ToBevy, ToMass,
};
