//! The simulation inside a Bevy world.

use std::ops::{Deref, DerefMut};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use mass::Simulation;

use crate::prelude::MassWorld;

/// A system parameter that is the [world](mass::World) of the simulation. A system with it runs on the main thread,
/// since game-thread subsystems live there. Outside a system, use Bevy's `non_send_mut::<Simulation>()`.
#[derive(SystemParam)]
pub struct Mass<'w> {
    simulation: NonSendMut<'w, Simulation>,
}

impl Mass<'_> {
    /// The whole simulation, to add processors or switch them off. Do not replace it or its world: for another level, change the
    /// world or load a snapshot into it.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }
}

impl Deref for Mass<'_> {
    type Target = MassWorld;

    fn deref(&self) -> &MassWorld {
        self.simulation.world()
    }
}

impl DerefMut for Mass<'_> {
    fn deref_mut(&mut self) -> &mut MassWorld {
        self.simulation.world_mut()
    }
}

pub(crate) fn tick(
    mut mass: Mass,
    time: Res<Time<Fixed>>,
    #[cfg(feature = "rollback")] session: Option<NonSendMut<mass_gameplay::Session>>,
) -> Result {
    #[cfg(feature = "rollback")]
    if let Some(mut session) = session {
        return Ok(session.advance(mass.simulation()).map(drop)?);
    }
    Ok(mass.simulation().tick(time.delta_secs())?)
}
