//! Containers that start their children at once and keep no time: layers, blends, and those that pick one.

use cuewire_model::bank::{NodeIndex, Order, Pick};
use cuewire_model::variation::{Visit, turn_among};

use crate::store::PartIndex;
use crate::tree::Tree;

pub(super) fn enter_layers(
    tree: &mut Tree<'_, '_>,
    index: PartIndex,
    layers: impl Iterator<Item = NodeIndex> + Clone,
) {
    let time = tree.parts[index].due;
    for (place, child) in layers.clone().enumerate() {
        let mut child_start = tree.child_start(index, child, place as u64, time);
        child_start.branch.turn = child_start.branch.turn.map(|turn| turn_among(layers.clone(), place, turn));
        tree.enter(child_start);
    }
}

pub(super) fn enter_pick(tree: &mut Tree<'_, '_>, index: PartIndex, node: NodeIndex, pick: &Pick) {
    let (branch, time) = (tree.parts[index].branch, tree.parts[index].due);
    let visit = Visit { bank: tree.bank(), event: tree.event(), node, pick, key: branch.key };
    let post = &tree.play.post;
    let place = match branch.turn {
        Some(turn) => visit.on_turn(post.seed, turn),
        None => tree.play.visits.choose(visit, post.seed, &post.picks),
    };
    let mut child_start = tree.child_start(index, pick.children[place], place as u64, time);
    if matches!(pick.order, Order::Forward | Order::Reverse | Order::Shuffle) {
        child_start.branch.turn = branch.turn.map(|turn| turn / pick.children.len() as u64);
    }
    tree.enter(child_start);
}
