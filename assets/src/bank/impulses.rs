//! Checks the files that convolutions use.

use super::compile::Compiled;
use crate::Problems;

const LONGEST_SECONDS: f64 = 30.0;

pub(super) fn check(compiled: &Compiled<'_>, problems: &mut Problems) {
    for &(index, place) in &compiled.impulses {
        let clip = compiled.bank.clip(index);
        let Some(pcm) = &clip.pcm else { continue };
        let (channels, seconds) = (pcm.speakers.count(), pcm.frames as f64 / pcm.rate.hz());
        let (fault, help) = if clip.is_streamed() {
            ("is streamed".into(), "remove its `stream`".into())
        } else if ![1, 2, 4].contains(&channels) {
            (format!("has {channels} channels"), "use 1, 2, or 4 for true stereo".into())
        } else if seconds > LONGEST_SECONDS {
            (format!("is {seconds:.1} s long"), format!("the limit is {LONGEST_SECONDS} s"))
        } else {
            continue;
        };
        let (fault, help): (String, String) = (fault, help);
        problems.push(place.error(format!("the impulse `{}` {fault}", clip.name)).help(help));
    }
}
