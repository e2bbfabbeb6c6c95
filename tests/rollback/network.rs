//! Peers in one thread, and the datagrams between them.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use mass::prelude::*;
use mass_gameplay::{Session, SessionError, Transport};

use crate::game::{self, Planted};

/// It loses a tenth, damages and repeats as many, and holds each for up to six rounds.
pub struct Network {
    random: Random,
    round: usize,
    /// When each is due, from whom and to whom.
    on_the_way: Vec<(usize, usize, usize, Vec<u8>)>,
}

#[derive(Clone)]
pub struct End(pub usize, Rc<RefCell<Network>>);

pub fn ends<const N: usize>(seed: u64) -> [End; N] {
    let network = Rc::new(RefCell::new(Network {
        random: Random::new(seed),
        round: 0,
        on_the_way: Vec::new(),
    }));
    std::array::from_fn(|nth| End(nth, network.clone()))
}

impl Transport for End {
    fn send(&mut self, peer: usize, datagram: &[u8]) {
        let Network { random, round, on_the_way } = &mut *self.1.borrow_mut();
        for (chance, is_damaged) in [(0.9, false), (0.1, false), (0.1, true)] {
            let mut bytes = datagram.to_vec();
            bytes[random.below(datagram.len())] ^= u8::from(is_damaged) << random.below(8);
            on_the_way.extend(
                random.chance(chance).then(|| (*round + random.below(7), self.0, peer, bytes)),
            );
        }
    }

    fn receive(&mut self) -> Option<(usize, Vec<u8>)> {
        let Network { round, on_the_way, .. } = &mut *self.1.borrow_mut();
        let at = on_the_way.iter().position(|it| it.0 <= *round && it.2 == self.0)?;
        Some(on_the_way.remove(at)).map(|it| (it.1, it.3))
    }
}

pub struct Peer {
    pub sim: Simulation,
    /// It is dropped when it is over or has failed, as a program would end.
    pub session: Option<Session>,
    /// The checksum and the rollbacks, or the error.
    pub outcome: Option<Result<(u64, u64), SessionError>>,
    pub planted: Vec<Planted>,
    given: u64,
}

impl Peer {
    pub fn new(
        mut sim: Simulation,
        start: impl FnOnce(&mut Simulation) -> Result<Session, SessionError>,
    ) -> Self {
        let mut session = start(&mut sim).unwrap();
        assert_eq!(session.signals::<Planted>(&mut sim).unwrap(), []);
        Self { sim, session: Some(session), outcome: None, planted: Vec::new(), given: 0 }
    }

    pub fn step(&mut self) {
        let Some(session) = &mut self.session else { return };
        for player in session
            .local_players()
            .into_iter()
            .filter(|_| self.given == session.frame())
            .collect::<Vec<_>>()
        {
            session.input(player, &game::bot(self.given, player)).unwrap();
        }
        self.given = session.frame() + 1;
        let advanced = session.advance(&mut self.sim);
        self.planted.extend(session.signals(&mut self.sim).unwrap().into_iter().map(|it| it.1));
        assert!(self.planted.iter().all(|it| it.0 < session.confirmed_frame()));
        if advanced.is_err() || session.is_over() {
            self.outcome = Some(
                advanced.map(|_| (session.checksum(&mut self.sim).unwrap(), session.rollbacks())),
            );
            self.session = None;
        }
    }

    pub fn error(&self) -> String {
        self.outcome.as_ref().unwrap().as_ref().unwrap_err().to_string()
    }
}

/// Runs until every session has ended. The deadline only ends a test that has failed.
pub fn run(end: &End, peers: &mut [Peer], mut each_round: impl FnMut(&mut [Peer])) {
    let start = Instant::now();
    while peers.iter().any(|it| it.session.is_some()) {
        assert!(start.elapsed().as_secs() < 120);
        each_round(peers);
        peers.iter_mut().for_each(Peer::step);
        end.1.borrow_mut().round += 1;
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn alone(players: usize) -> Peer {
    let mut peer = Peer::new(game::simulation(), |sim| game::session(players).local(sim));
    (0..100).for_each(|_| peer.step());
    peer
}
