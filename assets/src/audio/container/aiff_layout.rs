//! Core Audio's channel layouts, as an AIFF's `CHAN` chunk has them.

use crate::audio::Fault;
use crate::audio::bytes::{after, big};
use crate::audio::channels::{
    BC, BL, BR, C, ChannelMap, L, LEFT_OF_CENTRE as LC, LFE, R, RIGHT_OF_CENTRE as RC, SL, SR,
};

// Speakers overhead, as bits of a WAV channel mask.
const TOP: u32 = 0x800;
const TL: u32 = 0x1000;
const TR: u32 = 0x4000;

pub(super) fn channel_map(count: usize, layout: &[u8]) -> Result<ChannelMap, Fault> {
    match big(layout, 0, 2) {
        0 => ChannelMap::from_labels(count, &described(after(layout, 12), count).unwrap_or_default()),
        1 => ChannelMap::from_mask(count, big(layout, 4, 4) as u32),
        tag => ChannelMap::from_labels(count, named(tag)),
    }
}

/// The labels of channels that are described one by one, if all are known.
fn described(descriptions: &[u8], count: usize) -> Option<Vec<u32>> {
    let labels = || descriptions.chunks_exact(20).take(count).map(|description| big(description, 0, 4));
    let has_rears = labels().any(|label| label == 33);
    let bit = |label| match label {
        // Rear surrounds push the plain surrounds to the sides.
        5 if has_rears => Some(SL),
        6 if has_rears => Some(SR),
        1..=18 => Some(1 << (label - 1)),
        33 => Some(BL),
        34 => Some(BR),
        // The wide pair, and the second LFE.
        35 => Some(LC),
        36 => Some(RC),
        37 => Some(LFE),
        _ => None,
    };
    labels().map(bit).collect()
}

/// The labels of a layout's tag, as bits of a WAV mask; none if it is in WAV's customary order, or unknown.
pub fn named(tag: u64) -> &'static [u32] {
    match tag {
        109 => &[L, R, BL, BR, C],
        110 => &[L, R, BL, BR, C, BC],
        111 => &[L, R, BL, BR, C, BC, SL, SR],
        112 => &[L, R, BL, BR, TL, TR, TL, TR],
        114 => &[C, L, R],
        115 => &[L, R, C, BC],
        116 => &[C, L, R, BC],
        118 => &[L, R, BL, BR, C],
        119 => &[L, C, R, BL, BR],
        120 => &[C, L, R, BL, BR],
        122 => &[L, R, BL, BR, C, LFE],
        123 => &[L, C, R, BL, BR, LFE],
        124 => &[C, L, R, BL, BR, LFE],
        125 => &[L, R, C, LFE, SL, SR, BC],
        126 => &[L, R, C, LFE, BL, BR, LC, RC],
        127 => &[C, LC, RC, L, R, BL, BR, LFE],
        128 => &[L, R, C, LFE, SL, SR, BL, BR],
        129 => &[L, R, BL, BR, C, LFE, LC, RC],
        131 => &[L, R, BC],
        133 => &[L, R, LFE],
        134 => &[L, R, LFE, BC],
        135 => &[L, R, LFE, BL, BR],
        136 => &[L, R, C, LFE],
        137 => &[L, R, C, LFE, BC],
        138 => &[L, R, BL, BR, LFE],
        139 => &[L, R, SL, SR, C, BC],
        140 => &[L, R, SL, SR, C, BL, BR],
        141 => &[C, L, R, SL, SR, BC],
        142 => &[C, L, R, SL, SR, BC, LFE],
        143 => &[C, L, R, SL, SR, BL, BR],
        144 => &[C, L, R, SL, SR, BL, BR, BC],
        148 => &[L, R, BL, BR, C, LC, RC],
        149 => &[C, LFE],
        150 => &[L, C, R],
        151 => &[L, C, R, BC],
        152 => &[L, C, R, LFE],
        153 => &[L, R, BC, LFE],
        154 => &[L, C, R, BC, LFE],
        155 => &[L, C, R, SL, SR, BC],
        156 => &[L, C, R, SL, SR, BL, BR],
        157 => &[L, C, R, SL, SR, LFE, BC],
        158 => &[L, C, R, BL, BR, LFE, TOP],
        159 => &[L, C, R, BL, BR, LFE, TOP],
        160 => &[L, C, R, SL, SR, LFE, BL, BR],
        161 => &[L, C, R, BL, BR, LFE, LC, RC],
        162 => &[L, C, R, BL, BR, LFE, SL, SR],
        163 => &[L, C, R, BL, BR, LFE, LC, RC],
        164 => &[L, C, R, BL, BR, LFE, TL, TR],
        165 => &[L, C, R, BL, BR, LFE, BC, TOP],
        166 => &[L, C, R, BL, BR, LFE, BC, TOP],
        167 => &[L, C, R, BL, BR, LFE, TOP, TOP],
        168 => &[C, L, R, LFE],
        169 => &[C, L, R, BC, LFE],
        170 => &[LC, RC, L, R, BL, BR],
        171 => &[C, L, R, BL, BR, TOP],
        172 => &[C, BC, L, R, BL, BR],
        173 => &[LC, RC, L, R, BL, BR, LFE],
        174 => &[C, L, R, BL, BR, TOP, LFE],
        175 => &[C, BC, L, R, BL, BR, LFE],
        176 => &[LC, C, RC, L, R, BL, BR],
        177 => &[LC, C, RC, L, R, BL, BR, LFE],
        178 => &[LC, RC, L, R, SL, SR, BL, BR],
        179 => &[LC, C, RC, L, R, BL, BC, BR],
        182 => &[C, L, R, SL, SR, LFE, BC],
        183 => &[C, L, R, SL, SR, BL, BR, LFE],
        184 => &[C, L, R, BL, BR, LFE, TL, TR],
        _ => &[],
    }
}
