//! Finding an enemy, striking or shooting at it, and dying.

use mass::{Item, prelude::*};
use mass_gameplay::prelude::*;
use mass_gameplay::{
    MoveTarget, Movement, Radius, SpatialHash, Task, TaskContext, TaskStatus, Thinking,
};
use serde::{Deserialize, Serialize};

use super::Side;

/// A unit looks round once in this many frames.
const GLANCE: u64 = 8;

/// In metres a second.
const ARROW_SPEED: f32 = 25.0;

#[derive(Fragment, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Health(f32);

#[derive(Fragment, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Weapon {
    /// In metres; the reach is from rim to rim.
    sight: f32,
    reach: f32,
    damage: f32,
    /// In seconds.
    reload: f32,
    /// The chance that a hit stuns.
    stun: f32,
    shoots: bool,
}

#[derive(Fragment, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Target(Option<Entity>);

/// An arrow flies to where its target stood, so one that has moved on is missed.
#[derive(Fragment, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Flight {
    from: Vec3,
    to: Vec3,
    flown: f32,
    target: Option<Entity>,
    damage: f32,
}

/// Each player's units by place. It is filled before it is read, so a checkpoint can do without it.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
struct Armies([SpatialHash; 2]);

#[derive(Signal, Clone)]
struct Spotted;
#[derive(Signal, Clone)]
struct Hit(f32);
#[derive(Signal, Clone)]
pub struct Shot;
#[derive(Signal, Clone)]
pub struct Stunned;
#[derive(Signal, Clone)]
pub struct Died;

#[processor(manual, before = Thinking)]
fn muster(all: Query<(Entity, &Side, &Transform)>, armies: &mut Armies) {
    for (player, hash) in (0..).zip(&mut armies.0) {
        hash.fill_places(
            all.iter().filter(|it| it.1.player == player).map(|it| (it.0, it.2.position)),
        );
    }
}

#[processor(manual, parallel, after = muster, before = Thinking)]
fn look(
    (unit, side, at, weapon): (Entity, &Side, &Transform, &Weapon),
    (target, armies, time): (&mut Target, &Armies, &Time),
    commands: &mut Commands,
) {
    if (time.frame() + u64::from(unit.index())).is_multiple_of(GLANCE) {
        // Only an archer sees from the road to the bridge.
        let (z, rise) = (at.position.z, weapon.sight / 3.0);
        let enemies = armies.0[usize::from(1 - side.player)].between(z - rise..=z + rise);
        let nearest = enemies.nearest(at.position.truncate(), weapon.sight, |_| true);
        if std::mem::replace(&mut target.0, nearest.map(|it| it.entity)).is_none()
            && nearest.is_some()
        {
            commands.signal(unit, Spotted);
        }
    }
}

/// The task `attack`: the unit closes in on its target and attacks it. It fails when there is none.
#[derive(Deserialize)]
struct Attack;

impl Task for Attack {
    const NAME: &str = "attack";
    const PARALLEL: bool = true;
    type Data = (
        &'static Transform,
        &'static Radius,
        &'static Weapon,
        &'static mut Target,
        &'static mut MoveTarget,
    );
    type Params = Query<'static, (&'static Transform, &'static Radius)>;

    fn enter(
        &self,
        unit: Item<Self::Data>,
        others: &mut Item<Self::Params>,
        task: &mut TaskContext,
    ) -> TaskStatus {
        self.tick(unit, others, task)
    }

    fn tick(
        &self,
        unit: Item<Self::Data>,
        others: &mut Item<Self::Params>,
        task: &mut TaskContext,
    ) -> TaskStatus {
        let (&Transform { position: from, .. }, radius, weapon, target, walk) = unit;
        let Some((enemy, (at, size))) = target.0.and_then(|it| Some((it, others.get(it)?))) else {
            (target.0, *walk) = (None, MoveTarget::default());
            return TaskStatus::Failed;
        };
        let way = (at.position - from).truncate();
        if way.length() > radius.0 + weapon.reach + size.0 {
            *walk = MoveTarget::to(at.position.truncate());
            task.wake_after(0.3);
            return TaskStatus::Running;
        }
        *walk = MoveTarget::default().forward(way.normalize_or_zero());
        if weapon.shoots {
            let flight = Flight {
                from,
                to: at.position,
                flown: 0.0,
                target: Some(enemy),
                damage: weapon.damage,
            };
            let start = Transform { position: from, forward: way.normalize_or(Vec2::X) };
            task.commands().push(Spawn::of("arrow").with(start).with(flight));
            task.commands().announce(Shot);
        } else {
            task.commands().signal(enemy, Hit(weapon.damage));
        }
        if task.random().chance(weapon.stun) {
            task.commands().signal(enemy, Stunned);
        }
        task.wake_after(weapon.reload);
        TaskStatus::Running
    }
}

#[processor(manual, after = Movement)]
fn fly(
    (arrow, at, flight): (Entity, &mut Transform, &mut Flight),
    (others, time): (Query<&Transform, Without<Flight>>, &Time),
    commands: &mut Commands,
) {
    let length = flight.from.distance(flight.to).max(1.0);
    flight.flown += ARROW_SPEED * time.dt();
    let part = (flight.flown / length).min(1.0);
    at.position =
        flight.from.lerp(flight.to, part) + Vec3::Z * (1.2 + 0.6 * length * part * (1.0 - part));
    if part == 1.0 {
        let is_there =
            |it: &Entity| others.get(*it).is_some_and(|it| it.position.distance(flight.to) < 1.5);
        flight
            .target
            .filter(is_there)
            .inspect(|&target| commands.signal(target, Hit(flight.damage)));
        commands.despawn(arrow);
    }
}

#[processor(manual, on = Hit, phase = PostPhysics)]
fn suffer(unit: Entity, health: &mut Health, hits: Received<Hit>, commands: &mut Commands) {
    health.0 -= hits.iter().map(|hit| hit.0).sum::<f32>();
    if health.0 <= 0.0 {
        commands.signal(unit, Died);
        commands.despawn(unit);
    }
}

pub fn register(catalog: Catalog) -> Catalog {
    let catalog =
        catalog.fragment::<Health>().fragment::<Weapon>().fragment::<Target>().fragment::<Flight>();
    catalog.signal::<Spotted>().signal::<Stunned>().task::<Attack>()
}

pub struct Combat;

impl Plugin for Combat {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder
            .subsystem(Armies::default())
            .add::<muster>()
            .add::<look>()
            .add::<fly>()
            .add::<suffer>()
    }
}
