//! The simulation in Bevy's fixed step.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use bevy::ecs::error::FallbackErrorHandler;
use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use mass_bevy::Viewing;
use mass_bevy::prelude::*;
use mass_gameplay::{Inputs, MoveTarget, Representation, Session, Viewers};

use crate::stage::*;

#[test]
fn it_follows_pause_and_speed() {
    let mut app = server(builder());
    let mut frames_after = |change: fn(&mut Time<Virtual>)| {
        change(&mut app.world_mut().resource_mut());
        run(&mut app, 4);
        mass(&mut app).time().frame()
    };
    assert_eq!(frames_after(|_| ()), 4);
    assert_eq!(frames_after(|time| time.set_relative_speed(2.0)), 12);
    assert_eq!(frames_after(|time| time.pause()), 12);
    assert_eq!(mass(&mut app).time().elapsed(), 1.5);
}

#[test]
fn a_system_changes_the_world_and_hears_each_signal_once() {
    #[derive(Signal, Clone, Debug, PartialEq)]
    struct Bell(u64);

    #[processor]
    fn ring(entity: MassEntity, _: &MassTransform, time: &MassTime, commands: &mut MassCommands) {
        commands.signal(entity, Bell(time.frame()));
    }

    let mut app = server(builder().add::<ring>());
    app.add_signal::<Bell>().add_signal::<Bell>();
    let walker = app
        .world_mut()
        .run_system_once(|mut mass: Mass| put(&mut mass, "walker", 0.0, 0.0))
        .unwrap();
    advance(&mut app, 2.0);
    let heard: Vec<_> = app
        .world_mut()
        .resource_mut::<Messages<Signalled<Bell>>>()
        .drain()
        .map(|it| (it.entity, it.signal))
        .collect();
    assert_eq!(heard, [(Some(walker), Bell(0)), (Some(walker), Bell(1))]);
}

#[test]
fn a_session_ticks_in_its_place_and_passes_on_the_signals() {
    #[derive(Signal, Clone, Debug, PartialEq)]
    struct Echo(u8);

    #[processor]
    fn echo(inputs: &Inputs<u8>, commands: &mut MassCommands) {
        commands.announce(Echo(*inputs.of(0)));
    }

    let mut app = server(builder().add::<echo>());
    let builder = Session::builder::<u8>(1, 0.5).input_delay(0).frames(2);
    let mut session = builder.local(&mut app.world_mut().non_send_mut()).unwrap();
    session.input(0, &7_u8).unwrap();
    app.insert_non_send(session).add_signal::<Echo>();
    advance(&mut app, 3.0);
    let heard = Vec::from_iter(app.world_mut().resource_mut::<Messages<Signalled<Echo>>>().drain());
    assert_eq!(Vec::from_iter(heard.into_iter().map(|it| it.signal.0)), [7, 0]);
    assert_eq!(mass(&mut app).time().elapsed(), 1.0);
}

#[test]
fn an_error_of_a_frame_goes_to_bevys_handler() {
    static IS_HEARD: AtomicBool = AtomicBool::new(false);

    #[processor]
    fn fail(_: &MassTime) -> Result<(), mass::BoxedError> {
        Err("out of apples".into())
    }

    let mut app = server(builder().add::<fail>());
    app.insert_resource(FallbackErrorHandler(|error, _| {
        IS_HEARD.store(error.to_string().contains("out of apples"), SeqCst)
    }));
    run(&mut app, 1);
    assert!(IS_HEARD.load(SeqCst));
}

#[test]
fn the_helping_threads_are_bevys() {
    static NAMES: (Mutex<Vec<String>>, Condvar) = (Mutex::new(Vec::new()), Condvar::new());

    #[processor]
    fn meet(threads: mass::Threads) {
        threads.for_each(0..2, |_| {
            let mut names = NAMES.0.lock().unwrap();
            names.push(std::thread::current().name().unwrap().to_owned());
            NAMES.1.notify_all();
            drop(NAMES.1.wait_timeout_while(names, Duration::from_secs(60), |it| it.len() < 2));
        });
    }

    run(&mut server(builder().add::<meet>()), 1);
    assert_eq!(
        NAMES.0.lock().unwrap().iter().filter(|it| it.starts_with("Compute Task Pool")).count(),
        1
    );
}

#[test]
fn a_viewer_follows_its_entity_and_goes_with_it() {
    let mut app = server(builder());
    let player = app.world_mut().spawn((Viewing::All, Transform::from_xyz(1.0, 2.0, 3.0))).id();
    let mut viewers_after = |change: fn(EntityWorldMut)| {
        change(app.world_mut().entity_mut(player));
        run(&mut app, 2);
        Vec::from_iter(
            mass(&mut app).subsystem::<Viewers>().unwrap().iter().map(|it| it.1.position),
        )
    };
    assert_eq!(viewers_after(|_| ()), [MassVec3::new(1.0, -3.0, 2.0)]);
    assert_eq!(viewers_after(|mut it| _ = it.insert(Viewing::Nothing)), []);
    assert_eq!(viewers_after(|mut it| _ = it.insert(Viewing::Visual)).len(), 1);
    assert_eq!(viewers_after(|it| it.despawn()), []);
}

#[test]
fn drawing_does_not_change_the_checksum() {
    let fill = |world: &mut MassWorld| {
        for nth in 0..60_u8 {
            let (x, y) = (f32::from(nth % 6) - 2.5, f32::from(nth / 6));
            let person = put(world, "person", x, y);
            world.insert(person, MoveTarget::to(MassVec2::new(-x, 9.0 - y))).unwrap();
        }
    };
    let (mut bare, mut app) = (builder().threads(1).build().unwrap(), drawing(builder()));
    fill(bare.world_mut());
    fill(mass(&mut app));
    (0..20).for_each(|_| bare.tick(STEP.as_secs_f32()).unwrap());
    [0.5, 2.0, 0.25, 1.25].repeat(5).into_iter().for_each(|steps| advance(&mut app, steps));
    let actors =
        mass(&mut app).query::<&Representation>().iter().filter(|it| it.shown().is_actor()).count();
    assert!((1..60).contains(&actors), "{actors}");
    assert_eq!(mass(&mut app).checksum().unwrap(), bare.world().checksum().unwrap());
}
