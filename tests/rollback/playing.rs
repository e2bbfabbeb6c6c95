//! Games that go well, and peers that go away.

use mass_gameplay::prelude::*;
use mass_gameplay::{Session, Viewer, Viewers, VisualLod};

use crate::game::{self, Height, Move};
use crate::network::{Peer, alone, ends, run};

#[test]
fn three_players_and_a_spectator_end_as_the_game_alone_does_and_hear_each_signal_once() {
    let expected = alone(3);
    assert!(expected.planted.len() > 30);
    for seed in 0..3 {
        let [a, b, c, d] = ends(seed);
        let join = |player, end, spectators| {
            Peer::new(game::simulation(), |sim| {
                game::session(3).spectators(spectators).join(sim, player, end)
            })
        };
        let watcher = Peer::new(game::simulation(), |sim| game::session(3).watch(sim, 1, d));
        let mut peers = [join(0, a.clone(), 0), join(1, b, 1), join(2, c, 0), watcher];
        run(&a, &mut peers, |_| {});
        for (nth, peer) in peers.iter().enumerate() {
            let (checksum, rollbacks) = *peer.outcome.as_ref().unwrap().as_ref().unwrap();
            assert_eq!(
                (checksum, rollbacks > 0),
                (expected.sim.world().checksum().unwrap(), nth < 3)
            );
            assert_eq!((&peer.planted, peer.sim.world().time().frame()), (&expected.planted, 100));
        }
    }
}

#[test]
fn a_spectator_can_come_late() {
    let [a, b] = ends(8);
    let session = || game::session(1).frames(900).spectators(1);
    let mut host = Peer::new(game::simulation(), |sim| session().join(sim, 0, a.clone()));
    (0..600).for_each(|_| host.step());
    let mut peers = [host, Peer::new(game::simulation(), |sim| session().watch(sim, 0, b))];
    run(&a, &mut peers, |_| {});
    let [host, spectator] = peers.map(|it| (it.outcome.unwrap().unwrap(), it.planted));
    assert_eq!(host, spectator);
}

#[test]
fn inputs_are_delayed_queued_or_held() {
    let mut sim = game::simulation();
    let mut session = game::session(1).input_delay(1).local(&mut sim).unwrap();
    session.hold(0, &Move::Push(1)).unwrap();
    [Move::Push(100), Move::Rest, Move::Push(10)]
        .iter()
        .for_each(|it| session.input(0, it).unwrap());
    (0..5).for_each(|_| assert!(session.advance(&mut sim).unwrap()));
    assert_eq!(sim.world().query::<&Height>().iter().next().unwrap().0, 1 + 100 + 10 * 2 + 3 + 4);
}

#[test]
fn a_rollback_leaves_the_camera_where_the_host_has_put_it() {
    let [a, b] = ends(1);
    let sim = || game::builder().subsystem(Viewers::default()).build().unwrap();
    let mut peers =
        [a.clone(), b].map(|end| Peer::new(sim(), |sim| game::session(2).join(sim, end.0, end)));
    let mut camera = None;
    run(&a, &mut peers, |peers| {
        let viewers = peers[0].sim.world_mut().subsystem_mut::<Viewers>().unwrap();
        assert_eq!(viewers.get(7).map(|it| it.position), camera);
        let next = *camera.insert(camera.unwrap_or_default() + Vec3::X);
        viewers.set_for::<VisualLod>(7, Viewer::at(next)).unwrap();
    });
    assert!(matches!(peers[0].outcome, Some(Ok((_, 1..)))));
}

