//! The dependency graph: the stated orders, and the conflicts turned the way of the sorted list.

use std::fmt::{self, Write};
use std::sync::Arc;

use super::Fusion;
use super::bits::Bits;
use super::layout::{Listed, Placement};
use crate::meta::{Kind, TypeInfo};

use crate::requirement::conflicts;
use crate::{Phase, Usage};

/// Why one processor waits for another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The order was stated, for them or for their groups.
    Stated,
    /// The order was stated, with a flush in between.
    Flush,
    /// One of them takes `&mut World`.
    Exclusive,
    /// Both use a type in ways that cannot overlap.
    #[non_exhaustive]
    Conflict {
        /// The type.
        info: &'static TypeInfo,
        /// What the first does with it.
        first: Usage,
        /// What the second does with it.
        then: Usage,
    },
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = |usage: &Usage| {
            if matches!(usage, Usage::Write | Usage::Concurrent) { "write" } else { "read" }
        };
        match self {
            Self::Stated => f.write_str("stated order"),
            Self::Flush => f.write_str("stated order, with a flush"),
            Self::Exclusive => f.write_str("&mut World"),
            Self::Conflict { info, .. } if info.kind == Kind::Signal => {
                write!(f, "both receive {}", info.name())
            }
            Self::Conflict { info, first, then } => {
                write!(f, "{}: {}, then {}", info.name(), noun(first), noun(then))
            }
        }
    }
}

/// One processor waits for another in the same phase.
#[derive(Clone, Debug)]
pub struct Edge {
    /// Positions in the graph's list.
    pub(super) ends: (usize, usize),
    names: (Arc<str>, Arc<str>),
    reasons: Vec<Reason>,
    ambiguous: bool,
}

impl Edge {
    /// The name of the processor that runs first.
    pub fn first(&self) -> &str {
        &self.names.0
    }

    /// The name of the processor that waits.
    pub fn then(&self) -> &str {
        &self.names.1
    }

    /// The positions of the two in [`Graph::processors`], whose names may be equal.
    pub fn positions(&self) -> (usize, usize) {
        self.ends
    }

    /// Whether it is one of the [`Graph::ambiguities`].
    pub fn is_ambiguous(&self) -> bool {
        self.ambiguous
    }

    /// Why it waits.
    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    fn why(&self) -> String {
        self.reasons.iter().map(Reason::to_string).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {} ({})", self.first(), self.then(), self.why())
    }
}

/// The processors of a simulation, and which waits for which. `Display` prints it as text.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    processors: Vec<(Phase, Arc<str>)>,
    /// Ordered by the one that waits.
    edges: Vec<Edge>,
    fusions: Vec<Fusion>,
}

impl Graph {
    pub(super) fn new(list: &[Listed<'_>], placements: &[Placement]) -> Self {
        let names: Vec<Arc<str>> = list.iter().map(|it| it.member.name.as_str().into()).collect();
        // For each processor, those that a chain of stated orders puts before it.
        let mut preceded_by: Vec<Bits> = Vec::new();
        let mut edges = Vec::new();
        for (then, later) in list.iter().enumerate() {
            let (mut preceding, start) = (Bits::default(), edges.len());
            let in_phase = |&first: &usize| list[first].member.phase == later.member.phase;
            for first in (0..then).rev().take_while(in_phase) {
                let (earlier, mut reasons) = (list[first], Vec::new());
                if later.stated.earlier.has(first) {
                    let flush = later.stated.flushed.has(first);
                    reasons.push(if flush { Reason::Flush } else { Reason::Stated });
                    preceding.insert(first);
                    preceding.extend(&preceded_by[first]);
                }
                reasons.extend((earlier.exclusive || later.exclusive).then_some(Reason::Exclusive));
                for conflict in conflicts(earlier.requirements, later.requirements) {
                    let [first, then] = conflict.usages();
                    let reason = Reason::Conflict { info: conflict.info, first, then };
                    reasons.extend((!reasons.contains(&reason)).then_some(reason));
                }
                let matters = |reason: &Reason| !matches!(reason, Reason::Conflict { info, .. } if info.kind == Kind::Signal);
                if !reasons.is_empty() {
                    let ambiguous = !preceding.has(first) && reasons.iter().any(matters);
                    let names = (names[first].clone(), names[then].clone());
                    edges.push(Edge { ends: (first, then), names, reasons, ambiguous });
                }
            }
            edges[start..].reverse();
            preceded_by.push(preceding);
        }
        let fusions =
            (0..list.len()).filter_map(|at| Fusion::new(list, at, placements[at].obstacle));
        let processors = list.iter().map(|it| it.member.phase).zip(names).collect();
        Self { processors, edges, fusions: fusions.collect() }
    }

    /// The phase and the name of each processor, in the order that one thread runs them.
    pub fn processors(&self) -> impl Iterator<Item = (Phase, &str)> {
        self.processors.iter().map(|(phase, name)| (*phase, &**name))
    }

    /// Every edge, ordered by the processor that waits.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The pairs that conflict and have no stated order, so that the order of adding decides.
    pub fn ambiguities(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.ambiguous)
    }

    /// One for each pair of neighbours in a phase of which at least one is `parallel`, in their order.
    pub fn fusions(&self) -> &[Fusion] {
        &self.fusions
    }

    /// The graph in Graphviz's DOT language: a box for each phase, ambiguous edges dashed, and a thick
    /// line between fused processors.
    pub fn to_dot(&self) -> String {
        let quoted =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let mut dot = String::from("digraph schedule {\n    node [shape=box];\n");
        let numbered: Vec<_> = self.processors().enumerate().collect();
        // Writing to a string cannot fail.
        for phase in numbered.chunk_by(|a, b| a.1.0 == b.1.0) {
            let _ =
                writeln!(dot, "    subgraph cluster_{0} {{\n        label=\"{0}\";", phase[0].1.0);
            for (nth, (_, name)) in phase {
                let _ = writeln!(dot, "        p{nth} [label={}];", quoted(name));
            }
            dot.push_str("    }\n");
        }
        for edge in &self.edges {
            let (style, (first, then)) =
                (if edge.ambiguous { ", style=dashed" } else { "" }, edge.ends);
            let _ =
                writeln!(dot, "    p{first} -> p{then} [label={}{style}];", quoted(&edge.why()));
        }
        for then in self.fusions.iter().filter(|it| it.is_fused()).map(Fusion::position) {
            let _ =
                writeln!(dot, "    p{} -> p{then} [label=fused, style=bold, dir=none];", then - 1);
        }
        dot + "}\n"
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut edges, mut last_phase) = (self.edges.iter().peekable(), None);
        let mut fusions = self.fusions.iter().peekable();
        for (nth, (phase, name)) in self.processors().enumerate() {
            if last_phase.replace(phase) != Some(phase) {
                writeln!(f, "{phase}")?;
            }
            writeln!(f, "  {name}")?;
            while let Some(edge) = edges.next_if(|edge| edge.ends.1 == nth) {
                writeln!(f, "    after {} ({})", edge.first(), edge.why())?;
            }
            if let Some(fusion) = fusions.next_if(|it| it.position() == nth) {
                writeln!(f, "    {fusion}")?;
            }
        }
        Ok(())
    }
}
