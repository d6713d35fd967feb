//! A picture of a clip, with its loop and markers.

use std::path::Path;
use std::sync::Arc;

use cuewire::Bank;
use cuewire::internal::assets::audio::read_through;
use cuewire::internal::{Pcm, Samples};
use serde_json::{Value as Json, json};

use super::Confined;
use crate::error::{Error, Result};

const COLUMNS: usize = 800;

/// `name` is that of one of the bank's sound files. Times are in seconds.
pub fn waveform(bank: &Bank, source: &Confined, name: &str) -> Result<Json> {
    let file_name = Path::new(name).file_name();
    let mut sounds = bank.built().sounds().filter(|(path, _)| path.file_name() == file_name);
    let found = sounds.find(|(path, _)| source.name_of(path) == name);
    let pcm = &found.ok_or_else(|| Error::new(format_args!("the bank does not play `{name}`")))?.1.pcm;
    // Copies of a file share their audio, but not what `clips` says of them.
    let clips =
        bank.compiled().clips.iter().filter(|clip| clip.pcm.as_ref().is_some_and(|it| Arc::ptr_eq(it, pcm)));
    let clip = clips.max_by_key(|clip| {
        clip.name.bytes().rev().zip(name.bytes().rev()).take_while(|(a, b)| a == b).count()
    });
    let seconds = |frame: u64| frame as f64 / pcm.rate.hz();
    let markers =
        clip.iter().flat_map(|clip| &clip.markers).map(|marker| json!([marker.name, seconds(marker.frame)]));
    Ok(json!({
        "seconds": seconds(pcm.frames),
        "rate_hz": pcm.rate.0,
        "channels": pcm.speakers.count(),
        "streamed": matches!(pcm.samples, Samples::External(_)),
        "loop": clip.and_then(|clip| clip.loop_region).map(|region| [region.start, region.end].map(seconds)),
        "markers": markers.collect::<Json>(),
        "peaks": peaks(pcm)?,
    }))
}

/// The lowest and the highest sample of each column, over all channels.
fn peaks(pcm: &Pcm) -> Result<Vec<[f32; 2]>> {
    let mut columns = Columns { peaks: vec![[0.0; 2]; COLUMNS.min(pcm.frames as usize)], pcm, next_frame: 0 };
    let read = read_through(pcm, |run| match run {
        Samples::I16(run) => columns.add(run, 32_768.0),
        Samples::F32(run) => columns.add(run, 1.0),
        Samples::External(_) => {}
    });
    read.map(|()| columns.peaks).map_err(Error::new)
}

struct Columns<'a> {
    peaks: Vec<[f32; 2]>,
    pcm: &'a Pcm,
    next_frame: u64,
}

impl Columns<'_> {
    fn add<Sample: Copy + Into<f32>>(&mut self, planar: &[Sample], full_scale: f32) {
        let (length, count) = (planar.len() / self.pcm.speakers.count(), self.peaks.len() as u64);
        for channel in planar.chunks(length.max(1)) {
            for (frame, &sample) in (self.next_frame..self.pcm.frames).zip(channel) {
                let [low, high] = &mut self.peaks[(frame * count / self.pcm.frames) as usize];
                let level = sample.into() / full_scale;
                (*low, *high) = (low.min(level), high.max(level));
            }
        }
        self.next_frame += length as u64;
    }
}
