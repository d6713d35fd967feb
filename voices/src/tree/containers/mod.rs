//! The kinds of container. Each has a file, with an `enter` and, if it keeps time, a `step`.

mod chain;
mod delay;
mod group;
pub(super) mod music;
mod passes;
mod repeat;
pub(super) mod switch;

use chain::Chain;
use cuewire_dsp::CELL;
use cuewire_model::bank::{NodeIndex, NodeKind};
pub(super) use delay::Delay;
use music::Music;
use passes::Passes;
use repeat::Repeat;
use serde::{Deserialize, Serialize};
use switch::Switch;

use super::Tree;
use super::clip::Clip;
use super::script::Script;
use crate::store::PartIndex;
use crate::time::playhead::NEVER;

/// A gapless step is made this many frames early, for the resampler to ring into it.
const PRE_RING: u32 = CELL as u32;

/// What a part is, with the state of that kind.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Role {
    Script(Script),
    Clip(Clip),
    /// Starts all its children at once.
    Group,
    Chain(Chain),
    Repeat(Repeat),
    Switch(Switch),
    Music(Music),
    Passes(Passes),
    /// Any sound, until its `start_delay` is over.
    Delay(Delay),
}

/// Starts a new part, and whatever it starts at once.
pub(super) fn enter(tree: &mut Tree<'_, '_>, index: PartIndex, node: NodeIndex, kind: &NodeKind) {
    match kind {
        NodeKind::Clip(clip) => Clip::enter(tree, index, *clip),
        NodeKind::Layers(layers) => group::enter_layers(tree, index, layers.iter().copied()),
        NodeKind::Blend(blend) => group::enter_layers(tree, index, blend.layers.iter().map(|layer| layer.1)),
        NodeKind::Pick(pick) => group::enter_pick(tree, index, node, pick),
        NodeKind::Switch(switch) => Switch::enter(tree, index, switch),
        NodeKind::Chain(_) => Chain::enter(tree, index),
        NodeKind::Repeat(repeat) => Repeat::enter(tree, index, repeat),
        NodeKind::Segment(_) | NodeKind::Playlist(_) => Passes::enter(tree, index, None),
        NodeKind::Music(_) => Music::enter(tree, index),
        NodeKind::Silence => tree.play.progress.left_out = true,
    }
}

/// Does what a part has due, and gives the time of its next step. The root may leave an `action` for the player.
pub(super) fn step(tree: &mut Tree<'_, '_>, index: PartIndex, time: i64, action: &mut Option<usize>) -> i64 {
    match (tree.parts[index].role, tree.kind(index)) {
        (Role::Script(script), _) => script.step(tree, index, time, action),
        (Role::Clip(clip), _) => clip.step(tree, index, time),
        (Role::Chain(state), Some(NodeKind::Chain(chain))) => state.step(tree, index, chain, time),
        (Role::Repeat(state), Some(NodeKind::Repeat(repeat))) => state.step(tree, index, repeat, time),
        (Role::Switch(state), Some(NodeKind::Switch(switch))) => state.step(tree, index, switch, time),
        (Role::Music(state), _) => state.step(tree, index, time),
        (Role::Passes(state), _) => state.step(tree, index, time),
        (Role::Delay(delay), Some(kind)) => delay.step(tree, index, kind, time),
        _ => NEVER,
    }
}
