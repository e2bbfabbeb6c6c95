//! What tools see of a simulation: its processors, its timeline, its chunks and its signals.

use std::collections::HashSet;
use std::sync::{Arc, Barrier, Mutex};

use mass::prelude::*;
use mass::{Activity, TypeInfo};

#[derive(Fragment)]
struct Heat(f32);
#[derive(Tag)]
struct Frozen;
#[derive(Tag)]
struct Wet;
#[derive(SharedFragment)]
#[mass(const, key)]
struct Team(u8);
#[derive(Subsystem)]
struct Sun;
#[derive(Signal)]
struct Spark {
    volts: u32,
}

struct FirstTeam;

impl ChunkFilter for FirstTeam {
    type Of = Team;

    fn accepts(team: &Team) -> bool {
        team.0 == 1
    }
}

#[processor(manual)]
fn cool(heat: &mut Heat, _thawed: Without<Frozen>) {
    heat.0 -= 1.0;
}
#[processor(manual)]
fn drip(_: Entity, _kinds: AnyOf<(Frozen, Wet)>) {}
#[processor(manual)]
fn cheer(_: Entity, _ours: Where<FirstTeam>) {}
#[processor(manual, on = Spark)]
fn ignite(heat: &mut Heat, sparks: Received<Spark>) {
    heat.0 += sparks.iter().map(|spark| spark.volts as f32).sum::<f32>();
}
#[processor(manual)]
fn notice(_: Entity, _hot: Changed<Heat>) {}
#[processor(manual)]
fn survey(_cold: Query<Entity, With<Frozen>>, _warm: Query<&Heat>) {}
#[processor(manual)]
fn shine(_: &mut Sun) {}
#[processor(manual, flags = Server)]
fn referee(_: Entity) {}
#[observer(manual, add = Wet)]
fn splash(_: Entity) {}

fn why(sim: &Simulation, name: &str, entity: Entity) -> Vec<String> {
    let processor = sim.processors().find(|it| it.name() == name).unwrap();
    processor.why_not(entity).unwrap().iter().map(ToString::to_string).collect()
}

#[test]
fn each_failing_requirement_is_named() {
    let builder = Simulation::builder().add::<cool>().add::<drip>().add::<cheer>().add::<ignite>();
    let builder = builder.add::<notice>().add::<survey>().add::<shine>().add::<referee>();
    let mut sim = builder.add::<splash>().build().unwrap();
    let ice = sim.world_mut().spawn((Frozen, Team(2)));
    let coal = sim.world_mut().spawn((Heat(9.0), Team(1)));
    let void = sim.world_mut().spawn(());

    let lacks_heat = "the entity lacks Heat, which `heat` needs";
    let cases: [(&str, Entity, &[&str]); 14] = [
        ("cool", coal, &[]),
        ("cool", ice, &[lacks_heat, "the entity has Frozen, which `_thawed` excludes"]),
        ("drip", ice, &[]),
        ("drip", coal, &["the entity has none of Frozen, Wet; `_kinds` needs one"]),
        ("cheer", coal, &[]),
        ("cheer", ice, &["the entity has no Team that `_ours` accepts"]),
        ("ignite", coal, &["it waits for the signal Spark"]),
        ("ignite", ice, &[lacks_heat, "it waits for the signal Spark"]),
        ("notice", coal, &["it waits for Heat to change"]),
        ("survey", ice, &[]),
        (
            "survey",
            void,
            &[
                "the entity lacks Frozen, which `_cold` needs",
                "the entity lacks Heat, which `_warm` needs",
            ],
        ),
        (
            "shine",
            coal,
            &["the world lacks the subsystem Sun", "none of its parameters visits entities"],
        ),
        ("referee", coal, &["its `flags` leave out Standalone"]),
        ("splash", coal, &["it runs only at the changes that it observes"]),
    ];
    for (name, entity, expected) in cases {
        assert_eq!(why(&sim, name, entity), expected, "{name} on {entity}");
    }
    sim.world_mut().despawn(void).unwrap();
    assert!(sim.processors().next().unwrap().why_not(void).is_err());
}

#[test]
fn a_processor_with_the_whole_world_reaches_every_entity() {
    #[processor(manual)]
    fn rule(_: &mut World) {}

    let mut sim = Simulation::builder().add::<rule>().build().unwrap();
    let subject = sim.world_mut().spawn(());
    assert_eq!(why(&sim, "rule", subject), [""; 0]);
}

