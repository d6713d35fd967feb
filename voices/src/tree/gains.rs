//! Measuring each gain between a play's loudest clip and its bus.

use cuewire_dsp::{Decibels, MAX_CHANNELS};
use cuewire_model::Id;
use cuewire_model::bank::{Input, NodeKind, Target};
use cuewire_model::variation::Draw;

use super::Tree;
use super::containers::Role;
use super::tuning::{Tuning, blend_gain};
use super::voices::{fades, pan};
use crate::play::{GainList, PlayDetail, PlayGain};
use crate::space;
use crate::store::PartIndex;
use crate::time::fade::Fade;

fn id_of(input: Input) -> Id {
    if let Input::Parameter(id) = input { id } else { Id::default() }
}

impl Tree<'_, '_> {
    pub fn publish_gains(&mut self) {
        let (time, mut list) = (self.now(), GainList::default());
        let fade = |part: PartIndex| fades(self.parts, part, Fade::FULL, time, 1).0.value_after(0);
        let loudness = |&part: &PartIndex| {
            (
                matches!(self.parts[part].role, Role::Clip(_)),
                (self.parts[part].tuning.gain * fade(part)).to_bits(),
            )
        };
        let Some((loudest, fade)) =
            self.parts.of(self.play.parts).max_by_key(loudness).map(|it| (it, fade(it)))
        else {
            return;
        };
        let mut next = Some(loudest);
        while let Some(part) = next {
            self.add_settings(part, &mut list);
            next = self.parts[part].branch.parent;
        }
        list.add(PlayGain::Post, Decibels::from_gain(self.play.level.ramp(time).value_after(0)));
        list.add(PlayGain::Fade, Decibels::from_gain(fade));
        self.add_space(loudest, &mut list);
        if let Some(playheads) = &self.out.playheads {
            let post = (self.play.post.handle, self.play.post.event);
            playheads.publish_gains(self.index, post, &list, &self.detail(time));
        }
    }

    fn detail(&self, time: i64) -> PlayDetail {
        let clips = self.parts.of(self.play.parts).map(|part| &self.parts[part]).filter_map(|part| {
            let Role::Clip(clip) = &part.role else { return None };
            Some((clip.source, (clip.wrap(part.playhead.at(time).max(0)).0 >> 32) as u32))
        });
        let body = self.env.body_of(self.play).filter(|_| self.event().spatial.is_some());
        PlayDetail::new(self.bank(), body.map(|body| body.position()), clips)
    }

    /// A sound that is written in place counts with the named one above it, or else with the event.
    fn add_settings(&mut self, part: PartIndex, list: &mut GainList) {
        let (branch, bank) = (self.parts[part].branch, self.bank());
        let settings = self.settings(branch.node);
        if settings.volume.0 != 0.0 {
            let mut ids =
                self.parts.lineage(part).filter_map(|part| Some(bank.node(self.parts[part].branch.node?).id));
            let owner =
                ids.find(|id| bank.sound_names.contains_key(id)).map_or(PlayGain::Event, PlayGain::Sound);
            list.add(owner, settings.volume);
        }
        list.add(PlayGain::Variation, Decibels(Draw::Volume.within(branch.key, settings.vary_volume.0)));
        for curve in settings.curves.iter().filter(|curve| curve.target == Target::Volume) {
            list.add(PlayGain::Curve(id_of(curve.input)), Decibels(curve.at(self.read(curve.input))));
        }
        if let Some(NodeKind::Blend(blend)) = branch.parent.and_then(|parent| self.kind(parent)) {
            let gain = blend_gain(blend, branch.layer.into(), self.read(blend.input));
            list.add(PlayGain::Blend(id_of(blend.input)), Decibels::from_gain(gain));
        }
    }

    fn add_space(&mut self, part: PartIndex, list: &mut GainList) {
        let (world, tuning) = (&self.env.world, Tuning { gain: 1.0, ..self.parts[part].tuning });
        let scattered = self.play.refresh.scatters.then(|| self.scattered(part)).flatten();
        let own = self.env.body_of(self.play).zip(self.event().spatial.as_ref());
        let place =
            scattered.as_ref().map(|(body, spatial)| (body, *spatial)).or(own).filter(|_| !tuning.flat);
        let heard = place.map(|(body, spatial)| {
            let mut heard = space::hear(world, body, spatial, self.play.shade());
            let causes = [
                PlayGain::Distance,
                PlayGain::Cone,
                PlayGain::Occlusion,
                PlayGain::Obstruction,
                PlayGain::Geometry,
                PlayGain::Rooms,
            ];
            for (cause, gain) in
                causes.into_iter().zip(space::causes(world, body, spatial, self.play.shade(), &heard))
            {
                list.add(cause, Decibels::from_gain(gain));
            }
            heard.gain = 1.0;
            heard
        });
        if let Role::Clip(clip) = &self.parts[part].role {
            pan((self.out.panner, world), &tuning, clip.speakers, heard.as_ref(), &mut self.out.gains);
            let all = (0..clip.speakers.count()).flat_map(|from| (0..MAX_CHANNELS).map(move |to| (from, to)));
            let loudest = all.map(|(from, to)| self.out.gains.get(from, to)).fold(0.0, f32::max);
            // A head gives each ear half of the power, on average.
            let in_field =
                self.out.gains.field().first().map_or(0.0, |row| row[0] * std::f32::consts::FRAC_1_SQRT_2);
            list.add(PlayGain::Panning, Decibels::from_gain(loudest + in_field));
        }
    }
}
