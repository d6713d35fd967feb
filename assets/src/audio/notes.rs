//! What a file says about itself besides its samples: loop points, markers and tags.

use super::bytes::{after, field, little};
use super::limits;

/// Collected while a file's headers are read, and checked once its length is known.
#[derive(Default)]
pub(crate) struct Notes {
    /// The loop's first frame, and one past its last unless it runs to the end.
    pub looping: Option<(u64, Option<u64>)>,
    pub markers: Vec<(u64, String)>,
    pub warnings: Vec<String>,
    /// Why a loop over the whole file would have a gap.
    pub loop_warning: Option<String>,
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

    /// The loop points and chapter marks among the tags.
    pub fn notes(&self, rate: u32) -> Notes {
        let mut notes = Notes::default();
        let mut point = |key: &str| {
            let text = self.get(key)?;
            let frame = frame_of(text, rate);
            if frame.is_none() {
                notes
                    .warnings
                    .push(format!("its tag {key}={text:?} is neither a frame nor a time, and is ignored"));
            }
            frame
        };
        let (start, length, end) = (point("LOOPSTART"), point("LOOPLENGTH"), point("LOOPEND"));
        let end = length.map(|length| length.saturating_add(start.unwrap_or(0))).or(end);
        if start.is_some() || end.is_some() {
            notes.looping = Some((start.unwrap_or(0), end));
        }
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
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned(), str::to_owned)
}
