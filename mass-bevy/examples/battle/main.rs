//! The battle of Mass's example `battle`, played with the mouse. `docs/start/bevy.md` lists the
//! controls.

mod controls;
#[path = "../../../examples/battle/game/mod.rs"]
#[allow(unused_imports, reason = "the other example counts more of its signals")]
mod game;
mod scene;

use std::net::{IpAddr, SocketAddr};

use bevy::camera_controller::free_camera::FreeCameraPlugin;
use bevy::prelude::*;
use clap::{Parser, value_parser};
use mass_bevy::prelude::*;
use mass_gameplay::{Session, UdpPeers};

use game::{Died, Side};

/// Leads an army against a bot, or against another process.
#[derive(Parser)]
struct Flags {
    /// The units of both armies together
    #[arg(long, default_value_t = 20_000, value_parser = value_parser!(u32).range(..=200_000))]
    units: u32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Ends the game after this many frames; the other process needs the same number
    #[arg(long)]
    frames: Option<u64>,
    /// The army to lead: 0 is red, and 1 blue
    #[arg(long, default_value_t = 0, value_parser = value_parser!(u8).range(..=1))]
    player: u8,
    /// The UDP port to listen on
    #[arg(long, requires = "peer")]
    port: Option<u16>,
    /// Where the other player listens
    #[arg(long, value_name = "ADDRESS:PORT", requires = "port")]
    peer: Option<SocketAddr>,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    address: IpAddr,
}

#[derive(Resource)]
struct Battle {
    level: game::level::Level,
    seed: u64,
    player: u8,
}

fn main() -> AppExit {
    run(Flags::parse()).unwrap_or_else(|error| {
        complain(&error);
        AppExit::error()
    })
}

fn complain(error: &BevyError) {
    eprintln!("error: {}", error.to_string().lines().next().unwrap_or_default());
}

fn run(flags: Flags) -> Result<AppExit> {
    let (level, player) = (game::level::Level::for_units(flags.units), usize::from(flags.player));
    let mut app = App::new();
    // A peer that leaves, or a desync, is an error of the session. Bevy's own handler would panic.
    app.set_error_handler(|error, _| {
        complain(&error);
        std::process::exit(1);
    });
    app.add_plugins((DefaultPlugins, FreeCameraPlugin));
    app.add_plugins(MassPlugin::new(game::builder(&level, flags.seed)?)?);

    let mut sim = app.world_mut().non_send_mut::<Simulation>();
    game::deploy(sim.world_mut(), &level, flags.units)?;
    let session = game::session().frames(flags.frames.unwrap_or(u64::MAX));
    let session = match flags.port.zip(flags.peer) {
        Some((port, peer)) => {
            let peers = UdpPeers::bind((flags.address, port).into())?.peer(1 - player, peer);
            session.join(&mut sim, player, peers)?
        }
        None => session.local(&mut sim)?,
    };
    app.insert_non_send(session)
        .insert_resource(Time::<Fixed>::from_seconds(game::DT.into()))
        .insert_resource(Battle { level, seed: flags.seed, player: flags.player })
        .add_signal::<Died>()
        .add_plugins((scene::plugin, controls::plugin))
        .add_systems(FixedUpdate, play_bot.before(MassSystems::Tick))
        .add_systems(Update, report);
    Ok(app.run())
}

/// Without a peer, the other army is here too.
fn play_bot(mut session: NonSendMut<Session>, battle: Res<Battle>) -> Result {
    let (bot, frame) = (usize::from(1 - battle.player), session.frame());
    if session.local_players().contains(&bot) {
        session.input(bot, &game::bot::order(&battle.level, battle.seed, bot, frame))?;
    }
    Ok(())
}

fn report(
    (mut mass, mut session): (Mass, NonSendMut<Session>),
    (mut deaths, mut window): (MessageReader<Signalled<Died>>, Single<&mut Window>),
    mut exit: MessageWriter<AppExit>,
) -> Result {
    if deaths.read().count() > 0 {
        let [red, blue] = [0, 1]
            .map(|player| mass.query::<&Side>().iter().filter(|it| it.player == player).count());
        window.title = format!("{red} red, {blue} blue");
    }
    if session.is_over() {
        println!(
            "{} rollbacks, checksum {:016x}",
            session.rollbacks(),
            session.checksum(mass.simulation())?
        );
        exit.write(AppExit::Success);
    }
    Ok(())
}
