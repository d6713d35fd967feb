//! What became of each post.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::Value as Json;

const MOST_POSTS: usize = 20_000;
const MOST_CLIPS: usize = 32;
/// Finer changes of gain are not worth telling.
const SLIGHT_DB: f64 = 0.05;

/// Times are seconds of the engine's output.
#[derive(Clone, Default, PartialEq, Serialize)]
struct Post {
    /// As text, since JavaScript's numbers are too short.
    play: String,
    event: Json,
    origin: Json,
    start: f64,
    end: Option<f64>,
    heard: bool,
    /// Why it was never heard, is silent now, or ended early.
    reason: Json,
    /// In the order in which they were first seen.
    clips: Vec<Json>,
    /// As last measured; once it has ended, as at its loudest.
    gains: Option<Gains>,
    #[serde(skip)]
    loudest: Option<Gains>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Gains {
    list: Json,
    total_db: f64,
}

/// Each change gives its post the next serial number, so a page asks for those above the last that it has.
#[derive(Default)]
pub struct Posts {
    by_serial: BTreeMap<u64, (u64, Post)>,
    serials: HashMap<u64, u64>,
    last_serial: u64,
}

impl Posts {
    pub fn follow_notice(&mut self, notice: &Json, rate_hz: f64) {
        let (Some(play), true) = (notice["play"].as_u64(), notice["notice"] == "play") else { return };
        let (time, detail) = (notice["frame"].as_f64().unwrap_or(0.0) / rate_hz, &notice["detail"]);
        let what = notice["what"].as_str().unwrap_or_default();
        self.change(play, notice, time, |post| match what {
            "started" => (post.start, post.origin) = (time, notice["origin"].clone()),
            "refused" => (post.heard, post.end, post.reason) = (false, Some(time), detail.clone()),
            "silent" => (post.heard, post.reason) = (post.heard && time != post.start, detail.clone()),
            "audible" => (post.heard, post.reason) = (true, Json::Null),
            "finished" => {
                (post.end, post.gains) = (Some(time), post.loudest.clone());
                if post.heard {
                    (post.heard, post.reason) = (detail.is_null() || time != post.start, detail.clone());
                }
            }
            _ => {}
        });
    }

    /// Takes one of the status's `recent_posts`, which reach back to before the studio came.
    pub fn recall(&mut self, recent: &Json, rate_hz: f64) {
        let Some(play) = recent["play"].as_u64() else { return };
        let time = recent["frame"].as_f64().unwrap_or(0.0) / rate_hz;
        self.change(play, recent, time, |post| {
            (post.heard, post.reason) = (recent["heard"] == true, recent["reason"].clone());
            post.end = (recent["over"] == true).then_some(time);
        });
    }

    /// Takes one of an inspection's `plays`.
    pub fn follow_measurement(&mut self, measured: &Json, now: f64) {
        let is_running = measured["running"] == true;
        let Some(play) =
            measured["play"].as_u64().filter(|play| is_running || self.serials.contains_key(play))
        else {
            return;
        };
        let gains = Gains {
            list: measured["gains"].clone(),
            total_db: measured["total_db"].as_f64().unwrap_or(f64::MIN),
        };
        self.change(play, measured, now, |post| {
            for name in measured["clips"].as_array().into_iter().flatten().map(|clip| &clip[0]) {
                if post.clips.len() < MOST_CLIPS && !post.clips.contains(name) {
                    post.clips.push(name.clone());
                }
            }
            let differs = |old: &Gains| (old.total_db - gains.total_db).abs() > SLIGHT_DB;
            if post.gains.as_ref().is_none_or(|old| post.end.is_none() && differs(old)) {
                if post.loudest.as_ref().is_none_or(|old| old.total_db < gains.total_db) {
                    post.loudest = Some(gains.clone());
                }
                post.gains = Some(gains);
            }
        });
    }

    /// A post that is new takes its event and origin from `about`.
    fn change(&mut self, play: u64, about: &Json, time: f64, change: impl FnOnce(&mut Post)) {
        let old = self.serials.get(&play).and_then(|serial| self.by_serial.get(serial)).map(|entry| &entry.1);
        let mut post = old.cloned().unwrap_or_else(|| {
            let (event, origin) = (about["event"].clone(), about["origin"].clone());
            Post { play: play.to_string(), event, origin, start: time, heard: true, ..Post::default() }
        });
        change(&mut post);
        if old == Some(&post) {
            return;
        }
        self.last_serial += 1;
        self.serials.insert(play, self.last_serial).map(|serial| self.by_serial.remove(&serial));
        self.by_serial.insert(self.last_serial, (play, post));
        if self.by_serial.len() > MOST_POSTS {
            // A loop that has run for long is still of interest.
            let ended = self.by_serial.iter().find(|entry| entry.1.1.end.is_some());
            let oldest = ended.or(self.by_serial.first_key_value()).map(|entry| *entry.0);
            oldest
                .and_then(|serial| self.by_serial.remove(&serial))
                .map(|(play, _)| self.serials.remove(&play));
        }
    }

    /// Up to `most` that have changed since the one with this serial number, and the last of their numbers.
    pub fn since(&self, serial: u64, most: usize) -> (Json, u64) {
        let changed: Vec<_> = self.by_serial.range(serial.saturating_add(1)..).take(most).collect();
        (
            changed.iter().map(|entry| serde_json::json!(entry.1.1)).collect(),
            changed.last().map_or(serial, |entry| *entry.0),
        )
    }
}
