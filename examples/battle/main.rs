//! Two armies in lockstep: `cargo run --release --example battle`. The rules are in `game`, and
//! `docs/topics/gameplay/rollback.md` says how two processes play each other.

mod game;
#[path = "../output_file.rs"]
mod output_file;
mod picture;
#[path = "../terminal.rs"]
mod terminal;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::{Parser, value_parser};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Recording, Session, UdpPeers, Viewer, Viewers, VisualLod};
use serde_json::json;

use game::level::Level;
use game::{Died, GateBuilt, GateFell, Order, Shot, Side, Stunned};
use output_file::prepare_outputs;

/// Two bots fight a battle, in one process or in two.
#[derive(Parser)]
#[command(name = "battle", allow_negative_numbers = true)]
struct Flags {
    /// The units of both armies together, at most 200,000
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = value_parser!(u32).range(0..=200_000))]
    units: u32,

    /// Frames of 1/20 s
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u64).range(0..=100_000_000))]
    frames: u64,

    /// Decides the bots' orders, and who is stunned
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// The picture of the last frame [default: battle.png, when it plays alone]
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,

    /// Play only this side, against the process at --peer
    #[arg(long, value_name = "0|1", value_parser = value_parser!(u8).range(0..=1), requires_all = ["port", "peer"])]
    player: Option<u8>,

    /// The UDP port to listen on
    #[arg(long, value_name = "N", requires = "player")]
    port: Option<u16>,

    /// Where the other player listens
    #[arg(long, value_name = "ADDRESS:PORT", requires = "player")]
    peer: Option<SocketAddr>,

    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    address: IpAddr,

    /// Write the game's orders to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    /// Play those orders again; give the --units and --seed that they were recorded with
    #[arg(long, value_name = "FILE", conflicts_with_all = ["player", "frames"])]
    replay: Option<PathBuf>,
}

fn start(flags: &Flags, sim: &mut Simulation) -> Result<Session> {
    let session = game::session().frames(flags.frames);
    Ok(match (&flags.replay, flags.player.map(usize::from), flags.port.zip(flags.peer)) {
        (Some(file), ..) => Recording::load(file)?.replay::<Order>(sim)?,
        (_, Some(player), Some((port, peer))) => {
            let peers = UdpPeers::bind((flags.address, port).into())?.peer(1 - player, peer);
            session.join(sim, player, peers)?
        }
        _ => session.local(sim)?,
    })
}

fn play(flags: &Flags) -> Result<serde_json::Value> {
    let out = flags.out.clone().or(flags.player.is_none().then(|| "battle.png".into()));
    let outputs = [("--out", out.as_deref()), ("--record", flags.record.as_deref())];
    let [out, record] = prepare_outputs(&[("--replay", flags.replay.as_deref())], outputs)?;
    let level = Level::for_units(flags.units);
    let mut builder = game::builder(&level, flags.seed).map_err(|it| anyhow!(it))?;
    if let Some(threads) = flags.threads {
        builder = builder.threads(threads);
    }
    let mut sim = builder.build()?;
    game::deploy(sim.world_mut(), &level, flags.units).map_err(|it| anyhow!(it))?;

    // A camera is cosmetic, so each player can have it elsewhere.
    let camera = level.camp(Side { player: flags.player.unwrap_or(0), squad: 3 }) + Vec3::Z * 30.0;
    if let Some(viewers) = sim.world_mut().subsystem_mut::<Viewers>() {
        viewers.set_for::<VisualLod>(0, Viewer::at(camera))?;
    }

    let (mut session, mut ordered, mut counts) = (start(flags, &mut sim)?, 0, [0; 5]);
    let began = Instant::now();
    loop {
        counts[0] += session.signals::<Shot>(&mut sim)?.len();
        counts[1] += session.signals::<Stunned>(&mut sim)?.len();
        counts[2] += session.signals::<Died>(&mut sim)?.len();
        counts[3] += session.signals::<GateBuilt>(&mut sim)?.len();
        counts[4] += session.signals::<GateFell>(&mut sim)?.len();
        if session.is_over() {
            break;
        }
        if ordered == session.frame() {
            for player in session.local_players() {
                session.input(player, &game::bot::order(&level, flags.seed, player, ordered))?;
            }
            ordered += 1;
        }
        // Bots need no clock, so the game runs as fast as the orders come.
        if !session.advance(&mut sim)? {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    let milliseconds = began.elapsed().as_secs_f64() * 1e3 / session.frame().max(1) as f64;

    if let Some(mut file) = out {
        file.write(|out| picture::draw(out, &level, sim.world()))?;
        file.publish()?;
    }
    if let Some(mut file) = record {
        let bytes = session.recording(&mut sim)?.to_bytes()?;
        file.write(|out| out.write_all(&bytes))?;
        file.publish()?;
    }
    let checksum = session.checksum(&mut sim)?;
    let units = sim.world().query::<&Side>().filtered::<With<mass_gameplay::Velocity>>();
    Ok(json!({
        "frames": session.frame(),
        "survivors": ([0, 1].map(|player| units.iter().filter(|it| it.player == player).count())),
        "shots": counts[0],
        "stuns": counts[1],
        "deaths": counts[2],
        "gates_built": counts[3],
        "gates_destroyed": counts[4],
        "ms_per_frame": (milliseconds * 100.0).round() / 100.0,
        "rollbacks": session.rollbacks(),
        "checksum": format!("{checksum:016x}"),
    }))
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    terminal::exit_code(play(&flags).and_then(|report| {
        let mut out = std::io::stdout().lock();
        let mut lines = report.as_object().into_iter().flatten();
        terminal::printed(match flags.json {
            true => writeln!(out, "{report}"),
            false => {
                lines.try_for_each(|(name, it)| writeln!(out, "{:16}{it}", name.replace('_', " ")))
            }
        })
    }))
}
