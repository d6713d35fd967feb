//! Follows each post from machine to machine, by the sessions' traces and the engines' notices.

use cuewire_dsp::Frame;
use cuewire_engine::{Happened, Play};
use cuewire_model::Handle;
use cuewire_model::bank::MAX_ACTIONS;
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::session::PeerId;
use cuewire_model::variation::{handle_for_action, is_for_action};
use cuewire_net_bridge::wire::ACTIONS_POSTER;
use cuewire_net_bridge::{Skipped, SoundId, Trace, Withheld};
use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::{Hearing, PostReport, WhyNot};
use crate::call::post::{Post, Selection, To, Word};

/// A post sent within this many seconds of the end may just not have arrived yet.
const IN_FLIGHT: f64 = 0.5;

#[derive(Default)]
pub(super) struct PostLog {
    entries: Vec<Entry>,
    /// The entry of each post, by its poster's machine and handle, and by its id in the session.
    by_handle: FxHashMap<(usize, Play), usize>,
    by_sound: FxHashMap<SoundId, usize>,
    /// That of what an action posts on every machine, by its parent's entry and its own place.
    by_action: FxHashMap<(usize, usize), usize>,
    tracks: FxHashMap<(usize, Play), Track>,
    /// The machine behind each id that the server has given out.
    pub machines: FxHashMap<PeerId, usize>,
}

#[derive(Default)]
struct Entry {
    at: f64,
    machine: usize,
    event: String,
    cue: Option<(usize, Post)>,
    /// The entry of the post whose action made it.
    parent: Option<usize>,
    is_networked: bool,
    /// The handles under which machines played it.
    plays: Vec<(usize, Play)>,
    /// When the server last sent it to a peer, or why not.
    relays: FxHashMap<PeerId, Result<f64, WhyNot>>,
    skips: FxHashMap<usize, WhyNot>,
    /// What kept it from everyone else.
    failure: Option<WhyNot>,
    rejection: Option<String>,
}

/// One play on one machine.
#[derive(Default)]
struct Track {
    origin: Origin,
    spans: Vec<(Frame, Option<Frame>)>,
    silence: Option<Reason>,
}

impl PostLog {
    /// `play` is absent if the engine's queue was full.
    pub fn cue(&mut self, at: f64, machine: usize, cue: usize, post: &Post, play: Option<Play>) {
        let index = self.entries.len();
        let (event, cue) = (post.post.clone(), Some((cue, post.clone())));
        let failure = play.is_none().then_some(WhyNot::Engine(Reason::Full));
        let plays = play.iter().map(|&play| (machine, play)).collect();
        self.entries.push(Entry { at, machine, event, cue, plays, failure, ..Entry::default() });
        self.by_handle.extend(play.map(|play| ((machine, play), index)));
    }

    /// If a named post has reached `machine`, gives the name and its handle there.
    pub fn trace(&mut self, at: f64, machine: usize, step: Trace) -> Option<(&str, Play)> {
        let sound = match step {
            Trace::Posted(sound, ..)
            | Trace::Rejected(sound, ..)
            | Trace::Refused(sound, ..)
            | Trace::Merged(sound, ..)
            | Trace::Kept(sound, ..)
            | Trace::Relayed(sound, ..)
            | Trace::Withheld(sound, ..)
            | Trace::Received(sound, ..)
            | Trace::Skipped(sound, ..) => sound,
            Trace::Renamed(ref ids) => {
                self.by_sound =
                    ids.iter().filter_map(|[old, new]| Some((*new, *self.by_sound.get(old)?))).collect();
                return None;
            }
        };
        if let Trace::Posted(_, handle) = step {
            let index = self.own_entry(at, machine, Play::from_bits(handle.0));
            self.by_sound.insert(sound, index);
        }
        if sound.poster == ACTIONS_POSTER && !self.by_sound.contains_key(&sound) {
            self.by_sound.insert(sound, self.entries.len());
            self.entries.push(Entry { at, machine, is_networked: true, ..Entry::default() });
        }
        let entry = &mut self.entries[*self.by_sound.get(&sound)?];
        match step {
            Trace::Posted(..) => entry.is_networked = true,
            Trace::Renamed(_) => {}
            Trace::Rejected(_, why) => {
                (entry.failure, entry.rejection) =
                    (Some(WhyNot::Engine(Reason::Rejected)), Some(why.to_string()));
            }
            Trace::Refused(_, why) => entry.failure = Some(WhyNot::Engine(why)),
            Trace::Merged(..) => entry.failure = Some(WhyNot::Duplicate),
            Trace::Relayed(_, peer) => drop(entry.relays.insert(peer, Ok(at))),
            Trace::Withheld(_, peer, why) => drop(entry.relays.insert(peer, Err(why.into()))),
            Trace::Skipped(_, why) => drop(entry.skips.insert(machine, why.into())),
            Trace::Kept(..) if entry.plays.iter().any(|play| play.0 == machine) => {}
            Trace::Kept(_, handle) => {
                return Some((entry.cue.as_ref()?.1.name.as_deref()?, Play::from_bits(handle.0)));
            }
            Trace::Received(_, _, handle) => {
                if !entry.plays.contains(&(machine, Play::from_bits(handle.0))) {
                    entry.plays.push((machine, Play::from_bits(handle.0)));
                }
                return Some((entry.cue.as_ref()?.1.name.as_deref()?, Play::from_bits(handle.0)));
            }
        }
        None
    }

