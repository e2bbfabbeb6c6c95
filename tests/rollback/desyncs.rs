//! Runs that part are told where, and in what.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use mass::prelude::*;
use mass_gameplay::{Session, SessionError};

use crate::game::{self, Height, Kind, Move};
use crate::network::{Peer, ends, run};

/// The frame in which this machine makes a mistake.
#[derive(Subsystem)]
struct Slip(u64);

#[processor(manual)]
fn slip(kind: &mut Kind, slip: &Slip, time: &Time) {
    kind.0 += u8::from(time.frame() + 1 == slip.0);
}

fn slipping(frame: u64) -> Simulation {
    game::builder().subsystem(Slip(frame)).add::<slip>().build().unwrap()
}

#[test]
fn both_players_name_the_first_frame_and_the_types() {
    for frame in [1, 15, 16, 37, 44, 100] {
        let [a, b] = ends(frame);
        let mut peers = [(a.clone(), 0), (b, frame)]
            .map(|(end, at)| Peer::new(slipping(at), |sim| game::session(2).join(sim, end.0, end)));
        run(&a, &mut peers, |_| {});
        for (peer, other) in peers.iter().zip([1, 0]) {
            assert_eq!(
                peer.error(),
                format!(
                    "the simulation differs from that of peer {other} after frame {frame}, in `Kind`"
                )
            );
        }
    }
}

#[test]
fn a_spectator_that_differs_is_told_and_the_players_go_on() {
    let [a, b] = ends(5);
    let host = Peer::new(slipping(0), |sim| game::session(1).spectators(1).join(sim, 0, a.clone()));
    let mut peers = [host, Peer::new(slipping(20), |sim| game::session(1).watch(sim, 0, b))];
    run(&a, &mut peers, |_| {});
    assert!(matches!(peers[0].outcome, Some(Ok(_))));
    assert_eq!(
        peers[1].error(),
        "the simulation differs from that of peer 0 after frame 30, in `Kind`"
    );
}

#[test]
fn another_start_or_other_settings_are_named() {
    let meet = |mut other: Simulation,
                start: &dyn Fn(
        &mut Simulation,
        crate::network::End,
    ) -> Result<Session, SessionError>| {
        let [a, b] = ends(6);
        let first = Peer::new(game::simulation(), |sim| {
            game::session(2).timeout(1.0).join(sim, 0, a.clone())
        });
        let session = start(&mut other, b);
        let mut peers = [first, Peer::new(other, |_| session)];
        run(&a, &mut peers, |_| {});
        peers[0].error()
    };
    let mut taller = game::simulation();
    taller.world_mut().query_mut::<&mut Height>().for_each(|it| it.0 = 2);
    assert_eq!(
        meet(taller, &|sim, end| game::session(2).join(sim, 1, end)),
        "the simulation differs from that of peer 1 at the start, in `Height`; build both alike, with the same seed"
    );
    assert_eq!(
        meet(game::simulation(), &|sim, end| game::session(2).frames(7).join(sim, 1, end)),
        "peer 1 has another number of `frames`: 7, against 100 here"
    );
    assert_eq!(
        meet(game::simulation(), &|sim, end| Session::builder::<Move>(2, 0.1).join(sim, 1, end)),
        "peer 1 has another `dt`: 0.1, against 0.05 here"
    );
}

/// No checkpoint holds this.
#[derive(Subsystem, Default)]
struct Wind(AtomicI64);

#[processor(manual)]
fn blow(height: &mut Height, wind: &Wind, time: &Time) {
    if time.frame() == 9 {
        height.0 += wind.0.fetch_add(1, Relaxed);
    }
}

#[test]
fn the_sync_test_finds_state_that_a_checkpoint_misses() {
    let mut sound = game::simulation();
    game::session(2).sync_test(&mut sound, 100, game::bot).unwrap();
    assert_eq!(
        sound.world().checksum().unwrap(),
        crate::network::alone(2).sim.world().checksum().unwrap()
    );

    let mut windy = game::builder().subsystem(Wind::default()).add::<blow>().build().unwrap();
    let error = game::session(2).sync_test(&mut windy, 100, game::bot).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the simulation differs from its first run after frame 10, in `Height`; look for state that a checkpoint misses, such as a subsystem without `#[mass(saved)]`"
    );
}
