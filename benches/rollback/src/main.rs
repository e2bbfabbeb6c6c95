//! One player of the battle runs 8 frames ahead, and then learns that the first of them was wrong. Its
//! next `advance` is timed against the same 9 frames of a game without a network, which keeps no
//! checkpoints. The other 7 stay unconfirmed, so they could be rolled back again.

#[path = "../../../examples/battle/game/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the example also counts its signals, and draws")]
mod game;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use harness::{Figure, Study, median};
use mass::Simulation;
use mass_gameplay::{Session, SessionBuilder, SessionError, Transport, Viewer, Viewers, VisualLod};

use game::level::Level;
use game::{Order, bot};

const BACK: u64 = 8;

struct Pipe(usize, Sender<Vec<u8>>, Receiver<Vec<u8>>);

impl Transport for Pipe {
    fn send(&mut self, _: usize, datagram: &[u8]) {
        _ = self.1.send(datagram.to_vec());
    }

    fn receive(&mut self) -> Option<(usize, Vec<u8>)> {
        Some((self.0, self.2.try_recv().ok()?))
    }
}

struct Side {
    level: Level,
    sim: Simulation,
    session: Session,
    ordered: u64,
}

impl Side {
    fn new(
        units: u32,
        start: impl FnOnce(SessionBuilder<Order>, &mut Simulation) -> Result<Session, SessionError>,
    ) -> Result<Self> {
        let level = Level::for_units(units);
        let mut sim = game::builder(&level, 1).map_err(|it| anyhow!(it))?.build()?;
        game::deploy(sim.world_mut(), &level, units).map_err(|it| anyhow!(it))?;
        let camera = Viewer::at(level.hilltop());
        sim.world_mut()
            .subsystem_mut::<Viewers>()
            .map(|it| it.set_for::<VisualLod>(0, camera))
            .transpose()?;
        let session = start(game::session().input_delay(0).max_prediction(20), &mut sim)?;
        Ok(Self { level, sim, session, ordered: 0 })
    }

    /// One call of `advance`, with its milliseconds.
    fn step(&mut self) -> Result<f64> {
        let frame = self.session.frame();
        for player in self.session.local_players().into_iter().filter(|_| self.ordered == frame) {
            self.session.input(player, &bot::order(&self.level, 1, player, frame))?;
        }
        self.ordered = frame + 1;
        let start = Instant::now();
        self.session.advance(&mut self.sim)?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    fn run_to(&mut self, frame: u64) -> Result<f64> {
        let mut spent = 0.0;
        while self.session.frame() < frame {
            spent += self.step()?;
        }
        Ok(spent)
    }
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let (units, rounds) = if once { (500, 2) } else { (20_000, 20) };
    let ((to_one, from_zero), (to_zero, from_one)) = (channel(), channel());
    let mut plain = Side::new(units, |it, sim| it.local(sim))?;
    let mut ahead = Side::new(units, |it, sim| it.join(sim, 0, Pipe(1, to_one, from_one)))?;
    let mut behind = Side::new(units, |it, sim| it.join(sim, 1, Pipe(0, to_zero, from_zero)))?;
    while ahead.session.frame().min(behind.session.frame()) == 0 {
        [&mut ahead, &mut behind].into_iter().try_for_each(|it| it.step().map(drop))?;
        std::thread::sleep(Duration::from_millis(10));
    }
    let (mut samples, mut between) = (Vec::new(), [0.0; 2]);
    // The second bot gives an order in these frames.
    for wrong in (1..=rounds).map(|round| 30 * round + 15) {
        for frame in plain.session.frame() + 1..=wrong {
            behind.run_to(frame)?;
            let spent = [ahead.run_to(frame)?, plain.run_to(frame)?];
            between =
                if samples.is_empty() { between } else { [0, 1].map(|it| between[it] + spent[it]) };
        }
        ahead.run_to(wrong + BACK)?;
        behind.run_to(wrong + 1)?;
        let before = ahead.session.rollbacks();
        let rolled = ahead.run_to(wrong + BACK + 1)?;
        ensure!(ahead.session.rollbacks() == before + 1, "frame {wrong} was not rolled back");
        samples.push([rolled, plain.run_to(wrong + BACK + 1)?]);
    }
    behind.run_to(plain.session.frame())?;
    ensure!(
        behind.session.checksum(&mut behind.sim)? == plain.sim.world().checksum()?,
        "the games differ"
    );

    let middle = |of: fn(&[f64; 2]) -> f64| median(&mut samples.iter().map(of).collect::<Vec<_>>());
    Ok(vec![
        Figure::new("9 plain frames", middle(|it| it[1]), "ms"),
        Figure::new("a rollback of 8, and the next frame", middle(|it| it[0]), "ms"),
        Figure::new("rollback / plain", middle(|it| it[0] / it[1]), "x").at_most(1.3),
        Figure::new(
            "other frames, with checkpoints and checksums / plain",
            between[0] / between[1],
            "x",
        ),
    ])
}

fn main() -> Result<()> {
    let once = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => false,
        [flag] if flag == "--once" => true,
        _ => bail!("the only flag is --once, which plays a small battle to check the results"),
    };
    Study { name: "rollback", run }.report(once)
}
