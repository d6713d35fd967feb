//! Telling the mixer what a play's clips sound like.

use cuewire_dsp::mix::{Gains, Route, Shape, Tone, VoiceStart};
use cuewire_dsp::playhead::step_of;
use cuewire_dsp::{CELL, Speakers};
use cuewire_model::bank::{Attenuation, NodeKind, Spatial};

use super::fade::{self, Fade};
use super::part::{Part, Role};
use super::playhead::{fine, round_up};
use super::tuning::Tuning;
use super::{Outlets, Player, PlayheadReading, unfold};
use crate::bus_controls::BusControls;
use crate::space::{self, Heard, Panner};

/// Stands in for the range of a 2D event whose curves read distance.
const BOUNDLESS: Spatial = Spatial {
    near: 1.0,
    far: f32::MAX,
    attenuation: Attenuation::Linear,
    far_octaves: 0.0,
    spread: None,
    cone: None,
    doppler: 0.0,
};

#[inline(always)]
fn pan(panner: &Panner, tuning: &Tuning, clip: Speakers, heard: Option<&Heard>, gains: &mut Gains) -> Tone {
    gains.clear();
    let Some(heard) = heard else {
        panner.fold(clip, tuning.gain, gains);
        return tuning.tone;
    };
    panner.pan(heard, clip, tuning.gain, gains);
    Tone { low_pass_hz: tuning.tone.low_pass_hz.min(heard.low_pass_hz), ..tuning.tone }
}

/// None if there is no send.
#[inline]
fn sends(bus_controls: &BusControls, bus: u16, tuning: &Tuning, heard: Option<&Heard>) -> Option<Route> {
    let sends = [tuning.sends[0], tuning.sends[1], heard.and_then(|heard| heard.room_send)];
    let resolve = |send: Option<_>| {
        let (to, level): (_, f32) = send?;
        bus_controls.slot_of(to).map(|to| (to, level * bus_controls.send_scale(bus, to)))
    };
    sends
        .iter()
        .any(Option::is_some)
        .then(|| Route { bus, sends: sends.map(|send| resolve(send).unwrap_or_default()) })
}

impl Player {
    /// Finds a play's reach and distance, cheaply.
    #[inline]
    pub(super) fn locate(&mut self, index: u32, out: &Outlets<'_>) {
        let play = &self.plays[index];
        let mut exposure = 0.0;
        let (reach, distance) = match (self.body_of(play), &out.event(play).spatial) {
            (Some(body), Some(spatial)) => {
                let (reach, distance) = space::reach(&self.world, body, spatial);
                exposure = body.exposure(spatial, reach, distance);
                (reach, distance)
            }
            (Some(body), None) => (1.0, space::reach(&self.world, body, &BOUNDLESS).1),
            (None, _) => (1.0, 0.0),
        };
        let play = &mut self.plays[index];
        play.out_of_tune |= play.reads_distance && play.distance != distance;
        (play.reach, play.distance, play.exposure) = (reach, distance, exposure);
    }

    /// Finds all that space does to a play, if it is in 3D.
    #[inline(always)]
    fn listen(&mut self, index: u32, out: &Outlets<'_>) -> Option<Heard> {
        let play = &self.plays[index];
        let (Some(body), Some(spatial)) = (self.body_of(play), &out.event(play).spatial) else {
            self.locate(index, out);
            return None;
        };
        let heard = space::hear(&self.world, body, spatial);
        let exposure = body.exposure(spatial, heard.gain, heard.distance);
        let play = &mut self.plays[index];
        play.out_of_tune |= play.reads_distance && play.distance != heard.distance;
        (play.reach, play.distance, play.exposure) = (heard.gain, heard.distance, exposure);
        Some(heard)
    }

    /// Scores a play whose voices are about to be decided.
    pub(super) fn appraise(&mut self, index: u32, out: &Outlets<'_>) {
        self.locate(index, out);
        let play = &self.plays[index];
        // What was set on the frame of a post is in force from its first frame.
        if !play.started && !play.behind && (play.out_of_tune || play.reads_parameters) {
            self.retune(index, out);
        } else {
            self.tally(index);
        }
        self.score(index, out);
    }

