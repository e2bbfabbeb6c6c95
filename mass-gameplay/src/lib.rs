//! Gameplay for Mass: kinds of agent that are described in files, and spawners that place them.
//!
//! Register traits with a [`Catalog`], give it configs and spawners, and add what it builds to a
//! simulation. Units are metres and seconds, with z up.
//!
//! ```
//! use mass::prelude::*;
//! use mass_gameplay::prelude::*;
//!
//! #[derive(Fragment, Clone, PartialEq)]
//! struct Speed(f32);
//!
//! #[processor(manual, parallel)]
//! fn walk(transform: &mut Transform, speed: &Speed, time: &Time) {
//!     transform.position += transform.forward.extend(0.0) * speed.0 * time.dt();
//! }
//!
//! #[derive(serde::Deserialize)]
//! struct Walker { speed: Draw<f32> }
//!
//! impl EntityTrait for Walker {
//!     const NAME: &str = "walker";
//!
//!     fn build(&self, template: &mut TemplateBuilder) {
//!         template.ensure::<Transform>().draw(&self.speed, Speed).processor::<walk>();
//!     }
//! }
//!
//! let content = Catalog::new()
//!     .entity_trait::<Walker>()
//!     .config_toml("farmer", "walker.speed = { between = [1, 1.5] }")
//!     .spawner_toml("field", "count = 100
//!         configs.farmer = 1
//!         generators = [{ grid = { size = [20, 20], spacing = 1 } }]")
//!     .build()?;
//! let mut sim = Simulation::builder().plugin(content).build()?;
//! sim.tick(0.1)?;
//! assert_eq!(sim.world().query::<&Speed>().count(), 100);
//! # Ok::<(), mass::BoxedError>(())
//! ```
//!
//! # Where to look
//!
//! Each module's page says how its types fit together. Every type is also exported from the crate's
//! root, so `mass_gameplay::Velocity` is `mass_gameplay::movement::Velocity`.
//!
//! | to | see |
//! |---|---|
//! | describe and place entities | [`Catalog`], [`config`], [`points`], [`spawner`] |
//! | order a processor among the built-in ones | [`groups`] |
//! | make agents walk | [`movement`], [`avoidance`], [`goal`], [`navigation`] |
//! | tilt, scale and attach entities | [`orientation`] |
//! | let them decide | [`state_tree`], [`smart_object`], [`look_at`] |
//! | find what is near | [`spatial`], [`world_grid`] |
//! | fill a town | [`zone_graph`], [`lane_following`], [`crowd`], [`traffic`], [`right_of_way`] |
//! | show many entities cheaply | [`lod`], [`representation`] |
//! | play over a network | `replication` with a server, or `rollback` between peers; each has the feature of its name |

#![forbid(unsafe_code)]

mod builtins;
mod catalog;
mod checks;
mod debug_draw;
mod draw;
mod error;
mod fault;
mod floors;
mod recycling;
mod setters;
mod source;
mod sparse_grid;
mod text;
mod tilt;
mod transform;
mod union_find;
mod value_file;
mod warnings;

pub mod avoidance;
pub mod config;
pub mod crowd;
pub mod goal;
pub mod groups;
pub mod lane_following;
pub mod limits;
pub mod lod;
pub mod look_at;
pub mod movement;
pub mod navigation;
pub mod orientation;
pub mod points;
#[cfg(feature = "replication")]
pub mod replication;
pub mod representation;
pub mod right_of_way;
#[cfg(feature = "rollback")]
pub mod rollback;
pub mod smart_object;
pub mod spatial;
pub mod spawner;
pub mod state_tree;
pub mod traffic;
pub mod world_grid;
pub mod zone_graph;

