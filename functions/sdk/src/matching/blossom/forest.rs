//! The matching, the nested blossoms and their duals.

use super::{NONE, Priced};

/// A node's place in the search tree. The value is how fast its vertices' duals change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    Outer = -1,
    Unreached = 0,
    Inner = 1,
}

/// A vertex, or a blossom: an odd cycle of nodes that begins with the one holding its base.
#[derive(Clone, Default)]
struct Node {
    parent: usize,
    base: usize,
    size: usize,
    /// The vertex that stands for this node while it is outermost. It is the largest child's, so
    /// that wrapping and opening a blossom touch only the vertices of its other children.
    leader: usize,
    dual: i64,
    children: Vec<usize>,
    /// Link `i` runs from child `i` to the next. The odd links are matched.
    links: Vec<(usize, usize)>,
}

/// The state of an outermost node, kept under its leader.
#[derive(Clone, Copy)]
struct Outermost {
    node: usize,
    label: Label,
    /// Every dual inside has moved by `offset + label * now`.
    offset: i64,
    /// For an inner node, the edge that reached it: from an outer vertex to one of its own.
    entry: (usize, usize),
}

pub(super) struct Forest {
    pub mate: Vec<usize>,
    /// How far the duals have moved in this search.
    pub now: i64,
    pub vertices_seen: u64,
    duals: Vec<i64>,
    leaders: Vec<usize>,
    outermost: Vec<Outermost>,
    /// The vertices, then the blossoms.
    nodes: Vec<Node>,
    unused: Vec<usize>,
    labelled: Vec<usize>,
}

impl Forest {
    pub(super) fn new(duals: Vec<i64>) -> Self {
        let vertices = 0..duals.len();
        let node = |v| Node { parent: NONE, base: v, size: 1, leader: v, ..Node::default() };
        let alone = |node| Outermost { node, label: Label::Unreached, offset: 0, entry: (0, 0) };
        Self {
            mate: vec![NONE; duals.len()],
            now: 0,
            vertices_seen: 0,
            leaders: vertices.clone().collect(),
            outermost: vertices.clone().map(alone).collect(),
            nodes: vertices.map(node).collect(),
            unused: Vec::new(),
            labelled: Vec::new(),
            duals,
        }
    }

    /// The outermost node around a vertex.
    pub(super) fn top(&self, vertex: usize) -> usize {
        self.outermost[self.leaders[vertex]].node
    }

    pub(super) fn label(&self, vertex: usize) -> Label {
        self.outermost[self.leaders[vertex]].label
    }

    pub(super) fn base(&self, node: usize) -> usize {
        self.nodes[node].base
    }

    pub(super) fn dual(&self, vertex: usize) -> i64 {
        self.duals[vertex] + self.shift(self.leaders[vertex])
    }

    /// The dual of an outermost blossom, or `None` for any other node.
    pub(super) fn blossom_dual(&self, node: usize) -> Option<i64> {
        let Node { parent, leader, dual, ref children, .. } = self.nodes[node];
        (parent == NONE && !children.is_empty()).then(|| dual - 2 * self.shift(leader))
    }

    fn shift(&self, leader: usize) -> i64 {
        self.outermost[leader].offset + self.outermost[leader].label as i64 * self.now
    }

    pub(super) fn set_label(&mut self, node: usize, label: Label, entry: (usize, usize)) {
        let leader = self.nodes[node].leader;
        let offset = self.shift(leader) - label as i64 * self.now;
        self.outermost[leader] = Outermost { node, label, offset, entry };
        self.labelled.push(leader);
    }

    /// The tree edge from a labelled node to its parent, or `None` at the root.
    pub(super) fn edge_up(&self, node: usize) -> Option<(usize, usize)> {
        let Node { base, leader, .. } = self.nodes[node];
        match self.outermost[leader] {
            Outermost { label: Label::Inner, entry: (outer, own), .. } => Some((own, outer)),
            _ => (self.mate[base] != NONE).then_some((base, self.mate[base])),
        }
    }

    /// Ends a search: the duals stay where they are.
    pub(super) fn clear_labels(&mut self) {
        while let Some(leader) = self.labelled.pop() {
            self.outermost[leader].offset = self.shift(leader);
            self.outermost[leader].label = Label::Unreached;
        }
        self.now = 0;
    }

    /// Appends a node's vertices.
    pub(super) fn vertices(&mut self, node: usize, found: &mut Vec<usize>) {
        self.vertices_seen += self.nodes[node].size as u64;
        let mut next = found.len();
        found.push(node);
        while next < found.len() {
            match self.nodes[found[next]].children.split_first() {
                Some((&first, others)) => {
                    found[next] = first;
                    found.extend_from_slice(others);
                }
                None => next += 1,
            }
        }
    }

