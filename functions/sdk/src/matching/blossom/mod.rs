//! Maximum-weight matching in a general graph: Edmonds' blossom method, with duals.
//!
//! Every edge satisfies `dual(a) + dual(b) + duals of the blossoms around both >= weight`, with
//! equality on matched edges. The matching is the heaviest once every unmatched vertex has a dual
//! of zero. Each search brings that about for one vertex, so edges can be added between searches.

mod forest;
mod search;

use std::collections::BinaryHeap;

use forest::Forest;

const NONE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Edge {
    a: usize,
    b: usize,
    weight: i64,
}

pub(super) struct Matcher {
    forest: Forest,
    edges: Vec<Edge>,
    edges_at: Vec<Vec<usize>>,
    events: BinaryHeap<search::Event>,
    /// When and how the current search ends, unless something comes sooner.
    end: (i64, search::End),
    edges_seen: u64,
}

/// A vertex, in an order that keeps each blossom's vertices together.
pub(super) struct Priced {
    pub vertex: usize,
    pub dual: i64,
    /// The duals of the blossoms that hold both this vertex and the one before it.
    pub shared: i64,
}

impl Matcher {
    /// Any starting duals from zero up will do; the nearer the final ones, the less work.
    pub(super) fn new(duals: Vec<i64>) -> Self {
        Self {
            edges: Vec::new(),
            edges_at: vec![Vec::new(); duals.len()],
            events: BinaryHeap::new(),
            end: (i64::MAX, search::End::Retire(NONE)),
            edges_seen: 0,
            forest: Forest::new(duals),
        }
    }

    /// Adds an edge. Its weight must be even, which keeps every dual whole.
    pub(super) fn add_edge(&mut self, a: usize, b: usize, weight: i64) {
        self.edges_at[a].push(self.edges.len());
        self.edges_at[b].push(self.edges.len());
        self.edges.push(Edge { a, b, weight });
        if self.slack(self.edges.len() - 1) < 0 {
            self.forest.isolate(a);
            let shortfall = -self.slack(self.edges.len() - 1);
            if shortfall > 0 {
                self.forest.raise_dual(a, shortfall);
            }
        }
    }

    /// Makes the matching the heaviest for the edges so far, unless `work` reaches `limit` first.
    /// The matching is a valid one either way.
    pub(super) fn solve(&mut self, limit: u64) {
        for root in 0..self.edges_at.len() {
            if self.mate(root).is_none() && self.forest.dual(root) > 0 {
                if self.work() > limit {
                    return;
                }
                self.search(root);
            }
        }
    }

    /// Steps taken so far.
    pub(super) fn work(&self) -> u64 {
        self.edges_seen + self.forest.vertices_seen
    }

    pub(super) fn mate(&self, vertex: usize) -> Option<usize> {
        Some(self.forest.mate[vertex]).filter(|&mate| mate != NONE)
    }

    /// The duals, for checking edges that the graph does not have yet.
    pub(super) fn prices(&self) -> Vec<Priced> {
        self.forest.prices()
    }

    /// Leaves out blossom duals, so it holds for edges between outermost nodes.
    fn slack(&self, edge: usize) -> i64 {
        let Edge { a, b, weight } = self.edges[edge];
        self.forest.dual(a) + self.forest.dual(b) - weight
    }
}