    pub fn notice(
        &mut self,
        at: f64,
        play: (usize, Play),
        event: &str,
        frame: Frame,
        origin: Origin,
        what: &Happened,
    ) {
        if matches!(what, Happened::Started | Happened::Refused(_)) {
            let index = self.action_entry(at, play);
            let index =
                index.or_else(|| (origin == Origin::Local).then(|| self.own_entry(at, play.0, play.1)));
            index.into_iter().for_each(|index| event.clone_into(&mut self.entries[index].event));
        }
        let track = self.tracks.entry(play).or_insert_with(|| Track { origin, ..Track::default() });
        let open = track.spans.last_mut().filter(|span| span.1.is_none());
        match *what {
            Happened::Started | Happened::Audible if open.is_none() => track.spans.push((frame, None)),
            Happened::Silent(_) | Happened::Refused(_) | Happened::Finished(_) => {
                if let Some(span) = open {
                    span.1 = Some(frame);
                }
                if let Happened::Silent(why) | Happened::Refused(why) | Happened::Finished(Some(why)) = *what
                {
                    track.spans.pop_if(|span| span.0 >= frame);
                    track.silence.get_or_insert(why);
                }
            }
            _ => {}
        }
    }

    /// The entry of a machine's own post. One that no cue made is entered when it first shows.
    fn own_entry(&mut self, at: f64, machine: usize, play: Play) -> usize {
        *self.by_handle.entry((machine, play)).or_insert_with(|| {
            self.entries.push(Entry { at, machine, plays: vec![(machine, play)], ..Entry::default() });
            self.entries.len() - 1
        })
    }

