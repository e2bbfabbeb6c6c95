//! One random script, run on one world by direct calls and on another by commands. The two must end with
//! the same entities, and have shown the same events.
//!
//! The worlds give out their handles in different orders, so entities go by a number of their own.

use std::collections::BTreeMap;

use mass::prelude::*;
use mass::{Checkpoint, Relinked, SignalReader};

#[derive(Fragment, Clone, Copy)]
struct Number(u32);
#[derive(Fragment, Clone, Copy, Debug, PartialEq)]
struct Sword(u32);
#[derive(Fragment, Clone, Copy, Debug, PartialEq)]
struct Shield(u32);
#[derive(Fragment, Clone, Copy, Debug, PartialEq)]
#[mass(unique)]
struct Crown(u32);
#[derive(Tag)]
#[mass(toggle)]
struct Asleep;
#[derive(Tag)]
#[mass(cosmetic)]
struct Marked;
#[derive(Tag)]
struct Squire;
#[derive(Signal, Clone, Copy)]
struct Call(u32, u32);
#[derive(Signal, Clone, Copy)]
struct Died(u32);

/// By entity: what each observer was called for, and the parent that it found.
#[derive(Subsystem, Clone, Debug, Default, PartialEq)]
#[mass(saved)]
struct Sightings(BTreeMap<u32, Vec<(String, Option<u32>)>>);

#[derive(Params)]
struct Witness<'a> {
    entity: Entity,
    number: &'a Number,
    links: Links<'a, ChildOf>,
    numbers: Query<'a, &'a Number>,
    sightings: &'a mut Sightings,
}

impl Witness<'_> {
    fn note(&mut self, what: String) {
        let parent = self.links.target(self.entity).map(|it| self.numbers.get(it).unwrap().0);
        self.sightings.0.entry(self.number.0).or_default().push((what, parent));
    }
}

/// A sword comes with a squire and a shield.
#[observer(manual, add = Sword)]
fn arm(mut witness: Witness, sword: &Sword, mut handles: Reserve, commands: &mut Commands) {
    witness.note(format!("gains {sword:?}"));
    let squire = handles.reserve();
    commands.build(squire, Squire);
    commands.set_parent(squire, witness.entity);
    commands.insert(witness.entity, Shield(sword.0));
}

#[observer(manual, add = Shield)]
fn rest(witness: Witness, commands: &mut Commands) {
    commands.insert(witness.entity, Asleep);
}

#[observer(manual, overwrite = Shield, remove = Shield)]
fn lose_shield(mut witness: Witness, shield: &Shield) {
    witness.note(format!("loses {shield:?}"));
}

#[observer(manual, add = Asleep, remove = Asleep)]
fn stir(mut witness: Witness, shield: Option<&Shield>) {
    witness.note(format!("stirs with {shield:?}"));
}

#[observer(manual, despawn)]
fn die(mut witness: Witness, crown: Option<&Crown>, commands: &mut Commands) {
    witness.note(format!("dies with {crown:?}"));
    commands.signal(witness.entity, Died(witness.number.0));
}

#[derive(Clone, Copy, Debug)]
enum Line {
    Build(u32),
    Despawn(u32),
    DespawnHolder,
    InsertSword(u32, u32),
    SetShield(u32, u32),
    Disarm(u32),
    Wake(u32),
    Mark(u32, bool),
    Adopt(u32, u32),
    Orphan(u32),
    SetCrown(u32),
    Crown(u32, u32),
    Uncrown(u32),
    Signal(u32, u32),
}

/// Runs a line on a `World` or a `Commands`, whose calls have the same names.
macro_rules! run {
    ($on:expr, $line:expr, $side:expr) => {{
        let handle = |number: u32| $side.handles[&number];
        match $line {
            Line::Build(it) => _ = $on.build(handle(it), Number(it)),
            Line::Despawn(it) => _ = $on.despawn(handle(it)),
            Line::DespawnHolder => _ = $on.despawn($side.holder.unwrap()),
            Line::InsertSword(it, value) => _ = $on.insert(handle(it), Sword(value)),
            Line::SetShield(it, value) => _ = $on.set(handle(it), Shield(value)),
            Line::Disarm(it) => _ = $on.remove::<(Sword, Shield)>(handle(it)),
            Line::Wake(it) => _ = $on.remove::<Asleep>(handle(it)),
            Line::Mark(it, true) => _ = $on.insert(handle(it), Marked),
            Line::Mark(it, false) => _ = $on.remove::<Marked>(handle(it)),
            Line::Adopt(it, parent) => _ = $on.set_parent(handle(it), handle(parent)),
            Line::Orphan(it) => _ = $on.unlink::<ChildOf>(handle(it)),
            Line::SetCrown(value) => _ = $on.set_unique(Crown(value)),
            Line::Crown(it, value) => _ = $on.insert(handle(it), Crown(value)),
            Line::Uncrown(it) => _ = $on.remove::<Crown>(handle(it)),
            Line::Signal(it, value) => _ = $on.signal(handle(it), Call(it, value)),
        }
    }};
}

