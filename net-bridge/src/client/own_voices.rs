//! This machine's side of voice chat as a talker.

use cuewire_dsp::Decibels;
use cuewire_model::Handle;

use super::context::Context;
use crate::exchange::lock;
use crate::notice::{News, Rejection, SessionNotice};
use crate::voice::OwnVoice;
use crate::wire::{Capabilities, SoundId, Up, VoiceUp, Way, WirePost};

/// The least seconds between two changes of one voice's post.
const CHANGE_INTERVAL: f64 = 0.1;

/// What has been said of a voice, to the server and to the game.
struct Sent {
    handle: Handle,
    post: WirePost,
    /// The server has `post`.
    is_open: bool,
    speaks: bool,
}

#[derive(Default)]
pub(super) struct OwnVoices {
    sent: Vec<Sent>,
    count: u16,
}

impl OwnVoices {
    /// Sends what has been spoken. Gives the seconds until there may be more.
    pub fn advance(&mut self, cx: &mut Context) -> Option<f64> {
        let (voices, activation) = {
            let chat = cx.exchange.voice_chat();
            (chat.own.clone(), chat.activation)
        };
        for mut closed in self.sent.extract_if(.., |it| voices.iter().all(|own| own.post.handle != it.handle))
        {
            closed.tell(cx, false);
            cx.say(Up::Voice(VoiceUp::Close(closed.post.id.number)));
        }
        voices.iter().filter_map(|voice| self.send(cx, voice, activation)).reduce(f64::min)
    }

    fn send(&mut self, cx: &mut Context, voice: &OwnVoice, activation: Decibels) -> Option<f64> {
        let (now, handle, mut talking) = (cx.now.host, voice.post.handle, lock(&voice.talking));
        let describe = |number| {
            let post =
                WirePost::of(&voice.post, SoundId { poster: cx.me(), number }, cx.now.session, cx.rate);
            WirePost { scene: voice.scene, ..post.placed(None) }
        };
        let place = self.sent.iter().position(|it| it.handle == handle).unwrap_or_else(|| {
            self.count = self.count.wrapping_add(1);
            self.sent.push(Sent { handle, post: describe(self.count), is_open: false, speaks: false });
            // A voice that is opened in a session has only what has just been said.
            if cx.scenes.open_since(None).is_none_or(|since| cx.now.session.seconds_since(since) < 0.02) {
                talking.discard(now);
            }
            self.sent.len() - 1
        });
        let sent = &mut self.sent[place];
        let post = describe(sent.post.id.number);
        let has_changed = !post.has_options_of(&sent.post)
            && post.time.seconds_since(sent.post.time).abs() >= CHANGE_INTERVAL;
        if cx.connected && (!std::mem::replace(&mut sent.is_open, true) || has_changed) {
            sent.post = post.clone();
            cx.say(Up::Voice(VoiceUp::Open(voice.audience.clone(), Box::new(post))));
            if !cx.has(Capabilities::VOICE) && !has_changed {
                cx.journal.news.push(News::Rejected(handle, voice.post.event, Rejection::NoVoiceChat));
            }
        }
        if !cx.has(Capabilities::VOICE) {
            talking.discard(now);
        }
        let is_spatial = cx.bank.events.get(voice.post.event).is_some_and(|event| event.spatial.is_some());
        let activation = (!voice.is_paused && !voice.is_stopped).then_some(activation);
        while let Some(mut frame) = talking.next(sent.post.id, now, activation) {
            frame.position = voice.post.position.filter(|_| is_spatial);
            cx.say_by(Way::Fleeting, Up::Voice(VoiceUp::Frame(frame)));
            sent.tell(cx, true);
        }
        sent.tell(cx, talking.speaks());
        let (is_over, wait) =
            (talking.is_over(now) || voice.is_stopped && !talking.speaks(), talking.wait(now));
        drop(talking);
        if is_over {
            cx.exchange.voice_chat().own.retain(|own| own.post.handle != handle);
        }
        (!voice.is_paused && cx.connected).then_some(wait)
    }

    pub fn refused(&self, cx: &mut Context, number: u16, why: Rejection) {
        if let Some(sent) = self.sent.iter().find(|sent| sent.post.id.number == number) {
            cx.journal.news.push(News::Rejected(sent.handle, sent.post.event, why));
        }
    }

    pub fn disconnect(&mut self, cx: &mut Context) {
        for sent in &mut self.sent {
            sent.is_open = false;
            sent.tell(cx, false);
        }
    }
}

impl Sent {
    fn tell(&mut self, cx: &mut Context, speaking: bool) {
        if std::mem::replace(&mut self.speaks, speaking) != speaking {
            tell_of_speech(cx, &self.post, "", speaking);
        }
    }
}

pub(super) fn tell_of_speech(cx: &mut Context, post: &WirePost, name: &str, speaking: bool) {
    let event = cx.bank.events.get(post.event).map(|event| event.name.clone()).unwrap_or_default();
    let (peer, name, entity) = (post.id.poster, name.to_owned(), post.entity);
    cx.journal.tell(SessionNotice::Speaking { peer, name, event, entity, speaking });
}
