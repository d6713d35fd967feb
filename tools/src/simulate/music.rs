//! The segments that a machine played, from what its game was told.

use std::collections::BTreeMap;

use cuewire_engine::{Happened, MusicPoint, Notice, Play};

use super::SegmentReport;
use super::hardware::Device;

/// In order of time. A point is told ahead, so a later word about the same moment counts.
pub(super) fn segments(notices: &[(f64, Notice)], device: &Device, end: f64) -> Vec<SegmentReport> {
    let (mut plays, mut ended, mut transition) =
        (BTreeMap::<Play, Vec<SegmentReport>>::new(), Vec::new(), None);
    let cut = |passes: &mut Vec<SegmentReport>, at: f64| {
        passes.retain(|pass| pass.from < at);
        passes.last_mut().into_iter().for_each(|pass| pass.until = at.min(end));
    };
    for (_, notice) in notices {
        match notice {
            Notice::Music { what: MusicPoint::Transition(value), frame, .. } => {
                transition = Some((*frame, value))
            }
            Notice::Music { play, event, frame, segment, what: MusicPoint::Segment, .. } => {
                let (passes, from) = (plays.entry(*play).or_default(), device.speaker_time(*frame));
                cut(passes, from);
                let transition =
                    transition.take().filter(|told| told.0 == *frame).map(|told| told.1.to_string());
                let (event, segment) = (event.to_string(), segment.to_string());
                passes.push(SegmentReport { event, segment, from, until: end, transition });
            }
            Notice::Play { play, frame, what: Happened::Finished(_), .. } => {
                let mut passes = plays.remove(play).unwrap_or_default();
                cut(&mut passes, device.speaker_time(*frame));
                ended.append(&mut passes);
            }
            _ => {}
        }
    }
    ended.extend(plays.into_values().flatten());
    ended.retain(|pass| pass.from < end);
    ended.sort_by(|a, b| a.from.total_cmp(&b.from));
    ended
}
