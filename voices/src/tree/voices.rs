//! Telling the mixer what a play's clips sound like. It is never read back.

use std::mem::offset_of;

use cuewire_dsp::cache::{prefetch, prefetch_bytes};
use cuewire_dsp::mix::{Gains, Mixer, Ramp, Route, Shape, Tone, VoiceStart};
use cuewire_dsp::{CELL, Decibels, Speakers};
use cuewire_model::bank::{Attenuation, Spatial};

use super::clip::{Clip, Voice};
use super::containers::{Role, switch};
use super::part::{Part, Parts};
use super::tuning::Tuning;
use super::{Tree, drop_former_voices};
use crate::bus_controls::BusControls;
use crate::overflow::Limit;
use crate::play::{Environment, Level, Outlets, Play};
use crate::space::{self, Panner, Spatialization, World};
use crate::store::{List, PartIndex};
use crate::time::Timing;
use crate::time::fade::{self, Fade};
use crate::time::playhead::round_up;

/// Stands in for the range of a 2D event that reads distance, or is scattered.
pub(super) const BOUNDLESS: Spatial = Spatial {
    near: 1.0,
    far: f32::MAX,
    attenuation: Attenuation::Linear,
    far_octaves: 0.0,
    spread: None,
    cone: None,
    doppler: 0.0,
    radius: 0.0,
};

#[inline(always)]
pub(super) fn pan(
    (panner, world): (&Panner, &World),
    tuning: &Tuning,
    clip: Speakers,
    heard: Option<&Spatialization>,
    gains: &mut Gains,
) -> Tone {
    match heard {
        _ if clip.ambisonics().is_some() => {
            panner.turn(clip, tuning.gain * heard.map_or(1.0, |heard| heard.gain), world, gains)
        }
        Some(heard) => panner.pan(heard, clip, tuning.gain, world, gains),
        None => panner.fold(clip, tuning.gain, gains),
    }
    heard.map_or(tuning.tone, |heard| Tone {
        low_pass_hz: tuning.tone.low_pass_hz.min(heard.low_pass_hz),
        ..tuning.tone
    })
}

/// None if there is no send.
#[inline]
fn sends(buses: &BusControls, bus: u16, tuning: &Tuning, heard: Option<&Spatialization>) -> Option<Route> {
    let sends = [tuning.sends[0], tuning.sends[1], heard.and_then(|heard| heard.room_send)];
    let resolve = |send: Option<_>| {
        let (to, level): (_, f32) = send?;
        buses.slot_of(to).map(|to| (to, level * buses.send_scale(bus, to)))
    };
    sends
        .iter()
        .any(Option::is_some)
        .then(|| Route { bus, sends: sends.map(|send| resolve(send).unwrap_or_default()) })
}

/// The fades of a clip and of all above it as one ramp, and whether that holds only for the next `frames`.
pub(super) fn fades(parts: &Parts, clip: PartIndex, entry: Fade, time: i64, frames: usize) -> (Ramp, bool) {
    fade::product(parts.lineage(clip).map(|part| parts[part].fade).chain([entry]), time, frames as u32)
}

impl Part {
    pub(super) fn forget_voice(&mut self) -> Option<Voice> {
        if let Role::Clip(clip) = &mut self.role { clip.voice.take() } else { None }
    }

    #[inline(always)]
    fn send_pan(
        &mut self,
        heard: Option<&Spatialization>,
        (bus, has_sends): (u16, &mut bool),
        Environment { buses, world, .. }: &Environment,
        out: &mut Outlets<'_>,
    ) {
        let Role::Clip(Clip { voice: Some(voice), speakers, .. }) = &mut self.role else { return };
        let (Some(slot), Outlets { mixer: Some(mixer), panner, gains, .. }) = (voice.slot, out) else {
            return;
        };
        let heard = heard.filter(|_| !self.tuning.flat);
        let tone = pan((panner, world), &self.tuning, *speakers, heard, gains);
        mixer.set_gains(slot, gains);
        if std::mem::replace(&mut voice.tone, tone) != tone {
            mixer.set_tone(slot, tone);
        }
        let route = sends(buses, bus, &self.tuning, heard);
        *has_sends |= route.is_some();
        if *has_sends {
            mixer.set_route(slot, route.unwrap_or(Route::to(bus)));
        }
    }

