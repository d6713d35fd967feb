//! Events, and the limits on what one post may start.

use cuewire_dsp::Quality;
use cuewire_model::Id;
use cuewire_model::bank::{
    Action, ActionKind, AtLimit, Event, Limit, MAX_CHILDREN, MAX_NODES_PER_POST, MAX_SENDS, NetRules, Node,
    NodeIndex, NodeKind, OnDestroy, Prediction, Settings, Spatial, Sync, Target,
};
use rustc_hash::FxHashSet;

use super::container::{Body, body, kind_at, refuse_stray_options};
use super::names::{Defined, event_id};
use super::shape::{distinct_sends, is_chooser, played, send_targets};
use super::spatial::spatial;
use super::{Compiler, action, bus, dialogue, music};
use crate::Place;
use crate::audio::Storage;
use crate::bank::format::{self, Seconds, seconds_or};

const DEFAULT_PRIORITY: u8 = 50;

impl<'a> Compiler<'a, '_> {
    /// Returns where each of the bank's events is written, and what it asks for its files.
    pub(super) fn events(&mut self) -> (Vec<Place<'a>>, Vec<Option<Storage>>) {
        let mut events: Vec<_> = self
            .resolver
            .names()
            .events
            .iter()
            .map(|(name, defined)| (event_id(name, defined.item), *name, defined))
            .collect();
        events.sort_by_key(|(id, name, _)| (*id, *name));
        for pair in events.windows(2) {
            let [(id, first, there), (next_id, second, here)] = pair else { continue };
            // Names that collide have been reported as such.
            if id == next_id && Id::of(first) != Id::of(second) {
                let message =
                    format!("the events `{second}` and `{first}`, at {}, have the same id", there.place);
                self.resolver
                    .report(here.place.get("id").error(message).help("give one of them another `id`"));
            }
        }
        for &(id, name, defined) in &events {
            (self.owner, self.own_name) = ((id, 0), Some((name, 0)));
            let event = self.event(id, name, defined);
            self.check_size(&event, defined.place);
            self.warn_of_idle_rules(&event, defined.place);
            if id != Id::of(name) {
                self.bank.renamed.insert(Id::of(name), id);
            }
            self.bank.events.push(id, event);
        }
        events.iter().map(|(_, _, defined)| (defined.place, defined.item.settings.storage())).unzip()
    }

    fn event(&mut self, id: Id, name: &str, defined: &Defined<'a, format::Event>) -> Event {
        let (written, place) = (defined.item, defined.place);
        let mut settings = self.settings(&written.settings, written.container.repeat.is_some(), place);
        let mut actions = self.event_actions(written, &mut settings, place);
        self.delay_sounds(&mut actions, &mut settings, place);
        let music = music::of_event(self, &mut actions, written.stinger.is_some(), place);
        let bus = written.bus.as_ref().and_then(|bus| self.resolver.bus_named(bus, place.get("bus")));
        let bus = bus.unwrap_or(Id::MASTER);
        let scatters = played(&actions).chain(settings.release).filter_map(|node| self.shape(node).scatter);
        let scatter = scatters.chain(settings.scatter.map(|ends| ends[1])).reduce(f32::max);
        let endless = played(&actions).any(|node| self.shape(node).is_endless(settings.looping));
        let net = net_rules(written);
        let limit = |cooldown: Option<Seconds>, instances| Limit {
            cooldown: cooldown.map_or(0.0, |time| time.0),
            instances,
        };
        Event {
            name: name.into(),
            id,
            bus,
            music,
            stinger: written.stinger.as_ref().and_then(|it| music::stinger(self, it, place.get("stinger"))),
            queue: dialogue::queue(self, written, endless, place),
            subtitle: written
                .subtitle
                .as_ref()
                .and_then(|it| dialogue::subtitle(self, it, place.get("subtitle"))),
            drops_when_paused: !endless
                && played(&actions).next().is_some()
                && bus::drops_when_paused(self, bus),
            scatter,
            quality: match written.quality.unwrap_or(defined.quality) {
                format::Quality::Fast if net.sync != Sync::Locked => Quality::Fast,
                _ => Quality::High,
            },
            // Doppler would take music's files off its grid.
            spatial: spatial(&mut self.resolver, written, place)
                .map(|it| Spatial { doppler: if music.is_some() { 0.0 } else { it.doppler }, ..it }),
            priority: written.priority.unwrap_or(DEFAULT_PRIORITY),
            persistent: written.persistent,
            ends_when_virtual: written.when_virtual == Some(format::WhenVirtual::End),
            limit: limit(written.cooldown, written.instances),
            emitter_limit: limit(written.cooldown_per_emitter, written.instances_per_emitter),
            at_limit: match written.at_limit {
                Some(format::AtLimit::Refuse) => AtLimit::Refuse,
                None | Some(format::AtLimit::StealOldest) => AtLimit::Oldest,
                Some(format::AtLimit::StealQuietest) => AtLimit::Quietest,
                Some(format::AtLimit::StealFarthest) => AtLimit::Farthest,
                Some(format::AtLimit::StealLeastImportant) => AtLimit::LeastImportant,
            },
            on_destroy: match (written.on_destroy, endless) {
                (Some(format::OnDestroy::Stop), _) | (None, true) => OnDestroy::Stop,
                (Some(format::OnDestroy::Pause), _) => OnDestroy::Pause,
                (Some(format::OnDestroy::Leave), _) | (None, false) => OnDestroy::Leave,
            },
            fade_out: seconds_or(written.fade_out, 0.0),
            net,
            endless,
            choosers: self.choosers(played(&actions).chain(settings.release).collect()),
            actions,
            settings,
        }
    }

    fn event_actions(
        &mut self,
        written: &'a format::Event,
        settings: &mut Settings,
        place: Place<'a>,
    ) -> Vec<Action> {
        let fade = seconds_or(written.fade_in, 0.0);
        let play = |node| Action { delay: 0.0, kind: ActionKind::Play { node, fade, equal_power: false } };
        if let Some(own) = ["actions", "music"].into_iter().find(|key| place.has(key)) {
            match kind_at(place).or(Some("music").filter(|&other| other != own && place.has(other))) {
                Some(kind) => {
                    let problem =
                        place.get(kind).error(format!("an event has `{kind}` or `{own}`, not both"));
                    self.resolver.report(problem.help(match [kind, own].contains(&"music") {
                        true => "give the music an event of its own, which an action can `post`",
                        false => "add it to the actions, as `{ play = … }`",
                    }));
                }
                None => refuse_stray_options(self, own, place),
            }
            return match &written.actions {
                Some(actions) => action::actions(self, actions, fade, place.get("actions")),
                None => Vec::from_iter(music::container(self, written, place).map(play)),
            };
        }
        let id = self.next_id();
        let node = match body(self, &written.container, &written.settings, place) {
            Some(Body::One(node)) => Some(node),
            Some(Body::Container(kind)) => {
                // A repeat reads its rate from its own curves.
                let curves = settings.curves.extract_if(.., |curve| curve.target == Target::Rate).collect();
                self.add_node(
                    Node { id, kind, settings: Settings { curves, ..Settings::default() } },
                    None,
                    place,
                )
            }
            None => None,
        };
        Vec::from_iter(node.map(play))
    }

    /// An event's own `start_delay` goes to the sounds that it plays.
    fn delay_sounds(&mut self, actions: &mut [Action], settings: &mut Settings, place: Place<'a>) {
        let start_delay = std::mem::take(&mut settings.start_delay);
        let vary_start_delay = std::mem::take(&mut settings.vary_start_delay);
        for action in actions.iter_mut().filter(|_| start_delay + vary_start_delay > 0.0) {
            let ActionKind::Play { node, .. } = &mut action.kind else { continue };
            if matches!(
                self.bank.node(*node).kind,
                NodeKind::Music(_) | NodeKind::Segment(_) | NodeKind::Playlist(_)
            ) {
                let problem = place.error("music starts on its post, so it has no `start_delay`");
                return self.resolver.report(problem.help("post it later, or from an action with a `delay`"));
            }
            let settings = Settings { start_delay, vary_start_delay, ..Settings::default() };
            let delayed = Node { id: Id::default(), kind: NodeKind::Layers(vec![*node]), settings };
            *node = self.add_node(delayed, None, place).unwrap_or(*node);
        }
    }

    /// Depth first, and no further than it takes to see that there are too many.
    fn choosers(&self, mut stack: Vec<NodeIndex>) -> Vec<NodeIndex> {
        let (mut choosers, mut seen) = (Vec::new(), FxHashSet::default());
        stack.reverse();
        while let Some(index) = stack.pop().filter(|_| choosers.len() <= MAX_CHILDREN) {
            if self.shape(index).remembers && seen.insert(index) {
                let node = self.bank.node(index);
                choosers.extend(is_chooser(node).then_some(index));
                stack.extend(node.kind.children().into_iter().chain(node.settings.release).rev());
            }
        }
        choosers
    }

    fn check_size(&mut self, event: &Event, place: Place<'_>) {
        let name = &event.name;
        let together = event.actions.chunk_by(|a, b| a.delay == b.delay).map(|actions| {
            played(actions).map(|node| self.shape(node).at_once).fold(0, usize::saturating_add)
        });
        let release = event.settings.release;
        let at_once = together.chain(release.map(|node| self.shape(node).at_once)).max().unwrap_or(0);
        if at_once > MAX_NODES_PER_POST {
            let problem = place.error(format!("`{name}` can start {at_once} clips and containers at once"));
            self.resolver.report(
                problem.help(format!("the limit is {MAX_NODES_PER_POST}: mix some layers down to one file")),
            );
        }
        if event.choosers.len() > MAX_CHILDREN {
            let message =
                format!("`{name}` has more than {MAX_CHILDREN} containers that remember their picks");
            self.resolver
                .report(place.error(message).help("split the event, or use `random` without `avoid_repeat`"));
        }
        let below =
            played(&event.actions).chain(release).flat_map(|node| self.shape(node).sends.iter().copied());
        let sends = distinct_sends(send_targets(&event.settings.sends, &event.settings.curves).chain(below));
        if sends.len() > MAX_SENDS {
            let problem =
                place.get("sends_db").error(format!("`{name}` sends to more than {MAX_SENDS} buses"));
            self.resolver.report(problem.help("put the further sends on its bus"));
        }
    }

    fn warn_of_idle_rules(&mut self, event: &Event, place: Place<'_>) {
        let name = &event.name;
        if event.endless && event.net.unreliable {
            let problem = place
                .get("unreliable")
                .warning(format!("`{name}` is endless, so it is always sent reliably"));
            self.resolver.report(problem.help("remove `unreliable`"));
        }
        let is_limited = event.limit.instances.or(event.emitter_limit.instances).is_some();
        if place.has("at_limit") && !is_limited && !place.is_damaged() {
            let problem = place.get("at_limit").warning(format!("`{name}` has no limit to reach"));
            self.resolver.report(problem.help("add `instances` or `instances_per_emitter`"));
        }
    }
}

fn net_rules(written: &format::Event) -> NetRules {
    NetRules {
        sync: match written.sync {
            None | Some(format::Sync::Free) => Sync::Free,
            Some(format::Sync::Join) => Sync::Join,
            Some(format::Sync::Locked) => Sync::Locked,
        },
        prediction: match written.prediction {
            Some(format::Prediction::Cosmetic) => Prediction::Cosmetic,
            None | Some(format::Prediction::Predicted) => Prediction::Predicted,
            Some(format::Prediction::Confirmed) => Prediction::Confirmed,
        },
        unreliable: written.unreliable,
        independent: written.variation == Some(format::Variation::Independent),
        server_only: written.server_only,
        snapshot: written.snapshot.unwrap_or(true),
        resume_seconds: written.resume_seconds.map_or(0.0, |time| time.0),
        late_starts_elapsed: written.when_late == Some(format::WhenLate::CatchUp),
        plays_before_entity: written.before_entity == Some(format::BeforeEntity::Play),
        outlives_owner: written.on_owner_leave == Some(format::OnOwnerLeave::PassToServer),
        max_rate_hz: written.max_post_rate_hz.map(|rate| rate.0 as f32),
        max_post_distance: written.max_post_distance.map(|distance| distance.0),
    }
}
