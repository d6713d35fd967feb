//! The entries of a recording, as `docs/recording.md` describes them. Every format is read for ever.

use cuewire_assets::Printable;
use cuewire_audio_core::live::VoiceCell;
use cuewire_audio_core::{Setup, Source, TapEvent, Underrun};
use cuewire_dsp::binaural::Head;
use cuewire_dsp::mix::Simd;
use cuewire_dsp::{CELL, Frame, Layout};
use cuewire_model::Capacities;
use cuewire_model::command::Timed;
use cuewire_model::record::Field;
use cuewire_voices::player::Player;
use xxhash_rust::xxh3::xxh3_64;

use crate::check;

pub(super) const MAGIC: &[u8; 8] = b"CUEWREC\x1a";
/// A recording is in the first format for as long as that can hold it, so that older releases read it too.
pub(super) const FIRST_FORMAT: u32 = 1;
pub(super) const NEWEST_FORMAT: u32 = 2;
/// Where the first entry starts.
pub(super) const FIRST_ENTRY: u64 = 12;
/// Starts the body of an anchor, so that the last one can be found from the end of the file.
pub(super) const ANCHOR_MARK: &[u8; 8] = b"\xf5ANCHOR\xc1";
pub(super) const LONGEST_ENTRY: u64 = 1 << 28;
/// The most cells from one entry to the next. It bounds how long a file of a given size can claim to be.
pub(super) const LONGEST_GAP: u64 = 1024;

/// In place of a number of channels. The second is followed by the head.
const BINAURAL: u32 = 0x102;
const BINAURAL_WITH_HEAD: u32 = 0x202;

pub(super) mod kind {
    pub const SETUP: u8 = 1;
    pub const CELL: u8 = 2;
    pub const BANK: u8 = 3;
    pub const CHECKPOINT: u8 = 4;
    pub const END: u8 = 5;
    /// Later releases may add kinds from here on, which this one passes over.
    pub const OPTIONAL: u8 = 128;
}

pub(super) fn checksum(body: &[u8]) -> [u8; 4] {
    (xxh3_64(body) as u32).to_le_bytes()
}

/// Appends an entry: its length, its kind with what `fill` writes, and a checksum.
pub(super) fn append_entry(out: &mut Vec<u8>, kind: u8, fill: impl FnOnce(&mut Vec<u8>)) {
    let mut body = vec![kind];
    fill(&mut body);
    (body.len() as u64).write(out);
    out.extend(&body);
    out.extend(checksum(&body));
}

/// A new capacity goes at the end. An older recording then gets its default.
fn capacity_fields(all: &mut Capacities) -> [&mut u32; 14] {
    [
        &mut all.voices,
        &mut all.plays,
        &mut all.nodes,
        &mut all.emitters,
        &mut all.commands,
        &mut all.scheduled,
        &mut all.notices,
        &mut all.buses,
        &mut all.values,
        &mut all.streams,
        &mut all.rooms,
        &mut all.position_sets,
        &mut all.live_sources,
        &mut all.history,
    ]
}

pub(super) fn write_setup(setup: &Setup, head: Option<&Head>, out: &mut Vec<u8>) {
    env!("CARGO_PKG_VERSION").to_owned().write(out);
    setup.rate.0.write(out);
    match (setup.layout, head) {
        (_, Some(_)) => BINAURAL_WITH_HEAD,
        (Layout::Binaural, None) => BINAURAL,
        (layout, None) => layout.channels() as u32,
    }
    .write(out);
    out.extend(head.iter().flat_map(|head| head.to_bytes()));
    setup.start.write(out);
    capacity_fields(&mut { setup.capacities }).iter().for_each(|capacity| capacity.write(out));
}

/// Also gives any head, and the release that made the recording.
pub(super) fn read_setup(input: &mut &[u8]) -> Option<(Setup, Option<Head>, String)> {
    let release = Printable(&String::read(input)?).to_string();
    let rate = check::rate(u32::read(input)?).ok()?;
    let (layout, head) = match u32::read(input)? {
        BINAURAL => (Layout::Binaural, None),
        BINAURAL_WITH_HEAD => (Layout::Binaural, Some(Head::from_bytes(input.split_off(..Head::BYTES)?)?)),
        channels => (Layout::from_channels(channels as usize)?, None),
    };
    let start = Frame::read(input).filter(|start| start.0 <= 1 << 62)?;
    let mut capacities = Capacities::default();
    for capacity in capacity_fields(&mut capacities) {
        if !input.is_empty() {
            *capacity = u32::read(input)?;
        }
    }
    check::capacities(&capacities).ok()?;
    Some((Setup { rate, layout, capacities, start, simd: Simd::best() }, head, release))
}

/// One thing that happened in a cell.
pub(super) enum Item {
    Command(Source, Timed),
    Underrun(Underrun),
    Skipped(u64),
    Voice(VoiceCell),
}

