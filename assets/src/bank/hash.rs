//! The hashes by which peers and recordings compare banks.
//!
//! The fingerprint is taken from the files' keys and values rather than from what they compile to,
//! so that it stays the same from one release to the next.

use cuewire_model::bank::Bank;
use serde_json::Value as Json;

/// 64-bit FNV-1a.
pub(super) struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    fn bytes(&mut self, bytes: &[u8]) {
        self.0 =
            bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    pub fn number(&mut self, tag: u8, number: u64) {
        self.bytes(&[tag]);
        self.bytes(&number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.number(b's', text.len() as u64);
        self.bytes(text.as_bytes());
    }

    /// A definition, without what may differ between machines: its file names, and whether it streams.
    pub fn definition(&mut self, value: &Json, is_clip: &dyn Fn(&str) -> bool) {
        match value {
            Json::Null => {}
            Json::Bool(flag) => self.number(b'b', u64::from(*flag)),
            // Adding zero turns a negative zero into the ordinary one.
            Json::Number(number) => self.number(b'n', (number.as_f64().unwrap_or(0.0) + 0.0).to_bits()),
            Json::String(text) => self.text(if is_clip(text) { "" } else { text }),
            Json::Array(items) => {
                self.number(b'l', items.len() as u64);
                items.iter().for_each(|item| self.definition(item, is_clip));
            }
            Json::Object(entries) => {
                let kept = || entries.iter().filter(|(key, value)| !(*key == "stream" && value.is_boolean()));
                self.number(b't', kept().count() as u64);
                for (key, value) in kept() {
                    self.text(key);
                    self.definition(value, is_clip);
                }
            }
        }
    }

    pub fn finish(self) -> u64 {
        self.0
    }
}

/// The fingerprint with the audio: `mentions` has a clip's index for each place that names one.
pub(super) fn content(bank: &Bank, mentions: &[u32], audio_hashes: &[u64]) -> u64 {
    let mut digest = Digest::default();
    digest.number(b'f', bank.fingerprint);
    mentions.iter().for_each(|&clip| digest.number(b'c', clip.into()));
    for (clip, &hash) in bank.clips.iter().zip(audio_hashes) {
        digest.number(b'a', hash);
        for frame in clip.loop_region.iter().flat_map(|region| [region.start, region.end]) {
            digest.number(b'r', frame);
        }
        for marker in &clip.markers {
            digest.text(&marker.name);
            digest.number(b'm', marker.frame);
        }
    }
    digest.finish()
}
