//! Others' voices. Each stretch of speech is a play of its own, so that silence ducks nothing and takes no voice.

use cuewire_dsp::{CELL, Decibels, SessionTime};
use cuewire_model::command::{Command, LiveSlot, Plays, Timed, When};
use cuewire_model::rules::{Identity, Selection};
use cuewire_model::session::fold_seed;
use cuewire_model::{EmitterId, Handle, Id};
use glam::Vec3;

use super::context::Context;
use super::entities::Entities;
use super::own_voices::tell_of_speech;
use crate::voice::{Playout, VoiceOutput};
use crate::wire::{Adjustment, SoundId, Up, VoiceFrame, VoiceUp, WirePost};

/// Seconds between the bridge's steps while anyone speaks.
pub(super) const STEP: f64 = 0.003;
/// A server that opens more voices than this is not followed.
const MAX_TALKERS: usize = 1 << 14;
/// Seconds for which frames wait for the message that opens their voice.
const UNOPENED_TIME: f64 = 2.0;
/// The fade that ends a play once its samples have run out, in seconds.
const LAST_FADE: f32 = 0.005;

/// Opens a live source that holds so many seconds.
pub(crate) type OpenOutput<'a> = &'a mut dyn FnMut(f64) -> Option<(LiveSlot, Box<dyn VoiceOutput>)>;

struct Talker {
    id: SoundId,
    /// Its name and its post, once the server has sent them.
    opened: Option<(String, WirePost)>,
    position: Option<Vec3>,
    playout: Playout,
    /// Its play, with the post as that has it.
    playing: Option<(Handle, WirePost)>,
    /// As the server has been told.
    is_muted: bool,
    is_closed: bool,
    /// The game has stopped its play, which is over by then.
    stopped_at: Option<SessionTime>,
}

#[derive(Default)]
pub(super) struct Talkers(Vec<Talker>);

impl Talkers {
    fn talker(&mut self, cx: &Context, id: SoundId) -> Option<&mut Talker> {
        let place = self.0.binary_search_by_key(&id, |talker| talker.id);
        if let (Err(place), true) = (place, self.0.len() < MAX_TALKERS) {
            let playout = Playout::new(cx.now.host);
            let (opened, position, playing) = (None, None, None);
            self.0.insert(
                place,
                Talker {
                    id,
                    opened,
                    position,
                    playout,
                    playing,
                    is_muted: false,
                    is_closed: false,
                    stopped_at: None,
                },
            );
        }
        self.0.get_mut(place.unwrap_or_else(|place| place)).filter(|talker| talker.id == id)
    }

    pub fn open(&mut self, cx: &Context, name: String, post: WirePost) {
        if let Some(talker) = self.talker(cx, post.id) {
            (talker.opened, talker.is_closed) = (Some((name, post)), false);
        }
    }

    pub fn receive(&mut self, cx: &Context, frame: VoiceFrame) {
        if let Some(talker) = self.talker(cx, frame.id) {
            talker.position = frame.position;
            talker.playout.receive(frame, cx.now.host);
        }
    }

    /// What has come plays out.
    pub fn close(&mut self, id: SoundId) {
        self.0.iter_mut().filter(|talker| talker.id == id).for_each(|talker| talker.is_closed = true);
    }

    /// A stop ends plays, and not speech: whoever still speaks when it is over gets a new one.
    pub fn note_stop(&mut self, cx: &Context, plays: Plays, over: SessionTime) {
        for talker in &mut self.0 {
            let Some((handle, post)) = &talker.playing else { continue };
            let (event, emitter) = (post.event, post.entity.map(EmitterId::entity));
            let play = Identity { handle: *handle, event, emitter, owner: post.id.poster.as_owner() };
            if Selection::of(plays).includes(&play, |bus| cx.bank.plays_on(event, bus)) {
                // The new post must not overtake the stop, which has a queue of its own.
                talker.stopped_at = Some(over.plus_seconds(2.0 * cx.now.period + STEP));
            }
        }
    }

