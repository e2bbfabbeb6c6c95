//! Simulates a crowd, and sends each client the part round it: `cargo run --release --example server`.

mod game;

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Parser, value_parser};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ClientId, Listen, MoveTarget, Navigation, NetError, ReplicationServer, ServerEvent, ServerKey,
    UdpServer,
};

use game::{Resting, Trips};

/// The metres between agents at the start.
const SPACING: f32 = 1.5;
const TOKEN_SECONDS: u32 = 3600;

/// Simulates a crowd, and sends each client the part round it.
#[derive(Parser)]
#[command(name = "server", allow_negative_numbers = true)]
struct Flags {
    /// The UDP port; with 0 the system picks one
    #[arg(long, value_name = "N", default_value_t = game::PORT)]
    port: u16,

    /// Stop after this long [default: never]
    #[arg(long, value_name = "S", value_parser = game::seconds)]
    seconds: Option<Duration>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// How many agents walk, at most 1,000,000
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = value_parser!(u32).range(0..=1_000_000))]
    agents: u32,

    /// The address to listen on; any but loopback needs --token or --allow-unauthenticated
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    address: IpAddr,

    /// The address and the port that clients reach it at, for the tokens [default: where it listens]
    #[arg(long, value_name = "ADDRESS:PORT", requires = "token")]
    public_address: Option<SocketAddr>,

    /// Let in only clients with a token, and write one to this file; repeat it for each client
    #[arg(long, value_name = "FILE")]
    token: Vec<PathBuf>,

    /// Let anyone who can reach the address join
    #[arg(long, conflicts_with = "token")]
    allow_unauthenticated: bool,
}

/// The square that agents keep to reaches this many metres from the origin.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Square(f32);

#[processor(manual, parallel, group = Navigation)]
fn stroll(
    (entity, resting): (Entity, Has<Resting>),
    (target, trips): (&mut MoveTarget, &mut Trips),
    (square, time): (&Square, &Time),
    mut random: Random,
    commands: &mut Commands,
) {
    if target.is_moving() {
        return;
    }
    if trips.0 == 0 || random.chance(time.dt()) {
        let step = Vec2::new(random.range(-15.0..15.0), random.range(-15.0..15.0));
        let edge = Vec2::splat(square.0);
        *target = MoveTarget::to((target.goal + step).clamp(-edge, edge));
        trips.0 += 1;
        commands.remove::<Resting>(entity);
    } else if !resting.get() {
        commands.insert(entity, Resting);
    }
}

fn crowd(agents: u32) -> Result<Simulation> {
    let side = agents.isqrt() + 1;
    let half = side as f32 * SPACING / 2.0;
    let mut sim =
        game::builder(NetMode::Server)?.subsystem(Square(half)).add::<stroll>().build()?;
    let place = |i| Vec2::new((i % side) as f32, (i / side) as f32) * SPACING - half;
    let places: Vec<_> = (0..agents).map(|i| Transform::at(place(i).extend(0.0))).collect();
    Spawn::of("walker").at(sim.world_mut(), &places)?;
    sim.world_mut()
        .query_mut::<(&Transform, &mut MoveTarget)>()
        .for_each(|(at, target)| *target = MoveTarget::stand(at.position.truncate()));
    Ok(sim)
}

/// Only its owner can read the file, and a client never finds half of it.
fn write_token(path: &Path, token: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(token)?;
    file.persist(path)?;
    Ok(())
}

fn listen(flags: &Flags, sim: &Simulation) -> Result<UdpServer> {
    // A real game shares the key with its login service, which makes the tokens.
    let key = ServerKey::generate();
    let mut listen = Listen::on(SocketAddr::new(flags.address, flags.port));
    if !flags.token.is_empty() {
        listen = listen.authenticated(key.clone());
    } else if flags.allow_unauthenticated {
        listen = listen.allow_unauthenticated();
    }
    if let Some(address) = flags.public_address {
        listen = listen.public_address(address);
    }
    match listen.check() {
        Err(NetError::Exposed { address, .. }) => {
            bail!("other machines can reach {address}; give --token, or --allow-unauthenticated")
        }
        Err(_) if flags.address.is_unspecified() => {
            bail!("no token can name {}; give --public-address", flags.address)
        }
        checked => checked?,
    }
    let server = UdpServer::bind(ReplicationServer::new(sim.world())?, listen)?;
    for (id, path) in (1..).zip(&flags.token) {
        let token = key.token(
            ClientId(id),
            flags.public_address.unwrap_or(server.address()),
            TOKEN_SECONDS,
        )?;
        write_token(path, &token).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(server)
}

fn main() -> ExitCode {
    game::exit_code(run(Flags::parse()))
}

fn run(flags: Flags) -> Result<()> {
    let mut sim = crowd(flags.agents)?;
    let mut server = listen(&flags, &sim)?;
    eprintln!("listening on {}", server.address());

    let mut clients = 0;
    let frames = game::run(flags.seconds, |dt| {
        server.protocol_mut().apply_inputs(sim.world_mut());
        sim.tick(dt)?;
        for event in server.update(sim.world(), dt)? {
            eprintln!("{event}");
            match event {
                // It may have left again in the same update.
                ServerEvent::Joined { client, .. }
                    if server.protocol().clients().any(|it| it == client) =>
                {
                    let player = Spawn::of("player").one(sim.world_mut())?;
                    server.protocol_mut().set_owned(sim.world(), client, Some(player))?;
                    clients += 1;
                }
                ServerEvent::Left { owned: Some(player), .. } => sim.world_mut().despawn(player)?,
                _ => {}
            }
        }
        Ok(true)
    })?;
    let (port, agents) = (server.address().port(), sim.world().query::<&Trips>().count());
    let figures =
        serde_json::json!({ "port": port, "agents": agents, "frames": frames, "clients": clients });
    game::report(figures, server.stats(), flags.json)
}
