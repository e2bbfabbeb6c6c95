//! The dependency graph: the stated orders, and the conflicts turned the way of the sorted list.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::order::Sorted;
use crate::meta::{Kind, TypeInfo};
use crate::processor::Runner;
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
    names: (String, String),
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
    processors: Vec<(Phase, String)>,
    /// Ordered by the one that waits.
    edges: Vec<Edge>,
}

impl Graph {
    /// `processors` are in the order that `sorted` was made from.
    pub(super) fn new(processors: &[(Phase, &Runner)], sorted: &Sorted) -> Self {
        let list: Vec<(Phase, &Runner)> = sorted.list.iter().map(|&at| processors[at]).collect();
        let mut position = vec![0; list.len()];
        sorted.list.iter().enumerate().for_each(|(nth, &at)| position[at] = nth);
        let mut stated = BTreeMap::<(usize, usize), bool>::new();
        for &(first, then, flush) in &sorted.stated {
            *stated.entry((position[first], position[then])).or_default() |= flush;
        }

        let names: Vec<String> =
            list.iter().map(|(_, runner)| runner.definition.label.name()).collect();
        // For each processor, those that a chain of stated orders puts before it.
        let mut preceded_by: Vec<Vec<bool>> = Vec::new();
        let mut edges = Vec::new();
        for (then, &(phase, later)) in list.iter().enumerate() {
            let mut preceding = vec![false; then];
            for first in (0..then).rev().take_while(|&first| list[first].0 == phase) {
                let (earlier, mut reasons) = (list[first].1, Vec::new());
                if let Some(&flush) = stated.get(&(first, then)) {
                    reasons.push(if flush { Reason::Flush } else { Reason::Stated });
                    preceding[first] = true;
                    preceding
                        .iter_mut()
                        .zip(&preceded_by[first])
                        .for_each(|(own, other)| *own |= other);
                }
                reasons.extend((earlier.exclusive || later.exclusive).then_some(Reason::Exclusive));
                let found = conflicts(&earlier.requirements, &later.requirements).into_iter();
                reasons.extend(found.map(|(info, first, then)| Reason::Conflict {
                    info,
                    first,
                    then,
                }));
                let matters = |reason: &Reason| !matches!(reason, Reason::Conflict { info, .. } if info.kind == Kind::Signal);
                if !reasons.is_empty() {
                    let ambiguous = !preceding[first] && reasons.iter().any(matters);
                    let names = (names[first].clone(), names[then].clone());
                    edges.push(Edge { ends: (first, then), names, reasons, ambiguous });
                }
            }
            preceded_by.push(preceding);
        }
        edges.sort_by_key(|edge| (edge.ends.1, edge.ends.0));
        Self { processors: list.iter().map(|(phase, _)| *phase).zip(names).collect(), edges }
    }

    /// The phase and the name of each processor, in the order that one thread runs them.
    pub fn processors(&self) -> impl Iterator<Item = (Phase, &str)> {
        self.processors.iter().map(|(phase, name)| (*phase, name.as_str()))
    }

    /// Every edge.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The pairs that conflict and have no stated order, so that the order of adding decides.
    pub fn ambiguities(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.ambiguous)
    }

    /// The graph in Graphviz's DOT language: a box for each phase, and ambiguous edges dashed.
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
        dot + "}\n"
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut edges, mut last_phase) = (self.edges.iter().peekable(), None);
        for (nth, (phase, name)) in self.processors().enumerate() {
            if last_phase.replace(phase) != Some(phase) {
                writeln!(f, "{phase}")?;
            }
            writeln!(f, "  {name}")?;
            while let Some(edge) = edges.next_if(|edge| edge.ends.1 == nth) {
                writeln!(f, "    after {} ({})", edge.first(), edge.why())?;
            }
        }
        Ok(())
    }
}
