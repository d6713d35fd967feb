//! From a file's channel order to ours, which is by label.

use cuewire_dsp::{Ambisonics, MAX_CHANNELS, MAX_CLIP_CHANNELS, Speaker, Speakers};

use super::Fault;

// Labels are bits of a WAV channel mask.
pub(super) const L: u32 = Speaker::Left as u32;
pub(super) const R: u32 = Speaker::Right as u32;
pub(super) const C: u32 = Speaker::Centre as u32;
pub(super) const LFE: u32 = Speaker::Lfe as u32;
pub(super) const BL: u32 = Speaker::BackLeft as u32;
pub(super) const BR: u32 = Speaker::BackRight as u32;
pub(super) const BC: u32 = Speaker::BackCentre as u32;
pub(super) const SL: u32 = Speaker::SideLeft as u32;
pub(super) const SR: u32 = Speaker::SideRight as u32;
pub(super) const LEFT_OF_CENTRE: u32 = 0x40;
pub(super) const RIGHT_OF_CENTRE: u32 = 0x80;

const OTHER_LEFTS: u32 = LEFT_OF_CENTRE | 0x1000 | 0x8000;
const OTHER_RIGHTS: u32 = RIGHT_OF_CENTRE | 0x4000 | 0x20000;

/// A file's labels, and where each of its channels goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChannelMap {
    pub speakers: Speakers,
    /// For each of our channels, the file's.
    sources: [usize; MAX_CLIP_CHANNELS],
}

impl ChannelMap {
    /// Unlabelled channels, taken to be in WAV order.
    pub fn customary(count: usize) -> Result<Self, Fault> {
        Speakers::of_clip(count).map(Self::in_order).ok_or(Fault::Channels(count))
    }

    /// The channels of a sound field.
    pub fn field(format: Ambisonics, count: usize) -> Result<Self, Fault> {
        let unsupported = || {
            let counts = if format == Ambisonics::FuMa { "1 to 9, 11 or 16" } else { "4, 9 or 16" };
            Fault::Unsupported(format!("an ambisonic field of {count} channels, in place of {counts},"))
        };
        Speakers::field(format, count).map(Self::in_order).ok_or_else(unsupported)
    }

    fn in_order(speakers: Speakers) -> Self {
        Self { speakers, sources: std::array::from_fn(|channel| channel) }
    }

    /// Channels labelled by the lowest bits of a WAV mask.
    pub fn from_mask(count: usize, mask: u32) -> Result<Self, Fault> {
        let labels: Vec<u32> =
            (0..18).map(|bit| 1 << bit).filter(|bit| mask & bit != 0).take(count).collect();
        Self::from_labels(count, &labels)
    }

    /// Channels in the order of Vorbis and Opus.
    pub fn vorbis(count: usize) -> Result<Self, Fault> {
        let labels: &[u32] = match count {
            3 => &[L, C, R],
            5 => &[L, C, R, BL, BR],
            6 => &[L, C, R, BL, BR, LFE],
            7 => &[L, C, R, SL, SR, BC, LFE],
            8 => &[L, C, R, SL, SR, BL, BR, LFE],
            _ => &[],
        };
        Self::from_labels(count, labels)
    }

    /// The file's channel, if any, for each of `speakers`. Mono plays on both sides where there is no centre.
    pub fn sources_for(&self, speakers: Speakers) -> impl Iterator<Item = Option<usize>> {
        let doubled = self.speakers == Speakers::MONO && speakers.0 & C == 0;
        let source = move |speaker| match speaker {
            Speaker::Left | Speaker::Right if doubled => Some(0),
            _ => self.speakers.channel_of(speaker).map(|channel| self.sources[channel]),
        };
        let mut labelled = speakers.iter().map(source);
        (0..speakers.count()).map(move |channel| match speakers.ambisonics() {
            Some(_) => Some(channel).filter(|&channel| channel < self.speakers.count()),
            None => labelled.next().flatten(),
        })
    }

    /// A label per channel. One that we lack, or a repeat, takes a free speaker on its own side.
    pub fn from_labels(count: usize, labels: &[u32]) -> Result<Self, Fault> {
        let mut map = Self::customary(count)?;
        // Editors label a lone channel as they please, and it is always meant as mono.
        if count == 1 || labels.len() != count || count > MAX_CHANNELS {
            return Ok(map);
        }
        let mut taken = 0;
        let mut placed = [0; MAX_CHANNELS];
        for (place, &label) in placed.iter_mut().zip(labels) {
            if Speaker::ALL.iter().any(|&speaker| speaker as u32 == label) && taken & label == 0 {
                *place = label;
                taken |= label;
            }
        }
        for (place, &label) in placed.iter_mut().zip(labels).filter(|(place, _)| **place == 0) {
            let near = match label {
                _ if label & OTHER_LEFTS != 0 => [L, SL, BL],
                _ if label & OTHER_RIGHTS != 0 => [R, SR, BR],
                _ => [C, BC, L],
            };
            let mut choices = near.into_iter().chain([L, R, SL, SR, BL, BR, C, BC, LFE]);
            *place = choices.find(|choice| taken & choice == 0).ok_or(Fault::Channels(count))?;
            taken |= *place;
        }
        map.speakers = Speakers(taken);
        map.sources[..count].sort_by_key(|&channel| placed[channel]);
        Ok(map)
    }
}
