//! Moving a running play to a new version of the bank, so that it takes on new levels, pitches, curves and ranges.

use std::mem::discriminant;
use std::sync::Arc;

use cuewire_model::bank::{ActionKind, Bank, Event, NodeIndex, NodeKind};

use super::Tree;
use super::containers::Role;
use crate::store::{EventIndex, PartIndex, Place};

/// Whether what a running part knows of one sound holds for the other.
fn are_alike((old_bank, old): (&Bank, NodeIndex), (new_bank, new): (&Bank, NodeIndex)) -> bool {
    let (old, new) = (old_bank.node(old), new_bank.node(new));
    old.settings.looping == new.settings.looping
        && match (&old.kind, &new.kind) {
            (&NodeKind::Clip(old), &NodeKind::Clip(new)) => {
                let (old, new) = (old_bank.clip(old), new_bank.clip(new));
                (old.pcm.as_ref().map(Arc::as_ptr), old.loop_region)
                    == (new.pcm.as_ref().map(Arc::as_ptr), new.loop_region)
            }
            (NodeKind::Chain(old), NodeKind::Chain(new)) => {
                (old.children.len(), &old.order) == (new.children.len(), &new.order)
            }
            (NodeKind::Playlist(old), NodeKind::Playlist(new)) => {
                (old.children.len(), &old.order, old.steps, old.cycle)
                    == (new.children.len(), &new.order, new.steps, new.cycle)
            }
            (NodeKind::Segment(old), NodeKind::Segment(new)) => {
                (old.bpm, old.seconds(), old.pick_up()) == (new.bpm, new.seconds(), new.pick_up())
            }
            (NodeKind::Repeat(old), NodeKind::Repeat(new)) => old.count == new.count,
            (NodeKind::Switch(old), NodeKind::Switch(new)) => old.group == new.group,
            (NodeKind::Music(old), NodeKind::Music(new)) => old.by == new.by,
            (old, new) => discriminant(old) == discriminant(new),
        }
}

/// The child of `new` that stands where `child` does in `old`.
pub(super) fn in_its_place(child: NodeIndex, old: &NodeKind, new: &NodeKind) -> Option<NodeIndex> {
    new.child((0..).map_while(|place| old.child(place)).position(|other| other == child)?)
}

impl Tree<'_, '_> {
    /// Moves to the bank in a slot, unless that has changed what it is playing now. Tells whether it did.
    pub fn move_to_bank(&mut self, slot: u8) -> bool {
        let (bank, old) = (self.out.bank(slot), self.event());
        let Some(place) = bank.events.index_of(old.id) else { return false };
        let new = &bank.events[place];
        let outline = |event: &Event| {
            (
                event.bus,
                event.actions.len(),
                event.music.is_some(),
                event.net.sync,
                event.settings.looping,
                event.endless,
            )
        };
        let mut sounds = self.parts.of(self.play.parts).skip(1);
        let is_steady = self.play.former.is_empty() && self.play.replay.is_none();
        if !is_steady
            || outline(old) != outline(new)
            || !sounds.all(|part| self.counterpart(part, bank, new).is_some())
        {
            return false;
        }
        drop(sounds);
        // From the back, so that each finds those above it as they were.
        let mut next = self.play.parts.last();
        while let Some(index) = next {
            if let Some((node, old)) = self.counterpart(index, bank, new).zip(self.kind(index)) {
                let (part, new) = (&mut self.parts[index], &bank.node(node).kind);
                part.branch.node = Some(node);
                match (&mut part.role, new) {
                    (Role::Clip(clip), NodeKind::Clip(source)) => clip.source = *source,
                    (Role::Switch(switch), _) => switch.move_to(old, new),
                    (Role::Repeat(state), NodeKind::Repeat(repeat)) => state.move_to(repeat),
                    _ => {}
                }
            }
            next = self.parts.before(index);
        }
        (self.play.source.bank, self.play.source.event) = (slot, EventIndex::at(place as u32));
        self.play.importance.reweigh(new);
        self.play.refresh.scatters = new.scatter.is_some();
        self.parts.music_states.get_mut(self.index).into_iter().for_each(|it| it.forget_bank());
        self.stir(self.env.timing.now());
        self.unsettle();
        true
    }

    fn counterpart(&self, index: PartIndex, bank: &Bank, event: &Event) -> Option<NodeIndex> {
        let branch = self.parts[index].branch;
        let (node, parent, layer) = (branch.node?, branch.parent?, usize::from(branch.layer));
        let played = |event: &Event| match event.actions.get(layer)?.kind {
            ActionKind::Play { node, .. } => Some(node),
            _ => None,
        };
        let found = match self.kind(parent) {
            None => played(event).filter(|_| played(self.event()) == Some(node)),
            Some(old) => match &bank.node(self.counterpart(parent, bank, event)?).kind {
                new @ (NodeKind::Layers(_) | NodeKind::Blend(_)) => new.child(layer),
                new => in_its_place(node, old, new),
            },
        };
        found.filter(|&found| are_alike((self.bank(), node), (bank, found)))
    }
}
