//! Values that count how often they are dropped.

use std::sync::{Arc, Mutex};

use mass::prelude::*;

/// For each value made so far, how often it has been dropped.
#[derive(Clone, Default)]
pub struct Drops(Arc<Mutex<Vec<u32>>>);

impl Drops {
    pub fn value(&self) -> Counted {
        let mut counts = self.0.lock().unwrap();
        counts.push(0);
        Counted { id: counts.len() - 1, panics: false, drops: self.clone() }
    }

    /// A value whose `Drop` panics, after it has been counted.
    pub fn bomb(&self) -> Counted {
        let mut bomb = self.value();
        bomb.panics = true;
        bomb
    }

    pub fn made(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    /// How many values have not been dropped. Fails if one was dropped twice.
    #[track_caller]
    pub fn alive(&self) -> usize {
        let counts = self.0.lock().unwrap().clone();
        assert_eq!(counts.iter().position(|&count| count > 1), None, "a value was dropped twice");
        counts.iter().filter(|&&count| count == 0).count()
    }
}

#[derive(Fragment)]
pub struct Counted {
    /// How many values were made before it.
    pub id: usize,
    panics: bool,
    drops: Drops,
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        self.drops.value()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.drops.0.lock().unwrap()[self.id] += 1;
        assert!(!self.panics || std::thread::panicking(), "a bomb went off");
    }
}

/// A shared value whose identity is the number alone.
#[derive(SharedFragment)]
pub struct CountedShared(#[mass(key)] pub u32, #[mass(skip)] pub Counted);

/// Lets a processor make counted values.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
pub struct Mint(pub Drops);