    pub fn disconnect(&mut self, cx: &mut Context) {
        self.0.drain(..).for_each(|mut talker| talker.end(cx));
    }

    /// Plays what is due, and says whether there is more.
    pub fn advance(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        open: OpenOutput,
        mint: &mut dyn FnMut() -> Handle,
    ) -> bool {
        let mut is_busy = false;
        self.0.retain_mut(|talker| {
            talker.advance(cx, entities, open, mint);
            let has_more = talker.playout.is_playing() || talker.playout.has_waiting();
            is_busy |= has_more;
            let is_wanted = talker.opened.is_some() && (!talker.is_closed || has_more);
            is_wanted || talker.playout.silence(cx.now.host) < UNOPENED_TIME
        });
        is_busy
    }
}

impl Talker {
    fn advance(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        open: OpenOutput,
        mint: &mut dyn FnMut() -> Handle,
    ) {
        if self.stopped_at.is_some_and(|over| over <= cx.now.session) {
            self.end(cx);
        }
        let is_idle = !self.playout.is_playing() && !self.playout.has_waiting() && !self.is_muted;
        let Some((name, post)) = self.opened.as_ref().filter(|_| !is_idle) else { return };
        let volume = cx.exchange.voice_chat().volume_of(self.id.poster, Id::of(name));
        if std::mem::replace(&mut self.is_muted, volume.is_none()) != self.is_muted {
            cx.say(Up::Voice(VoiceUp::Mute(self.id, self.is_muted)));
        }
        let is_playable =
            cx.bank.events.get(post.event).is_some() && cx.scenes.open_since(post.scene).is_some();
        let Some(volume) = volume.filter(|_| is_playable) else {
            self.playout.discard();
            return self.end(cx);
        };
        let mut post = post.clone().placed(self.position);
        post.volume = Decibels(post.volume.0 + volume.0);
        // One callback, the cells that a source needs to fade in time, and one step.
        let margin = cx.now.period + 3.0 * CELL as f64 / cx.rate.hz() + STEP;
        if self.playout.is_due(cx.now.host) {
            let Some((slot, output)) = open(margin) else { return self.playout.discard() };
            self.playout.begin(output, margin);
            let handle = mint();
            let mut played = post.to_post(handle, 0, cx.rate);
            (played.live, played.seed) = (Some(slot), fold_seed(played.seed, handle.0));
            played.switches.retain(|switch| switch.0 != Id::PERSPECTIVE);
            post.entity.inspect(|&entity| entities.note_mention(entity));
            cx.command(Command::Post(played));
            tell_of_speech(cx, &post, name, true);
            self.playing = Some((handle, post.clone()));
        }
        if let Some((handle, played)) = &mut self.playing {
            let is_free = post.entity.is_none_or(|entity| !entities.is_placed(entity));
            let moved = post.position.filter(|_| post.position != played.position && is_free);
            for change in
                Adjustment::between(played, &post).into_iter().chain(moved.map(Adjustment::Position))
            {
                cx.command(change.command(*handle));
            }
            *played = post;
        }
        if self.playout.advance(cx.now.host, margin) {
            self.end(cx);
        }
    }

    fn end(&mut self, cx: &mut Context) {
        self.stopped_at = None;
        let Some((left, (handle, post))) = self.playout.end().zip(self.playing.take()) else { return };
        // The audio thread may have taken a callback's worth that it had not yet counted.
        let when = When::Frame(cx.now.frame + cx.rate.frames(left + cx.now.period) + 2 * CELL as u64);
        cx.commands
            .push(Timed { when, command: Command::Stop { plays: Plays::Handle(handle), fade: LAST_FADE } });
        tell_of_speech(cx, &post, self.opened.as_ref().map_or("", |opened| &opened.0), false);
    }
}
