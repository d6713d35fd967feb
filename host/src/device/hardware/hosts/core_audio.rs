//! Which speaker each channel of a Core Audio device reaches, as the user has set it in Audio MIDI Setup.

use std::ffi::c_void;
use std::ptr::null;

use cuewire_assets::audio::core_audio_layout;
use cuewire_dsp::Speaker;

use crate::device::hardware::shape::{Labels, wav_order};

/// An `AudioChannelLayout` is a tag, a bitmap, a count, and so many descriptions of this many words.
const DESCRIPTION_WORDS: usize = 5;
const BY_DESCRIPTIONS: u32 = 0;
const BY_BITMAP: u32 = 1;
const REAR_SURROUND_LEFT: u32 = 33;

/// From the words of an `AudioChannelLayout`. An interface whose outputs are only numbered gets no labels.
pub(super) fn labels(layout: &[u32], channels: usize) -> Labels {
    let of_bit = |bit: u32| Speaker::ALL.into_iter().find(|&speaker| speaker as u32 == bit);
    let mut labels: Labels = match *layout {
        [tag, bitmap, _, ref descriptions @ ..] => match tag >> 16 {
            BY_DESCRIPTIONS => {
                let labels = || descriptions.iter().copied().step_by(DESCRIPTION_WORDS);
                let has_rears = labels().any(|label| label == REAR_SURROUND_LEFT);
                labels().map(|label| described(label, has_rears).and_then(of_bit)).collect()
            }
            BY_BITMAP => (0..32).map(|bit| 1 << bit).filter(|bit| bitmap & bit != 0).map(of_bit).collect(),
            // These have WAV's order: mono to quad, ITU 2.2, MPEG 3.0, 5.0 and 5.1 A, and WAVE 5.0 to 7.1.
            100..=108 | 113 | 117 | 121 | 132 | 186..=189 => wav_order(tag as usize & 0xffff),
            tag => core_audio_layout(tag.into()).iter().copied().map(of_bit).collect(),
        },
        _ => Vec::new(),
    };
    labels.resize(channels, None);
    labels
}

/// A channel's label as a bit of a WAV mask.
fn described(label: u32, has_rears: bool) -> Option<u32> {
    Some(match label {
        // Rear surrounds push the plain surrounds to the sides.
        5 if has_rears => Speaker::SideLeft as u32,
        6 if has_rears => Speaker::SideRight as u32,
        1..=18 => 1 << (label - 1),
        REAR_SURROUND_LEFT => Speaker::BackLeft as u32,
        34 => Speaker::BackRight as u32,
        _ => return None,
    })
}

/// The words of the layout of the device with this UID; none if it has none.
#[expect(unsafe_code, reason = "cpal does not ask for it")]
#[cfg_attr(not(target_os = "macos"), expect(dead_code, reason = "elsewhere it is only compiled"))]
pub(super) fn preferred_layout(uid: &str) -> Vec<u32> {
    #[cfg_attr(target_os = "macos", link(name = "CoreAudio", kind = "framework"))]
    #[cfg_attr(target_os = "macos", link(name = "CoreFoundation", kind = "framework"))]
    unsafe extern "C" {
        fn CFStringCreateWithBytes(
            allocator: *const c_void,
            bytes: *const u8,
            length: isize,
            encoding: u32,
            is_external: u8,
        ) -> *const c_void;
        fn CFRelease(object: *const c_void);
        fn AudioObjectGetPropertyData(
            object: u32,
            address: *const [u32; 3],
            qualifier_size: u32,
            qualifier: *const c_void,
            size: *mut u32,
            data: *mut c_void,
        ) -> i32;
    }
    const UTF8: u32 = 0x0800_0100;
    const SYSTEM: u32 = 1;
    const MOST_CHANNELS: usize = 512;
    let address = |selector, scope| [u32::from_be_bytes(selector), u32::from_be_bytes(scope), 0];
    let (device_of_uid, layout_of_output) = (address(*b"uidd", *b"glob"), address(*b"srnd", *b"outp"));
    let (mut device, mut words) = (0_u32, vec![0_u32; 3 + DESCRIPTION_WORDS * MOST_CHANNELS]);
    let (mut device_size, mut size) = (size_of::<u32>() as u32, size_of_val(&words[..]) as u32);
    // SAFETY: each pointer is to a local of the size that is given beside it, and the string is released once.
    let failed = unsafe {
        let uid = CFStringCreateWithBytes(null(), uid.as_ptr(), uid.len() as isize, UTF8, 0);
        if uid.is_null() {
            return Vec::new();
        }
        let (qualifier, found) = ((&raw const uid).cast(), (&raw mut device).cast());
        let uid_size = size_of_val(&uid) as u32;
        let status =
            AudioObjectGetPropertyData(SYSTEM, &device_of_uid, uid_size, qualifier, &mut device_size, found);
        CFRelease(uid);
        status != 0
            || AudioObjectGetPropertyData(
                device,
                &layout_of_output,
                0,
                null(),
                &mut size,
                words.as_mut_ptr().cast(),
            ) != 0
    };
    words.truncate(if failed { 0 } else { size as usize / size_of::<u32>() });
    words
}

#[cfg(test)]
mod tests {
    use cuewire_dsp::Speaker::{BackLeft, BackRight, Centre, Left, Lfe, Right, SideLeft, SideRight};

    use super::*;

    fn described(channels: &[u32]) -> Labels {
        let descriptions = channels.iter().flat_map(|&label| [label, 0, 0, 0, 0]);
        labels(
            &[0, 0, channels.len() as u32].into_iter().chain(descriptions).collect::<Vec<_>>(),
            channels.len(),
        )
    }

    #[test]
    fn descriptions_give_the_order_of_hdmi_and_leave_unused_outputs_out() {
        assert_eq!(
            described(&[1, 2, 4, 3, 5, 6, 33, 34]),
            [Left, Right, Lfe, Centre, SideLeft, SideRight, BackLeft, BackRight].map(Some)
        );
        let five_one = [Left, Right, Lfe, Centre, BackLeft, BackRight].map(Some);
        assert_eq!(described(&[u32::MAX, 0, 1, 2, 4, 3, 5, 6]), [&[None; 2], &five_one[..]].concat());
        assert_eq!(described(&[1 << 16, 1 << 16 | 1]), [None; 2]);
    }

    #[test]
    fn so_do_tags_and_bitmaps_and_no_layout_gives_no_labels() {
        assert_eq!(
            labels(&[124 << 16 | 6, 0, 0], 6),
            [Centre, Left, Right, BackLeft, BackRight, Lfe].map(Some)
        );
        assert_eq!(
            labels(&[121 << 16 | 6, 0, 0], 6),
            [Left, Right, Centre, Lfe, BackLeft, BackRight].map(Some)
        );
        assert_eq!(labels(&[1 << 16, 0x603, 0], 4), [Left, Right, SideLeft, SideRight].map(Some));
        assert_eq!([labels(&[], 4), labels(&[147 << 16 | 4, 0, 0], 4)], [[None; 4]; 2]);
    }
}
