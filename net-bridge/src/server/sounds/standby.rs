//! Kept sounds to the records of a standby copy, and back.

use cuewire_model::Id;
use cuewire_model::session::{Peer, PeerId};

use super::playback::Playback;
use super::{End, Fate, Sound, Sounds};
use crate::journal::Trace;
use crate::server::context::Context;
use crate::server::entities::Entities;
use crate::server::standby::{Sink, Subject};
use crate::wire::{Ask, Audience, Cause, Moment, Record, SoundRecord, Start};

impl Sounds {
    pub fn paused_buses(&self) -> Vec<Id> {
        self.paused_buses.iter().copied().collect()
    }

    pub fn records(&self, cx: &Context, entities: &Entities, sink: Sink) {
        for sound in self.all.values().filter(|it| it.lasting || it.is_open(cx.now)) {
            let mut post =
                sound.post.clone().placed(sound.range.and(entities.public_position_of(&sound.post)));
            // The next host has another seed, and gives some sounds other ids.
            post.seed = Some(post.shared_seed(cx.seed));
            let (moment, past) = (sound.playback.start(), Some(Box::new(sound.playback.past().clone())));
            let start = Start {
                post,
                moment,
                owner: sound.owner,
                lasting: sound.lasting,
                cause: Cause::Snapshot,
                past,
            };
            let fade = |end| if let End::Stop { fade, .. } = end { fade } else { 0.0 };
            let is_closed = !sound.in_snapshots || !sound.is_open(cx.now);
            let record = SoundRecord {
                start,
                audience: sound.audience.clone(),
                pending: sound.pending.clone(),
                ending: match sound.is_fading {
                    true => Some((sound.closes, 0.0)),
                    false => sound.ending.map(|(end, moment)| (moment.time, fade(end))),
                },
                only_for: is_closed.then(|| [&sound.viewers[..], &sound.inherited_by].concat()),
            };
            sink(Subject::Sound(sound.serial), Record::Sound(Box::new(record)));
        }
    }

    /// Keeps a sound as it was, unless it ends with the earlier host. Says whether it does keep it.
    pub fn restore(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        record: SoundRecord,
        heir: PeerId,
    ) -> bool {
        let SoundRecord { start, mut audience, pending, ending, only_for } = record;
        let (Start { post, moment, owner, lasting, past, .. }, bank) = (start, cx.bank.clone());
        let (id, Some((event, past))) = (post.id, bank.events.get(post.event).zip(past)) else {
            return false;
        };
        let faded = ending.filter(|_| past.is_stopped()).map(|ending| ending.0);
        let playback = Box::new(Playback::restored(cx, &post, moment, *past));
        if owner == PeerId::SERVER && lasting && !event.net.outlives_owner && faded.is_none() {
            let name = (post.event, post.shared_seed(cx.seed));
            self.departed.insert(name, Fate::Orphaned(post.volume, playback), cx.now);
            return false;
        }
        if self.all.contains_key(&id) || self.is_full_for(PeerId::SERVER) {
            return false;
        }
        let rename = |peer: PeerId| if peer == heir { PeerId::SERVER } else { peer };
        let readdress = |peer: Peer| match peer {
            Peer::Id(PeerId::SERVER) => None,
            Peer::Id(peer) => Some(Peer::Id(rename(peer))),
            named => Some(named),
        };
        audience = match audience {
            Audience::AllBut(peer) => readdress(peer).map_or(Audience::All, Audience::AllBut),
            Audience::Peers(peers) => Audience::Peers(peers.into_iter().filter_map(readdress).collect()),
            other => other,
        };
        let mut ask = Ask { audience, lasting, heard: false, ..Ask::plain(post) };
        if !entities.attach(cx, &ask.post, event.range()) {
            ask.post.entity = None;
        }
        self.count += 1;
        let mut sound = Sound::new(cx, ask, event, playback, self.count);
        (sound.owner, sound.pending) = (rename(owner), pending);
        sound.posted = sound.post.time;
        sound.ending = ending
            .filter(|_| faded.is_none())
            .map(|(time, fade)| (End::Stop { fade, equal_power: false }, Moment { time, scheduled: true }));
        sound.in_snapshots = only_for.is_none();
        for peer in only_for.into_iter().flatten().filter(|&peer| peer != PeerId::SERVER) {
            sound.inherited_by.set(rename(peer), true);
        }
        cx.journal.trace(Trace::Kept(id, sound.unheard_handle()));
        self.insert(sound);
        self.locate(cx, entities, id);
        faded.into_iter().for_each(|faded| self.let_fade(cx, entities, id, faded));
        true
    }
}
