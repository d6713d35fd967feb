//! Voice chat on the server, which decodes nothing: who may speak, and who hears each frame.

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::bank::Event;
use cuewire_model::session::PeerId;
use rustc_hash::FxHashMap;

use super::bucket::Bucket;
use super::checks;
use super::context::Context;
use super::entities::Entities;
use super::peers::PeerSet;
use crate::notice::Rejection;
use crate::voice::MAX_OWN_VOICES;
use crate::wire::{Ask, Capabilities, Down, Optional, SoundId, VoiceDown, VoiceFrame, VoiceUp, Way};

/// What one peer may send a second, in frames and in bytes of Opus: two voices at once, with some to spare.
const RATES: [f64; 2] = [110.0, 8000.0];
/// Seconds' worth of that which may come at once.
const BURST: f64 = 0.5;
/// Seconds after its last frame for which a voice keeps its place with a listener.
const HOLD: f64 = 0.25;
/// Decibels by which a voice must be louder than another to take its place.
const MARGIN: f32 = 6.0;
/// Decibels a frame by which a voice's level falls, so that it keeps its place between words.
const FALL: f32 = 0.2;
/// The loudest that a voice counts as, since its talker says how loud it is. Speech stays under it.
const LOUDEST: f32 = -12.0;
/// Seconds between renewals of its entity's sight, and between two refusals.
const RENEWAL: f64 = 1.0;

#[derive(Debug)]
struct Voice {
    ask: Ask,
    /// What the game's validator said of the post.
    verdict: Result<(), Rejection>,
    level: f32,
    renewed: Option<SessionTime>,
    /// The peers that have had its post, and those that have the newest.
    told: PeerSet,
    up_to_date: PeerSet,
    muted_by: PeerSet,
}

#[derive(Debug, Default)]
struct PeerVoices {
    voices: Vec<Voice>,
    sent: [Bucket; 2],
    /// The voices that it hears, each with its level there and its last frame.
    hears: Vec<(SoundId, f32, SessionTime)>,
}

#[derive(Debug, Default)]
pub(super) struct Voices(FxHashMap<PeerId, PeerVoices>);

fn down(message: VoiceDown) -> Down {
    Down::Optional(Optional::Voice(message))
}

impl Voices {
    fn voice(&mut self, id: SoundId) -> Option<&mut Voice> {
        self.0.get_mut(&id.poster)?.voices.iter_mut().find(|voice| voice.ask.post.id == id)
    }

    /// Whatever a message says, its talker is whoever sent it.
    pub fn handle(&mut self, cx: &mut Context, entities: &mut Entities, peer: PeerId, message: VoiceUp) {
        match message {
            VoiceUp::Open(audience, mut post) => {
                post.id.poster = peer;
                self.open(cx, Ask { audience, lasting: true, ..Ask::plain(post.placed(None)) });
            }
            VoiceUp::Frame(mut frame) => {
                frame.id.poster = peer;
                self.relay(cx, entities, frame);
            }
            VoiceUp::Close(number) => {
                let voices = &mut self.0.entry(peer).or_default().voices;
                voices.extract_if(.., |voice| voice.ask.post.id.number == number).for_each(|it| it.close(cx));
            }
            VoiceUp::Mute(id, muted) => _ = self.voice(id).map(|voice| voice.muted_by.set(peer, muted)),
        }
    }

    fn open(&mut self, cx: &mut Context, mut ask: Ask) {
        let (id, bank) = (ask.post.id, cx.bank.clone());
        let verdict = match bank.events.get(ask.post.event).filter(|event| bank.plays_live(event)) {
            None => Err(Rejection::UnknownEvent),
            Some(_) if id.poster == PeerId::SERVER => Ok(()),
            Some(event) => {
                ask.post.volume = checks::within_a_clients_volume(ask.post.volume);
                checks::check_rate(cx, id.poster, event).and_then(|()| checks::ask_validator(cx, &ask, event))
            }
        };
        (ask.post.key, ask.post.age_micros) = (None, 0);
        if let Some(voice) = self.voice(id) {
            // A change that comes too soon is passed over, and does not silence the voice.
            if verdict != Err(Rejection::TooFrequent) {
                (voice.ask, voice.verdict, voice.up_to_date) = (ask, verdict, PeerSet::default());
            }
            return;
        }
        let voices = &mut self.0.entry(id.poster).or_default().voices;
        if voices.len() == MAX_OWN_VOICES {
            return cx.peers.send(id.poster, &down(VoiceDown::Refused(id.number, Rejection::TooManyLoops)));
        }
        let (told, up_to_date, muted_by) = Default::default();
        voices.push(Voice { ask, verdict, level: f32::MIN, renewed: None, told, up_to_date, muted_by });
    }

