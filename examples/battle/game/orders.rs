//! What a player can order, and how it is carried out.

use mass::{BoxedError, Item, prelude::*};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    CustomData, Inputs, Locomotion, LocomotionData, NavGoal, NavMesh, NavVolume, Task, TaskContext,
    TaskStatus, Thinking, VolumeId,
};
use serde::{Deserialize, Serialize};

use super::level::Level;
use super::{COLOURS, Side};

/// A player's input for one frame.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Order {
    #[default]
    None,
    /// `squads` has a bit for each squad that is to go.
    March {
        squads: u16,
        goal: Vec3,
    },
    BuildGate,
}

/// Where a unit was last told to be.
#[derive(Fragment, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Post(Option<Vec3>);

/// The gate, while it stands, with what it blocks.
#[derive(Subsystem, Clone, Default, Serialize, Deserialize)]
#[mass(saved)]
struct Gateway(Option<VolumeId>);

#[derive(Tag)]
struct Gate;

#[derive(Signal, Clone)]
struct Ordered;
#[derive(Signal, Clone)]
pub struct GateBuilt;
#[derive(Signal, Clone)]
pub struct GateFell;

#[processor(manual, before = Thinking)]
fn pass_on_orders(
    orders: &Inputs<Order>,
    mut units: Query<(Entity, &Side, &mut Post)>,
    commands: &mut Commands,
) {
    for (player, order) in orders.iter() {
        let Order::March { squads, goal } = *order else { continue };
        for (unit, side, post) in units.iter_mut() {
            if usize::from(side.player) == player
                && squads >> side.squad & 1 == 1
                && goal.is_finite()
            {
                post.0 = Some(goal);
                commands.signal(unit, Ordered);
            }
        }
    }
}

#[processor(manual, before = Thinking)]
fn build_gate(
    (orders, level): (&Inputs<Order>, &Level),
    (gateway, mesh): (&mut Gateway, &mut NavMesh),
    commands: &mut Commands,
) -> Result<(), BoxedError> {
    let builder = orders.iter().find(|it| matches!(it.1, Order::BuildGate));
    if let (Some((player, _)), None) = (builder, gateway.0) {
        let [a, b] = level.gateway();
        gateway.0 =
            Some(mesh.add_volume(NavVolume::blocked([a.truncate(), b.truncate()], -1.0..=2.0))?);
        let gate =
            Spawn::of("gate").with(Transform::at(a.midpoint(b))).with(CustomData(COLOURS[player]));
        commands.push(gate.with(Side { player: player as u8, squad: 0 }));
        commands.announce(GateBuilt);
    }
    Ok(())
}

#[observer(manual, remove = Gate)]
fn open_gateway(_: Entity, gateway: &mut Gateway, mesh: &mut NavMesh, commands: &mut Commands) {
    gateway.0.take().map(|volume| mesh.remove_volume(volume));
    commands.announce(GateFell);
}

/// The task `march`: the unit goes to its post, and stays there.
#[derive(Deserialize)]
struct March;

impl Task for March {
    const NAME: &str = "march";
    const PARALLEL: bool = true;
    type Data = (LocomotionData, &'static Post);
    type Params = ();

    fn enter(
        &self,
        (unit, post): Item<Self::Data>,
        _: &mut (),
        task: &mut TaskContext,
    ) -> TaskStatus {
        post.0.inspect(|&goal| Locomotion::new(unit).walk(NavGoal::at(goal), 0.0, task));
        TaskStatus::Ongoing
    }

    fn exit(&self, (unit, _): Item<Self::Data>, _: &mut (), _: &mut TaskContext) {
        Locomotion::new(unit).stop();
    }
}

pub fn register(catalog: Catalog) -> Catalog {
    catalog.fragment::<Post>().tag::<Gate>().signal::<Ordered>().task::<March>()
}

pub struct Orders;

impl Plugin for Orders {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder
            .subsystem(Gateway(None))
            .add::<pass_on_orders>()
            .add::<build_gate>()
            .add::<open_gateway>()
    }
}