    /// Wraps an odd cycle of outermost nodes in an outer blossom.
    pub(super) fn wrap(&mut self, children: Vec<usize>, links: Vec<(usize, usize)>) {
        let node = self.unused.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        });
        let largest = children.iter().max_by_key(|&&child| self.nodes[child].size);
        let leader = largest.map_or(NONE, |&child| self.nodes[child].leader);
        let (mut size, mut moved) = (0, Vec::new());
        for &child in &children {
            let shift = self.shift(self.nodes[child].leader);
            self.nodes[child].dual -= 2 * shift;
            self.nodes[child].parent = node;
            size += self.nodes[child].size;
            if self.nodes[child].leader != leader {
                self.vertices(child, &mut moved);
                for vertex in moved.drain(..) {
                    self.duals[vertex] += shift - self.shift(leader);
                    self.leaders[vertex] = leader;
                }
            }
        }
        let (base, dual) = (self.base(children[0]), 2 * self.shift(leader));
        self.nodes[node] = Node { parent: NONE, base, size, leader, dual, children, links };
        self.set_label(node, Label::Outer, (0, 0));
    }

    /// Replaces an outermost blossom by its children, unlabelled, and gives its cycle.
    pub(super) fn open(&mut self, node: usize) -> (Vec<usize>, Vec<(usize, usize)>) {
        let Node { leader, children, links, .. } = std::mem::take(&mut self.nodes[node]);
        self.unused.push(node);
        let (offset, mut moved) = (self.shift(leader), Vec::new());
        for &child in &children {
            self.nodes[child].parent = NONE;
            self.nodes[child].dual += 2 * offset;
            let own = self.nodes[child].leader;
            self.outermost[own] =
                Outermost { node: child, label: Label::Unreached, offset, entry: (0, 0) };
            if own != leader {
                self.vertices(child, &mut moved);
                moved.drain(..).for_each(|vertex| self.leaders[vertex] = own);
            }
        }
        (children, links)
    }

    /// Rematches the inside of a node so that `vertex` is the one left to match outside.
    pub(super) fn rebase(&mut self, node: usize, vertex: usize) {
        let mut pending = Vec::new();
        let mut next = Some((node, vertex));
        while let Some((node, vertex)) = next {
            let mut child = vertex;
            while child != node {
                let parent = self.nodes[child].parent;
                let Node { base, children, links, .. } = &mut self.nodes[parent];
                let place = children.iter().position(|&c| c == child).unwrap_or(0);
                let even_path = if place % 2 == 1 { place + 1..links.len() } else { 0..place };
                for link in even_path.step_by(2) {
                    let (from, to) = links[link];
                    (self.mate[from], self.mate[to]) = (to, from);
                    pending.push((children[link], from));
                    pending.push((children[(link + 1) % children.len()], to));
                }
                self.vertices_seen += children.len() as u64;
                children.rotate_left(place);
                links.rotate_left(place);
                (*base, child) = (vertex, parent);
            }
            next = pending.pop();
        }
    }

    /// Between searches, opens every blossom around a vertex. Their duals pass to their vertices,
    /// which keeps the edges inside them as they were and slackens the one matched at each base.
    pub(super) fn isolate(&mut self, vertex: usize) {
        while let Some(dual) = self.blossom_dual(self.top(vertex)) {
            let node = self.top(vertex);
            if dual > 0 {
                self.outermost[self.leaders[vertex]].offset += dual / 2;
                self.unmatch(self.base(node));
            }
            self.open(node);
        }
    }

    /// Only for a vertex that no blossom holds.
    pub(super) fn raise_dual(&mut self, vertex: usize, by: i64) {
        self.duals[vertex] += by;
        self.unmatch(vertex);
    }

    fn unmatch(&mut self, vertex: usize) {
        let mate = std::mem::replace(&mut self.mate[vertex], NONE);
        if mate != NONE {
            self.mate[mate] = NONE;
        }
    }

    pub(super) fn prices(&self) -> Vec<Priced> {
        let mut priced = Vec::with_capacity(self.mate.len());
        // Each entry: a node, the duals around it, and those shared with the vertex before it.
        let mut pending = Vec::new();
        for leader in (0..self.mate.len()).filter(|&vertex| self.leaders[vertex] == vertex) {
            pending.push((self.top(leader), 0, 0));
            while let Some((node, around, shared)) = pending.pop() {
                let Some((&first, others)) = self.nodes[node].children.split_first() else {
                    priced.push(Priced { vertex: node, dual: self.dual(node), shared });
                    continue;
                };
                let inside = around + self.blossom_dual(node).unwrap_or(self.nodes[node].dual);
                pending.extend(others.iter().map(|&child| (child, inside, inside)));
                pending.push((first, inside, shared));
            }
        }
        priced
    }
}
