//! What the graph says about fusing.

use std::fmt;

use super::layout::{Barrier, Listed, Obstacle};
use crate::processor::MAX_FUSED;

/// Whether a processor runs chunk by chunk with the one before it, and if not, why. `Display` says it
/// in words.
///
/// A processor joins the loop of the one before it in the order if all of these hold.
///
/// - Both are `parallel`, run for each entity or chunk, and do not run `on` a signal.
/// - No flush and no waiting run condition lies between them.
/// - Whatever one member writes, the others use only as a parameter or filter of their own entity:
///   not through a `Query`, an `Index` or `Entities`.
/// - They cannot communicate through a lock or an atomic. Mass rules this out only for *plain*
///   types, which are `Clone` and need no drop. A type must be plain if one processor reads it on
///   other entities and another also reads it. If two processors have a stated order, any
///   subsystem, shared fragment or chunk fragment that both use must be plain. No two may take the
///   same subsystem as `Concurrent`.
/// - At most one processor in the loop writes each tracked or primary-key fragment, and none
///   filters on its changes, since Mass detects changes after each writer finishes.
/// - The processor uses a type that an earlier processor in the loop also uses, and the loop has
///   fewer than 16 members.
///
/// After a panic, later processors in the loop may have visited only some entities, but their
/// `Changed` filters treat all changes as seen. `timings()` and the timeline divide a loop's time
/// among its members. A world of only a few chunks may run them one by one.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Position(f32);
/// #[derive(Fragment)]
/// struct Velocity(f32);
///
/// #[processor(parallel)]
/// fn fall(velocity: &mut Velocity) { velocity.0 -= 1.0; }
///
/// #[processor(parallel, after = fall)]
/// fn travel(position: &mut Position, velocity: &Velocity) { position.0 += velocity.0; }
///
/// #[processor(parallel, after = travel)]
/// fn bounce(velocity: &mut Velocity, all: Query<&Position>) {
///     if all.iter().any(|position| position.0 < 0.0) { velocity.0 = 0.0; }
/// }
///
/// fn main() -> Result<(), mass::Error> {
///     let sim = Simulation::builder().add::<fall>().add::<travel>().add::<bounce>().build()?;
///     let verdicts: Vec<String> = sim.graph().fusions().iter().map(|it| it.to_string()).collect();
///     assert_eq!(verdicts, [
///         "fused with fall",
///         "not fused with travel (travel and bounce share Position beyond their own entity)",
///     ]);
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Fusion {
    position: usize,
    earlier: String,
    obstacle: Option<String>,
}

impl Fusion {
    /// `None` unless the two are in one phase, and one of them is `parallel`.
    pub(super) fn new(list: &[Listed<'_>], at: usize, obstacle: Option<Obstacle>) -> Option<Self> {
        let [earlier, own] = [list[at.checked_sub(1)?].member, list[at].member];
        let is_parallel = earlier.runs.options.parallel || own.runs.options.parallel;
        (earlier.phase == own.phase && is_parallel).then(|| Self {
            position: at,
            earlier: earlier.name.clone(),
            obstacle: obstacle.map(|it| explain(it, list, at)),
        })
    }

    /// The position of the later of the two in [`Graph::processors`](crate::Graph::processors).
    pub fn position(&self) -> usize {
        self.position
    }

    /// Whether the two are fused.
    pub fn is_fused(&self) -> bool {
        self.obstacle.is_none()
    }
}

impl fmt::Display for Fusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.obstacle {
            None => write!(f, "fused with {}", self.earlier),
            Some(obstacle) => write!(f, "not fused with {} ({obstacle})", self.earlier),
        }
    }
}

fn explain(obstacle: Obstacle, list: &[Listed<'_>], at: usize) -> String {
    let name = |at: usize| &list[at].member.name;
    match obstacle {
        Obstacle::Off => "fusing is turned off".to_owned(),
        Obstacle::Barrier(Barrier::Phase | Barrier::Flush) => "a flush lies between".to_owned(),
        Obstacle::Barrier(Barrier::Exclusive) => format!("{} takes &mut World", name(at - 1)),
        Obstacle::Barrier(Barrier::Condition(None)) => {
            format!("the run condition of {} reads the whole world", name(at))
        }
        Obstacle::Barrier(Barrier::Condition(Some(info))) => {
            format!("the run condition of {} waits for a writer of {}", name(at), info.name())
        }
        Obstacle::NotParallel(at) => format!("{} is not parallel", name(at)),
        Obstacle::Signalled(at) => format!("{} runs on a signal", name(at)),
        Obstacle::NoOwnRows(at) => format!("{} does not run for each entity or chunk", name(at)),
        Obstacle::Shares(other, info) => format!(
            "{} and {} share {} beyond their own entity",
            name(other),
            name(at),
            info.name()
        ),
        Obstacle::Compared(other, info) => format!(
            "the changes of {} must be found between {} and {}",
            info.name(),
            name(other),
            name(at)
        ),
        Obstacle::OrderedOn(other, info) => format!(
            "{} and {} have a stated order, and could talk through {}, which is not plain data with Clone",
            name(other),
            name(at),
            info.name()
        ),
        Obstacle::NothingInCommon => "they name no type in common".to_owned(),
        Obstacle::Limit => format!("a loop takes at most {MAX_FUSED} processors"),
    }
}
