//! Likely mistakes of set-up. They are no errors, since a game may mean them.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use mass::{Subsystem, Time};

/// The simulated seconds between two looks at a running simulation. The first comes after so many too,
/// which gives a game time to fill its world.
const INTERVAL: f64 = 2.0;

/// What looks like a mistake of set-up, in the catalog or in the running simulation. Each is printed once
/// to the standard error, unless the content was made [`quiet`](crate::Content::quiet).
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{Warnings, prelude::*};
///
/// let content = Catalog::new().config_toml("guard", "movement = true\nnavigation = true").build()?;
/// let sim = Simulation::builder().plugin(content.quiet()).build()?;
/// assert!(sim.world().subsystem::<Warnings>().unwrap().list()[0].contains("`steering`"));
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Subsystem, Debug)]
#[mass(thread_safe_read, cosmetic)]
pub struct Warnings {
    given: Mutex<Vec<String>>,
    is_quiet: bool,
}

impl Warnings {
    pub(crate) fn new(is_quiet: bool) -> Self {
        Self { given: Mutex::default(), is_quiet }
    }

    /// Those so far, in alphabetical order.
    pub fn list(&self) -> Vec<String> {
        self.given().clone()
    }

    fn given(&self) -> MutexGuard<'_, Vec<String>> {
        self.given.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn give(&self, message: String) {
        let mut given = self.given();
        if let Err(position) = given.binary_search(&message) {
            if !self.is_quiet {
                // Unlike `eprintln`, this cannot panic on a closed pipe.
                _ = writeln!(std::io::stderr(), "warning: {message}");
            }
            given.insert(position, message);
        }
    }

    /// The subsystem, if this is a frame in which to look for mistakes.
    pub(crate) fn due<'a>(warnings: Option<&'a Self>, time: &Time) -> Option<&'a Self> {
        let looks = |seconds: f64| (seconds / INTERVAL) as u64;
        warnings.filter(|_| looks(time.elapsed()) != looks(time.elapsed() - f64::from(time.dt())))
    }
}