    /// The entry of a play, if an action on its machine posted it.
    fn action_entry(&mut self, at: f64, (machine, play): (usize, Play)) -> Option<usize> {
        let handle = Some(Handle(play.to_bits())).filter(|&handle| is_for_action(handle))?;
        let (parent, place) = self
            .entries
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, entry)| {
                let mut parents =
                    entry.plays.iter().filter(|it| it.0 == machine).map(|it| Handle(it.1.to_bits()));
                parents
                    .find_map(|it| (0..MAX_ACTIONS).find(|&place| handle_for_action(it, place) == handle))
                    .zip(Some(index))
            })
            .map(|(place, index)| (index, place))?;
        let index = *self.by_action.entry((parent, place)).or_insert_with(|| {
            let machine = self.entries[parent].machine;
            self.entries.push(Entry { at, machine, parent: Some(parent), ..Entry::default() });
            self.entries.len() - 1
        });
        self.entries[index].plays.push((machine, play));
        Some(index)
    }

    /// Names an event that only other machines have played.
    pub fn name_event(&mut self, sound: SoundId, name: impl FnOnce() -> String) {
        if let Some(entry) = self.by_sound.get(&sound).map(|&index| &mut self.entries[index])
            && entry.event.is_empty()
        {
            entry.event = name();
        }
    }

    pub fn posts(&self, machines: &[Machine], end: f64) -> Vec<PostReport> {
        let report = |entry: &Entry| PostReport {
            at: entry.at,
            by: machines[entry.machine].name.clone(),
            event: entry.event.clone(),
            cue: entry.cue.as_ref().map(|cue| cue.0),
            name: entry.cue.as_ref().and_then(|cue| cue.1.name.clone()),
            peers: (machines.iter().enumerate())
                .filter_map(|(index, machine)| {
                    Some((machine.name.clone(), self.hearing(entry, index, machine, end)?))
                })
                .collect(),
        };
        self.entries.iter().map(report).collect()
    }

    fn hearing(&self, entry: &Entry, index: usize, machine: &Machine, end: f64) -> Option<Hearing> {
        let device = machine.device.as_ref()?;
        let tracks =
            entry.plays.iter().filter(|play| play.0 == index).filter_map(|play| self.tracks.get(play));
        let mut spans: Vec<_> = tracks.clone().flat_map(|track| &track.spans).collect();
        spans.retain(|span| device.recorded_frame(span.0) < device.length);
        spans.sort_unstable();
        let first = spans.first().map(|span| span.0);
        let until = |frame: Option<Frame>| frame.map_or(end, |frame| device.speaker_time(frame).min(end));
        let silence = tracks.clone().find_map(|track| track.silence).map(WhyNot::Engine);
        Some(Hearing {
            heard: first.map(|frame| device.speaker_time(frame)),
            frame: first.map(|frame| device.recorded_frame(frame)),
            spans: spans.iter().map(|span| [device.speaker_time(span.0), until(span.1)]).collect(),
            origin: tracks.clone().next().map(|track| track.origin),
            why_not: first
                .is_none()
                .then(|| silence.unwrap_or_else(|| self.why_not(entry, index, machine, end))),
            rejection: entry.rejection.clone(),
        })
    }

    /// Why an engine that gave no reason of its own never played a post.
    fn why_not(&self, entry: &Entry, index: usize, machine: &Machine, end: f64) -> WhyNot {
        if let Some(parent) = entry.parent {
            return self.why_not(&self.entries[parent], index, machine, end);
        }
        let is_lasting = entry.cue.as_ref().is_some_and(|cue| cue.1.lasting);
        let is_addressed = match entry.cue.as_ref().map(|cue| cue.1.to.as_ref()) {
            Some(None | Some(To::Word(Word::Local))) if is_lasting => true,
            Some(None | Some(To::Word(Word::Local))) => index == entry.machine,
            Some(Some(To::Peers(names))) => names.contains(&machine.name),
            Some(Some(To::Some(Selection::AllBut(name)))) => *name != machine.name,
            Some(_) => true,
            None => entry.is_networked || index == entry.machine,
        };
        let relays = entry.relays.iter().filter(|(peer, _)| self.machines.get(peer) == Some(&index));
        let relay = relays.max_by_key(|(peer, _)| **peer).map(|(_, relay)| *relay);
        let unarrived = |sent: f64| if end - sent < IN_FLIGHT { WhyNot::SceneEnded } else { WhyNot::Lost };
        match (entry.skips.get(&index).copied(), relay, entry.failure) {
            _ if !is_addressed => WhyNot::NotAddressed,
            (Some(why), ..) | (_, Some(Err(why)), _) | (.., Some(why)) => why,
            _ if entry.plays.iter().any(|play| play.0 == index) => WhyNot::SceneEnded,
            (_, Some(Ok(sent)), _) => unarrived(sent),
            _ if !entry.is_networked => WhyNot::PosterNotJoined,
            _ if !machine.was_connected(entry.at) => WhyNot::NotJoined,
            _ => unarrived(entry.at),
        }
    }
}

#[doc(hidden)]
impl From<Withheld> for WhyNot {
    fn from(why: Withheld) -> Self {
        match why {
            Withheld::NotInAudience => Self::NotAddressed,
            Withheld::NotInScene => Self::NotInScene,
            Withheld::Hidden => Self::Hidden,
            Withheld::Culled => Self::Culled,
            Withheld::NotInSnapshots => Self::NotJoined,
            Withheld::OverBudget => Self::OverBudget,
        }
    }
}

#[doc(hidden)]
impl From<Skipped> for WhyNot {
    fn from(why: Skipped) -> Self {
        match why {
            Skipped::UnknownEvent => Self::Engine(Reason::UnknownEvent),
            Skipped::TooOld => Self::TooOld,
            Skipped::NotInScene => Self::NotInScene,
            Skipped::NoPosition => Self::NoPosition,
            Skipped::Full => Self::Engine(Reason::Full),
        }
    }
}