    /// Its voice fades out on its own.
    pub(super) fn release_voice(&mut self, timing: &Timing, frames: u32, out: &mut Outlets<'_>) {
        if let (Some(slot), Some(mixer)) = (self.forget_voice().and_then(|voice| voice.slot), &mut out.mixer)
        {
            mixer.release(slot, timing.at(), frames);
        }
    }
}

impl Parts {
    /// Fades out a play's voices over `frames`.
    pub fn release_voices(&mut self, play: &Play, timing: &Timing, frames: u32, out: &mut Outlets<'_>) {
        for list in [play.parts, play.former] {
            self.update(list, |part| part.release_voice(timing, frames, out));
        }
    }

    /// Drops a play's voices without a word to the mixer, which does not have them.
    pub fn forget_voices(&mut self, play: &Play) {
        [play.parts, play.former]
            .into_iter()
            .for_each(|list| self.update(list, |part| _ = part.forget_voice()));
    }

    /// Leaves a copy's voices as they would be with no mixer.
    pub fn forget_slots(&mut self, play: &Play) {
        for list in [play.parts, play.former] {
            self.update(list, |part| {
                if let Role::Clip(Clip { voice: Some(voice), .. }) = &mut part.role {
                    voice.slot = None;
                }
            });
        }
    }

    /// Asks the cache for what a refresh reads of a play's first and last parts, or for the whole of them.
    #[inline]
    pub fn prefetch(&self, list: List<PartIndex>, whole: bool) {
        let Some((root, leaf)) = list.first().zip(list.last()) else { return };
        let (root, leaf) = (&self[root], &self[leaf]);
        if whole {
            prefetch(root);
            prefetch(leaf);
        } else {
            prefetch_bytes(root, 1);
            prefetch_bytes(leaf, offset_of!(Part, due));
        }
    }

    /// Asks the cache for the voice of a play's last part.
    #[inline]
    pub fn prefetch_voice(&self, list: List<PartIndex>, mixer: &Mixer) {
        if let Some(Role::Clip(clip)) = list.last().map(|leaf| &self[leaf].role) {
            clip.slot().into_iter().for_each(|slot| mixer.expect_change(slot));
        }
    }
}

impl Tree<'_, '_> {
    #[inline(always)]
    fn note_place(&mut self, reach: f32, exposure: f32, distance: f32) {
        let reach =
            if self.play.refresh.scatters { reach.max(self.scattered_reach(distance)) } else { reach };
        let play = &mut *self.play;
        play.refresh.out_of_tune |= play.refresh.reads_distance && play.importance.distance() != distance;
        play.importance.set_place(reach, exposure, distance);
    }

    /// Finds its reach and distance, cheaply.
    #[inline]
    pub fn locate(&mut self) {
        let world = &self.env.world;
        match (self.env.body_of(self.play), &self.event().spatial) {
            (Some(body), Some(spatial)) => {
                let (reach, distance) = space::reach(world, body, spatial, self.play.shade());
                self.note_place(reach, body.exposure(spatial, reach, distance), distance);
            }
            (Some(body), None) => self.note_place(1.0, 0.0, space::reach(world, body, &BOUNDLESS, None).1),
            (None, _) => self.note_place(1.0, 0.0, 0.0),
        }
    }

    /// Finds all that space does to it, if it is in 3D.
    #[inline(always)]
    fn listen(&mut self) -> Option<Spatialization> {
        let (Some(body), Some(spatial)) = (self.env.body_of(self.play), &self.event().spatial) else {
            self.locate();
            return None;
        };
        let heard = space::hear(&self.env.world, body, spatial, self.play.shade());
        self.note_place(heard.gain, body.exposure(spatial, heard.gain, heard.distance), heard.distance);
        Some(heard)
    }

    /// Works out its importance from its last known reach.
    #[inline(always)]
    pub fn score(&mut self) {
        let level = self.play.level.peak(self.now()) * self.env.buses.audibility(self.play.source.bus);
        let exposed = self.play.importance.rate(level);
        if let Some(playheads) = &self.out.playheads {
            playheads.publish_exposure(self.index, exposed);
        }
    }

    /// Scores it before its voices are decided.
    pub fn appraise(&mut self) {
        self.locate();
        let Play { progress, refresh, .. } = self.play;
        // What was set on the frame of a post is in force from its first frame.
        if !progress.started && !progress.behind && (refresh.out_of_tune || refresh.reads_parameters) {
            self.retune();
        } else {
            self.tally();
        }
        self.score();
    }

