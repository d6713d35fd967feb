//! An engine's recent past. It is kept here, so a page that is slow or closed misses nothing and delays nothing.

mod loudness;
mod posts;

use std::collections::VecDeque;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use self::loudness::Loudness;
use self::posts::Posts;
use crate::error::Result;
use crate::link::Reading;

/// Ten minutes, at 20 readings a second.
const MOST_POINTS: usize = 12_000;
const POSTS_IN_A_REPLY: usize = 2000;

/// How much a page already has.
#[derive(Default, Deserialize)]
pub struct Cursor {
    run: u64,
    time: f64,
    post: u64,
}

#[derive(Default)]
pub struct Profile {
    /// Counts the engines that have been seen, as a game may be started again.
    run: u64,
    latest: Json,
    /// Why the engine cannot be read.
    trouble: Option<String>,
    /// Time, voices, virtual plays, load and xruns.
    points: VecDeque<[f64; 5]>,
    posts: Posts,
    loudness: Loudness,
}

impl Profile {
    pub fn add(&mut self, reading: Result<Reading>) {
        let Reading { mut inspection, notices, samples, is_first } = match reading {
            Ok(reading) if reading.inspection["status"].is_object() => reading,
            Ok(_) => return self.trouble = Some("what answers is not a Cuewire engine".into()),
            Err(cause) => return self.trouble = Some(cause.to_string()),
        };
        let number = |value: &Json| value.as_f64().unwrap_or(0.0);
        let (status, rate_hz) = (&inspection["status"], number(&inspection["rate_hz"]).max(1.0));
        let now = number(&status["frame"]) / rate_hz;
        if is_first {
            *self = Self { run: self.run + 1, ..Self::default() };
            items(&status["recent_posts"]).for_each(|recent| self.posts.recall(recent, rate_hz));
        }
        notices.iter().for_each(|notice| self.posts.follow_notice(notice, rate_hz));
        items(&inspection["plays"]).for_each(|play| self.posts.follow_measurement(play, now));
        self.loudness.add(&samples, rate_hz as u32, number(&inspection["channels"]) as u32);
        if self.points.back().is_none_or(|last| last[0] < now) {
            let [voices, virtual_plays, load] =
                ["voices", "virtual_plays", "load"].map(|key| number(&status[key]));
            self.points.push_back([now, voices, virtual_plays, load, number(&inspection["output"]["xruns"])]);
            self.points.drain(..self.points.len().saturating_sub(MOST_POINTS));
        }

        let running = items(&inspection["plays"]).filter(|play| play["running"] == true).map(|play| {
            let keys = ["event", "outdated", "clips", "position", "range", "path"];
            let mut shown = Json::from_iter(keys.map(|key| (key, play[key].clone())));
            shown["play"] = play["play"].to_string().into();
            shown
        });
        inspection["plays"] = running.collect();
        (inspection["time"], inspection["status"]["recent_posts"]) = (now.into(), Json::Null);
        (self.latest, self.trouble) = (inspection, None);
    }

    pub fn run(&self) -> u64 {
        self.run
    }

    pub fn is_connected(&self) -> bool {
        self.trouble.is_none()
    }

    /// Those of the engine's bank.
    pub fn files(&self) -> Vec<PathBuf> {
        items(&self.latest["files"]).filter_map(Json::as_str).map(PathBuf::from).collect()
    }

    pub fn reset_loudness(&mut self) {
        self.loudness = Loudness::default();
    }

    /// The present, and the past that `cursor` has not seen.
    pub fn since(&self, cursor: Cursor) -> Json {
        let cursor = if cursor.run == self.run { cursor } else { Cursor { time: -1.0, ..Cursor::default() } };
        let (posts, post) = self.posts.since(cursor.post, POSTS_IN_A_REPLY);
        let points = self.points.range(self.points.partition_point(|point| point[0] <= cursor.time)..);
        let mut news = json!({
            "cursor": { "run": self.run, "time": self.points.back().map_or(-1.0, |last| last[0]), "post": post },
            "trouble": self.trouble,
            "loudness": self.loudness.figures(),
            "points": points.collect::<Vec<_>>(),
        });
        (news["posts"], news["engine"]) = (posts, self.latest.clone());
        news
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
