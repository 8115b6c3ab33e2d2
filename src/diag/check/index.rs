//! Finds a record by its key: a digital search tree.
//!
//! Each step down is chosen by the next bit of the key's hash. That keeps the tree shallow with no
//! rebalancing and no table to grow, and so with no allocation.

use core::cell::Cell;
use core::marker::PhantomData;

use crate::raw::{Has, Ptr};

type Branch = Cell<Option<Ptr<Node>>>;

#[derive(Default)]
pub struct Node {
    key: Cell<usize>,
    branches: [Branch; 2],
}

pub struct Index<T>(Branch, PhantomData<T>);

impl<T: Has<Node>> Index<T> {
    pub const fn new() -> Self {
        Self(Cell::new(None), PhantomData)
    }

    pub fn find(&self, key: usize) -> Option<Ptr<T>> {
        // SAFETY: `insert` takes only the node of a `T`.
        self.branch_for(key).get().map(|node| unsafe { node.container_of() })
    }

    /// Nothing else may have `key`.
    pub fn insert(&self, key: usize, item: Ptr<T>) {
        let node = item.part::<Node>();
        node.key.set(key);
        node.branches.iter().for_each(|branch| branch.set(None));
        self.branch_for(key).set(Some(node));
    }

    /// Takes `node` out, if it is in. Any leaf below it has the right bits to take its place.
    pub fn remove(&self, node: Ptr<Node>) {
        let place = self.branch_for(node.key.get());
        if place.get() != Some(node) {
            return;
        }
        let (mut branch, mut leaf) = (place, node);
        while let Some((side, child)) = (0..2).find_map(|i| Some((i, leaf.branches[i].get()?))) {
            (branch, leaf) = (branch_of(leaf, side), child);
        }
        branch.set(None);
        if leaf != node {
            leaf.branches.iter().zip(&node.branches).for_each(|(new, old)| new.set(old.get()));
            place.set(Some(leaf));
        }
    }

    /// The branch that leads to `key`, or would.
    fn branch_for(&self, key: usize) -> &Branch {
        let mut turns = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut branch = &self.0;
        while let Some(node) = branch.get().filter(|node| node.key.get() != key) {
            turns = turns.rotate_left(1);
            branch = branch_of(node, turns & 1);
        }
        branch
    }
}

fn branch_of<'a>(node: Ptr<Node>, side: usize) -> &'a Branch {
    // SAFETY: a node outlives its time in the index, and so any one operation on that.
    unsafe { &(*node.raw()).branches[side] }
}

#[cfg(test)]
#[test]
fn behaves_like_a_map() {
    let mut random = fastrand::Rng::with_seed(6);
    let nodes: Vec<_> = (0..200).map(|_| Ptr::leak(Node::default())).collect();
    let (index, mut model) = (Index::new(), std::collections::HashMap::new());
    for _ in 0..50_000 {
        let (node, key) = (nodes[random.usize(..nodes.len())], random.usize(..300) * 8);
        index.remove(node);
        model.retain(|_, other| *other != node);
        assert!(index.find(key) == model.get(&key).copied());
        model.entry(key).or_insert_with(|| {
            index.insert(key, node);
            node
        });
    }
}
