//! Knows every value with `Drop` that is alive on this thread.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::injection::maybe_panic;
use crate::parts::Slot;

#[derive(Default)]
struct Ledger {
    made: u64,
    alive: BTreeMap<u64, Slot>,
}

thread_local!(static LEDGER: RefCell<Ledger> = RefCell::default());

/// Has a number of its own, so that a double drop cannot make up for a leak.
pub struct Counted(u64, Slot);

impl Counted {
    pub fn new(slot: Slot) -> Self {
        LEDGER.with_borrow_mut(|ledger| {
            ledger.made += 1;
            ledger.alive.insert(ledger.made, slot);
            Self(ledger.made, slot)
        })
    }

    pub fn is_alive(&self) -> bool {
        LEDGER.with_borrow(|ledger| ledger.alive.contains_key(&self.0))
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        maybe_panic();
        Self::new(self.1)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let was_alive = LEDGER.with_borrow_mut(|ledger| ledger.alive.remove(&self.0)).is_some();
        assert!(was_alive || std::thread::panicking(), "a value of {:?} drops twice", self.1);
        maybe_panic();
    }
}

pub fn alive(slot: Slot) -> usize {
    LEDGER.with_borrow(|ledger| ledger.alive.values().filter(|&&it| it == slot).count())
}

pub fn alive_of_any_type() -> usize {
    LEDGER.with_borrow(|ledger| ledger.alive.len())
}
