//! What the controls come to: gains for each frame, and how audible each bus is.

use cuewire_dsp::Frame;

use super::BusControls;
use super::glide::CellGain;

impl BusControls {
    /// The gain after a slot's effects: fader, player's volume, mute, curves, states and the deepest duck.
    pub fn gain(&self, slot: u16, cell: Frame) -> CellGain {
        let mut gain = CellGain::Steady(1.0);
        let Some(submix) = self.submix(slot) else { return gain };
        for duck in self.ducks.iter().filter(|duck| duck.slot == slot) {
            gain.lower_to(&duck.gain.over(cell));
        }
        let offsets = self.bus_offsets.iter().filter(|offset| offset.slot == slot).map(|offset| &offset.gain);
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
    pub fn sends(&self, slot: u16, cell: Frame) -> impl Iterator<Item = (u16, CellGain)> {
        self.sends.iter().filter(move |send| send.from == slot).map(move |send| {
            let mut gain = send.level.over(cell);
            self.bypassed(slot, send.to).skip(1).for_each(|above| gain.scale(&self.gain(above, cell)));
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

    /// Whether any gain has changed since the cell before the last call of [`Self::advance`].
    pub fn levels_changed(&self) -> bool {
        self.moving
    }

    /// The gain of the loudest way from a voice on this slot to the output. A rising gain counts as having
    /// arrived, so that voices are back in time for it.
    #[inline]
    pub fn audibility(&self, slot: u16) -> f32 {
        self.submix(slot).map_or(0.0, |submix| submix.audibility)
    }

    /// When a slot was last told to clear its tails.
    pub fn tails_cleared(&self, slot: u16) -> Option<Frame> {
        self.submix(slot)?.tails_cleared
    }

    fn level(&self, slot: u16, read: impl Fn(&super::Glide) -> f32) -> f32 {
        let Some(submix) = self.submix(slot) else { return 1.0 };
        let ducks = self.ducks.iter().filter(|duck| duck.slot == slot);
        let deepest = ducks.fold(1.0, |deepest, duck| read(&duck.gain).min(deepest));
        let offsets = self.bus_offsets.iter().filter(|offset| offset.slot == slot).map(|offset| &offset.gain);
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
        let ducks = self.ducks.iter().map(|duck| duck.gain.end());
        let offsets = self.bus_offsets.iter().map(|offset| offset.gain.end());
        let sends = self.sends.iter().map(|send| send.level.end());
        self.moving_until = ducks.chain(offsets).chain(sends).fold(moving_until.max(frame + 1), Frame::max);
        self.moving = true;
    }
}
