//! Walks a player through the crowd of the example `server`: `cargo run --release --example client`.

mod game;

use std::fs::File;
use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{NetError, NetId, ReplicationClient, UdpClient, Velocity, Viewer};

use game::{Resting, Trips, Walk};

/// Far more than a token has.
const TOKEN_BYTES: u64 = 4096;

/// Joins the example `server`, and walks a player in a circle through its crowd.
#[derive(Parser)]
#[command(name = "client", allow_negative_numbers = true)]
struct Flags {
    /// The server's UDP port
    #[arg(long, value_name = "N", default_value_t = game::PORT)]
    port: u16,

    /// Stop after this long [default: when the server does]
    #[arg(long, value_name = "S", value_parser = game::seconds)]
    seconds: Option<Duration>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// The server's address
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    address: IpAddr,

    /// A file that `server --token` has written; the token names the address and the port
    #[arg(long, value_name = "FILE")]
    token: Option<PathBuf>,
}

/// What a game would draw.
#[derive(Subsystem, Default)]
struct Watched {
    entered: u64,
    left: u64,
    metres: f64,
}

#[observer(manual, add = NetId, flags = Client)]
fn count_entered(entities: &[Entity], watched: &mut Watched) {
    watched.entered += entities.len() as u64;
}

#[observer(manual, remove = NetId, flags = Client)]
fn count_left(entities: &[Entity], watched: &mut Watched) {
    watched.left += entities.len() as u64;
}

#[processor(manual, flags = Client)]
fn count_metres(velocity: &Velocity, time: &Time, watched: &mut Watched) {
    watched.metres += f64::from(velocity.0.length() * time.dt());
}

fn connect_with_token(client: ReplicationClient, path: &Path) -> Result<UdpClient> {
    let mut token = Vec::new();
    File::open(path)?.take(TOKEN_BYTES).read_to_end(&mut token)?;
    Ok(UdpClient::connect_with_token(client, &token)?)
}

fn main() -> ExitCode {
    game::exit_code(run(Flags::parse()))
}

fn run(flags: Flags) -> Result<()> {
    let builder = game::builder(NetMode::Client)?.threads(1).subsystem(Watched::default());
    let mut sim =
        builder.add::<count_entered>().add::<count_left>().add::<count_metres>().build()?;
    let client = ReplicationClient::new(sim.world_mut())?;
    let mut client = match &flags.token {
        Some(path) => connect_with_token(client, path)
            .with_context(|| format!("cannot use the token in {}", path.display()))?,
        None => UdpClient::connect(client, SocketAddr::new(flags.address, flags.port))?,
    };

    let (mut steering, mut at) = (Transform::default(), Vec3::ZERO);
    let (mut player_metres, mut worst_correction) = (0.0, 0.0_f32);
    let frames = game::run(flags.seconds, |dt| {
        client.protocol_mut().set_viewer(Viewer::at(at + Vec3::Z * 1.7))?;
        match client.update(sim.world_mut(), dt) {
            // The server has said that it stops. One that has vanished is an error.
            Err(error @ NetError::Disconnected { timed_out: false, .. })
                if client.protocol().has_joined() =>
            {
                eprintln!("{error}");
                return Ok(false);
            }
            outcome => outcome?,
        }
        // A game would read the keys here.
        steering = steering.turned(10.0 * dt);
        client.protocol_mut().input(sim.world_mut(), Walk(steering.forward), dt)?;
        if let Some(player) =
            client.protocol().owned().and_then(|it| sim.world().get::<Transform>(it))
        {
            player_metres += std::mem::replace(&mut at, player.position).distance(player.position);
            worst_correction = worst_correction.max(client.protocol().correction().length());
        }
        sim.tick(dt)?;
        Ok(true)
    })?;
    let hint = "start the example `server` on the same port, and if it has the flag --token, give a token that no other client has used";
    ensure!(client.protocol().has_joined(), "no server has answered; {hint}");

    let world = sim.world();
    let watched = world.subsystem::<Watched>().context("the counts are gone")?;
    let figures = serde_json::json!({
        "entities": world.len(),
        "resting": world.query::<Entity>().filtered::<With<Resting>>().count(),
        "trips": world.query::<&Trips>().iter().map(|trips| u64::from(trips.0)).sum::<u64>(),
        "entered": watched.entered,
        "left": watched.left,
        "metres_walked": watched.metres.round(),
        "player_metres": player_metres.round(),
    "worst_correction": worst_correction,
    "frames": frames,
    });
    game::report(figures, client.stats(), flags.json)
}
