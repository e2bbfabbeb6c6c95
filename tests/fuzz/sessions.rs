//! A session's datagrams, changed and then given the right checksum, as a faulty peer would send them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use mass::Random;
use mass_gameplay::Transport;

use crate::{ceiling, lockstep_game as game, mutate};

/// How many changed copies go with a datagram that gets any.
const COPIES: usize = 30;

struct Network {
    random: Random,
    /// For each peer, what waits for it and who has sent that.
    waiting: [VecDeque<(usize, Vec<u8>)>; 3],
    /// The name of the kind of datagram that is changed.
    target: &'static [u8],
    changed: usize,
}

struct End(usize, Rc<RefCell<Network>>);

impl Transport for End {
    fn send(&mut self, peer: usize, datagram: &[u8]) {
        let Network { random, waiting, target, changed } = &mut *self.1.borrow_mut();
        let body = [datagram[..datagram.len() - 4].to_vec()];
        if datagram.windows(target.len()).any(|it| it == *target) && random.chance(0.3) {
            for _ in 0..COPIES {
                let (mut bytes, mut crc) = (mutate::mutate(&body, random), flate2::Crc::new());
                crc.update(&bytes);
                bytes.extend(crc.sum().to_le_bytes());
                waiting[peer].push_back((self.0, bytes));
            }
            *changed += COPIES;
        }
        waiting[peer].push_back((self.0, datagram.to_vec()));
    }

    fn receive(&mut self) -> Option<(usize, Vec<u8>)> {
        self.1.borrow_mut().waiting[self.0].pop_front()
    }
}

/// Two players and a spectator play until one fails. Gives the datagrams changed, and the frames run.
fn play(seed: u64, target: &'static [u8]) -> (usize, u64) {
    let network =
        Network { random: Random::new(seed), waiting: Default::default(), target, changed: 0 };
    let network = Rc::new(RefCell::new(network));
    let mut peers = [0, 1, 2].map(|nth| {
        let (mut sim, end) = (game::simulation(), End(nth, network.clone()));
        let settings = game::session(2).check_every(3).spectators(usize::from(nth == 0));
        let session = if nth < 2 {
            settings.join(&mut sim, nth, end)
        } else {
            settings.watch(&mut sim, 0, end)
        };
        (session.unwrap(), sim)
    });
    for round in 0..80 {
        let goes_on = peers.iter_mut().enumerate().all(|(nth, (session, sim))| {
            _ = session.input(nth, &game::bot(round, nth));
            session.advance(sim).is_ok()
        });
        if !goes_on {
            break;
        }
        // Statuses go by the clock, and nothing starts before two of them have come.
        if round < 3 || round % 16 == 0 {
            std::thread::sleep(Duration::from_millis(21));
        }
    }
    let frames = peers.iter().map(|it| it.0.frame()).sum();
    (network.borrow().changed, frames)
}

#[test]
fn datagrams_of_a_session() {
    let targets: [&[u8]; 4] = [b"Inputs", b"\xa5Input\x95", b"Status", b"Stretch"];
    let (mut games, mut changed, mut frames) = (0, 0, 0);
    while changed < crate::inputs() || games < 2 * targets.len() {
        let played = ceiling::within(|| play(games as u64, targets[games % targets.len()]));
        (games, changed, frames) = (games + 1, changed + played.0, frames + played.1);
    }
    println!("{changed} datagrams were changed in {games} games of {frames} frames");
    assert!(changed > 0 && frames > games as u64);
}