    /// Brings it up to date at a grid point.
    #[inline]
    pub fn refresh(&mut self) {
        let (play, cell) = (&mut *self.play, Some(self.env.timing.cell()));
        if play.refresh.last == cell || !play.is_moving_on() || !play.progress.started {
            return;
        }
        play.refresh.last = cell;
        let sounding = play.voicing.voices > 0;
        let heard = if sounding {
            self.listen()
        } else {
            self.locate();
            None
        };
        let retuned = self.play.refresh.out_of_tune;
        if retuned {
            self.retune();
        }
        // A part that was started in the past has yet to take on the trim.
        if self.follow_drift(heard.as_ref())
            || retuned
            || self.play.clock.is_locked()
            || self.play.refresh.was_paced
        {
            self.set_speeds(self.now(), true);
        }
        if self.play.refresh.reads_room {
            switch::follow_room(self);
        }
        if sounding {
            self.send_pans(heard.as_ref());
        }
        self.score();
        if sounding && self.play.unheard_because().is_some() {
            self.unsettle();
        }
    }

    #[inline]
    fn follow_drift(&mut self, heard: Option<&Spatialization>) -> bool {
        let clock = &mut self.play.clock;
        let doppler = heard.map_or(1.0, |heard| heard.doppler.into());
        clock.set_drift(if clock.is_locked() { self.env.timing.trim() } else { doppler })
    }

    #[inline]
    fn send_pans(&mut self, heard: Option<&Spatialization>) {
        if self.play.refresh.scatters {
            return self.send_scattered_pans(heard);
        }
        let (bus, has_sends) = (self.play.source.bus, &mut self.play.voicing.has_sends);
        self.parts.update(self.play.parts, |part| part.send_pan(heard, (bus, has_sends), self.env, self.out));
    }

    #[cold]
    fn send_scattered_pans(&mut self, heard: Option<&Spatialization>) {
        self.for_parts(|tree, index| {
            let (own, route) =
                (tree.hear_scattered(index), (tree.play.source.bus, &mut tree.play.voicing.has_sends));
            tree.parts[index].send_pan(own.as_ref().or(heard), route, tree.env, tree.out);
        });
    }

    pub fn send_fades(&mut self) {
        let (time, at, mut overlap) = (self.now(), self.env.timing.at(), None);
        for part in self.parts.of(self.play.parts) {
            let Role::Clip(Clip { voice: Some(voice), .. }) = &self.parts[part].role else { continue };
            let (ramp, for_now) = fades(self.parts, part, voice.entry, time, CELL - at);
            overlap = overlap.into_iter().chain(for_now.then_some(ramp.frames)).min();
            if let (Some(slot), Some(mixer)) = (voice.slot, &mut self.out.mixer) {
                mixer.set_fade(slot, at, ramp);
            }
        }
        self.play.refresh.fades_overlap = false;
        overlap.into_iter().for_each(|frames| self.send_fades_again(frames));
    }

    /// Has overlapping fades sent again after `frames`, which reach the next grid point at most.
    fn send_fades_again(&mut self, frames: u32) {
        self.play.refresh.fades_overlap = true;
        self.queues.restless.insert(self.index);
        if let Some(root) =
            self.play.parts.first().filter(|_| self.env.timing.at() + (frames as usize) < CELL)
        {
            self.parts[root].due = self.parts[root].due.min(self.now() + i64::from(frames));
            self.book_next_step();
        }
    }

    /// Replaces the volume that its post carried.
    pub fn set_volume(&mut self, volume: Decibels, fade: f32) {
        let timing = &self.env.timing;
        let (frames, root) = (self.fade_frames(fade.into()), self.play.parts.first());
        let time = root.map_or(0, |_| self.now());
        // A play that has not been heard yet, or is paused, has no level to click from.
        if fade == 0.0 && (!self.play.progress.started || self.play.clock.is_paused()) {
            self.play.level = Level::steady(volume.gain());
        } else {
            self.play.level.fade_to(volume.gain(), time, frames, timing.ramp());
        }
        let Some(root) = root else { return };
        self.send_level();
        self.unsettle();
        self.stir(timing.now() + frames.into());
        if self.play.level.turn() > time {
            self.parts[root].due = self.parts[root].due.min(self.play.level.turn());
            self.book_next_step();
        }
    }

