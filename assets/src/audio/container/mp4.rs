//! AAC in MP4, plain or fragmented.

use std::collections::BTreeMap;

use super::mp4_boxes::{Mp4Box, field_after_dates};
use super::mp4_table::PacketTable;
use super::{CUT_SHORT, Container, Header, Place, Step};
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, after, big, field};
use crate::audio::codec::AacConfig;
use crate::audio::notes::{Tags, text_of};

struct Packets {
    table: PacketTable,
    stated_frames: i64,
}

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let top = Mp4Box::whole_file(file, start);
    let movie =
        top.find(file, "moov")?.ok_or(Fault::damaged("its index is missing, as when a file is cut short"))?;
    let mut sound = None;
    for track in movie.all(file, b"trak")? {
        if sound.is_none() && field(&track.read(file, "mdia/hdlr")?, 8, 4) == b"soun" {
            sound = Some(track);
        }
    }
    let track = sound.ok_or(Fault::Empty)?;
    let samples = track.find(file, "mdia/minf/stbl")?.ok_or(Fault::damaged("it has no sample table"))?;
    let config = read_config(file, samples)?;

    let mut table = PacketTable::default();
    table.add_samples(file, samples)?;
    if let Some(extension) = movie.find(file, "mvex")? {
        let id = field_after_dates(&track.read(file, "tkhd")?);
        let mut defaults = BTreeMap::new();
        for track in extension.all(file, b"trex")? {
            let content: [u8; 24] = file.array(track.start)?;
            defaults.insert(big(&content, 4, 4), content);
        }
        for fragment in top.all(file, b"moof")? {
            table.add_fragment(file, fragment, id, &defaults)?;
        }
    }
    table.sizes.shrink_to_fit();
    table.jumps.shrink_to_fit();

    let track_scale = field_after_dates(&track.read(file, "mdia/mdhd")?);
    let movie_scale = field_after_dates(&movie.read(file, "mvhd")?);
    let frames = |time: u64, scale: u64| {
        (u128::from(time) * u128::from(config.rate) / u128::from(scale.max(1))).min(1 << 40) as u64
    };
    let total = frames(table.duration, track_scale);
    let edit = first_edit(&track.read(file, "edts/elst")?).map(|(skip, duration)| {
        let delay = frames(skip, track_scale);
        let (by_table, by_edit) = (total.saturating_sub(delay), frames(duration, movie_scale));
        // An edit is often rounded to a millisecond, and then the table's own length is the exact one.
        let rounded = duration == 0 || by_table.abs_diff(by_edit) <= frames(1, movie_scale);
        (delay, if rounded { by_table } else { by_table.min(by_edit) })
    });
    let tags = tags(file, movie)?;
    let gap = tags.itunes_gap().or(edit);
    let mut notes = tags.notes(config.rate);
    if gap.is_none() && notes.looping.is_none() {
        let warning =
            "it does not record its encoder's delay, so its loop has a gap; save it as Ogg Vorbis or FLAC";
        notes.loop_warning = Some(warning.into());
    }
    notes.look_for_loop(&other_tags(file, movie)?, config.rate);
    if big(&samples.read(file, "stsd")?, 4, 4) > 1 {
        notes.warnings.push("it changes its format part way, and all of it is decoded as the first".into());
    }
    let (delay, length) = gap.unwrap_or((0, total));
    Ok(Header {
        rate: config.rate,
        channels: config.channels()?,
        coding: config.coding(),
        container: Box::new(Packets { table, stated_frames: length.min(1 << 40) as i64 }),
        start: Place { frame: -(delay as i64), ..Place::default() },
        notes,
    })
}

/// The start and duration of the first edit that is not a pause.
fn first_edit(list: &[u8]) -> Option<(u64, u64)> {
    let width = if big(list, 0, 1) == 1 { 8 } else { 4 };
    let edit = after(list, 8).chunks_exact(2 * width + 4).find(|edit| edit[width] < 0x80)?;
    Some((big(edit, width, width), big(edit, 0, width)))
}

