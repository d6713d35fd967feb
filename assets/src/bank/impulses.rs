//! Checks the files that convolutions use.

use cuewire_model::bank::Clip;

use super::compile::Compiled;
use crate::Problems;

const LONGEST_SECONDS: f64 = 30.0;

pub(super) fn check(compiled: &Compiled<'_>, problems: &mut Problems) {
    for &(index, place) in &compiled.impulses {
        let clip = compiled.bank.clip(index);
        if let Some((fault, help)) = fault_of(clip) {
            problems.push(place.error(format!("the impulse `{}` {fault}", clip.name)).help(help));
        }
    }
}

pub(super) fn are_fit(bank: &cuewire_model::bank::Bank) -> bool {
    let mut used = bank.buses.iter().flat_map(|bus| &bus.effects).filter_map(|effect| effect.impulse);
    used.all(|impulse| fault_of(bank.clip(impulse)).is_none())
}

/// What makes a clip unfit, and the cure.
fn fault_of(clip: &Clip) -> Option<(String, String)> {
    let pcm = clip.pcm.as_ref()?;
    let (channels, seconds) = (pcm.speakers.count(), pcm.frames as f64 / pcm.rate.hz());
    if clip.is_streamed() {
        Some(("is streamed".into(), "remove its `stream`".into()))
    } else if ![1, 2, 4].contains(&channels) {
        Some((format!("has {channels} channels"), "use 1, 2, or 4 for true stereo".into()))
    } else if seconds > LONGEST_SECONDS {
        Some((format!("is {seconds:.1} s long"), format!("the limit is {LONGEST_SECONDS} s")))
    } else {
        None
    }
}
