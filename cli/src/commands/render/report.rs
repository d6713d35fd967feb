//! What `render` says when it is done.

use std::path::Path;

use cuewire::internal::Summary;
use cuewire::internal::assets::Printable;
use cuewire::{Scene, WavFormat};
use serde_json::json;

use super::levels::Levels;
use super::stems::Stem;
use crate::console::Console;
use crate::failure::Outcome;

pub struct Report<'a> {
    pub scene: &'a Scene,
    pub output: &'a Path,
    pub format: WavFormat,
    pub stems: Vec<Stem>,
    pub levels: Levels,
    pub summary: Summary,
}

impl Report<'_> {
    pub fn print(self, console: &Console) -> Outcome {
        let Self { scene, output, format, stems, levels, summary } = self;
        if levels.over > 0 && format != WavFormat::Float32 {
            console.note(format_args!(
                "warning: {} samples were clipped; lower the mix, or use --bits 32",
                levels.over
            ));
        }
        let mut silent: Vec<_> = summary
            .silent
            .iter()
            .map(|((event, reason), &count)| {
                (event, json!(reason).as_str().unwrap_or_default().to_owned(), count)
            })
            .collect();
        silent.sort();
        let at = |cue: usize| scene.script().cues[cue].at;
        let (seconds, channels) =
            (scene.frames() as f64 / f64::from(scene.rate_hz()), scene.layout().channels());
        let value = json!({
            "output": output.to_string_lossy(),
            "frames": scene.frames(),
            "seconds": seconds,
            "rate_hz": scene.rate_hz(),
            "channels": channels,
            "peak_db": levels.peak_db(),
            "loudness_lufs": levels.loudness_lufs(),
            "true_peak_db": levels.true_peak_db(),
            "loudness_range_lu": levels.loudness_range_lu(),
            "samples_over_full_scale": levels.over,
            "stems": Vec::from_iter(stems.iter().map(|stem| stem.path.to_string_lossy())),
            "stem_levels": Vec::from_iter(stems.iter().map(|Stem { bus, levels, .. }| json!({
                "bus": bus,
                "peak_db": levels.peak_db(),
                "loudness_lufs": levels.loudness_lufs(),
                "true_peak_db": levels.true_peak_db(),
                "loudness_range_lu": levels.loudness_range_lu(),
            }))),
            "posts": summary.posts,
            "silent_posts": Vec::from_iter(
                silent.iter().map(|(event, reason, count)| json!({ "event": event, "reason": reason, "count": count }))
            ),
            "overflows": summary.overflows,
            "answers": Vec::from_iter(summary.answers.iter().map(|(cue, answer)| json!({ "at": at(*cue), "answer": answer }))),
        });

        let level = levels.describe();
        let layout = format!("{:?}", scene.layout()).to_lowercase();
        let mut lines =
            vec![format!("{}: {seconds:.3} s, {} Hz {layout}, {level}", output.display(), scene.rate_hz())];
        lines.extend(
            stems.iter().map(|stem| format!("stem: {}: {}", stem.path.display(), stem.levels.describe())),
        );
        lines.extend(silent.iter().map(|(event, reason, count)| {
            format!("never heard: {count} × `{}` ({})", Printable(event), reason.replace('_', " "))
        }));
        lines.extend(summary.overflows.iter().map(|overflow| format!("overflow: {overflow}")));
        lines.extend(summary.answers.iter().map(|(cue, answer)| format!("at {} s: {answer}", at(*cue))));
        console.report(&value, lines.join("\n"))
    }
}
