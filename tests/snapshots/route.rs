//! The three ways to keep a state and bring it back.

use mass::{Checkpoint, Error, Simulation, SnapshotFormat, World};

#[derive(Clone, Copy, Debug)]
pub enum Route {
    File(SnapshotFormat),
    Checkpoint,
}

pub const FORMATS: [SnapshotFormat; 2] = [SnapshotFormat::Binary, SnapshotFormat::Json];
pub const ROUTES: [Route; 3] =
    [Route::File(FORMATS[0]), Route::File(FORMATS[1]), Route::Checkpoint];

pub enum Kept {
    Bytes(Vec<u8>),
    Checkpoint(Box<Checkpoint>),
}

pub trait Keeper {
    fn keep(&self, route: Route) -> Kept;
    fn bring_back(&mut self, kept: &Kept);
}

macro_rules! keepers {
    ($($owner:ty)*) => {$(
        impl Keeper for $owner {
            fn keep(&self, route: Route) -> Kept {
                match route {
                    Route::File(format) => Kept::Bytes(self.to_bytes(format).unwrap()),
                    Route::Checkpoint => Kept::Checkpoint(Box::new(self.checkpoint().unwrap())),
                }
            }

            fn bring_back(&mut self, kept: &Kept) {
                match kept {
                    Kept::Bytes(bytes) => self.load_bytes(bytes).unwrap(),
                    Kept::Checkpoint(checkpoint) => self.restore(checkpoint).unwrap(),
                }
            }
        }
    )*};
}

keepers!(World Simulation);

#[track_caller]
pub fn assert_says<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("it is an error").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
