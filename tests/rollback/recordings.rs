//! A game is played again from its inputs.

use mass_gameplay::Recording;

use crate::game::{self, Height, Move};
use crate::network::{Peer, alone, ends, run};

fn replay(recording: &Recording, mut each: impl FnMut(&mut Peer)) -> Peer {
    let mut peer = Peer::new(game::simulation(), |sim| recording.replay::<Move>(sim));
    while peer.session.is_some() {
        each(&mut peer);
        peer.step();
    }
    peer
}

#[test]
fn a_game_over_a_network_is_replayed_to_its_checksum_from_any_moment() {
    let [a, b] = ends(7);
    let mut peers = [a.clone(), b].map(|end| {
        Peer::new(game::simulation(), |sim| game::session(2).input_delay(0).join(sim, end.0, end))
    });
    let mut moments = Vec::new();
    run(&a, &mut peers, |peers| {
        // Which of them runs ahead of what is confirmed depends on the clock.
        for Peer { session, sim, .. } in peers {
            let Some(session) = session else { continue };
            if session.frame() > session.confirmed_frame() && session.frame() % 10 == 0 {
                let bytes = session.recording(sim).unwrap().to_bytes().unwrap();
                moments.push((bytes, session.checksum(sim).unwrap()));
            }
        }
    });
    moments.sort();
    moments.dedup();
    assert!(moments.len() > 3);
    for (bytes, checksum) in moments {
        let replayed = replay(&Recording::from_bytes(&bytes).unwrap(), |_| {});
        assert_eq!(replayed.outcome.unwrap().unwrap(), (checksum, 0));
    }
}

/// The file stays as it is, and every later release must play it.
#[test]
fn a_stored_recording_plays_and_a_game_that_has_changed_is_an_error() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/rollback/fixtures/game.recording");
    let recording = Recording::load(path).unwrap();
    assert_eq!((recording.frames(), replay(&recording, |_| {}).planted), (100, alone(2).planted));

    let meddled = replay(&recording, |it| {
        it.sim.world_mut().query_mut::<&mut Height>().for_each(|it| it.0 += 1)
    });
    assert_eq!(
        meddled.error(),
        "the simulation differs from the recorded one after frame 100, in `Height`"
    );
    let mut sim = game::simulation();
    assert!(
        recording
            .replay::<u8>(&mut sim)
            .unwrap_err()
            .to_string()
            .ends_with("and this game's is `u8`")
    );
    sim.world_mut().spawn(Height(0));
    assert!(recording.replay::<Move>(&mut sim).unwrap_err().to_string().contains("at the start"));

    let bytes = recording.to_bytes().unwrap();
    assert!((0..bytes.len()).step_by(7).all(|cut| Recording::from_bytes(&bytes[..cut]).is_err()));
    let error = sim.load_bytes(&bytes).unwrap_err().to_string();
    assert!(error.ends_with("read it with `Recording::load`") && sim.world().len() == 2, "{error}");
    let other = mass::World::new().to_bytes(mass::SnapshotFormat::Binary).unwrap();
    assert_eq!(
        Recording::from_bytes(&other).unwrap_err().to_string(),
        "this snapshot holds no recording; write one with `Recording::save`"
    );
}