    fn relay(&mut self, cx: &mut Context, entities: &mut Entities, mut frame: VoiceFrame) {
        let (id, now, bank) = (frame.id, cx.now, cx.bank.clone());
        let Some(talker) = self.0.get_mut(&id.poster) else { return };
        let mut costs = talker.sent.iter_mut().zip([1.0, frame.opus.len() as f64]).zip(RATES);
        let is_in_rate = costs.all(|((sent, cost), rate)| sent.take(cost, now, rate, rate * BURST));
        let Some(voice) = talker.voices.iter_mut().find(|voice| voice.ask.post.id == id) else { return };
        let event = bank.events.get(voice.ask.post.event);
        voice.ask.post.position = frame.position.filter(|_| event.is_some_and(|it| it.spatial.is_some()));
        let is_due = voice.renewed.is_none_or(|renewed| now.seconds_since(renewed).abs() >= RENEWAL);
        voice.renewed = voice.renewed.filter(|_| !is_due).or(Some(now));
        let event = match voice.check(cx, entities, event, is_in_rate) {
            Ok(event) => event,
            Err(why) => {
                cx.journal.counts.voice_frames_refused += 1;
                if is_due {
                    cx.peers.send(id.poster, &down(VoiceDown::Refused(id.number, why)));
                }
                return;
            }
        };
        frame.position = event.range().and(entities.position_of(&voice.ask.post));
        if let Some(entity) = voice.ask.post.entity.filter(|_| is_due) {
            entities.note_one_shot(cx, entity, event.range(), frame.position);
        }
        voice.level = (voice.level - FALL).max(-f32::from(frame.quietness)).min(LOUDEST);
        let mut listeners = voice.listeners(cx, entities, event, frame.position);
        listeners.retain(|&(peer, level)| {
            self.0.entry(peer).or_default().admit(id, level, now, cx.rules.max_talkers)
        });

        let (Some(voice), message) = (self.voice(id), down(VoiceDown::Frame(frame))) else { return };
        for (peer, _) in listeners {
            if voice.up_to_date.set(peer, true) {
                voice.told.set(peer, true);
                entities.note_told(&voice.ask.post, [peer]);
                let (name, post) =
                    (cx.peers.name_of(id.poster).to_owned(), voice.ask.post.clone().placed(None));
                cx.peers.send(peer, &down(VoiceDown::Open(name, Box::new(post))));
            }
            cx.peers.send_by(peer, Way::Fleeting, &message);
            cx.journal.counts.voice_frames_relayed += 1;
        }
    }

    /// Closes the voices of a peer that is no longer present, and takes it out of every set.
    pub fn lose(&mut self, cx: &mut Context, peer: PeerId) {
        self.0.remove(&peer).into_iter().flat_map(|peer| peer.voices).for_each(|voice| voice.close(cx));
        for voice in self.0.values_mut().flat_map(|peer| &mut peer.voices) {
            for set in [&mut voice.told, &mut voice.up_to_date, &mut voice.muted_by] {
                set.set(peer, false);
            }
        }
    }
}

impl Voice {
    /// Rights change while a voice is open, so each frame is checked.
    fn check<'a>(
        &self,
        cx: &Context,
        entities: &Entities,
        event: Option<&'a Event>,
        is_in_rate: bool,
    ) -> Result<&'a Event, Rejection> {
        let (talker, event) = (self.ask.post.id.poster, event.ok_or(Rejection::UnknownEvent)?);
        if !cx.rules.voice_chat || cx.peers.is_silenced(talker) {
            return Err(Rejection::NoVoiceChat);
        }
        self.verdict.clone()?;
        if talker != PeerId::SERVER {
            is_in_rate.then_some(()).ok_or(Rejection::TooFrequent)?;
            checks::check_rights(entities, &self.ask, event)?;
            checks::check_reach(cx, entities, &self.ask, event)?;
        }
        Ok(event)
    }

    /// Those in its audience and its range, each with its level there.
    fn listeners(
        &self,
        cx: &Context,
        entities: &Entities,
        event: &Event,
        position: Option<glam::Vec3>,
    ) -> Vec<(PeerId, f32)> {
        let (Ask { post, audience, .. }, mut peers) = (&self.ask, Vec::new());
        match position.zip(event.range()) {
            Some((centre, range)) => {
                cx.peers.index().search(centre, range, &mut peers);
                peers.extend_from_slice(cx.peers.unplaced());
            }
            None => peers.extend_from_slice(cx.peers.present()),
        }
        peers.retain(|&peer| {
            let wants =
                peer != post.id.poster && !self.muted_by.has(peer) && cx.peers.has(peer, Capabilities::VOICE);
            wants && entities.allows(cx, peer, post, audience).is_ok()
        });
        let loss = |peer| {
            let metres = cx.peers.presence(peer)?.distance_to(position?)?;
            Some(Decibels::from_gain(event.spatial.as_ref()?.gain_at(metres)).0.max(-200.0))
        };
        peers.into_iter().map(|peer| (peer, self.level + loss(peer).unwrap_or(0.0))).collect()
    }

    fn close(self, cx: &mut Context) {
        cx.peers.send_to(&self.told, &down(VoiceDown::Close(self.ask.post.id)));
    }
}

impl PeerVoices {
    /// Whether a voice is among the few that this peer hears.
    fn admit(&mut self, id: SoundId, level: f32, now: SessionTime, most: usize) -> bool {
        self.hears.retain(|heard| heard.0 != id && now.seconds_since(heard.2).abs() < HOLD);
        if self.hears.len() >= most {
            let faintest = (0..self.hears.len()).min_by(|&a, &b| self.hears[a].1.total_cmp(&self.hears[b].1));
            let Some(faintest) = faintest.filter(|&it| self.hears[it].1 + MARGIN < level) else {
                return false;
            };
            self.hears.swap_remove(faintest);
        }
        self.hears.push((id, level, now));
        true
    }
}
