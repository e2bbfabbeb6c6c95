//! The way to one goal from every node, found a little at a time and repaired after a change.
//!
//! This is Lifelong Planning A* without a heuristic. Each node's cost follows from neighbours that
//! cost strictly less, so there is one solution, and a field that is complete has it whatever its
//! history. A snapshot can therefore leave a complete field out. Until then, a node keeps the flow
//! that it last had, and its agents walk on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize, Serializer};

use super::pages::{Node, Pages};

pub(super) const UNREACHED: u32 = u32::MAX;

/// No link costs more in a field, so that a way over some dozens of the dearest still has a cost.
pub(super) const MOST_STEP: u32 = 1 << 26;

/// What a node tells its agents, in the form of its grid or mesh.
pub(super) type FlowWords = [u32; 2];

/// A grid or a mesh with a goal on it.
pub(super) trait FlowGraph {
    /// How many steps of a budget it takes to look at one of its nodes.
    const STEPS: u64;

    /// The node's cost, from the costs and the flows of its neighbours. It is more than that of each
    /// neighbour that it depends on.
    fn cost(&self, field: &Field, node: Node) -> u32;

    /// The flow of a node that has that cost.
    fn flow(&self, field: &Field, node: Node, cost: u32) -> FlowWords;

    /// Lists the nodes that can depend on this one.
    fn dependents(&self, node: Node, found: &mut Vec<Node>);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Field {
    costs: Pages<1>,
    flows: Pages<2>,
    /// The nodes that a change has touched, and that are yet to be queued.
    touched: Vec<Node>,
    /// The nodes whose cost or flow may be wrong, as a cost in the high half and the node in the low.
    #[serde(serialize_with = "in_order")]
    queue: BinaryHeap<Reverse<u64>>,
    /// The pages that may have flows from which no way leads any more.
    unswept: Vec<u32>,
}

fn in_order<S: Serializer>(queue: &BinaryHeap<Reverse<u64>>, to: S) -> Result<S::Ok, S::Error> {
    queue.clone().into_sorted_vec().serialize(to)
}

impl Field {
    pub fn new(goal: Node) -> Self {
        Self { touched: vec![goal], ..Self::default() }
    }

    #[inline(always)]
    pub fn cost(&self, node: Node) -> u32 {
        self.costs.get(node)[0]
    }

    #[inline(always)]
    pub fn flow(&self, node: Node) -> Option<FlowWords> {
        Some(self.flows.get(node)).filter(|flow| *flow != Pages::EMPTY)
    }

    /// Roughly how many nodes have a flow.
    pub fn size(&self) -> usize {
        self.flows.capacity()
    }

    pub fn is_complete(&self) -> bool {
        self.touched.is_empty() && self.queue.is_empty() && self.unswept.is_empty()
    }

    /// Has these nodes looked at again, and whatever then turns out to depend on them.
    pub fn touch(&mut self, nodes: &[Node]) {
        self.touched.extend(nodes);
    }

    /// Has every cost found anew, which is quicker than a repair of most of them.
    pub fn restart(&mut self, goal: Node) {
        self.costs.clear();
        self.queue.clear();
        (self.touched, self.unswept) = (vec![goal], self.flows.numbers());
    }

    /// Works until it is complete or has taken that many steps, and returns the steps taken.
    pub fn advance<G: FlowGraph>(&mut self, graph: &G, most_steps: u64) -> u64 {
        let mut dependents = Vec::new();
        for steps in (0..most_steps).step_by(G::STEPS as usize) {
            if let Some(node) = self.touched.pop() {
                self.enqueue(graph, node);
            } else if let Some(Reverse(entry)) = self.queue.pop() {
                let (key, node) = ((entry >> 32) as u32, entry as Node);
                if self.update(graph, node, key) {
                    graph.dependents(node, &mut dependents);
                    while let Some(dependent) = dependents.pop() {
                        if self.cost(dependent) > key {
                            self.enqueue(graph, dependent);
                        }
                    }
                }
            } else if let Some(page) = self.unswept.pop() {
                self.flows.edit(page, |node, flow| {
                    if self.costs.get(node) == [UNREACHED] {
                        *flow = Pages::EMPTY;
                    }
                });
            } else {
                return steps;
            }
        }
        most_steps
    }

    #[inline(always)]
    fn enqueue(&mut self, graph: &impl FlowGraph, node: Node) {
        let key = self.cost(node).min(graph.cost(self, node));
        if key != UNREACHED {
            self.queue.push(Reverse(u64::from(key) << 32 | u64::from(node)));
        }
    }

    /// Brings a node from the queue up to date, and says whether that changed it.
    #[inline(always)]
    fn update(&mut self, graph: &impl FlowGraph, node: Node, key: u32) -> bool {
        let old = self.cost(node);
        if old < key {
            return false;
        }
        let new = graph.cost(self, node);
        if old.min(new) != key {
            return false;
        }
        if new > old {
            // Its neighbours may owe their costs to it, so it waits until they have been put right.
            *self.costs.get_mut(node) = [UNREACHED];
            let page = node / super::pages::PAGE;
            self.unswept.extend((self.unswept.last() != Some(&page)).then_some(page));
            self.enqueue(graph, node);
            return true;
        }
        let flow = graph.flow(self, node, new);
        *self.costs.get_mut(node) = [new];
        std::mem::replace(self.flows.get_mut(node), flow) != flow || new != old
    }
}

/// What a crowd adds to the cost of a metre in each node.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Congestion(Pages<1>);

impl Congestion {
    #[inline(always)]
    pub fn at(&self, node: Node) -> f32 {
        // An empty node is not a number, which this turns into zero.
        let cost = f32::from_bits(self.0.get(node)[0]);
        if cost > 0.0 { cost.min(1000.0) } else { 0.0 }
    }

    #[inline]
    pub fn add(&mut self, node: Node, cost: f32) {
        if cost > 0.0 {
            *self.0.get_mut(node) = [(self.at(node) + cost).to_bits()];
        }
    }

    /// Keeps that share of each cost, and drops those that no longer matter.
    pub fn fade(&mut self, share: f32) {
        for page in self.0.numbers() {
            self.0.edit(page, |_, bits| {
                let cost = f32::from_bits(bits[0]);
                *bits = if cost > 1e-4 { [(cost * share).to_bits()] } else { Pages::EMPTY };
            });
        }
    }
}
