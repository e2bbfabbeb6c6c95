//! Sorting the processors by their stated order, with ties broken by the order of adding.
//!
//! A group is two vertices, its start and its end, with its members in between. So an order
//! against a group costs one edge, and a cycle through groups is an ordinary cycle.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::bits::Bits;
use super::registry::{Member, Order};
use crate::meta::KeyMap;
use crate::processor::{Label, Options};
use crate::{Error, Phase};

/// The processors in the order that one thread would run them.
#[derive(Default)]
pub(super) struct Sorted {
    /// Positions in the list that was given.
    pub list: Vec<usize>,
    /// The same, with the groups' vertices among them.
    vertices: Vec<usize>,
    next: Vec<Vec<(usize, bool)>>,
}

/// Those that are stated to run before one processor, directly or through groups, as positions in the
/// sorted list.
#[derive(Clone, Default)]
pub(super) struct Stated {
    pub earlier: Bits,
    /// Those of them with a flush in between.
    pub flushed: Bits,
}

impl Sorted {
    /// For each processor, in the sorted order.
    pub fn stated(&self) -> Vec<Stated> {
        let (mut by_vertex, mut sorted) = (vec![Stated::default(); self.next.len()], Vec::new());
        for &vertex in &self.vertices {
            let mut passed = std::mem::take(&mut by_vertex[vertex]);
            if vertex < self.list.len() {
                sorted.push(std::mem::take(&mut passed));
                passed.earlier.insert(sorted.len() - 1);
            }
            for &(next, flush) in &self.next[vertex] {
                by_vertex[next].earlier.extend(&passed.earlier);
                by_vertex[next].flushed.extend(if flush {
                    &passed.earlier
                } else {
                    &passed.flushed
                });
            }
        }
        sorted
    }
}

struct Vertices<'a> {
    members: &'a [&'a Member],
    /// The nth group's vertices follow the members', at `2n` and `2n + 1`.
    groups: Vec<Label>,
    /// The first and the last vertex of each processor and group.
    ends: KeyMap<TypeId, (usize, usize)>,
    next: Vec<Vec<(usize, bool)>>,
}