pub use avoidance::{AvoidanceLayers, AvoidanceTrait, LaneEdges, Obstacle, ObstacleTrait};
pub use catalog::{Catalog, Content};
pub use checks::{Checks, Quantity};
pub use config::{EntityConfig, EntityTrait, Spawn, Template, TemplateBuilder, Templates};
pub use crowd::{Appearance, AppearanceTrait, PedestrianTrait};
pub use draw::{Draw, Weighted};
pub use error::Error;
pub use fault::{Fault, Faults};
pub use glam;
pub use goal::{GoalReached, GoalUnreachable, NavGoal, NavStatus, NoProgress};
pub use groups::{
    ActorReading, Avoidance, LevelOfDetail, Movement, Navigation, Spawning, Steering,
};
pub use lane_following::{Footfall, LaneFollower, LaneFollowingTrait};
pub use lod::{
    Frustum, High, Level, Lod, LodAssignment, LodCollection, LodKind, LodPreset, LodTicking,
    LodTrait, Low, MaxCounts, Medium, Off, Pace, ReplicationLod, SimulationLod, TickGate,
    TickRatesTrait, TickTime, Viewer, Viewers, VisualLod,
};
pub use look_at::{Gaze, GazeRequests, GazeTarget, LookAt, LookAtTrait, Looking};
pub use movement::{
    Force, Halted, MoveAction, MoveTarget, MovementParams, MovementTrait, PreferredSpeed, Radius,
    SteeringTrait, Velocity, WallEdge, WallEdges, Walls,
};
pub use navigation::{
    AreaId, Flow, FlowField, Formation, FormationShape, GridMap, GridPath, LinkCrossing,
    LinkEntered, LinkId, LinkLeft, MeshPath, MeshRay, NavArea, NavBudget, NavError, NavGrid,
    NavLink, NavMesh, NavMethod, NavVolume, NavigationTrait, PathingGrid, Perceived, ReadError,
    Scenario, ScenarioRow, Terrain, VolumeId, WhenUnreachable,
};
#[cfg(feature = "bake")]
pub use navigation::{BakeSettings, LevelGeometry};
pub use orientation::{Attachment, AttachmentTrait, OrientationTrait, Orienting};
pub use points::{
    Angle, AtTag, Circle, Composite, Cone, CurrentLocation, Distance, DistanceTo, DistanceToTag,
    Donut, Generator, Grid, Landmarks, Measure, Places, PointQueries, PointQuery, Points, Site,
};
#[cfg(feature = "replication")]
pub use replication::{
    ClientId, ClientInput, Delivery, Listen, NetError, NetId, NetStats, ReplicationClient,
    ReplicationServer, ReplicationTrait, ServerEvent, ServerKey, UdpClient, UdpServer,
};
pub use representation::{
    ActorHost, ActorId, ActorWriting, Actors, Animating, Animation, AnimationTrait, Clip, ClipId,
    CustomData, Instance, Instances, Mesh, MeshInstances, Pose, Representation,
    RepresentationTrait, Representing, Shown, SyncDirection, SyncTrait, Synced,
};
pub use right_of_way::{
    AtLights, Intersection, IntersectionTrait, LightSwitching, TrafficLights, WaitReason,
};
#[cfg(feature = "rollback")]
pub use rollback::{Inputs, Recording, Session, SessionBuilder, SessionError, Transport, UdpPeers};
pub use smart_object::{
    AtSmartObjects, ClaimError, ClaimSmartObject, FindSmartObject, FoundSlot, Slot, SlotId,
    SlotLost, SlotStatus, SlotUsed, SmartObjectTrait, SmartObjectUserTrait, SmartObjects,
    UseSmartObject, UserFilter,
};
pub use spatial::{InSpatialHash, Nearby, Spatial, SpatialFloor, SpatialHash, SpatialTrait};
pub use spawner::{Spawner, SpawnerState, Spawners};
pub use state_tree::{
    ActiveStates, Chance, Condition, Despawn, Destination, DestinationParams, DistanceFrom,
    DriveTo, Evaluator, FollowRoute, Halt, Locomotion, LocomotionData, MoveTo, NextStop,
    RestartTree, Stand, State, StateTree, StateTreeTrait, Task, TaskContext, TaskState, TaskStatus,
    TasksAbandoned, Thinking, Transition, TreeContext, TreeValue, ValueIn, Wait, WakeTree,
};
pub use tilt::{Scale, Tilt};
pub use traffic::{
    AtHitches, AtParking, Driver, Driving, Parked, ParkedTrait, ParkingSpace, ParkingSpaces,
    Trailer, TrailerTrait, Vehicle, VehicleBody, VehicleTrait,
};
pub use transform::Transform;
pub use warnings::Warnings;
pub use world_grid::{CellContents, GridCache, GridCacheTrait, GridCaching, WorldGrid};
pub use zone_graph::{
    AlongLanes, DynamicTags, Lane, LaneDirection, LaneId, LanePoint, LaneProfile, LaneRoute,
    LaneTags, Light, LightLink, LightPhase, LightProgram, LightTiming, TagFilter, VehicleSize,
    ZoneArea, ZoneError, ZoneGraph, ZonePolygon, ZoneShapes, ZoneSpline,
};

/// What traits, configs and spawners use every day.
pub mod prelude {
    pub use glam::{Vec2, Vec3};

    pub use crate::{
        Catalog, Draw, EntityConfig, EntityTrait, Landmarks, PointQueries, PointQuery, Site, Spawn,
        Spawner, Spawners, Spawning, TemplateBuilder, Templates, Transform,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/zone-graph.md")]
struct ZoneGraphPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/sumo.md")]
struct SumoPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/pedestrians.md")]
struct PedestriansPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/traffic.md")]
struct TrafficPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/configs.md")]
struct ConfigsPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/state-trees.md")]
struct StateTreesPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/smart-objects.md")]
struct SmartObjectsPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/look-at.md")]
struct LookAtPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/lod.md")]
struct LodPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/movement.md")]
struct MovementPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/spawning.md")]
struct SpawningPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/navigation.md")]
struct NavigationPage;

#[cfg(all(doctest, feature = "replication"))]
#[doc = include_str!("../../docs/topics/gameplay/replication.md")]
struct ReplicationPage;

#[cfg(all(doctest, feature = "rollback"))]
#[doc = include_str!("../../docs/topics/gameplay/rollback.md")]
struct RollbackPage;

#[cfg(all(doctest, feature = "bake"))]
#[doc = include_str!("../../docs/topics/gameplay/navigation-mesh.md")]
struct NavigationMeshPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/formations.md")]
struct FormationsPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/orientation.md")]
struct OrientationPage;

#[cfg(all(doctest, feature = "bake"))]
#[doc = include_str!("../../docs/start/tutorial.md")]
struct TutorialPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/how-to/engine.md")]
struct EnginePage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/how-to/physics.md")]
struct PhysicsPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/topics/gameplay/world-grid.md")]
struct WorldGridPage;
