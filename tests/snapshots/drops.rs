//! Every value is dropped once, and a panic in user code leaves a world that is safe to use.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::route::{Keeper, ROUTES};

thread_local! {
    static ALIVE: RefCell<BTreeSet<u64>> = RefCell::default();
    static CALLS: Cell<u64> = Cell::default();
    /// The call of user code that panics.
    static FUSE: Cell<Option<u64>> = Cell::default();
}

fn call() -> u64 {
    let nth = CALLS.replace(CALLS.get() + 1);
    if FUSE.get() == Some(nth) {
        resume_unwind(Box::new("the fuse"));
    }
    nth
}

#[derive(Serialize, Deserialize)]
#[serde(from = "u64")]
struct Counted(u64);

impl Default for Counted {
    fn default() -> Self {
        let id = call();
        ALIVE.with_borrow_mut(|alive| alive.insert(id));
        Self(id)
    }
}

impl From<u64> for Counted {
    fn from(_: u64) -> Self {
        Self::default()
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        assert!(ALIVE.with_borrow(|alive| alive.contains(&self.0)), "used after its drop");
        Self::default()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        assert!(ALIVE.with_borrow_mut(|alive| alive.remove(&self.0)), "dropped twice");
        call();
    }
}

/// Is saved as nothing, so that JSON's read-back finds the same length.
#[derive(Serialize, Deserialize, Clone, Default)]
struct Load(#[serde(serialize_with = "as_zero")] Counted);

fn as_zero<S: serde::Serializer>(_: &Counted, serializer: S) -> Result<S::Ok, S::Error> {
    call();
    serializer.serialize_u64(0)
}

#[derive(Fragment, Serialize, Deserialize, Clone, Default)]
struct InRow(Load);
#[derive(Fragment, Default)]
#[mass(transient)]
struct Remade(Load);
#[derive(ChunkFragment, Serialize, Deserialize, Clone, Default)]
struct InChunk(Load);
#[derive(SharedFragment, Serialize, Deserialize, Clone, Default)]
struct InCommon(#[mass(key)] u8, #[mass(skip)] Load);
#[derive(Subsystem, Serialize, Deserialize, Clone, Default)]
#[mass(saved)]
struct InWorld(Load);
#[derive(Signal, Serialize, Deserialize, Clone, Default)]
struct InFlight(Load);

#[processor]
fn hold(_: Local<Load>, _: Signals<InFlight>) {}

fn simulation(entities: u8) -> Simulation {
    let builder = Simulation::builder().threads(1).subsystem(InWorld::default());
    let mut sim = builder.add::<hold>().build().unwrap();
    let world = sim.world_mut();
    for at in 0..entities {
        let common = InCommon(at % 2, Load::default());
        world.spawn((InRow::default(), Remade::default(), InChunk::default(), common));
    }
    world.announce(InFlight::default());
    world.announce_after(5.0, InFlight::default()).unwrap();
    sim
}

fn alive() -> usize {
    ALIVE.with_borrow(BTreeSet::len)
}

#[test]
fn a_load_drops_what_it_replaces_and_nothing_else() {
    for route in ROUTES {
        let saved = simulation(3);
        let (each, kept) = (alive(), saved.keep(route));
        drop(saved);
        let (in_kept, mut sim) = (alive(), simulation(8));
        for _ in 0..3 {
            sim.bring_back(&kept);
            assert_eq!(alive(), in_kept + each, "{route:?}");
        }
        drop((sim, kept));
        assert_eq!(alive(), 0);
    }
}

#[test]
fn a_panic_in_any_call_of_user_code_leaves_the_old_world_or_the_new() {
    for route in ROUTES {
        let mut sizes = BTreeSet::new();
        for nth in 0.. {
            let (saved, mut sim) = (simulation(3), simulation(4));
            FUSE.set(Some(CALLS.get() + nth));
            let outcome = catch_unwind(AssertUnwindSafe(|| sim.bring_back(&saved.keep(route))));
            FUSE.set(None);

            let size = sim.world().len();
            assert_eq!(sim.world().query::<(&InRow, &InCommon)>().count(), size);
            sim.tick(9.0).unwrap();
            sim.checkpoint().unwrap();
            drop((saved, sim));
            assert_eq!(alive(), 0, "{route:?}, call {nth}");
            let Err(panic) = outcome else { break };
            assert_eq!(panic.downcast_ref(), Some(&"the fuse"));
            sizes.insert(size);
        }
        assert_eq!(sizes, [3, 4].into());
    }
}
