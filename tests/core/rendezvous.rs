//! Proof that two pieces of code ran at the same time, and a record of where code ran.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use mass::prelude::*;

/// Only a failing test ever waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Subsystem, Clone, Default)]
#[mass(thread_safe_read)]
pub struct Rendezvous(Arc<(Mutex<HashSet<ThreadId>>, Condvar)>);

impl Rendezvous {
    /// Notes that this thread was here.
    pub fn visit(&self) {
        if self.0.0.lock().unwrap().insert(std::thread::current().id()) {
            self.0.1.notify_all();
        }
    }

    /// Returns once a second thread has come, which cannot happen if the two take turns.
    pub fn meet(&self) {
        self.visit();
        let seen = self.0.0.lock().unwrap();
        let wait = self.0.1.wait_timeout_while(seen, PATIENCE, |seen| seen.len() < 2).unwrap().1;
        assert!(!wait.timed_out(), "no second thread came");
    }

    /// Stays long enough for an idle thread to take other work, if it is allowed to.
    pub fn linger(&self) {
        self.visit();
        std::thread::sleep(Duration::from_millis(2));
    }

    pub fn threads(&self) -> usize {
        self.0.0.lock().unwrap().len()
    }

    pub fn saw_only_this_thread(&self) -> bool {
        *self.0.0.lock().unwrap() == HashSet::from([std::thread::current().id()])
    }
}
