//! A recording's length, banks and checkpoints, found without reading all of it.
//!
//! A crash leaves no table at the end. Instead the last anchor is searched for, and each names the one before.

use cuewire_dsp::CELL;
use cuewire_model::record::Field;
use memchr::memmem;

use super::checkpoint;
use super::cursor::{Cursor, Entry};
use super::format::{ANCHOR_MARK, Anchor, RecordedBank, kind};
use crate::{Error, Result};

const SEARCH_WINDOW: u64 = 1 << 16;
/// Enough of an entry for its anchor and a checkpoint's layout.
const HEAD: u64 = 96;
/// Marks that lead nowhere, before the search gives way to reading from the start.
const FALSE_MARKS: usize = 4;

#[derive(Default)]
pub(super) struct Index {
    pub frames: u64,
    /// It has its last entry.
    pub is_complete: bool,
    /// In order, and never empty.
    pub banks: Vec<(Anchor, RecordedBank)>,
    /// Those that this build can read, in order.
    pub checkpoints: Vec<Anchor>,
}

impl Index {
    pub fn read(cursor: &mut Cursor) -> Result<Self> {
        let first = Anchor { offset: cursor.first_anchor, previous: 0, cell: 0 };
        let (mut index, from) = match last_anchor(cursor)? {
            Some(last) => Self::before(cursor, last)?.map_or((Self::default(), first), |index| (index, last)),
            None => (Self::default(), first),
        };
        let mut stated_frames = None;
        let mut next = cursor.jump(from)?;
        while let Some(entry) = next {
            match entry {
                Entry::Bank(anchor, bank) => index.banks.push((anchor, bank)),
                Entry::Checkpoint(anchor, saved) if checkpoint::is_ours(&saved) => {
                    index.checkpoints.push(anchor)
                }
                Entry::End(frames) => {
                    stated_frames = Some(frames);
                    break;
                }
                _ => {}
            }
            next = cursor.next()?;
        }
        if index.banks.first().is_none_or(|bank| bank.0 != first) {
            return Err(Error::recording(&cursor.path, "its header is damaged"));
        }
        index.is_complete = stated_frames.is_some();
        index.frames = stated_frames.unwrap_or(u64::MAX).min(cursor.cells * CELL as u64);
        Ok(index)
    }

    /// All the anchors before `last`, unless the chain is broken.
    fn before(cursor: &mut Cursor, last: Anchor) -> Result<Option<Self>> {
        let (mut index, mut later) = (Self::default(), last);
        while later.offset != cursor.first_anchor {
            let head = cursor.bytes(later.previous, HEAD)?;
            let mut input = &head[..];
            let (len, kind) = (u64::read(&mut input), u8::read(&mut input));
            let fits = len.is_some_and(|len| len < later.offset - later.previous);
            let anchor = Anchor::read(&mut input)
                .filter(|anchor| fits && anchor.offset == later.previous && anchor.cell <= later.cell);
            let Some(anchor) = anchor else { return Ok(None) };
            if kind == Some(kind::CHECKPOINT) {
                index.checkpoints.extend(checkpoint::is_ours(input).then_some(anchor));
            } else if let Some(Entry::Bank(_, bank)) = cursor.jump(anchor)? {
                index.banks.push((anchor, bank));
            } else {
                return Ok(None);
            }
            later = anchor;
        }
        index.banks.reverse();
        index.checkpoints.reverse();
        Ok(Some(index))
    }
}

/// The last anchor whose entry is whole.
fn last_anchor(cursor: &mut Cursor) -> Result<Option<Anchor>> {
    let (mut end, mut false_marks) = (cursor.len(), 0);
    while end > 0 {
        let start = end.saturating_sub(SEARCH_WINDOW);
        let window = cursor.bytes(start, end - start + HEAD)?;
        for at in memmem::rfind_iter(&window, ANCHOR_MARK).filter(|&at| (at as u64) < end - start) {
            if let Some(anchor) = Anchor::read(&mut &window[at..])
                && let Some(Entry::Bank(found, _) | Entry::Checkpoint(found, _)) = cursor.jump(anchor)?
            {
                return Ok(Some(found));
            }
            false_marks += 1;
            if false_marks > FALSE_MARKS {
                return Ok(None);
            }
        }
        end = start;
    }
    Ok(None)
}
