//! Building a schedule of many processors, up to the end of its first frame.

use anyhow::{Result, ensure};
use mass::prelude::*;
use throng::Runs;

use crate::{Figures, milliseconds};

pub(crate) fn measure(figures: &mut Figures) -> Result<()> {
    let all = throng::all();
    let builder = || Simulation::builder().threads(2).subsystem(Runs(0));
    figures.add(
        ("processors in two ordered groups", "ms"),
        (2000, Some(500.0)),
        |figures, count| {
            figures.median(|| {
                milliseconds(|| {
                    let added = all[..count as usize]
                        .iter()
                        .fold(builder(), |builder, it| (it.to_builder)(builder));
                    first_frame(added.build()?, count)
                })
            })
        },
    )?;
    figures.add(("processors added one by one", "ms"), (1000, Some(500.0)), |figures, count| {
        figures.median(|| {
            milliseconds(|| {
                let mut sim = builder().build()?;
                all[..count as usize].iter().try_for_each(|it| (it.to_simulation)(&mut sim))?;
                first_frame(sim, count)
            })
        })
    })?;
    Ok(())
}

fn first_frame(mut sim: Simulation, count: u32) -> Result<()> {
    sim.tick(0.1)?;
    let runs = sim.world().subsystem::<Runs>().map(|it| it.0);
    ensure!(runs == Some(count as usize / 2), "{runs:?} of {count} processors have counted a run");
    Ok(())
}