    pub(super) fn send_level(&mut self) {
        let (at, ramp) = (self.env.timing.at(), self.play.level.ramp(self.now()));
        let Some(mixer) = &mut self.out.mixer else { return };
        for part in self.parts.of(self.play.parts).chain(self.parts.of(self.play.former)) {
            if let Role::Clip(clip) = &self.parts[part].role {
                clip.slot().into_iter().for_each(|slot| mixer.set_level(slot, at, ramp));
            }
        }
    }

    /// Starts a voice for each clip that has none.
    pub fn give_voices(&mut self) {
        let heard = self.listen();
        let is_voiced = |part| matches!(self.parts[part].role, Role::Clip(Clip { voice: Some(_), .. }));
        if !self.parts.of(self.play.parts).any(is_voiced) {
            self.follow_drift(heard.as_ref());
        }
        self.set_speeds(self.now(), false);
        self.for_parts(|tree, part| tree.start_voice(part, heard.as_ref()));
    }

    /// Gives the voices that it had with no mixer their slots. Their steps stay, so a change of speed still glides.
    pub fn restart_voices(&mut self) {
        self.parts.update(self.play.former, |part| _ = part.forget_voice());
        let heard = self.listen();
        self.for_parts(|tree, part| {
            if tree.parts[part].forget_voice().is_some() {
                tree.start_voice(part, heard.as_ref());
            }
        });
    }

    fn start_voice(&mut self, index: PartIndex, heard: Option<&Spatialization>) {
        let (part, time, timing) = (&self.parts[index], self.now(), &self.env.timing);
        let Role::Clip(clip @ Clip { voice: None, .. }) = part.role else { return };
        let (start, rest_of_cell) = (round_up(part.start), CELL - timing.at());
        let from_top = time <= start && part.tuning.offset == 0.0;
        if !from_top && time < start {
            // A start in mid-clip has nothing to ring in from, so it waits for its frame.
            self.parts[index].due = part.due.min(start);
            return self.book_next_step();
        }
        let is_faded_in = || fades(self.parts, index, Fade::FULL, time, rest_of_cell).0.value_after(0) == 0.0;
        let entry = if from_top || is_faded_in() {
            Fade::FULL
        } else {
            Fade::rising(time, timing.ramp(), Shape::Linear)
        };
        let (fade, overlap) = fades(self.parts, index, entry, time, rest_of_cell);
        let scattered = self.play.refresh.scatters.then(|| self.hear_scattered(index)).flatten();
        let (heard, bus) = (scattered.as_ref().or(heard).filter(|_| !part.tuning.flat), self.play.source.bus);
        let route = sends(&self.env.buses, bus, &part.tuning, heard);
        let tone =
            pan((self.out.panner, &self.env.world), &part.tuning, clip.speakers, heard, &mut self.out.gains);
        let live =
            self.play.post.live.filter(|_| clip.is_live).and_then(|source| self.out.banks.live(source));
        let (pcm, quality) = (live.or(self.bank().clip(clip.source).pcm.as_ref()), self.event().quality);
        let slot = pcm.zip(self.out.mixer.as_mut()).and_then(|(pcm, mixer)| {
            let (position, wrapped) = clip.wrap(if clip.is_live { 0 } else { part.playhead.entry_at(time) });
            mixer.start(VoiceStart {
                pcm,
                looping: clip.looping,
                at: timing.at(),
                position: position.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
                wrapped,
                step: part.playhead.step(),
                quality,
                gains: &self.out.gains,
                route: route.unwrap_or(Route::to(bus)),
                tone,
                level: self.play.level.ramp(time),
                fade,
            })
        });
        let found_no_slot = slot.is_none() && pcm.is_some() && self.out.mixer.is_some();
        self.parts.count_overflow(Limit::Voices, found_no_slot);
        self.parts[index].playhead.end_glide(time);
        if let Role::Clip(clip) = &mut self.parts[index].role {
            clip.voice = Some(Voice { slot, tone, entry });
        }
        self.play.voicing.has_sends |= route.is_some();
        if overlap {
            self.send_fades_again(fade.frames);
        }
    }

    /// Fades out its voices. It keeps its time.
    pub fn silence(&mut self) {
        drop_former_voices(self);
        self.parts.release_voices(self.play, &self.env.timing, self.env.timing.ramp(), self.out);
    }
}
