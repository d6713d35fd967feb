//! What the controls come to: gains for each frame, and how audible each bus is.

use cuewire_dsp::Frame;

use super::BusControls;
use super::glide::{CellGain, Glide};

/// What a game is told that a bus's gains are called. The first reaches only its own voices, and the last is ducking.
pub const GAIN_NAMES: [&str; 7] = ["solo", "volume", "player_volume", "mute", "curves", "states", "ducking"];

fn on<'a>(slot: u16, gains: impl Iterator<Item = (u16, &'a Glide)>) -> impl Iterator<Item = &'a Glide> {
    gains.filter(move |gain| gain.0 == slot).map(|gain| gain.1)
}

impl BusControls {
    /// The gain after a slot's effects: fader, player's volume, mute, curves, states and the deepest duck.
    /// `ducked` gives that of the ducks which follow samples.
    pub fn gain(&self, slot: u16, cell: Frame, ducked: &impl Fn(u16) -> CellGain) -> CellGain {
        let mut gain = ducked(slot);
        let Some(submix) = self.submix(slot) else { return gain };
        for duck in on(slot, self.ducks.gains()) {
            gain.lower_to(&duck.over(cell));
        }
        let offsets = on(slot, self.states.gains());
        for glide in submix.faders().into_iter().chain(offsets) {
            gain.scale(&glide.over(cell));
        }
        gain
    }

    /// The gain on the voices that play straight into a slot, which another bus's solo shuts.
    pub fn input_gain(&self, slot: u16, cell: Frame) -> CellGain {
        self.submix(slot).map_or(CellGain::Steady(1.0), |submix| submix.input.over(cell))
    }

    /// Where a slot sends, each with the gain on the slot's output. That includes the faders above it that
    /// the send gets around, so turning a group down takes its members' reverb down too.
    pub fn sends(
        &self,
        slot: u16,
        cell: Frame,
        ducked: &impl Fn(u16) -> CellGain,
    ) -> impl Iterator<Item = (u16, CellGain)> {
        self.sends.iter().filter(move |send| send.from == slot).map(move |send| {
            let mut gain = send.level.over(cell);
            self.bypassed(slot, send.to)
                .skip(1)
                .for_each(|above| gain.scale(&self.gain(above, cell, ducked)));
            (send.to, gain)
        })
    }

    /// The factor on a send to slot `to` from a voice on slot `from`, as of the end of the cell, so that it
    /// follows the faders that it gets around. It changes only when [`Self::levels_changed`].
    pub fn send_scale(&self, from: u16, to: u16) -> f32 {
        let frame = Frame(self.next_cell.0.saturating_sub(1));
        let input = self.submix(from).map_or(1.0, |submix| submix.input.at(frame));
        self.bypassed(from, to).fold(input, |scale, slot| scale * self.level(slot, |glide| glide.at(frame)))
    }

    /// A slot's gains at the end of the cell, in the order of [`GAIN_NAMES`].
    pub fn gains_by_name(&self, slot: u16) -> [f32; GAIN_NAMES.len()] {
        let at = |glide: &Glide| glide.at(Frame(self.next_cell.0.saturating_sub(1)));
        let Some(submix) = self.submix(slot) else { return [1.0; _] };
        let [fader, player, unmuted, curves] = submix.faders().map(at);
        let states = on(slot, self.states.gains()).map(at).product();
        [
            at(&submix.input),
            fader,
            player,
            unmuted,
            curves,
            states,
            on(slot, self.ducks.gains()).map(at).fold(1.0, f32::min),
        ]
    }

    /// Whether any gain has changed since the cell before the last call of [`Self::advance`].
    pub fn levels_changed(&self) -> bool {
        self.moving
    }

    /// The gain of the loudest path from a voice on this slot to the output. A rising gain counts as having
    /// arrived, so that voices are back in time for it.
    #[inline]
    pub fn audibility(&self, slot: u16) -> f32 {
        self.submix(slot).map_or(0.0, |submix| submix.audibility)
    }

    /// When a slot was last told to clear its tails.
    pub fn tails_cleared(&self, slot: u16) -> Option<Frame> {
        self.submix(slot)?.tails_cleared
    }

    fn level(&self, slot: u16, read: impl Fn(&Glide) -> f32) -> f32 {
        let Some(submix) = self.submix(slot) else { return 1.0 };
        let ducks = on(slot, self.ducks.gains());
        let deepest = ducks.fold(1.0, |deepest, duck| read(duck).min(deepest));
        let offsets = on(slot, self.states.gains());
        submix.faders().into_iter().chain(offsets).fold(deepest, |level, glide| level * read(glide))
    }

    /// Works out every slot's audibility, and until when that has to be done again.
    pub(super) fn rank(&mut self, frame: Frame) {
        let mut moving_until = Frame(0);
        for place in 0..self.order.len() {
            let slot = self.order[place];
            let level = self.level(slot, |glide| glide.peak(frame));
            let dry = self.parent(slot).map_or(1.0, |parent| self.submixes[usize::from(parent)].output_gain);
            let wet = self.sends.iter().filter(|send| send.from == slot).map(|send| {
                let gain = send.level.peak(frame) * self.submixes[usize::from(send.to)].output_gain;
                let above = self.bypassed(slot, send.to).skip(1);
                above.fold(gain, |gain, above| gain * self.submixes[usize::from(above)].level)
            });
            let output_gain = (level * wet.fold(dry, f32::max)).min(f32::MAX);
            let submix = &mut self.submixes[usize::from(slot)];
            (submix.level, submix.output_gain, submix.audibility) =
                (level, output_gain, output_gain * submix.input.peak(frame));
            let glides = submix.faders().into_iter().chain([&submix.input]);
            moving_until = glides.fold(moving_until, |until, glide| until.max(glide.end()));
        }
        let offsets = self.ducks.gains().chain(self.states.gains()).map(|(_, gain)| gain.end());
        let sends = self.sends.iter().map(|send| send.level.end());
        self.moving_until = offsets.chain(sends).fold(moving_until.max(frame + 1), Frame::max);
        self.moving = true;
    }
}
