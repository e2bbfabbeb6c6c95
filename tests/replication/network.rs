//! A server and its clients in one process, joined by a network whose faults are seeded.

use std::collections::BTreeSet;

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    ClientId, Delivery, NetId, ReplicationClient, ReplicationServer, ServerEvent, Viewer,
};

use crate::cast::{self, Armed, Health, Label};

pub const DT: f32 = 1.0 / 30.0;

#[derive(Clone, Copy, Default)]
pub struct Weather {
    /// The chance that a message is lost, and that one is doubled.
    pub loss: f32,
    pub delay: f32,
    /// Each copy takes up to this much longer, so they overtake each other.
    pub jitter: f32,
    pub outage: bool,
}

pub const BAD: Weather = Weather { loss: 0.2, delay: 0.2, jitter: 0.1, outage: false };

/// One direction.
#[derive(Default)]
pub struct Pipe {
    pub on_the_way: Vec<(f32, Vec<u8>)>,
    /// All that was put in.
    pub log: Vec<Vec<u8>>,
}

impl Pipe {
    fn put(
        &mut self,
        delivery: Delivery,
        message: &[u8],
        now: f32,
        sky: Weather,
        dice: &mut Random,
    ) {
        self.log.push(message.to_vec());
        for _ in 0..1 + usize::from(dice.chance(sky.loss)) {
            let lost = sky.outage || dice.chance(sky.loss);
            if !lost || delivery == Delivery::Reliable {
                let resent = if lost { 0.5 } else { 0.0 };
                let at = now + sky.delay + resent + sky.jitter * dice.f32();
                self.on_the_way.push((at, message.to_vec()));
            }
        }
    }

    fn take(&mut self, now: f32) -> Vec<Vec<u8>> {
        self.on_the_way.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.on_the_way.extract_if(.., |it| it.0 <= now).map(|it| it.1).collect()
    }
}

pub struct Player {
    pub id: ClientId,
    pub sim: Simulation,
    pub client: ReplicationClient,
    pub down: Pipe,
    pub up: Pipe,
    pub error: Option<String>,
}

impl Player {
    pub fn copy(&self, on_server: Entity) -> Option<Entity> {
        self.client.entity(NetId::of(on_server))
    }

    pub fn get<T: Fragment>(&self, on_server: Entity) -> Option<&T> {
        self.sim.world().get(self.copy(on_server)?)
    }

    pub fn receive(&mut self, message: &[u8]) {
        self.client.receive(self.sim.world_mut(), message).unwrap();
    }

    /// The server's handles of all its entities, read from its world.
    pub fn held(&self) -> BTreeSet<Entity> {
        let ids = self.sim.world().query::<&NetId>();
        let held: BTreeSet<_> = ids.iter().map(|id| id.on_server().unwrap()).collect();
        assert_eq!(held.len(), self.sim.world().len(), "an entity is there twice");
        held
    }

    pub fn look_from(&mut self, x: f32, y: f32) {
        self.client.set_viewer(Viewer::at(Vec3::new(x, y, 0.0))).unwrap();
    }
}

pub struct Network {
    pub sim: Simulation,
    pub server: ReplicationServer,
    pub players: Vec<Player>,
    pub events: Vec<ServerEvent>,
    pub weather: Weather,
    pub dice: Random,
    now: f32,
}

impl Network {
    pub fn serving(sim: Simulation) -> Self {
        let server = ReplicationServer::new(sim.world()).unwrap();
        let (players, events, weather) = Default::default();
        Self { sim, server, players, events, weather, dice: Random::new(1), now: 0.0 }
    }

    /// With one player, at the origin.
    pub fn of(catalog: impl Fn() -> Catalog) -> Self {
        let mut network = Self::serving(cast::simulation(catalog(), NetMode::Server));
        network.join(cast::simulation(catalog(), NetMode::Client));
        network
    }

    pub fn town(lod: &str) -> Self {
        Self::of(|| cast::town(lod))
    }

    pub fn join(&mut self, mut sim: Simulation) -> &mut Player {
        let id = ClientId(self.players.len() as u64);
        let client = ReplicationClient::new(sim.world_mut()).unwrap();
        let (down, up, error) = Default::default();
        self.server.connect(id);
        let player = self.players.push_mut(Player { id, sim, client, down, up, error });
        player.look_from(0.0, 0.0);
        player
    }

    pub fn world(&mut self) -> &mut World {
        self.sim.world_mut()
    }

    pub fn spawn(&mut self, config: &str, x: f32, y: f32) -> Entity {
        cast::spawn(self.world(), config, x, y)
    }

    pub fn step(&mut self) {
        let Self { sim, server, players, weather, dice, now, events } = self;
        *now += DT;
        server.apply_inputs(sim.world_mut());
        sim.tick(DT).unwrap();
        for player in players.iter_mut() {
            player.up.take(*now).iter().for_each(|message| server.receive(player.id, message));
        }
        let sent = server.update(sim.world(), DT, |client, delivery, message| {
            players[client.0 as usize].down.put(delivery, message, *now, *weather, dice);
        });
        events.extend(sent.unwrap());
        for player in players {
            player.down.take(*now).iter().for_each(|message| player.receive(message));
            let sent = player.client.update(player.sim.world_mut(), DT, |delivery, message| {
                player.up.put(delivery, message, *now, *weather, dice);
            });
            player.error = sent.err().map(|error| error.to_string());
            player.sim.tick(DT).unwrap();
        }
    }

    pub fn run(&mut self, seconds: f32) {
        self.run_with(seconds, |_| {});
    }

    pub fn run_with(&mut self, seconds: f32, mut before_each_step: impl FnMut(&mut Self)) {
        for _ in 0..(seconds / DT).round() as usize {
            before_each_step(self);
            self.step();
        }
    }

    pub fn bubble(&self, nth: usize) -> BTreeSet<Entity> {
        self.server.bubble(self.players[nth].id).map(|it| it.0).collect()
    }

    /// Each player has its bubble and nothing else, to 1 cm and with equal values.
    #[track_caller]
    pub fn assert_in_step(&self, context: &str) {
        for (nth, player) in self.players.iter().enumerate() {
            assert_eq!(player.held(), self.bubble(nth), "{context}");
            let (ours, theirs) = (self.sim.world(), player.sim.world());
            for entity in self.bubble(nth) {
                let copy = player.copy(entity).unwrap();
                let error = cast::position(ours, entity).distance(cast::position(theirs, copy));
                assert!(error <= 0.01, "{context}: {entity} is {error} m off");
                assert_eq!(ours.get::<Health>(entity), theirs.get(copy), "{context}");
                assert_eq!(ours.get::<Label>(entity), theirs.get(copy), "{context}");
                assert_eq!(ours.has::<Armed>(entity), theirs.has::<Armed>(copy), "{context}");
            }
        }
    }
}
