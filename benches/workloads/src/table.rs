//! The workloads: their names, sizes, targets and how often each is sampled.

/// The threads of the workloads that have more than one.
pub const THREADS: usize = 2;

/// A row of the comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    Iter10k,
    Iter1m,
    Fragmented,
    SteerPar,
    Pipeline,
    SpawnBatch,
    SpawnSingle,
    RandomGet,
    AddRemove,
    DeferredTag10,
    DeferredTagAll,
    DeferredChurn,
    Toggle,
    Changes,
    Observers,
    Hierarchy,
    Schedule100,
    Memory,
}

/// How a workload is sampled. It is the same for every library, so that all end in the same state.
#[derive(Clone, Copy)]
pub struct Plan {
    /// How many turns each library gets.
    pub turns: u32,
    /// Samples in one turn. Several in a row keep a small world in the cache.
    pub samples: u32,
    /// Runs in one sample, so that the clock's own cost does not show.
    pub runs: u32,
}

impl Workload {
    pub const ALL: [Self; 18] = [
        Self::Iter10k,
        Self::Iter1m,
        Self::Fragmented,
        Self::SteerPar,
        Self::Pipeline,
        Self::SpawnBatch,
        Self::SpawnSingle,
        Self::RandomGet,
        Self::AddRemove,
        Self::DeferredTag10,
        Self::DeferredTagAll,
        Self::DeferredChurn,
        Self::Toggle,
        Self::Changes,
        Self::Observers,
        Self::Hierarchy,
        Self::Schedule100,
        Self::Memory,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Iter10k => "iter_10k",
            Self::Iter1m => "iter_1m",
            Self::Fragmented => "fragmented",
            Self::SteerPar => "steer_par",
            Self::Pipeline => "pipeline",
            Self::SpawnBatch => "spawn_batch",
            Self::SpawnSingle => "spawn_single",
            Self::RandomGet => "random_get",
            Self::AddRemove => "add_remove",
            Self::DeferredTag10 => "deferred_tag_10",
            Self::DeferredTagAll => "deferred_tag_all",
            Self::DeferredChurn => "deferred_churn",
            Self::Toggle => "toggle",
            Self::Changes => "changes",
            Self::Observers => "observers",
            Self::Hierarchy => "hierarchy",
            Self::Schedule100 => "schedule_100",
            Self::Memory => "memory",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// How many entities there are; in `schedule_100`, of each type.
    pub fn entities(self) -> u32 {
        match self {
            Self::Schedule100 => 100,
            Self::Iter10k => 10_000,
            Self::Fragmented | Self::AddRemove | Self::Hierarchy => 100_000,
            Self::Pipeline => 2_000_000,
            _ => 1_000_000,
        }
    }

    /// The best peer's figure divided by Mass's that Mass aims for.
    pub fn target(self) -> f64 {
        match self {
            Self::Iter10k => 4.0,
            Self::Iter1m => 1.4,
            Self::Fragmented => 2.5,
            Self::SteerPar => 3.0,
            Self::Pipeline => 1.8,
            Self::DeferredTag10 => 6.0,
            Self::Toggle => 5.0,
            Self::SpawnSingle | Self::Changes => 1.5,
            Self::AddRemove => 1.3,
            Self::DeferredTagAll => 20.0,
            Self::DeferredChurn => 3.5,
            Self::Observers | Self::Hierarchy => 2.0,
            Self::SpawnBatch | Self::RandomGet | Self::Schedule100 | Self::Memory => 1.0,
        }
    }

    /// Whether the target rests on choosing AVX-512 at run time.
    pub fn rests_on_dispatch(self) -> bool {
        matches!(self, Self::Iter10k | Self::Iter1m | Self::Fragmented | Self::SteerPar)
    }

    pub fn plan(self) -> Plan {
        let (turns, samples, runs) = match self {
            Self::Iter10k | Self::Schedule100 => (41, 15, 20),
            Self::Fragmented => (31, 15, 1),
            Self::Iter1m => (21, 7, 1),
            Self::SteerPar | Self::Pipeline | Self::Changes => (15, 5, 1),
            Self::AddRemove | Self::Toggle => (15, 1, 1),
            Self::SpawnBatch | Self::RandomGet | Self::Observers | Self::Hierarchy => (11, 1, 1),
            Self::DeferredTag10 | Self::DeferredChurn => (11, 1, 1),
            Self::SpawnSingle | Self::DeferredTagAll => (5, 1, 1),
            Self::Memory => (1, 1, 1),
        };
        Plan { turns, samples, runs }
    }
}
