//! A device's rate, and which speaker each of its channels reaches.

use cuewire_dsp::Speaker::{self, BackLeft, BackRight, SideLeft, SideRight};
use cuewire_dsp::{Layout, SampleRate, Speakers};

/// The speaker of each channel, where it is one that the engine knows.
pub(super) type Labels = Vec<Option<Speaker>>;

#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub rate: SampleRate,
    pub labels: Labels,
}

/// The order of a WAV file, which is also that of Windows. More than eight channels are in no known order.
pub(super) fn wav_order(channels: usize) -> Labels {
    Speakers::for_count(channels).map_or_else(|| vec![None; channels], |all| all.iter().map(Some).collect())
}

impl Shape {
    pub fn channels(&self) -> usize {
        self.labels.len()
    }

    /// The largest layout whose speakers it has, and its channel for each of them. With no left and right, it gets
    /// stereo on its first two.
    pub fn routing(&self) -> (Layout, Vec<usize>) {
        let channel_of = |speaker| self.labels.iter().position(|&label| label == Some(speaker));
        let fit = |layout: Layout| {
            // Many sets of 5.1 call their one pair of surrounds the sides.
            let has_one_pair = layout.speakers().channel_of(SideLeft).is_none();
            let place = |speaker| match (channel_of(speaker), speaker) {
                (None, BackLeft) if has_one_pair => channel_of(SideLeft),
                (None, BackRight) if has_one_pair => channel_of(SideRight),
                (place, _) => place,
            };
            Some((layout, layout.speakers().iter().map(place).collect::<Option<_>>()?))
        };
        let labelled =
            [Layout::Surround71, Layout::Surround51, Layout::Quad, Layout::Stereo].into_iter().find_map(fit);
        labelled.unwrap_or(if self.channels() < 2 {
            (Layout::Mono, vec![0])
        } else {
            (Layout::Stereo, vec![0, 1])
        })
    }
}

#[cfg(test)]
mod tests {
    use cuewire_dsp::Speaker::{Centre, Left, Lfe, Right};

    use super::*;

    fn routing(labels: Labels) -> (Layout, Vec<usize>) {
        Shape { rate: SampleRate(48_000), labels }.routing()
    }

    #[test]
    fn the_largest_layout_is_found_in_any_order() {
        let of = |speakers: &[Speaker]| routing(speakers.iter().copied().map(Some).collect());
        assert_eq!(
            of(&[Centre, Left, Right, SideLeft, SideRight, Lfe]),
            (Layout::Surround51, vec![1, 2, 0, 5, 3, 4])
        );
        assert_eq!(
            of(&[Left, Right, Lfe, Centre, SideLeft, SideRight, BackLeft, BackRight]),
            (Layout::Surround71, vec![0, 1, 3, 2, 6, 7, 4, 5])
        );
        assert_eq!(of(&[Right, Left]), (Layout::Stereo, vec![1, 0]));
    }

    #[test]
    fn odd_counts_leave_channels_unused() {
        assert_eq!(routing(wav_order(1)), (Layout::Mono, vec![0]));
        assert_eq!(routing(wav_order(3)), (Layout::Stereo, vec![0, 1]));
        assert_eq!(routing(wav_order(5)), (Layout::Quad, vec![0, 1, 3, 4]));
        assert_eq!(routing(wav_order(7)), (Layout::Surround51, vec![0, 1, 2, 3, 5, 6]));
        assert_eq!(routing(wav_order(10)), (Layout::Stereo, vec![0, 1]));
    }
}