fn tags(file: &mut Bytes, movie: Mp4Box) -> Result<Tags, Fault> {
    let mut tags = Tags::default();
    if let Some(meta) = movie.find(file, "udta/meta")?
        && let Some(list) = meta.skip(4).find(file, "ilst")?
    {
        for item in list.all(file, b"----")? {
            tags.insert(
                &text_of(after(&item.read(file, "name")?, 4)),
                &text_of(after(&item.read(file, "data")?, 8)),
            );
        }
    }
    Ok(tags)
}

/// The comment, and the tags that are named by QuickTime's table of keys.
fn other_tags(file: &mut Bytes, movie: Mp4Box) -> Result<Tags, Fault> {
    let mut tags = Tags::default();
    for (path, fields) in [("udta/meta", 4), ("meta", 0)] {
        let Some(meta) = movie.find(file, path)?.map(|meta| meta.skip(fields)) else { continue };
        let mut keys = Vec::new();
        if let Some(table) = meta.find(file, "keys")? {
            keys = table.skip(8).all(file, b"mdta")?;
        }
        let Some(mut rest) = meta.find(file, "ilst")? else { continue };
        while let Some(item) = rest.first_child(file)? {
            rest.start = item.end;
            let key = match keys.get((u32::from_be_bytes(item.kind) as usize).wrapping_sub(1)) {
                Some(key) => text_of(&file.table(key.start, (key.end - key.start).min(512))?),
                None if &item.kind == b"\xa9cmt" => "COMMENT".into(),
                None => continue,
            };
            tags.insert(&key, &text_of(after(&item.read(file, "data")?, 8)));
        }
    }
    Ok(tags)
}

fn read_config(file: &mut Bytes, samples: Mp4Box) -> Result<AacConfig, Fault> {
    let unreadable = || Fault::damaged("its description of the audio is unreadable");
    let descriptions = samples.find(file, "stsd")?.ok_or_else(unreadable)?;
    let entry = descriptions.skip(8).first_child(file)?.ok_or_else(unreadable)?;
    if &entry.kind != b"mp4a" {
        return Err(Fault::Unsupported(format!("\"{}\" audio in MP4", entry.kind.escape_ascii())));
    }
    // QuickTime's later versions of the entry are longer, and nest the descriptors once more.
    let descriptors = match big(&file.array::<2>(entry.start + 8)?, 0, 2) {
        0 => entry.skip(28).read(file, "esds")?,
        version => entry.skip(if version == 1 { 44 } else { 64 }).read(file, "wave/esds")?,
    };
    let stream = descriptor(after(&descriptors, 4), 3).ok_or_else(unreadable)?;
    let decoder = descriptor(after(stream, 3), 4).ok_or_else(unreadable)?;
    if !matches!(big(decoder, 0, 1), 0x40 | 0x67) {
        return Err(Fault::Unsupported("MP4 audio other than AAC".into()));
    }
    AacConfig::read(descriptor(after(decoder, 13), 5).ok_or_else(unreadable)?)
}

/// The content of the descriptor that starts `bytes`, if it has this tag.
fn descriptor(bytes: &[u8], tag: u8) -> Option<&[u8]> {
    let rest = bytes.strip_prefix(&[tag])?;
    rest.get(rest.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1..)
}

impl Container for Packets {
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        let Some(&size) = self.table.sizes.get(place.index as usize) else {
            let flaw = self.table.cut_short.then_some(CUT_SHORT);
            return Ok(Step::End { frames: place.frame.min(self.stated_frames), flaw });
        };
        if let Ok(jump) = self.table.jumps.binary_search_by_key(&place.index, |jump| jump.0) {
            place.offset = self.table.jumps[jump].1;
        }
        file.append(place.offset, size.into(), data)?;
        place.offset += u64::from(size);
        place.index += 1;
        Ok(Step::Packet(1024))
    }

    fn memory_bytes(&self) -> usize {
        size_of_val(&self.table.sizes[..]) + size_of_val(&self.table.jumps[..])
    }
}
