//! A file that holds one value, such as a mesh. It is a snapshot with a single subsystem, and so has a
//! snapshot's version, checksum and limits.

use mass::{Error, Subsystem, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A world that has not registered this type refuses the file, and points to `T::load`. So the name of
/// `T` is part of the format too.
#[derive(Subsystem, Serialize, Deserialize)]
#[mass(saved, name = "NotASavedGame")]
#[serde(transparent, bound = "")]
struct NotASavedGame<T: Serialize + DeserializeOwned + Send + Sync + 'static>(T);

/// The world to save.
pub(crate) fn holding<T: Serialize + DeserializeOwned + Send + Sync + 'static>(value: T) -> World {
    let mut world = World::new();
    world.insert_subsystem(NotASavedGame(value));
    world
}

/// The value in the snapshot that `load` loads, or `None` if that is of something else.
pub(crate) fn read<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
    load: impl FnOnce(&mut World) -> Result<(), Error>,
) -> Result<Option<T>, Error> {
    let mut world = World::new();
    world.register::<NotASavedGame<T>>()?;
    load(&mut world)?;
    Ok(world.remove_subsystem::<NotASavedGame<T>>().map(|it| it.0))
}
