//! Where Mass stands in a workload: its ratio to the best peer, and the target for that ratio.

use std::fmt;
use std::str::FromStr;

use anyhow::bail;
use workloads::Workload;

use crate::rows::{Row, three_figures};

pub(crate) const MASS: &str = "mass";
pub(crate) const FLOOR: &str = "floor";

/// The targets of the workloads that rest on run-time dispatch.
#[derive(Clone, Copy)]
pub(crate) enum Targets {
    /// The stated ratios.
    Avx512,
    /// Without AVX-512: 85% of the floor's speed.
    Floor,
    /// With `target-cpu=native` for all: 0.95 of the best peer's speed.
    Native,
}

impl Targets {
    pub(crate) fn here() -> Self {
        if cfg!(target_feature = "avx2") {
            return Self::Native;
        }
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") {
            return Self::Avx512;
        }
        Self::Floor
    }
}

impl FromStr for Targets {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        Ok(match name {
            "avx512" => Self::Avx512,
            "floor" => Self::Floor,
            "native" => Self::Native,
            _ => bail!("there is no set of targets `{name}`; there are avx512, floor and native"),
        })
    }
}

pub(crate) struct Standing<'a> {
    pub(crate) mass: &'a Row,
    pub(crate) best_peer: Option<&'a Row>,
    floor: Option<&'a Row>,
    targets: Targets,
}

/// hecs has no scheduler: its row in `schedule_100` shows the cost of the bare calls.
pub(crate) fn competes(row: &Row) -> bool {
    !(row.workload == Workload::Schedule100 && row.library == "hecs")
}

impl<'a> Standing<'a> {
    /// `None` if Mass was not measured.
    pub(crate) fn of(workload: Workload, rows: &'a [Row], targets: Targets) -> Option<Self> {
        let rows = rows.iter().filter(|row| row.workload == workload);
        let named = |name| rows.clone().find(|row| row.library == name);
        let peers =
            rows.clone().filter(|row| row.library != MASS && row.library != FLOOR && competes(row));
        let best_peer = peers.min_by(|a, b| a.median.total_cmp(&b.median));
        Some(Self { mass: named(MASS)?, best_peer, floor: named(FLOOR), targets })
    }

    pub(crate) fn of_all(rows: &'a [Row], targets: Targets) -> Vec<Self> {
        Workload::ALL.into_iter().filter_map(|workload| Self::of(workload, rows, targets)).collect()
    }

    /// The best peer's figure divided by Mass's.
    pub(crate) fn ratio(&self) -> Option<f64> {
        Some(self.best_peer?.median / self.mass.median)
    }

    /// What [`Self::ratio`] should reach.
    pub(crate) fn target(&self) -> Option<f64> {
        let workload = self.mass.workload;
        Some(match self.targets {
            Targets::Floor if workload.rests_on_dispatch() => {
                0.85 * self.best_peer?.median / self.floor?.median
            }
            Targets::Native if workload.rests_on_dispatch() => 0.95,
            _ => workload.target(),
        })
    }

    pub(crate) fn is_met(&self) -> Option<bool> {
        Some(self.ratio()? >= self.target()?)
    }
}

impl fmt::Display for Standing<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: mass {}", self.mass.workload.name(), self.mass.quantity())?;
        if let Some(floor) = self.floor {
            write!(out, ", {:.0}% of the floor's speed", 100.0 * floor.median / self.mass.median)?;
        }
        if let Some((peer, ratio)) = self.best_peer.zip(self.ratio()) {
            write!(out, ", {}x {} ({})", three_figures(ratio), peer.library, peer.quantity())?;
        }
        if let Some((target, met)) = self.target().zip(self.is_met()) {
            write!(
                out,
                ", target {}x: {}",
                three_figures(target),
                if met { "met" } else { "MISSED" }
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::parse;

    #[test]
    fn the_ratio_is_against_the_fastest_peer_and_the_target_follows_the_processor() {
        let rows = "iter_10k\tmass\t100\t1\niter_10k\tfloor\t50\t1\niter_10k\thecs\t300\t1\niter_10k\tlegion\t200\t1";
        let rows = parse(rows).unwrap();
        for (targets, target, met) in [
            (Targets::Avx512, 4.0, false),
            (Targets::Floor, 3.4, false),
            (Targets::Native, 0.95, true),
        ] {
            let standing = Standing::of(Workload::Iter10k, &rows, targets).unwrap();
            assert_eq!(
                (standing.ratio(), standing.target(), standing.is_met()),
                (Some(2.0), Some(target), Some(met))
            );
        }
    }
}
