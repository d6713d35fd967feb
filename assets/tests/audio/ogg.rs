//! Chained Ogg files, and pages with wrong flags.

use symphonia_core::checksum::Crc32;
use symphonia_core::io::Monitor;

use crate::support::*;

const OGG_FLAC: &str = "flac -s --ogg --serial-number=1 in.wav -o out";
const FLAGS: usize = 5;
const CONTINUED: u8 = 1;
const FIRST: u8 = 2;
const LAST: u8 = 4;

/// A file after a change to its pages.
fn changed(mut file: &[u8], change: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<u8> {
    let mut pages = Vec::new();
    while let Some(&count) = file.get(26) {
        let len = 27 + file[27..][..count.into()].iter().map(|&len| 1 + usize::from(len)).sum::<usize>();
        pages.push(file.split_off(..len).unwrap().to_vec());
    }
    change(&mut pages);
    for page in &mut pages {
        page[22..26].fill(0);
        let mut crc = Crc32::new(0);
        crc.process_buf_bytes(page);
        page[22..26].copy_from_slice(&crc.crc().to_le_bytes());
    }
    pages.concat()
}

#[test]
fn the_links_of_a_chain_play_in_turn_whatever_their_codecs_and_channels() {
    let links = [(1, VORBIS), (2, VORBIS), (2, OPUS), (1, OGG_FLAC)]
        .map(|(count, command)| convert(&sweep(48_000, count, 10_001), command));
    let [a, b, c, d] = links.each_ref().map(|link| clean(link));
    let (file, expected) = (links.concat(), in_stereo(&[&a, &b, &c, &d]));
    assert!(expected[0].len() == 40_004 && clean(&file) == expected);
    for first in [19_900, 24_600, 29_900, 39_000] {
        let pulled = pull(&mut *offline_feed(), &streamed(&file), None, first as u64, 300).unwrap();
        assert!(pulled == expected[0][first..][..300], "from {first}");
    }
}

#[test]
fn a_link_that_cannot_join_the_others_is_named() {
    let [link, faster] = [8000, 16_000].map(|rate| convert(&sweep(rate, 1, 1000), VORBIS));
    for (file, frames, cause) in [
        ([&link[..], &faster, &link].concat(), 2000, "its rate changes from 8000 to 16000 Hz at 0.12 s"),
        ([&link[..], &link[..100]].concat(), 1000, "its part at 0.12 s cannot be read"),
    ] {
        let loaded = load(&file);
        assert_eq!(loaded.pcm.frames, frames);
        assert_warns(&loaded, cause);
    }
}

#[test]
fn the_last_page_may_be_empty_with_any_granule() {
    for (command, frames) in [(VORBIS, 1000), (VORBIS, 100_000), (OPUS, 1000), (OGG_FLAC, 9000)] {
        let file = convert(&sweep(48_000, 1, frames), command);
        let expected = clean(&file);
        for granule in [Some(0), Some(-1i64), None] {
            let file = changed(&file, |pages| {
                let last = pages.last_mut().unwrap();
                let mut empty = [&last[..26], &[0]].concat();
                last[FLAGS] &= !LAST;
                (empty[FLAGS], empty[18]) = (LAST, empty[18] + 1);
                if let Some(granule) = granule {
                    empty[6..14].copy_from_slice(&granule.to_le_bytes());
                }
                pages.push(empty);
            });
            assert!(clean(&file) == expected, "{command}, {granule:?}");
        }
    }
}

#[test]
fn stray_flags_and_bytes_between_pages_lose_nothing() {
    for command in [VORBIS, OPUS] {
        let file = convert(&bursts(110_000), command);
        let expected = clean(&file);
        for flag in [CONTINUED, FIRST, LAST] {
            assert!(clean(&changed(&file, |pages| pages[3][FLAGS] ^= flag)) == expected, "{command}, {flag}");
        }
        let last_page = file.windows(4).rposition(|bytes| bytes == b"OggS").unwrap();
        assert!(clean(&[&file[..last_page], b"junk", &file[last_page..]].concat()) == expected, "{command}");
    }
}