struct Side {
    world: World,
    handles: BTreeMap<u32, Entity>,
    /// The holder of the crown when the script began.
    holder: Option<Entity>,
    calls: Vec<SignalReader<Call>>,
    deaths: SignalReader<Died>,
    relinks: SignalReader<Relinked<ChildOf>>,
    saved: Option<(Checkpoint, BTreeMap<u32, Entity>)>,
}

#[processor(manual)]
fn end_the_frame() {}

impl Side {
    fn new() -> Self {
        let mut world = World::builder().chunk_bytes(256).build().unwrap();
        world.insert_subsystem(Sightings::default());
        world.observe::<arm>();
        world.observe::<rest>();
        world.observe::<lose_shield>();
        world.observe::<stir>();
        world.observe::<die>();
        let (calls, deaths, relinks) =
            (vec![world.signal_reader()], world.signal_reader(), world.signal_reader());
        Self { world, handles: BTreeMap::new(), holder: None, calls, deaths, relinks, saved: None }
    }

    /// All that the world holds, and the events since the last call.
    fn describe(&mut self) -> Vec<String> {
        let numbers: BTreeMap<Entity, u32> =
            self.handles.iter().map(|(&number, &it)| (it, number)).collect();
        let (world, number) = (&mut self.world, |it: Entity| numbers.get(&it).copied());
        let holder = world.unique_entity::<Crown>().map(number);
        let mut all =
            vec![format!("{} entities, {:?} on {holder:?}", world.len(), world.unique::<Crown>())];
        for view in self.handles.values().filter_map(|&it| world.entity(it).ok()) {
            let children = Vec::from_iter(world.children(view.id()).map(number));
            let named = Vec::from_iter(children.iter().flatten());
            let values = (
                view.get::<Sword>(),
                view.get::<Shield>(),
                view.has::<Asleep>(),
                view.has::<Marked>(),
            );
            all.push(format!(
                "{:?}: {values:?}, {} children: {named:?}",
                number(view.id()),
                children.len()
            ));
        }
        all.extend(
            std::mem::take(world.subsystem_mut::<Sightings>().unwrap())
                .0
                .iter()
                .map(|it| format!("{it:?}")),
        );
        for reader in &mut self.calls {
            all.push(format!(
                "{:?}",
                Vec::from_iter(reader.read(world).unwrap().values().iter().map(|it| (it.0, it.1)))
            ));
        }
        let mut deaths =
            Vec::from_iter(self.deaths.read(world).unwrap().values().iter().map(|it| it.0));
        deaths.sort_unstable();
        let relinks = self.relinks.read(world).unwrap();
        let relinks = relinks.iter().filter_map(|(source, it)| {
            Some((number(source?)?, it.from().map(number), it.to().map(number)))
        });
        let mut relinks = Vec::from_iter(relinks);
        relinks.sort_by_key(|it| it.0);
        all.push(format!("deaths {deaths:?}, relinks {relinks:?}"));
        all
    }
}

/// A line for the state that the direct calls have reached. Unless `anything` goes, it names no entity
/// that has died, since a flush destroys last, except to signal one that was `despawned` by name.
fn choose(random: &mut Random, side: &Side, despawned: &[u32], anything: bool) -> Option<Line> {
    let (world, count) = (&side.world, side.handles.len() as u32);
    let mut pick = || count - 1 - random.below(count.min(12) as _) as u32;
    let (it, other) = (pick(), pick());
    let (value, is_alive) =
        (random.below(100) as u32, |number: u32| world.contains(side.handles[&number]));
    let line = match random.below(18) {
        _ if world.status(side.handles[&it]) == Status::Reserved => return Some(Line::Build(it)),
        0 | 1 => {
            return (is_alive(it) || despawned.contains(&it)).then_some(Line::Signal(it, value));
        }
        2 => return Some(Line::SetCrown(value)),
        3 => {
            return side.holder.is_some_and(|it| world.contains(it)).then_some(Line::DespawnHolder);
        }
        4 if value < 40 => Line::Despawn(it),
        5..=7 => Line::InsertSword(it, value),
        8 => Line::SetShield(it, value),
        9 => Line::Disarm(it),
        10 => Line::Wake(it),
        11 => Line::Mark(it, value < 50),
        12..=14 if is_alive(other) && other < it => Line::Adopt(it, other),
        15 => Line::Orphan(it),
        16 if world.unique_entity::<Crown>().is_none_or(|holder| holder == side.handles[&it]) => {
            Line::Crown(it, value)
        }
        _ => Line::Uncrown(it),
    };
    (anything || is_alive(it)).then_some(line)
}