    /// Brings a play up to date at a grid point.
    #[inline]
    pub(super) fn refresh(&mut self, index: u32, out: &mut Outlets<'_>) {
        let play = &mut self.plays[index];
        if play.refreshed == self.cell || !play.is_live() || !play.started {
            return;
        }
        play.refreshed = self.cell;
        let sounding = play.voices > 0;
        let heard = if sounding {
            self.listen(index, out)
        } else {
            self.locate(index, out);
            None
        };
        let retuned = self.plays[index].out_of_tune;
        if retuned {
            self.retune(index, out);
        }
        let drifted = self.follow_drift(index, heard.as_ref());
        if retuned || drifted {
            self.set_steps(index, true, out);
        }
        if sounding {
            self.send_pans(index, heard.as_ref(), out);
        }
        self.score(index, out);
        if sounding && self.unheard_because(&self.plays[index]).is_some() {
            self.unsettled.insert(index);
        }
    }

    #[inline]
    fn follow_drift(&mut self, index: u32, heard: Option<&Heard>) -> bool {
        let play = &mut self.plays[index];
        let drift = if play.locked.is_some() {
            self.servo.trim
        } else {
            heard.map_or(1.0, |heard| heard.doppler.into())
        };
        std::mem::replace(&mut play.drift, drift) != drift
    }

    /// Gives each part the step that its tuning asks for: by a glide over this cell, or at once if it has no voice.
    fn set_steps(&mut self, index: u32, glide: bool, out: &mut Outlets<'_>) {
        let play = &self.plays[index];
        let (time, locked) = (play.time(self.now), play.locked.is_some());
        let (mut hastened, mut changed) = (false, false);
        for part in self.part_links.iter(play.parts) {
            let speed = match (&self.parts[part].role, self.parts[part].node) {
                (Role::Clip(_), _) => {
                    let part = &mut self.parts[part];
                    let drift = if part.tuning.flat && !locked { 1.0 } else { play.drift };
                    if retarget(part, time, drift, glide, out) {
                        changed = true;
                        hastened |= part.hasten(time);
                    }
                    continue;
                }
                (Role::Repeat(state), Some(node)) => match &out.bank(play.bank).node(node).kind {
                    NodeKind::Repeat(repeat) => unfold::rate_hz(&self.parts[part], repeat) / state.nominal_hz,
                    _ => 1.0,
                },
                _ if locked => 1.0,
                _ => continue,
            };
            let step = self.timer_step(index, fine(time), speed);
            let part = &mut self.parts[part];
            if step != part.playhead.step() {
                // A trim moves a far moment by little, so only a near one is worked out again.
                let ahead = part.due.saturating_sub(time);
                let slack = if speed == 1.0 && locked { ahead / 512 + 2 } else { ahead };
                let faster = step > part.playhead.step();
                part.playhead.jump(time.max(round_up(part.start)), step);
                if faster && (part.goes_on || ahead < i64::MAX / 2) {
                    (part.due, hastened) = (time + (ahead - slack).clamp(0, 1 << 50), true);
                }
            }
        }
        if hastened {
            self.book_next_step(index);
        }
        if changed {
            self.publish(index, out);
        }
    }

    #[inline]
    fn send_pans(&mut self, index: u32, heard: Option<&Heard>, out: &mut Outlets<'_>) {
        let (play, Some(mixer)) = (&mut self.plays[index], &mut out.mixer) else { return };
        for part in self.part_links.iter(play.parts) {
            let Part { role: Role::Clip(clip), tuning, .. } = &mut self.parts[part] else { continue };
            let Some(slot) = clip.slot else { continue };
            let heard = heard.filter(|_| !tuning.flat);
            let tone = pan(out.panner, tuning, clip.speakers, heard, &mut out.gains);
            mixer.set_gains(slot, &out.gains);
            if std::mem::replace(&mut clip.tone, tone) != tone {
                mixer.set_tone(slot, tone);
            }
            let route = sends(&self.bus_controls, play.bus, tuning, heard);
            play.has_sends |= route.is_some();
            if play.has_sends {
                mixer.set_route(slot, route.unwrap_or(Route::to(play.bus)));
            }
        }
    }

