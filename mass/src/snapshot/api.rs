//! The calls that save, load, checkpoint and restore a world or a simulation.

use std::fmt;
use std::path::Path;
use std::sync::Mutex;

use super::capture::Purpose;
use super::image::Image;
use super::{draft, file};
use crate::unwind::{FirstPanic, lock};
use crate::{Error, Simulation, SnapshotFormat, World};

impl SnapshotFormat {
    fn of(path: &Path) -> Self {
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
            Self::Json
        } else {
            Self::Binary
        }
    }
}

/// A copy of a world's or a simulation's state in memory, to roll back to any number of times.
///
/// It is `Send + Sync` whatever it holds, so threads that restore from the same one take turns.
pub struct Checkpoint {
    /// A `Local` or a subsystem need not be `Sync`.
    pub(super) image: Mutex<Image>,
    frame: u64,
}

static_assertions::assert_impl_all!(Checkpoint: Send, Sync);

impl Checkpoint {
    /// How many frames had ended when it was made.
    pub fn frame(&self) -> u64 {
        self.frame
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("frame", &self.frame()).finish_non_exhaustive()
    }
}

impl World {
    fn put(&mut self, image: &Image) -> Result<(), Error> {
        self.restore_image(image, &mut |_| Ok(()))
    }
}

impl Simulation {
    fn capture(&self, purpose: Purpose) -> Result<Image, Error> {
        let mut image = self.world().capture(purpose)?;
        image.started = Some(self.schedule.started);
        self.schedule.each_runner(&mut |runner, enabled| {
            image.add_processor(self.world(), runner, *enabled, purpose)
        })?;
        Ok(image)
    }

    fn put(&mut self, image: &Image) -> Result<(), Error> {
        let Self { world, schedule, .. } = self;
        schedule.attach(world)?;
        let (generation, mut panic) = (world.storage.generation, FirstPanic::default());
        let result =
            panic.catch(|| world.restore_image(image, &mut |visit| schedule.each_runner(visit)));
        // A `Drop` that panics does so after the world has been replaced.
        if world.storage.generation != generation {
            // A world that was saved alone has been set up already.
            schedule.started = image.started.unwrap_or(usize::MAX);
        }
        panic.resume();
        result.unwrap_or(Ok(()))
    }
}

macro_rules! snapshots {
    ($($owner:ident: $what:literal)*) => {$(
        #[doc = concat!("Snapshots of ", $what, ". They need the `serde` feature.")]
        impl $owner {
            /// Writes a snapshot: as JSON if the name ends in `.json`, and else in the binary format.
            /// An earlier file is replaced in one step, or not at all.
            ///
            /// # Errors
            /// If a type cannot be saved, or the file cannot be written.
            pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
                draft::write(path.as_ref(), &self.to_bytes(SnapshotFormat::of(path.as_ref()))?)
            }

            /// A snapshot as bytes.
            ///
            /// # Errors
            /// If a type cannot be saved.
            pub fn to_bytes(&self, format: SnapshotFormat) -> Result<Vec<u8>, Error> {
                file::encode(&self.capture(Purpose::File(format))?, format)
            }

            /// Replaces the contents by those of a snapshot. No observer runs, and no event is sent.
            ///
            /// # Errors
            /// If the file cannot be read, is cut short, damaged or of a newer version, or names a
            /// type that is unknown or no longer fits. Nothing changes then.
            pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
                file::read(path.as_ref(), |image| self.put(image))
            }

            /// As [`load`](Self::load), from bytes.
            ///
            /// # Errors
            /// As [`load`](Self::load).
            pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
                self.put(&file::decode(bytes)?)
            }

            /// Copies all that a snapshot holds, in memory. Types that are `Copy` are quickest.
            ///
            /// # Errors
            /// If a type can neither be cloned nor saved.
            pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
                self.capture(Purpose::Checkpoint).map(|image| Checkpoint { frame: image.time.2, image: Mutex::new(image) })
            }

            /// Rolls back to a checkpoint, as [`load`](Self::load) does to a file.
            ///
            /// # Errors
            /// If the checkpoint is of another context. Nothing changes then.
            pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
                self.put(&lock(&checkpoint.image))
            }
        }
    )*};
}

snapshots! {
    World: "the world, with its observers' state"
    Simulation: "the world and the state of every processor"
}