fn compare(seed: u64, barriers: bool) {
    let (mut random, mut direct, mut deferred) = (Random::new(seed), Side::new(), Side::new());
    for round in 0..30 {
        for side in [&mut direct, &mut deferred] {
            for _ in 0..3 {
                side.handles.insert(side.handles.len() as u32, side.world.reserve());
            }
            side.holder = side.world.unique_entity::<Crown>();
        }
        let (mut joined, mut commands, mut script, mut despawned) =
            (Commands::new(), Commands::new(), vec![], vec![]);
        for _ in 0..40 {
            let Some(line) = choose(&mut random, &direct, &despawned, barriers) else { continue };
            run!(direct.world, line, direct);
            run!(commands, line, deferred);
            script.push(line);
            despawned.extend(if let Line::Despawn(it) = line { Some(it) } else { None });
            if barriers {
                commands.barrier();
            }
            if random.chance(0.2) {
                joined.append(&mut commands);
            }
        }
        joined.append(&mut commands);
        deferred.world.apply(&mut joined).unwrap();

        let event = random.below(8);
        for (side, is_direct) in [(&mut direct, true), (&mut deferred, false)] {
            side.world.run::<end_the_frame>(0.1).unwrap();
            if event == 0 && !is_direct {
                // A rollback to the present changes nothing.
                side.world.restore(&side.world.checkpoint().unwrap()).unwrap();
            }
        }
        let agree = |direct: &mut Side, deferred: &mut Side| {
            for (one, other) in direct.describe().iter().zip(&deferred.describe()) {
                assert_eq!(one, other, "seed {seed}, round {round}: {script:?}");
            }
        };
        agree(&mut direct, &mut deferred);
        for (side, is_direct) in [(&mut direct, true), (&mut deferred, false)] {
            match (event, &side.saved) {
                (1, _) => {
                    side.saved = Some((side.world.checkpoint().unwrap(), side.handles.clone()))
                }
                (2, Some((checkpoint, handles))) => {
                    side.world.restore(checkpoint).unwrap();
                    side.handles = handles.clone();
                }
                (3, _) => {
                    if !is_direct {
                        side.world.restore(&side.world.checkpoint().unwrap()).unwrap();
                    }
                    side.calls.push(side.world.signal_reader());
                }
                _ => {}
            }
        }
        agree(&mut direct, &mut deferred);
    }
}

#[test]
fn commands_agree_with_direct_calls_wherever_a_flush_keeps_their_order() {
    (0..20).for_each(|seed| compare(seed, false));
}

#[test]
fn with_barriers_any_commands_agree_with_direct_calls() {
    (100..106).for_each(|seed| compare(seed, true));
}

#[test]
fn a_signal_follows_the_links_made_before_a_despawn() {
    for adopted in [false, true] {
        let mut world = World::new();
        let mut calls = world.signal_reader::<Call>();
        let (parent, child) = (world.spawn(Number(0)), world.spawn(Number(1)));
        let mut commands = Commands::new();
        if adopted {
            commands.set_parent(child, parent);
        } else {
            world.set_parent(child, parent).unwrap();
            commands.unlink::<ChildOf>(child);
        }
        commands.despawn(parent);
        commands.signal(child, Call(1, 0));
        commands.despawn(child);
        world.apply(&mut commands).unwrap();
        world.run::<end_the_frame>(0.1).unwrap();
        assert_eq!(calls.read(&mut world).unwrap().values().len(), usize::from(!adopted));
    }
}

#[test]
fn a_link_recorded_after_a_despawn_counts_for_it_unless_a_barrier_parts_them() {
    for has_barrier in [false, true] {
        let mut world = World::new();
        let mut calls = world.signal_reader::<Call>();
        let (parent, child) = (world.spawn(Number(0)), world.spawn(Number(1)));
        let mut commands = Commands::new();
        commands.despawn(parent);
        commands.signal(child, Call(1, 0));
        if has_barrier {
            commands.barrier();
        }
        commands.set_parent(child, parent);
        world.apply(&mut commands).unwrap();
        world.run::<end_the_frame>(0.1).unwrap();
        let is_sent = calls.read(&mut world).unwrap().values().len() == 1;
        assert_eq!((is_sent, world.contains(child)), (has_barrier, has_barrier));
    }
}

#[test]
#[ignore = "a soak; `.ci/soak` runs it"]
fn soak_thousands_of_scripts() {
    (1000..4000).for_each(|seed| compare(seed, seed % 4 == 0));
}