impl Item {
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Command(source, timed) => {
                out.push(u8::from(*source == Source::Bridge));
                timed.write(out);
            }
            Self::Underrun(Underrun { turn, first }) => {
                out.push(2);
                (*turn, *first).write(out);
            }
            Self::Skipped(frames) => {
                out.push(3);
                frames.write(out);
            }
            Self::Voice((slot, samples)) => {
                out.push(4);
                slot.write(out);
                out.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
            }
        }
    }

    /// All the items of a cell, unless there are more than the engine could have met.
    pub fn read_all(mut input: &[u8], capacities: &Capacities) -> Option<Vec<Self>> {
        let most = 2 * capacities.commands as usize
            + capacities.live_sources as usize
            + Player::mixer_slots(capacities)
            + 1024;
        let (mut items, input) = (Vec::new(), &mut input);
        while let Some(tag) = u8::read(input) {
            items.push(match tag {
                _ if items.len() == most => return None,
                0 => Self::Command(Source::Game, Timed::read(input)?),
                1 => Self::Command(Source::Bridge, Timed::read(input)?),
                2 => Field::read(input).map(|(turn, first)| Self::Underrun(Underrun { turn, first }))?,
                3 => Self::Skipped(u64::read(input)?),
                4 => {
                    let (slot, bytes) = (u16::read(input)?, input.split_off(..2 * CELL)?.as_chunks().0);
                    Self::Voice((slot, std::array::from_fn(|frame| i16::from_le_bytes(bytes[frame]))))
                }
                _ => return None,
            });
        }
        Some(items)
    }

    pub fn is_format_1(&self) -> bool {
        self.command().map_or(!matches!(self, Self::Voice(_)), Timed::is_format_1)
    }

    /// What a tap has told, if that is an item.
    pub fn of(told: TapEvent) -> Option<Self> {
        match told {
            TapEvent::Command(source, timed) => Some(Self::Command(source, timed)),
            TapEvent::Underrun(underrun) => Some(Self::Underrun(underrun)),
            TapEvent::Skipped(frames) => Some(Self::Skipped(frames)),
            TapEvent::Voice(voice) => Some(Self::Voice(voice)),
            TapEvent::Bank(_) | TapEvent::EndOfCell(_) => None,
        }
    }

    pub fn command(&self) -> Option<&Timed> {
        if let Self::Command(_, timed) = self { Some(timed) } else { None }
    }
}

/// What bank and checkpoint entries start with. They form a chain back to the first bank.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Anchor {
    /// Where this entry starts, and where the anchor before it does; 0 for none.
    pub offset: u64,
    pub previous: u64,
    /// It comes just before this cell, counted from the recording's first.
    pub cell: u64,
}

impl Anchor {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(ANCHOR_MARK);
        [self.offset, self.previous, self.cell].write(out);
    }

    pub fn read(input: &mut &[u8]) -> Option<Self> {
        *input = input.strip_prefix(ANCHOR_MARK)?;
        let [offset, previous, cell] = Field::read(input)?;
        let is_possible = previous < offset && offset < 1 << 44 && cell <= offset * LONGEST_GAP;
        is_possible.then_some(Self { offset, previous, cell })
    }
}

/// One version of the bank.
#[derive(Clone, Debug, Default)]
pub(super) struct RecordedBank {
    pub content_hash: u64,
    pub files: Vec<BankFile>,
}

/// Three ways to find a bank file again. One that was not on disk has only its name.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct BankFile {
    /// As the game named it.
    pub named: String,
    /// From the recording's folder.
    pub relative: String,
    pub absolute: String,
}

impl RecordedBank {
    const MOST_FILES: usize = 4096;

    pub fn write(&self, out: &mut Vec<u8>) {
        self.content_hash.write(out);
        for file in self.files.iter().take(Self::MOST_FILES) {
            [&file.named, &file.relative, &file.absolute].iter().for_each(|path| path.write(out));
        }
    }

    /// Its files' names, for a message.
    pub fn names(&self) -> String {
        self.files.iter().map(|file| Printable(&file.named).to_string()).collect::<Vec<_>>().join(", ")
    }

    pub fn read(input: &mut &[u8]) -> Option<Self> {
        let mut bank = Self { content_hash: u64::read(input)?, files: Vec::new() };
        while !input.is_empty() && bank.files.len() < Self::MOST_FILES {
            let [named, relative, absolute] = Field::read(input)?;
            bank.files.push(BankFile { named, relative, absolute });
        }
        Some(bank)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_keeps_the_capacity_that_bounds_its_rollbacks() {
        let mut capacities = Capacities::for_voices(1000);
        capacities.history = 16;
        let (rate, layout) = (check::rate(48_000).unwrap(), Layout::Stereo);
        let mut bytes = Vec::new();
        write_setup(
            &Setup { rate, layout, capacities, start: Frame(0), simd: Simd::best() },
            None,
            &mut bytes,
        );
        assert_eq!(read_setup(&mut &bytes[..]).unwrap().0.capacities, capacities);
    }
}