#[test]
fn a_switch_and_a_condition_are_hindrances() {
    let builder = Simulation::builder().add::<cool>().run_if::<cool>(|it| it.time().frame() > 0);
    let mut sim = builder.build().unwrap();
    let coal = sim.world_mut().spawn(Heat(9.0));
    sim.tick(0.1).unwrap();
    assert_eq!(why(&sim, "cool", coal), ["its run condition was false"]);

    sim.set_enabled_at(0, false).unwrap();
    sim.tick(0.1).unwrap();
    assert_eq!(why(&sim, "cool", coal), ["it is switched off"]);
    sim.set_enabled_at(0, true).unwrap();
    sim.tick(0.1).unwrap();
    assert_eq!(sim.world().get::<Heat>(coal).unwrap().0, 8.0);
    assert!(sim.set_enabled_at(1, false).is_err());
}

#[test]
fn the_timeline_has_every_thread_of_a_parallel_loop_and_the_flush() {
    #[derive(Subsystem)]
    #[mass(thread_safe_read)]
    struct Meeting(Barrier);

    #[processor(manual, parallel)]
    fn meet(entity: Entity, meeting: &Meeting, commands: &mut Commands) {
        meeting.0.wait();
        commands.despawn(entity);
    }

    let builder = Simulation::builder().add::<meet>().subsystem(Meeting(Barrier::new(2)));
    let mut sim = builder.threads(2).build().unwrap();
    sim.world_mut().spawn_batch([(), ()]);
    sim.record_timeline(true);
    sim.tick(0.1).unwrap();

    let spans = sim.take_timeline();
    let activities: Vec<_> = spans.iter().map(|span| span.activity).collect();
    assert_eq!(activities, [Activity::Helping(0), Activity::Running(0), Activity::Flushing]);
    assert_eq!(spans.iter().map(|span| span.thread).collect::<HashSet<_>>().len(), 2);
    assert!(spans[1].start <= spans[0].start && spans[1].end <= spans[2].start);

    sim.record_timeline(false);
    sim.tick(0.1).unwrap();
    assert!(sim.take_timeline().is_empty());
}

#[test]
fn a_hook_sees_each_signal_once_and_takes_none_away() {
    let mut sim = Simulation::builder().add::<ignite>().build().unwrap();
    let coal = sim.world_mut().spawn(Heat(0.0));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    sim.before_each_frame(move |sim| {
        let frame = sim.world().time().frame();
        sim.world_mut().visit_last_signals(|target, _, value| {
            log.lock().unwrap().push(format!("{frame}: {value:?} to {target}"));
        });
    });
    for volts in 1..=5 {
        if volts <= 2 {
            sim.world_mut().signal(coal, Spark { volts }).unwrap();
        }
        sim.tick(0.1).unwrap();
    }
    let expected = ["1: Spark { volts: 1 } to 0v1", "2: Spark { volts: 2 } to 0v1"];
    assert_eq!(*seen.lock().unwrap(), expected);
    assert_eq!(sim.world().get::<Heat>(coal).unwrap().0, 3.0);
}

#[test]
fn chunks_give_each_row_its_value_and_tell_variants_apart() {
    let mut world = World::new();
    let all = world.spawn_batch((0..4).map(|n| (Heat(n as f32), Team(n / 3), Wet)));
    let chunks: Vec<_> = world.chunks_of(world.archetype_of(all[0]).unwrap()).unwrap().collect();
    let printed = |at: usize, info| -> Vec<_> {
        chunks[at].values(info).unwrap().map(|value| format!("{value:?}")).collect()
    };
    assert_eq!(chunks[0].entities(), &all[..3]);
    assert_eq!(printed(0, TypeInfo::of::<Heat>()), ["Heat(0.0)", "Heat(1.0)", "Heat(2.0)"]);
    assert_eq!(printed(0, TypeInfo::of::<Team>()), ["Team(0)"; 3]);
    assert!(chunks[0].values(TypeInfo::of::<Wet>()).is_none());
    assert!(chunks[0].is_same_variant(chunks[0]) && !chunks[0].is_same_variant(chunks[1]));
}

#[test]
fn relations_are_listed_by_name() {
    let mut world = World::new();
    let (child, parent) = (world.spawn(()), world.spawn(()));
    world.set_parent(child, parent).unwrap();
    let targets: Vec<_> = world.relations().map(|(name, it)| (name, it.target(child))).collect();
    assert_eq!(targets, [("ChildOf", Some(parent))]);
}

#[test]
fn a_handle_reads_back_from_its_text() {
    for text in ["0v1", "4294967295v16777215@255"] {
        assert_eq!(text.parse::<Entity>().unwrap().to_string(), text);
    }
    for text in ["", "12", "12v0", "12v16777216", "4294967296v1", "1v1@256", "-1v1", "1v1@"] {
        assert!(text.parse::<Entity>().unwrap_err().to_string().contains("not a handle"), "{text}");
    }
}
