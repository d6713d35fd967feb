//! Sounds: each named one is compiled once, when it is first played.

use cuewire_model::Id;
use cuewire_model::bank::{MAX_DEPTH, Node, NodeIndex, NodeKind, Order, Settings};

use super::Compiler;
use super::container::{self, Body};
use super::settings::{are_plain, is_on_time};
use super::shape::Shape;
use crate::Place;
use crate::audio::Storage;
use crate::bank::format::{self, Child};

/// Bounds this module's recursion. It is above [`MAX_DEPTH`] since a plain `play` adds no container.
const MAX_NESTING: usize = 4 * MAX_DEPTH;

/// The child that plays nothing.
const SILENCE: &str = "@silence";

#[derive(Clone, Copy)]
pub(super) enum Progress {
    Started,
    /// `None` if it has a mistake, which has been reported.
    Done(Option<NodeIndex>),
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn child(&mut self, written: &'a Child, place: Place<'a>) -> Option<NodeIndex> {
        match written {
            Child::Inline(sound) => self.inline(sound, place),
            Child::Named(name) if self.resolver.names().sounds.contains_key(name.as_str()) => {
                self.named_sound(name, place)
            }
            Child::Named(name) if name == SILENCE && !self.is_from_game(name) => self.silence(place),
            Child::Named(name) => self.clip_node(name.into(), place),
        }
    }

    pub(super) fn silence(&mut self, place: Place<'a>) -> Option<NodeIndex> {
        self.add_plain_node(Id::default(), NodeKind::Silence, place)
    }

    pub(super) fn inline(&mut self, written: &'a format::Sound, place: Place<'a>) -> Option<NodeIndex> {
        let id = self.next_id();
        self.sound(id, written, place)
    }

    /// An id for a sound without a name. It depends on its place in its owner, so it outlasts other edits.
    pub(super) fn next_id(&mut self) -> Id {
        loop {
            self.owner.1 += 1;
            let id = Id::of(&format!("{:08x}/{}", self.owner.0.0, self.owner.1));
            if self.node_ids.insert(id) {
                return id;
            }
        }
    }

    fn named_sound(&mut self, name: &'a str, used_at: Place<'a>) -> Option<NodeIndex> {
        match self.named_sounds.get(name) {
            Some(Progress::Done(node)) => return *node,
            Some(Progress::Started) => {
                let cycle: Vec<&str> =
                    self.trail.iter().copied().skip_while(|other| *other != name).collect();
                let problem = used_at.error(format!("sounds form a cycle: {} → {name}", cycle.join(" → ")));
                return self
                    .resolver
                    .fail(problem.help("a sound cannot contain itself; to go round, use `loop = true`"));
            }
            None => {}
        }
        let defined = &self.resolver.names().sounds[name];
        self.named_sounds.insert(name, Progress::Started);
        self.trail.push(name);
        // Inverted, so that a sound and an event of one name number what is inside them apart.
        let outer = std::mem::replace(&mut self.owner, (Id(!Id::of(name).0), 0));
        let outer_name = self.own_name.replace((name, self.nesting + 1));
        let node = self.sound(Id::of(name), defined.item, defined.place);
        (self.owner, self.own_name) = (outer, outer_name);
        self.trail.pop();
        self.named_sounds.insert(name, Progress::Done(node));
        node
    }

    fn sound(&mut self, id: Id, written: &'a format::Sound, place: Place<'a>) -> Option<NodeIndex> {
        if self.nesting >= MAX_NESTING {
            return self.too_deep(place);
        }
        self.nesting += 1;
        let body = container::body(self, &written.container, &written.settings, place);
        let node = self.with_settings(id, body, &written.settings, written.container.repeat.is_some(), place);
        self.nesting -= 1;
        node
    }

    /// The node for `body` with these settings, which are checked even if there is no body.
    pub(super) fn with_settings(
        &mut self,
        id: Id,
        body: Option<Body>,
        written: &'a format::Settings,
        repeats: bool,
        place: Place<'a>,
    ) -> Option<NodeIndex> {
        let settings = self.settings(written, repeats, place);
        let kind = match body? {
            Body::Container(kind) => kind,
            Body::One(node) if are_plain(written) && written.storage().is_none() => return Some(node),
            Body::One(node) => match self.bank.node(node).kind {
                NodeKind::Clip(clip) if self.is_bare_clip(clip, node) => NodeKind::Clip(clip),
                // A copy, since a container around it would make it sound different when it is only streamed.
                _ if are_plain(written) => {
                    return self.add_node(self.bank.node(node).clone(), written.storage(), place);
                }
                _ if self.bank.node(node).kind.is_piece() && is_on_time(&settings) => {
                    container::playlist(self, vec![node], Order::Forward, 1, place)?
                }
                _ => NodeKind::Layers(vec![node]),
            },
        };
        if kind.is_piece() && !is_on_time(&settings) {
            let problem = place.error("a segment or a playlist has no `start_delay` and no `chance`");
            return self.resolver.fail(problem.help("put them on a sound inside the segment"));
        }
        self.add_node(Node { id, kind, settings }, written.storage(), place)
    }

    pub(super) fn add_node(
        &mut self,
        node: Node,
        storage: Option<Storage>,
        place: Place<'a>,
    ) -> Option<NodeIndex> {
        let shape = Shape::of(&node, storage, &self.shapes);
        if shape.depth > MAX_DEPTH {
            return self.too_deep(place);
        }
        let index = NodeIndex(self.bank.nodes.len() as u32);
        if matches!(node.kind, NodeKind::Segment(_)) && place.has("bars") {
            self.segments.insert(index, place.get("bars"));
        }
        self.shapes.push(shape);
        self.bank.nodes.push(node);
        Some(index)
    }

    pub(super) fn add_plain_node(&mut self, id: Id, kind: NodeKind, place: Place<'a>) -> Option<NodeIndex> {
        self.add_node(Node { id, kind, settings: Settings::default() }, None, place)
    }

    fn too_deep(&mut self, place: Place<'_>) -> Option<NodeIndex> {
        let problem = place.error(format!("sounds are nested more than {MAX_DEPTH} deep"));
        self.resolver.fail(problem.help("merge some of the containers"))
    }

    pub(super) fn shape(&self, node: NodeIndex) -> &Shape {
        &self.shapes[node.0 as usize]
    }

    /// Checks the sounds that no event has played.
    pub(super) fn unused_sounds(&mut self) {
        // What a broken definition would have played is unknown.
        let is_certain = !self.resolver.problems().has_errors();
        let unused: Vec<_> = self
            .resolver
            .names()
            .sounds
            .iter()
            .filter(|(name, _)| !self.named_sounds.contains_key(*name))
            .collect();
        for (name, defined) in unused {
            self.named_sound(name, defined.place);
            if is_certain {
                let problem = defined.place.warning(format!("no event plays the sound `{name}`"));
                self.resolver.report(problem.help("play it from an event, or remove it"));
            }
        }
    }
}
