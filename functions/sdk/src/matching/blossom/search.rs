//! One search: an alternating tree grows from an unmatched vertex as the duals move.

use std::cmp::Reverse;

use super::{Edge, Matcher, NONE, forest::Label};

pub(super) type Event = (Reverse<i64>, Due);

/// What may happen at an event's time. It is checked again then, as labels change meanwhile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Due {
    BlossomSpent(usize),
    EdgeTight(usize),
}

#[derive(Clone, Copy)]
pub(super) enum End {
    /// An outer vertex's dual reaches zero, so it can be the one left unmatched.
    Retire(usize),
    /// An edge joins an outer vertex to a node with an unmatched base.
    Augment(usize, usize),
}

impl Matcher {
    pub(super) fn search(&mut self, root: usize) {
        self.end = (i64::MAX, End::Retire(root));
        let mut fresh = Vec::new();
        self.make_outer(self.forest.top(root), &mut fresh);
        loop {
            while let Some(vertex) = fresh.pop() {
                self.scan(vertex);
            }
            let Some((Reverse(time), due)) = self.events.pop() else { break };
            if time >= self.end.0 {
                break;
            }
            self.forest.now = time;
            self.edges_seen += 2;
            match due {
                Due::EdgeTight(edge) => self.follow(edge, &mut fresh),
                Due::BlossomSpent(node) => self.expand(node, &mut fresh),
            }
        }
        self.forest.now = self.end.0;
        match self.end.1 {
            End::Retire(vertex) => self.flip_to_root(vertex, NONE),
            End::Augment(outer, other) => {
                self.flip_to_root(outer, other);
                self.forest.rebase(self.forest.top(other), other);
                self.forest.mate[other] = outer;
            }
        }
        self.events.clear();
        self.forest.clear_labels();
    }

    /// Schedules what follows from a vertex having become outer or unreached.
    fn scan(&mut self, vertex: usize) {
        let now = self.forest.now;
        if self.forest.label(vertex) == Label::Outer {
            self.end_by(now + self.forest.dual(vertex), End::Retire(vertex));
        }
        self.edges_seen += self.edges_at[vertex].len() as u64;
        for place in 0..self.edges_at[vertex].len() {
            let edge = self.edges_at[vertex][place];
            let Some((outer, other)) = self.closing(edge) else { continue };
            let slack = self.slack(edge);
            if self.forest.label(other) == Label::Outer {
                self.schedule(now + slack / 2, Due::EdgeTight(edge));
            } else if self.mate(self.forest.base(self.forest.top(other))).is_none() {
                self.end_by(now + slack, End::Augment(outer, other));
            } else {
                self.schedule(now + slack, Due::EdgeTight(edge));
            }
        }
    }

    /// The ends of an edge whose slack is shrinking, an outer one first.
    fn closing(&self, edge: usize) -> Option<(usize, usize)> {
        let Edge { a, b, .. } = self.edges[edge];
        let (at_a, at_b) = (self.forest.label(a), self.forest.label(b));
        let closing = (at_a as i8 + at_b as i8) < 0 && self.forest.top(a) != self.forest.top(b);
        closing.then_some(if at_a == Label::Outer { (a, b) } else { (b, a) })
    }

    fn end_by(&mut self, time: i64, end: End) {
        if time < self.end.0 {
            self.end = (time, end);
        }
    }

    fn schedule(&mut self, time: i64, due: Due) {
        if time < self.end.0 {
            self.events.push((Reverse(time), due));
        }
    }

    fn make_outer(&mut self, node: usize, fresh: &mut Vec<usize>) {
        self.forest.set_label(node, Label::Outer, (0, 0));
        self.forest.vertices(node, fresh);
    }

    fn make_inner(&mut self, entry: (usize, usize)) {
        let node = self.forest.top(entry.1);
        self.forest.set_label(node, Label::Inner, entry);
        if let Some(dual) = self.forest.blossom_dual(node) {
            self.schedule(self.forest.now + dual / 2, Due::BlossomSpent(node));
        }
    }

    fn follow(&mut self, edge: usize, fresh: &mut Vec<usize>) {
        let Some((outer, other)) = self.closing(edge).filter(|_| self.slack(edge) == 0) else {
            return;
        };
        if self.forest.label(other) == Label::Outer {
            self.shrink(outer, other, fresh);
        } else {
            self.make_inner((outer, other));
            let mate = self.forest.mate[self.forest.base(self.forest.top(other))];
            self.make_outer(self.forest.top(mate), fresh);
        }
    }

    /// The tree edges from a vertex up to the root.
    fn path_up(&mut self, mut vertex: usize) -> Vec<(usize, usize)> {
        let mut path = Vec::new();
        while let Some(edge) = self.forest.edge_up(self.forest.top(vertex)) {
            path.push(edge);
            vertex = edge.1;
        }
        self.edges_seen += path.len() as u64;
        path
    }

    /// Wraps the cycle that an edge between two outer vertices closes.
    fn shrink(&mut self, a: usize, b: usize, fresh: &mut Vec<usize>) {
        let (mut from_a, mut from_b) = (self.path_up(a), self.path_up(b));
        while !from_a.is_empty() && from_a.last() == from_b.last() {
            from_a.pop();
            from_b.pop();
        }
        let down = from_a.iter().rev().map(|&(lower, upper)| (upper, lower));
        let links: Vec<_> = down.chain([(a, b)]).chain(from_b).collect();
        for &(vertex, _) in &links {
            if self.forest.label(vertex) == Label::Inner {
                self.forest.vertices(self.forest.top(vertex), fresh);
            }
        }
        let children = links.iter().map(|&(vertex, _)| self.forest.top(vertex)).collect();
        self.forest.wrap(children, links);
    }

    /// Opens an inner blossom whose dual is spent. The tree keeps the even path through it.
    fn expand(&mut self, node: usize, fresh: &mut Vec<usize>) {
        if self.forest.blossom_dual(node) != Some(0)
            || self.forest.label(self.forest.base(node)) != Label::Inner
        {
            return;
        }
        let Some((own, outer)) = self.forest.edge_up(node) else { return };
        let (children, links) = self.forest.open(node);
        let entered = self.forest.top(own);
        let place = children.iter().position(|&child| child == entered).unwrap_or(0);
        self.make_inner((outer, own));
        if place % 2 == 1 {
            links[place + 1..].iter().step_by(2).for_each(|&link| self.extend_tree(link));
        } else {
            links[..place].iter().step_by(2).for_each(|&(to, from)| self.extend_tree((from, to)));
        }
        for child in children {
            if self.forest.label(self.forest.base(child)) != Label::Inner {
                self.forest.vertices(child, fresh);
            }
        }
    }

    fn extend_tree(&mut self, (outer, inner): (usize, usize)) {
        self.forest.set_label(self.forest.top(outer), Label::Outer, (0, 0));
        self.make_inner((outer, inner));
    }

    /// Gives an outer vertex a new mate, and swaps matched with unmatched edges up to the root.
    fn flip_to_root(&mut self, mut vertex: usize, mut mate: usize) {
        loop {
            let node = self.forest.top(vertex);
            let above = self.forest.edge_up(node).map(|(_, inner)| self.forest.top(inner));
            self.forest.rebase(node, vertex);
            self.forest.mate[vertex] = mate;
            let Some((own, outer)) = above.and_then(|inner| self.forest.edge_up(inner)) else {
                return;
            };
            self.forest.rebase(self.forest.top(own), own);
            self.forest.mate[own] = outer;
            (vertex, mate) = (outer, own);
        }
    }
}
