//! What a file says about itself besides its samples: loop points, markers and tags.

use super::bytes::{after, field, little};
use super::limits;

/// A loop's first frame, and one past its last unless it runs to the end.
pub(crate) type LoopPoints = (u64, Option<u64>);

/// The names of a loop's start, length and end.
type LoopKeys = [&'static [&'static str]; 3];
const USUAL_KEYS: LoopKeys = [&["LOOPSTART"], &["LOOPLENGTH"], &["LOOPEND"]];
const ALL_KEYS: LoopKeys = [
    &["LOOPSTART", "LOOPBEGIN", "LOOPPOINT", "XIPHCUELOOPSTART"],
    &["LOOPLENGTH", "LOOPLEN"],
    &["LOOPEND", "XIPHCUELOOPEND"],
];

/// Collected while a file's headers are read, and checked once its length is known.
#[derive(Default)]
pub(crate) struct Notes {
    /// From where the format customarily has its loop. A wrong one is an error.
    pub looping: Option<LoopPoints>,
    /// From a rarer tag or place, which an editor may have left stale. A wrong one is ignored.
    pub loop_hint: Option<LoopPoints>,
    pub markers: Vec<(u64, String)>,
    pub warnings: Vec<String>,
    /// Why a loop over the whole file would have a gap.
    pub loop_warning: Option<String>,
}

impl Notes {
    /// Takes a loop from `tags` by any spelling, or from the text of their comments, unless it has one.
    pub(super) fn look_for_loop(&mut self, tags: &Tags, rate: u32) {
        if self.looping.is_none() && self.loop_hint.is_none() {
            let usual = tags.loop_points(ALL_KEYS, rate, &mut self.warnings);
            self.loop_hint =
                usual.or_else(|| tags.in_comments().loop_points(ALL_KEYS, rate, &mut Vec::new()));
        }
    }
}

/// Text tags, with keys in upper case and without separators.
#[derive(Default)]
pub(super) struct Tags(Vec<(String, String)>);

impl Tags {
    const LONGEST: usize = 512;

    pub fn insert(&mut self, key: &str, value: &str) {
        if self.0.len() < 2 * limits::MARKERS && key.len() + value.len() <= Self::LONGEST {
            let key = key.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
            self.0.push((key.to_ascii_uppercase(), value.trim().to_owned()));
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|tag| tag.0 == key).map(|tag| tag.1.as_str())
    }

    /// Adds a block of Vorbis comments, as far as it is whole.
    pub fn add_comments(&mut self, block: &[u8]) {
        let mut rest = after(after(block, 4), little(block, 0, 4) as usize);
        let count = little(rest, 0, 4);
        rest = after(rest, 4);
        for _ in 0..count.min(rest.len() as u64 / 4) {
            let len = little(rest, 0, 4) as usize;
            if len <= Self::LONGEST
                && let Some((key, value)) = String::from_utf8_lossy(field(rest, 4, len)).split_once('=')
            {
                self.insert(key, value);
            }
            rest = after(after(rest, 4), len);
        }
    }

    /// The encoder's delay and the true length, as iTunes records them.
    pub fn itunes_gap(&self) -> Option<(u64, u64)> {
        let word = |index| u64::from_str_radix(self.get("ITUNSMPB")?.split_whitespace().nth(index)?, 16).ok();
        Some((word(1)?, word(3)?)).filter(|&(delay, frames)| delay < 1 << 20 && frames > 0)
    }

    /// The `KEY=value` words of its comments, for editors that offer no other field.
    fn in_comments(&self) -> Self {
        let mut found = Self::default();
        for (_, text) in self.0.iter().filter(|(key, _)| matches!(&key[..], "" | "COMMENT" | "DESCRIPTION")) {
            let words = text.split([' ', ',', ';', '\r', '\n']).filter_map(|word| word.split_once('='));
            words.for_each(|(key, value)| found.insert(key, value));
        }
        found
    }

    fn loop_points(&self, keys: LoopKeys, rate: u32, warnings: &mut Vec<String>) -> Option<LoopPoints> {
        let [start, length, end] = keys.map(|spellings| {
            let (key, text) = spellings.iter().find_map(|key| Some((key, self.get(key)?)))?;
            frame_of(text, rate).or_else(|| {
                let warning = format!("its tag {key}={text:?} is neither a frame nor a time, and is ignored");
                warnings.extend((!warnings.contains(&warning)).then_some(warning));
                None
            })
        });
        // Editors write 0 for what is not set.
        let (first, end) = (start.unwrap_or(0), end.filter(|&end| end > 0));
        let length = length.filter(|&length| length > 0 || (first > 0 && end.is_none()));
        start.or(length).or(end).map(|_| (first, length.map(|length| length.saturating_add(first)).or(end)))
    }

    /// The loop points and chapter marks among the tags.
    pub fn notes(&self, rate: u32) -> Notes {
        let mut notes = Notes::default();
        notes.looping = self.loop_points(USUAL_KEYS, rate, &mut notes.warnings);
        // One point may have a rarer name than the other.
        let fuller = self.loop_points(ALL_KEYS, rate, &mut notes.warnings);
        if fuller != notes.looping {
            (notes.looping, notes.loop_hint) = (None, fuller);
        }
        notes.look_for_loop(self, rate);
        for (key, value) in &self.0 {
            if let Some(number) = key.strip_prefix("CHAPTER").filter(|number| number.parse::<u16>().is_ok())
                && let Some(frame) = frame_of(value, rate)
            {
                notes.markers.push((frame, self.get(&format!("{key}NAME")).unwrap_or(number).to_owned()));
            }
        }
        notes
    }
}

/// A whole number is a frame; `1.5` and `0:01.5` are times.
fn frame_of(text: &str, rate: u32) -> Option<u64> {
    if !text.contains([':', '.']) {
        return text.parse().ok();
    }
    let seconds = text.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
    (seconds.is_finite() && seconds >= 0.0).then(|| (seconds * f64::from(rate)).round() as u64)
}

/// Text up to its terminator: UTF-8 if it can be, and otherwise what old Windows editors wrote.
pub(super) fn text_of(bytes: &[u8]) -> String {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    str::from_utf8(bytes)
        .map_or_else(|_| crate::encoding::from_windows_1252(bytes).into_owned(), str::to_owned)
}