impl Vertices<'_> {
    /// `None` for a processor that was not added.
    fn ends_of(&mut self, label: Label) -> Option<(usize, usize)> {
        if let Some(&ends) = self.ends.get(&label.id) {
            return Some(ends);
        }
        let options = (label.group)()?;
        let (start, end) = (self.next.len(), self.next.len() + 1);
        self.groups.push(label);
        self.ends.insert(label.id, (start, end));
        self.next.extend([vec![(end, false)], Vec::new()]);
        self.enclose((start, end), options.group);
        self.state(label, options);
        Some((start, end))
    }

    fn enclose(&mut self, (first, last): (usize, usize), group: Option<Label>) {
        if let Some((start, end)) = group.and_then(|group| self.ends_of(group)) {
            self.next[start].push((first, false));
            self.next[last].push((end, false));
        }
    }

    fn state(&mut self, own: Label, options: &Options) {
        options
            .before
            .iter()
            .for_each(|&then| self.order(Order { first: own, then, flush: false }));
        options
            .after
            .iter()
            .for_each(|&first| self.order(Order { first, then: own, flush: false }));
        options
            .after_flush
            .iter()
            .for_each(|&first| self.order(Order { first, then: own, flush: true }));
    }

    fn order(&mut self, Order { first, then, flush }: Order) {
        if let (Some((_, from)), Some((to, _))) = (self.ends_of(first), self.ends_of(then)) {
            self.next[from].push((to, flush));
        }
    }

    fn phase(&self, vertex: usize) -> Option<Phase> {
        self.members.get(vertex).map(|member| member.phase)
    }

    fn chain(&self, path: &[usize]) -> String {
        let name = |&vertex: &usize| match vertex.checked_sub(self.members.len()) {
            None => format!("`{}`", self.members[vertex].runs.label.name()),
            Some(nth) => format!(
                "the {} of group `{}`",
                ["start", "end"][nth % 2],
                self.groups[nth / 2].name()
            ),
        };
        path.iter().map(name).collect::<Vec<_>>().join(" -> ")
    }

    /// A shortest path of at least one edge from `from` to a vertex that is a `goal`.
    fn path(&self, from: usize, goal: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        let mut came_from = vec![None; self.next.len()];
        let mut queue = VecDeque::from([from]);
        while let Some(vertex) = queue.pop_front() {
            for &(next, _) in &self.next[vertex] {
                if goal(next) {
                    let back = std::iter::successors(Some(vertex), |&at| {
                        came_from[at].filter(|_| at != from)
                    });
                    let mut path: Vec<usize> = std::iter::once(next).chain(back).collect();
                    path.reverse();
                    return Some(path);
                }
                if came_from[next].is_none() {
                    came_from[next] = Some(vertex);
                    queue.push_back(next);
                }
            }
        }
        None
    }

    fn sort(&self) -> Result<Vec<usize>, Error> {
        let mut waits = vec![0_usize; self.next.len()];
        self.next.iter().flatten().for_each(|&(to, _)| waits[to] += 1);
        // A group's vertex has no phase, and so goes as soon as it can.
        let key = |vertex: usize| Reverse((self.phase(vertex), vertex));
        let mut ready: BinaryHeap<_> =
            (0..waits.len()).filter(|&vertex| waits[vertex] == 0).map(key).collect();
        let mut sorted = Vec::new();
        while let Some(Reverse((_, vertex))) = ready.pop() {
            sorted.push(vertex);
            for &(next, _) in &self.next[vertex] {
                waits[next] -= 1;
                ready.extend((waits[next] == 0).then(|| key(next)));
            }
        }
        let mut stuck = (0..waits.len()).filter(|&vertex| waits[vertex] > 0);
        match stuck.find_map(|vertex| self.path(vertex, |other| other == vertex)) {
            Some(cycle) => Err(Error::Cycle { chain: self.chain(&cycle) }),
            None => Ok(sorted),
        }
    }

    /// Refuses an order that puts a processor before one of an earlier phase.
    fn check_phases(&self, sorted: &[usize]) -> Result<(), Error> {
        // By vertex, the processor of the latest phase among those that precede it.
        let mut latest: Vec<Option<(Phase, usize)>> = vec![None; self.next.len()];
        for &then in sorted {
            let own = self.phase(then).map(|phase| (phase, then));
            if let Some(((_, first), _)) = latest[then].zip(own).filter(|(a, b)| a.0 > b.0) {
                let chain = self.chain(&self.path(first, |it| it == then).unwrap_or_default());
                let [first, second] = [first, then]
                    .map(|at| (self.members[at].runs.label.name(), self.members[at].phase));
                return Err(Error::PhaseOrder { chain, first, second });
            }
            for &(next, _) in &self.next[then] {
                latest[next] = latest[next].max(own.or(latest[then]));
            }
        }
        Ok(())
    }
}

pub(super) fn sort(members: &[&Member], orders: &[Order]) -> Result<Sorted, Error> {
    let labels = members
        .iter()
        .enumerate()
        .flat_map(|(at, it)| [it.added, it.runs].map(|it| (it.label.id, (at, at))));
    let mut vertices = Vertices {
        members,
        groups: Vec::new(),
        ends: labels.collect(),
        next: vec![Vec::new(); members.len()],
    };
    for (at, member) in members.iter().enumerate() {
        vertices.enclose((at, at), member.group);
        vertices.state(member.added.label, &member.added.options);
    }
    orders.iter().for_each(|&order| vertices.order(order));

    let sorted = vertices.sort()?;
    vertices.check_phases(&sorted)?;
    let list = sorted.iter().copied().filter(|&vertex| vertex < members.len()).collect();
    Ok(Sorted { list, vertices: sorted, next: vertices.next })
}
