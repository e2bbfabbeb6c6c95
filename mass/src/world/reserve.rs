//! Handles that exist before their entities.

use std::fmt;

use crate::param::{ParamState, RunContext, state_param};
use crate::requirement::Usage;
use crate::storage::{ArchetypeId, Batch, Bundle, Edits, Single, Slots};
use crate::{CommandKind, Commands, Entity, Error, Subsystem, World};

/// What a handle names in a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// A living entity.
    Alive,
    /// An entity that waits to be built.
    Reserved,
    /// Nothing: it was destroyed or released, or never came from this world.
    Dead,
}

/// A parameter that reserves handles. Processors that take it run one after the other, so each gets
/// the same handles on any thread count. Build the entities with [`Commands::build`](crate::Commands::build).
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Falconer { bird: Option<Entity> }
/// #[derive(Tag)]
/// struct Bird;
///
/// #[processor]
/// fn hatch(falconer: &mut Falconer, mut handles: Reserve, commands: &mut Commands) {
///     if falconer.bird.is_none() {
///         let bird = handles.reserve();
///         commands.build(bird, Bird);
///         falconer.bird = Some(bird);
///     }
/// }
///
/// fn main() -> Result<(), mass::Error> {
///     let mut world = World::new();
///     let falconer = world.spawn(Falconer { bird: None });
///     world.run::<hatch>(0.1)?;
///     let bird = world.get::<Falconer>(falconer).unwrap().bird.unwrap();
///     assert!(world.has::<Bird>(bird));
///     Ok(())
/// }
/// ```
pub struct Reserve<'w>(&'w Slots);

/// Stands for the supply of handles in the scheduler's graph.
#[derive(Subsystem)]
struct Handles;

#[derive(Default)]
struct ReserveState;

impl ParamState for ReserveState {
    type View<'a> = &'a Slots;

    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> &'a Slots {
        &run.world().storage().slots
    }
}

state_param! {
    [] Reserve<'_> => Reserve<'a>, ReserveState, |slots| Reserve(slots),
    name: "`Reserve`", shareable: false, uses: Handles as Usage::Write
}

impl Reserve<'_> {
    /// A handle that stays reserved until it is built or released.
    pub fn reserve(&mut self) -> Entity {
        self.0.reserve_shared()
    }
}

impl fmt::Debug for Reserve<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Reserve")
    }
}

impl World {
    /// A handle that stays reserved until it is built or released.
    pub fn reserve(&mut self) -> Entity {
        self.storage.slots.reserve()
    }

    /// Whether the handle is alive, reserved or dead.
    pub fn status(&self, entity: Entity) -> Status {
        if self.contains(entity) {
            Status::Alive
        } else if self.storage.slots.is_reserved(entity) {
            Status::Reserved
        } else {
            Status::Dead
        }
    }

    /// Makes the entity of a reserved handle from a bundle.
    ///
    /// # Errors
    /// If the handle is not reserved, or as [`try_spawn`](Self::try_spawn).
    pub fn build<B: Bundle>(&mut self, reserved: Entity, bundle: B) -> Result<(), Error> {
        let mut bundle = Single::new(bundle);
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        self.spawn_entity(
            ArchetypeId::EMPTY,
            Batch::one(edit, &mut bundle),
            Some(reserved),
            |_, _| (),
        )
        .map(drop)
    }

    /// Gives up a reserved handle, which is dead from then on.
    ///
    /// # Errors
    /// If the handle is not reserved.
    pub fn release(&mut self, reserved: Entity) -> Result<(), Error> {
        self.check_reserved(reserved)?;
        self.storage.slots.release(reserved);
        Ok(())
    }
}

impl Commands {
    /// [`World::release`]. A handle that is not reserved by then is skipped.
    pub fn release(&mut self, reserved: Entity) {
        self.run_as(CommandKind::Destroy, move |world| {
            world.skipped += u64::from(world.release(reserved).is_err())
        });
    }
}
