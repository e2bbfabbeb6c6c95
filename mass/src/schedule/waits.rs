//! Which units of a segment wait for which, with as few edges as keep the order.
//!
//! An order that follows from others is left out. Units that wait for the same ones share a gate, so
//! a thousand after a thousand cost two thousand edges and not a million.

use super::bits::Bits;
use super::layout::Listed;
use super::node::Unit;
use crate::meta::KeyMap;
use crate::requirement::{Footprint, conflicts};

/// Opens when some units have all ended.
pub(super) struct Gate {
    pub waits: usize,
    /// The units that can then start.
    pub opens: Vec<usize>,
}

pub(super) struct Waits {
    /// The first waits for nothing.
    pub gates: Vec<Gate>,
    /// By unit, the gate that it waits at.
    pub gate_of: Vec<usize>,
    /// By unit, the gates that wait for it.
    pub followers: Vec<Vec<usize>>,
}

impl Waits {
    /// `list` is the segment, and `start` its position in the sorted list.
    pub fn new(list: &[Listed<'_>], start: usize, units: &[Unit]) -> Self {
        let footprint = |unit: &Unit| {
            list[unit.nodes.clone()]
                .iter()
                .fold(Footprint::default(), |all, it| all.with(it.requirements))
        };
        let footprints: Vec<Footprint> = units.iter().map(footprint).collect();
        let mut waits = Self {
            gates: Vec::new(),
            gate_of: Vec::new(),
            followers: vec![Vec::new(); units.len()],
        };
        let mut known = KeyMap::<Vec<usize>, usize>::default();
        // By unit, all that end before it starts.
        let mut ancestors: Vec<Bits> = Vec::new();
        for (then, unit) in units.iter().enumerate() {
            let (later, mut stated) = (&list[unit.nodes.clone()], Bits::default());
            later.iter().for_each(|it| stated.extend(&it.stated.earlier));
            let conflict = |first: usize| {
                later
                    .iter()
                    .any(|it| conflicts(list[first].requirements, it.requirements).next().is_some())
            };
            let (mut direct, mut all) = (Vec::new(), Bits::default());
            for first in (0..then).rev() {
                let nodes = || units[first].nodes.clone();
                if !all.has(first)
                    && (nodes().any(|at| stated.has(start + at))
                        || footprints[first].may_conflict(footprints[then])
                            && nodes().any(conflict))
                {
                    direct.push(first);
                    all.insert(first);
                    all.extend(&ancestors[first]);
                }
            }
            ancestors.push(all);
            let gate = *known.entry(direct).or_insert_with_key(|direct| {
                direct.iter().for_each(|&first| waits.followers[first].push(waits.gates.len()));
                waits.gates.push(Gate { waits: direct.len(), opens: Vec::new() });
                waits.gates.len() - 1
            });
            waits.gates[gate].opens.push(then);
            waits.gate_of.push(gate);
        }
        waits
    }

    /// Whether each unit waits for the one before it.
    pub fn is_chain(&self) -> bool {
        (1..self.gate_of.len()).all(|at| self.followers[at - 1].contains(&self.gate_of[at]))
    }
}
