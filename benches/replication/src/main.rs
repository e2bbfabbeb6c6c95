//! A server's frame with 32 clients on encrypted UDP, beside the same frame without replication.
//!
//! The two servers take turns. The clients run in this process, outside the timed part. They cool
//! the caches, so they run between the frames of both servers.

mod crowd;

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use harness::{Figure, Study, median};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ClientId, Listen, NetId, ReplicationClient, ReplicationServer, ServerEvent, ServerKey,
    UdpClient, UdpServer, Viewer,
};

use crowd::{BUBBLE, Trips};

const CLIENTS: u64 = 32;
const DT: f32 = 1.0 / 30.0;

/// The frames of a turn: a whole number of rounds of updates and of reviews.
const TURN: u32 = 15;

struct Player {
    id: ClientId,
    sim: Simulation,
    udp: UdpClient,
    camera: Transform,
}

struct Game {
    sim: Simulation,
    udp: UdpServer,
    players: Vec<Player>,
}

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

impl Game {
    fn new() -> Result<Self> {
        let (sim, key) = (crowd::server(true)?, ServerKey::generate());
        let listen = Listen::default().authenticated(key.clone());
        let udp = UdpServer::bind(ReplicationServer::new(sim.world())?, listen)?;
        let join = |nth: u64| {
            let (id, mut sim) = (ClientId(nth), crowd::client()?);
            let client = ReplicationClient::new(sim.world_mut())?;
            let udp = UdpClient::connect_with_token(client, &key.token(id, udp.address(), 600)?)?;
            let cell = Vec2::new((nth % 6) as f32, (nth / 6) as f32);
            let camera = Transform::at(((cell + 0.5) * crowd::SIDE / 6.0).extend(1.7));
            Ok(Player { id, sim, udp, camera })
        };
        let players = (0..CLIENTS).map(join).collect::<Result<_>>()?;
        Ok(Self { sim, udp, players })
    }

    /// Returns the server's milliseconds. The viewers walk for `moved` seconds.
    fn replicate(&mut self, moved: f32) -> Result<f64> {
        let spent = milliseconds(|| {
            for event in self.udp.update(self.sim.world(), DT)? {
                ensure!(matches!(event, ServerEvent::Joined { .. }), "{event}");
            }
            Ok(())
        })?;
        for Player { sim, udp, camera, .. } in &mut self.players {
            *camera = camera.turned(10.0 * moved).moved(Vec3::X * 1.5 * moved);
            udp.protocol_mut().set_viewer(Viewer::at(camera.position))?;
            udp.update(sim.world_mut(), DT)?;
        }
        Ok(spent)
    }

    /// Has the clients go over their entities, with no time passing and nothing sent.
    fn idle(&mut self) -> Result<()> {
        let joined = self.players.iter_mut().filter(|it| it.udp.protocol().has_joined());
        for Player { sim, udp, .. } in joined {
            udp.protocol_mut().update(sim.world_mut(), 0.0, |_, _| {})?;
        }
        Ok(())
    }

    /// The mean milliseconds of the tick, and of replication after it.
    fn turn(&mut self) -> Result<[f64; 2]> {
        let (mut tick, mut replication) = (0.0, 0.0);
        for _ in 0..TURN {
            tick += milliseconds(|| Ok(self.sim.tick(DT)?))?;
            replication += self.replicate(DT)?;
        }
        Ok([tick, replication].map(|it| it / f64::from(TURN)))
    }

    fn updates_applied(&self) -> u64 {
        self.players.iter().map(|it| it.udp.stats().updates).sum()
    }

    /// Stops the crowd, and returns the metres by which the worst copy is off a second later.
    fn settle(&mut self) -> Result<f32> {
        (0..30).try_for_each(|_| self.replicate(0.0).map(drop))?;
        let (world, mut worst) = (self.sim.world(), 0.0_f32);
        for Player { id, sim, udp, .. } in &self.players {
            let held = (sim.world().len(), self.udp.protocol().bubble(*id).count());
            ensure!(held == (BUBBLE, BUBBLE), "{id} has {} of {} entities", held.0, held.1);
            for (entity, _) in self.udp.protocol().bubble(*id) {
                let copy = udp.protocol().entity(NetId::of(entity)).context("one is missing")?;
                ensure!(world.get::<Trips>(entity) == sim.world().get(copy), "a value differs");
                let both = world.get::<Transform>(entity).zip(sim.world().get::<Transform>(copy));
                let (ours, theirs) = both.context("one has no place")?;
                worst = worst.max(ours.position.distance(theirs.position));
            }
        }
        Ok(worst)
    }
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let (mut plain, mut game) = (crowd::server(false)?, Game::new()?);
    let mut turn = |game: &mut Game| -> Result<[f64; 3]> {
        let mut alone = 0.0;
        for _ in 0..TURN {
            alone += milliseconds(|| Ok(plain.tick(DT)?))?;
            game.idle()?;
        }
        let [tick, replication] = game.turn()?;
        Ok([alone / f64::from(TURN), tick, replication])
    };
    (0..4).try_for_each(|_| turn(&mut game).map(drop))?;

    let (before, applied_before) = (game.udp.stats(), game.updates_applied());
    let turns: Vec<_> =
        (0..if once { 1 } else { 31 }).map(|_| turn(&mut game)).collect::<Result<_>>()?;
    let (after, updates) = (game.udp.stats(), (game.updates_applied() - applied_before) as f64);
    let seconds = turns.len() as f64 * f64::from(TURN) * f64::from(DT) * CLIENTS as f64;
    let down = (after.bytes_sent - before.bytes_sent) as f64;
    let up = (after.bytes_received - before.bytes_received) as f64;
    let error = game.settle()?;
    ensure!(error <= 0.01, "a copy at rest is {error} m off");

    let middle = |of: fn(&[f64; 3]) -> f64| median(&mut turns.iter().map(of).collect::<Vec<_>>());
    Ok(vec![
        Figure::new("frame without replication", middle(|it| it[0]), "ms"),
        Figure::new("frame with replication", middle(|it| it[1] + it[2]), "ms"),
        Figure::new("of that, UdpServer::update", middle(|it| it[2]), "ms"),
        Figure::new("added", middle(|it| (it[1] + it[2]) / it[0] - 1.0), "of a frame").at_most(0.5),
        Figure::new("time between updates", 1e3 * seconds * BUBBLE as f64 / updates, "ms")
            .at_most(100.0),
        Figure::new("UDP payload of an update", down / updates, "bytes").at_most(10.0),
        Figure::new("to a client", down / seconds / 1e3, "kB/s"),
        Figure::new("from a client", up / seconds / 1e3, "kB/s"),
        Figure::new("worst error at rest", f64::from(error) * 1e3, "mm").at_most(10.0),
    ])
}

fn main() -> Result<()> {
    let once = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => false,
        [flag] if flag == "--once" => true,
        _ => bail!("the only flag is --once, which makes one short turn to check the results"),
    };
    Study { name: "replication", run }.report(once)
}