    /// The fades of a clip and of all above it, as one ramp from now, and whether that holds for this cell only.
    fn fades(&self, clip: u32, entry: Fade, time: i64) -> (cuewire_dsp::mix::Ramp, bool) {
        let fades = self.lineage(clip).map(|part| self.parts[part].fade).chain([entry]);
        fade::product(fades, time, (CELL - self.at()) as u32)
    }

    pub(super) fn send_fades(&mut self, index: u32, out: &mut Outlets<'_>) {
        let (time, mut overlap) = (self.plays[index].time(self.now), false);
        for part in self.part_links.iter(self.plays[index].parts) {
            let Role::Clip(clip @ super::part::Clip { voiced: true, .. }) = &self.parts[part].role else {
                continue;
            };
            let (ramp, for_now) = self.fades(part, clip.entry, time);
            overlap |= for_now;
            if let (Some(slot), Some(mixer)) = (clip.slot, &mut out.mixer) {
                mixer.set_fade(slot, self.at(), ramp);
            }
        }
        self.plays[index].fades_overlap = overlap;
        if overlap {
            self.restless.insert(index);
        }
    }

    /// Starts a voice for each of a play's clips that has none.
    pub(super) fn give_voices(&mut self, index: u32, out: &mut Outlets<'_>) {
        let heard = self.listen(index, out);
        let is_voiced = |part: u32| matches!(&self.parts[part].role, Role::Clip(clip) if clip.voiced);
        if !self.part_links.iter(self.plays[index].parts).any(is_voiced) {
            self.follow_drift(index, heard.as_ref());
        }
        self.set_steps(index, false, out);
        let mut next = self.plays[index].parts.first();
        while let Some(part) = next {
            self.start_voice(index, part, heard.as_ref(), out);
            next = self.part_links.after(part);
        }
    }

    fn start_voice(&mut self, index: u32, part_index: u32, heard: Option<&Heard>, out: &mut Outlets<'_>) {
        let (play, part) = (&self.plays[index], &self.parts[part_index]);
        let Role::Clip(mut clip @ super::part::Clip { voiced: false, .. }) = part.role else { return };
        let time = play.time(self.now);
        let from_top = time <= round_up(part.start) && part.tuning.offset == 0.0;
        let is_faded_in = self.fades(part_index, Fade::FULL, time).0.value_after(0) == 0.0;
        if !from_top && time < round_up(part.start) {
            // A start in mid-clip has nothing to ring in from, so it waits for its frame.
            return self.wake_to_voice(index, part_index);
        }
        clip.entry =
            if from_top || is_faded_in { Fade::FULL } else { Fade::rising(time, self.ramp, Shape::Linear) };
        let (fade, overlap) = self.fades(part_index, clip.entry, time);
        let heard = heard.filter(|_| !part.tuning.flat);
        let route = sends(&self.bus_controls, play.bus, &part.tuning, heard);
        clip.tone = pan(out.panner, &part.tuning, clip.speakers, heard, &mut out.gains);
        clip.voiced = true;
        let live = play.live.filter(|_| clip.is_live).and_then(|source| out.banks.live(source));
        let pcm = live.or(out.bank(play.bank).clips[clip.index as usize].pcm.as_ref());
        let quality = out.event(play).quality;
        if let (Some(pcm), Some(mixer)) = (pcm, &mut out.mixer) {
            let (position, wrapped) = clip.wrap(if clip.is_live { 0 } else { part.playhead.entry_at(time) });
            clip.slot = mixer.start(VoiceStart {
                pcm,
                looping: clip.looping,
                at: self.at(),
                position: position.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
                wrapped,
                step: part.playhead.step(),
                quality,
                gains: &out.gains,
                route: route.unwrap_or(Route::to(play.bus)),
                tone: clip.tone,
                level: play.level.ramp(time),
                fade,
            });
        }
        self.parts[part_index].role = Role::Clip(clip);
        let play = &mut self.plays[index];
        play.has_sends |= route.is_some();
        if overlap {
            play.fades_overlap = true;
            self.restless.insert(index);
        }
    }

