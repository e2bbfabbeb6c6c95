//! The sizes past which input is refused.

/// The bytes of one config, spawner or query file.
pub const FILE_BYTES: usize = 4 << 20;

/// The tables and lists within each other in one value of a file.
pub const DEPTH: usize = 64;

/// The bytes of one `.map` or `.scen` file.
pub const MAP_FILE_BYTES: usize = 16 << 20;

/// The cells along one side of a map.
pub const MAP_SIDE: usize = 4096;

/// The cells of one map.
pub const MAP_CELLS: usize = 2048 * 2048;

/// How far a [`NavGrid`](crate::NavGrid) reaches from the origin. Up to there an `f32` resolves 2 mm.
pub const MAP_METRES: f32 = 32_768.0;

/// The bytes of one OBJ file.
pub const OBJ_FILE_BYTES: usize = 128 << 20;

/// The triangles of a level that is baked. Like a grid, it lies within [`MAP_METRES`].
pub const LEVEL_TRIANGLES: usize = 4_000_000;

/// The corners of one face of an OBJ file.
pub const FACE_CORNERS: usize = 1024;

/// The columns of voxels under a level that is baked: 2.6 square kilometres in voxels of 0.1 m.
/// Its triangles together may cover eight times as many.
pub const BAKE_VOXELS: usize = 1 << 28;

/// The polygons of one [`NavMesh`](crate::NavMesh), as it was baked.
pub const MESH_POLYGONS: usize = 1 << 20;

/// The areas of one grid or mesh, with the plain ground.
pub const NAV_AREAS: usize = 64;

/// The links of one grid or mesh, and the volumes of one mesh.
pub const NAV_EDITS: usize = 65_536;

/// The points of one [`NavVolume`](crate::NavVolume).
pub const VOLUME_POINTS: usize = 64;

/// The ancestors of one config.
pub const PARENTS: usize = 64;

/// The entities of one spawner, or of one [`Spawn`](crate::Spawn).
pub const ENTITIES: usize = 10_000_000;

/// The points of one query, or of all generators of one spawner, before any filter.
pub const POINTS: usize = 10_000_000;

/// The states within each other in a [`StateTree`](crate::StateTree).
pub const STATE_DEPTH: usize = 8;

/// The bytes of the name of a state.
pub const STATE_NAME_BYTES: usize = 200;

/// The tasks of a state and its ancestors together.
pub const ACTIVE_TASKS: usize = 16;

/// The states of one state tree; likewise its tasks, its transitions, its conditions and its
/// evaluators.
pub const TREE_PARTS: usize = 1024;

/// The transitions in a row that an entity takes without waiting for anything.
pub const HASTY_TRANSITIONS: u8 = 100;

/// The slots of one smart object.
pub const SLOTS: usize = 1024;

/// The names in one list of activities or labels of a smart object or a user.
pub const LABELS: usize = 64;

/// The faults that one report lists. Checking goes no further.
pub const FAULTS: usize = 200;

/// The bytes of one message of replication. With its transport it fits any IPv6 path.
pub const MESSAGE_BYTES: usize = 1180;

/// The fragments and tags that one config sends.
pub const SENT_TYPES: usize = 32;

/// The bytes of all the values that are sent of one entity.
pub const SENT_BYTES: usize = 1024;

/// The bytes that describe all replicated configs and their types in a handshake. With the types
/// inside those, and the messages, it may be four times as many.
pub const SCHEMA_BYTES: usize = 32 << 10;

/// The bytes of one message or signal of a game, once it is encoded.
pub const GAME_MESSAGE_BYTES: usize = 1024;

/// The bytes of the reliable messages that wait for one receiver.
pub const WAITING_BYTES: usize = 1 << 20;

/// The messages of one type that wait for the game to take them.
pub const UNREAD_MESSAGES: usize = 16_384;

/// The bytes of one player's input for one frame, once it is encoded.
pub const INPUT_BYTES: usize = 126;

/// The players of one session of lockstep, and the same number of spectators.
pub const PLAYERS: usize = 16;

/// The entities of one client's bubble, with those whose removal it has yet to acknowledge.
pub const BUBBLE: usize = 32_768;

/// The clients of one server.
pub const CLIENTS: usize = 1024;

/// How far from the origin a client may put its viewer along any axis, in metres.
pub const VIEWER_METRES: f32 = 1_000_000.0;

/// The bytes of one SUMO network, after unpacking.
pub const NET_FILE_BYTES: usize = 256 << 20;

/// The bytes of an id in a SUMO network.
pub const NET_ID_BYTES: usize = 4096;

/// The points of all shapes of one SUMO network, with the incoming lanes of its junctions. The same
/// number holds for the pairs of lanes of which one gives way to the other.
pub const NET_POINTS: usize = 8_000_000;

/// The points of one shape in a SUMO network.
pub const SHAPE_POINTS: usize = 50_000;

/// The lanes of one [`ZoneGraph`](crate::ZoneGraph), with each direction counted.
pub const LANES: usize = 1_000_000;

/// The length of all lanes of one graph together, in metres.
pub const LANE_METRES: f32 = 2e7;

/// How far a lane reaches from the origin. An `f32` resolves 8 mm at 100 km, and 6 cm there.
pub const ZONE_METRES: f32 = 1_000_000.0;

/// The lanes that meet in one walking area, the splines at one polygon, and the lanes of one profile.
pub const ARMS: usize = 64;

/// The phases of one light program, the lights of one phase, and the connections of one junction.
pub const LIGHT_PROGRAM_SIZE: usize = 1024;