#[test]
fn a_player_who_goes_ends_the_game_and_a_spectator_does_not() {
    for (is_silent, expected) in
        [(false, "peer 1 has left"), (true, "peer 1 has been silent for 1 s")]
    {
        let [a, b] = ends(2);
        let mut peers = [a.clone(), b].map(|end| {
            Peer::new(game::simulation(), |sim| game::session(2).timeout(1.0).join(sim, end.0, end))
        });
        let mut frozen = None;
        run(&a, &mut peers, |peers| {
            let gone = peers[1].session.take_if(|it| it.frame() > 30);
            frozen = frozen.take().or(gone.filter(|_| is_silent));
        });
        assert_eq!(peers[0].error(), expected);
        let mut confirmed = Peer::new(game::simulation(), |sim| game::session(2).local(sim));
        (0..peers[0].sim.world().time().frame()).for_each(|_| confirmed.step());
        assert_eq!(
            (peers[0].sim.world().checksum().unwrap(), &peers[0].planted),
            (confirmed.sim.world().checksum().unwrap(), &confirmed.planted)
        );
    }

    let [a, b] = ends(3);
    let host =
        Peer::new(game::simulation(), |sim| game::session(1).spectators(1).join(sim, 0, a.clone()));
    let mut peers = [host, Peer::new(game::simulation(), |sim| game::session(1).watch(sim, 0, b))];
    run(&a, &mut peers, |peers| drop(peers[1].session.take_if(|it| it.frame() > 10)));
    assert!(matches!(peers[0].outcome, Some(Ok(_))));

    let [a] = ends(4);
    let mut lonely = [Peer::new(game::simulation(), |sim| {
        game::session(2).timeout(0.1).join(sim, 0, a.clone())
    })];
    run(&a, &mut lonely, |_| {});
    assert!(lonely[0].error().starts_with("peer 1 has not answered in 0.3"));
}

#[test]
fn a_session_ignores_an_earlier_one_between_the_same_peers() {
    let [a, b] = ends(9);
    let join = |end: &crate::network::End| {
        Peer::new(game::simulation(), |sim| {
            game::session(2).timeout(1.0).check_every(1).join(sim, end.0, end.clone())
        })
    };
    let mut peers = [join(&a), join(&b)];
    let (mut killed, mut left) = (None, None);
    run(&a, &mut peers, |peers| {
        if killed.is_none() && peers[0].session.as_ref().is_some_and(|it| it.frame() > 40) {
            killed = Some(std::mem::replace(&mut peers[0], join(&a)));
        }
        if left.is_none() && peers[1].session.is_none() {
            left = Some(std::mem::replace(&mut peers[1], join(&b)).error());
        }
    });
    assert_eq!(left.unwrap(), "peer 0 has been silent for 1 s");
    assert!(
        peers
            .iter()
            .all(|it| it.planted == alone(2).planted && it.outcome.as_ref().unwrap().is_ok())
    );
}

#[test]
fn bad_settings_and_inputs_are_errors_that_name_them() {
    let (sim, [end]) = (&mut game::simulation(), ends(0));
    let mut session = game::session(2).join(sim, 0, end.clone()).unwrap();
    for (error, expected) in [
        (game::session(0).local(sim).err(), "the number of players must be from 1 to 16, not 0"),
        (game::session(2).join(sim, 2, end).err(), "the player must be from 0 to 1, not 2"),
        (
            game::session(2).check_every(0).local(sim).err(),
            "`check_every` must be from 1 to 600, not 0",
        ),
        (
            Session::builder::<u8>(2, f32::NAN).local(sim).err(),
            "`dt` must be finite and more than zero, not NaN",
        ),
        (
            sim.tick(0.05).ok().and(session.advance(sim).err()),
            "the simulation is not at the session's frame; call `advance` in place of `tick`, with the simulation that the session started with",
        ),
        (session.input(1, &Move::Push(1)).err(), "player 1 does not play here"),
        (session.input(0, &1_u8).err(), "this session's input is `rollback::game::Move`, not `u8`"),
        (
            session.hold(0, &Move::Plant(vec![0; 117])).err(),
            "this `rollback::game::Move` takes 127 bytes; the limit is 126",
        ),
    ] {
        assert_eq!(error.unwrap().to_string(), expected);
    }
}

#[test]
fn a_peer_can_be_as_far_ahead_as_the_largest_settings_allow() {
    let ends: [_; 3] = ends(4);
    let session = || game::session(3).input_delay(30).max_prediction(30).frames(300);
    let mut peers = ends
        .clone()
        .map(|end| Peer::new(game::simulation(), |sim| session().join(sim, end.0, end)));
    let mut lead = 0;
    run(&ends[0], &mut peers, |peers| {
        (0..5).for_each(|_| peers[0].step());
        let frame = |peer: &Peer| peer.sim.world().time().frame();
        lead = lead.max(frame(&peers[0]).saturating_sub(frame(&peers[1])));
    });
    let [a, b, c] = peers.map(|it| it.outcome.unwrap().unwrap().0);
    assert!(a == b && b == c && lead > 45, "{lead}");
}