    fn wake_to_voice(&mut self, play: u32, part: u32) {
        let part = &mut self.parts[part];
        part.due = part.due.min(round_up(part.start));
        self.book_next_step(play);
    }

    /// Fades out a play's voices. It keeps its time.
    pub(super) fn take_voices(&mut self, index: u32, out: &mut Outlets<'_>) {
        let mut next = self.plays[index].parts.first().filter(|_| self.plays[index].voices > 0);
        while let Some(part) = next {
            self.release_voice(part, self.ramp, out);
            next = self.part_links.after(part);
        }
        self.hold_voices(index, 0);
    }

    pub(super) fn release_voice(&mut self, part: u32, frames: u32, out: &mut Outlets<'_>) {
        let at = self.at();
        if let Role::Clip(clip) = &mut self.parts[part].role {
            clip.voiced = false;
            if let (Some(slot), Some(mixer)) = (clip.slot.take(), &mut out.mixer) {
                mixer.release(slot, at, frames);
            }
        }
    }

    /// Has every sounding play start its voices again at the next cell, as a deserialized player needs.
    pub fn forget_voices(&mut self) {
        for &play in self.sounding.iter() {
            self.unsettled.insert(play);
            for part in self.part_links.iter(self.plays[play].parts) {
                if let Role::Clip(clip) = &mut self.parts[part].role {
                    (clip.voiced, clip.slot) = (false, None);
                }
            }
        }
    }

    /// Puts the position of a play's leading clip on the playheads.
    pub(super) fn publish(&self, index: u32, out: &Outlets<'_>) {
        let play = &self.plays[index];
        let time = play.time(self.now);
        let mut sighting = PlayheadReading {
            handle: play.handle,
            emitter: play.emitter_id,
            frame: self.now,
            paused: play.paused_at.is_some(),
            position: 0.0,
            speed: 0.0,
            loop_start: 0.0,
            end: 0.0,
        };
        let clips = self.part_links.iter(play.parts).filter_map(|part| match &self.parts[part] {
            part @ Part { role: Role::Clip(clip), .. } if part.start <= fine(time) => Some((part, clip)),
            _ => None,
        });
        // The first of those that started last.
        if let Some((part, clip)) = clips.min_by_key(|(part, _)| -part.start) {
            let per_frame = 1.0 / (clip.natural_speed * self.rate.hz());
            let per_unit = per_frame / fine(1) as f64;
            let (start, end) =
                clip.looping.map_or((clip.frames, clip.frames), |region| (region.start, region.end));
            sighting.position = (part.playhead.entry_at(time) >> 16) as i64 as f64 * per_unit * 65_536.0;
            sighting.speed = part.playhead.step() as f64 * per_unit;
            (sighting.loop_start, sighting.end) = (start as f64 * per_frame, end as f64 * per_frame);
        }
        out.playheads.publish(index, Some(&sighting));
    }
}

/// Says whether a clip's step changed.
#[inline]
fn retarget(part: &mut Part, time: i64, drift: f64, glide: bool, out: &mut Outlets<'_>) -> bool {
    let Role::Clip(clip) = &part.role else { return false };
    let step = step_of(clip.natural_speed * part.tuning.speed * drift);
    if step == part.playhead.step() || (clip.voiced && !glide) || clip.is_live {
        return false;
    }
    if glide {
        part.playhead.glide(time, step);
    } else {
        part.playhead.jump(time.max(round_up(part.start)), step);
    }
    if let (Some(slot), Some(mixer)) = (clip.slot, &mut out.mixer) {
        mixer.set_step(slot, step);
    }
    true
}
