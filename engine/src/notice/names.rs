//! From the ids in the audio thread's notices back to words.

use cuewire_model::Id;
use cuewire_model::bank::{Bank, NodeKind};
use rustc_hash::FxHashMap;

use super::Name;

/// The names of every bank that the engine has had, since plays outlive their bank. An unknown one is empty.
#[derive(Clone, Default)]
pub(crate) struct Names {
    events: FxHashMap<Id, Name>,
    /// Markers, segments and the values that music follows, each under the id of its name.
    parts: FxHashMap<Id, Name>,
    subtitles: FxHashMap<Id, Name>,
    /// Cloning it allocates nothing.
    empty: Name,
}

impl Names {
    pub fn learn(&mut self, bank: &Bank) {
        self.events.extend(bank.events.iter().map(|event| (event.id, Name::new(&event.name))));
        let subtitles = bank.events.iter().filter_map(|event| Some((event.id, event.subtitle.as_ref()?)));
        self.subtitles.extend(subtitles.map(|(event, text)| (event, Name::new(text))));
        let markers = bank.clips.iter().flat_map(|clip| &clip.markers);
        self.parts.extend(markers.map(|marker| (marker.id, Name::new(&marker.name))));
        if bank.has_music {
            let segments = bank.nodes.iter().filter_map(|node| match &node.kind {
                NodeKind::Segment(segment) => Some((segment.name, bank.sound_names.get(&segment.name)?)),
                _ => None,
            });
            let values =
                bank.switches.iter().flat_map(|group| &group.values).map(|value| (value.0, &value.1));
            let states =
                bank.states.iter().flat_map(|group| &group.states).map(|state| (state.id, &state.name));
            self.parts.extend(segments.chain(values).chain(states).map(|(id, name)| (id, Name::new(name))));
        }
    }

    pub fn event(&self, event: Id) -> Name {
        self.events.get(&event).unwrap_or(&self.empty).clone()
    }

    pub fn part(&self, id: Id) -> Name {
        self.parts.get(&id).unwrap_or(&self.empty).clone()
    }

    pub fn subtitle(&self, event: Id) -> Name {
        self.subtitles.get(&event).unwrap_or(&self.empty).clone()
    }
}
