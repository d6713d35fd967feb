//! What music takes from its sound files: markers and tails, and the warnings that need them.

use std::sync::Arc;

use cuewire_dsp::Cents;
use cuewire_model::Id;
use cuewire_model::bank::{Bank, ClipIndex, Line, Node, NodeIndex, NodeKind};

use super::clips::Sources;
use super::compile::{Compiled, Origin};
use crate::Problems;
use crate::audio::{self, Storage};

/// Seconds by which exports and encoders may round a length or a marker.
const SLACK: f64 = 0.002;
/// Of the files that one segment starts, this many are looked at.
const MAX_FILES: usize = 4096;

pub(super) fn finish(compiled: &mut Compiled<'_>, sources: Sources<'_>, problems: &mut Problems) {
    if compiled.segments.is_empty() {
        return;
    }
    let mut lengths = Vec::with_capacity(compiled.bank.nodes.len());
    for node in &compiled.bank.nodes {
        lengths.push(longest(node, &compiled.bank, &lengths));
    }
    compiled.markers.resize(compiled.clips.len(), None);
    for index in 0..compiled.bank.nodes.len() {
        let NodeKind::Segment(segment) = &compiled.bank.nodes[index].kind else { continue };
        let (mut segment, settings) = (segment.clone(), &compiled.bank.nodes[index].settings);
        let (pick_up, seconds) = (segment.pick_up(), segment.seconds());
        let (slowest, speed) =
            (Cents(settings.pitch.0 - settings.vary_pitch.0).ratio(), settings.pitch.ratio());
        let tail = lengths[segment.child.0 as usize] / slowest.min(1.0) - pick_up - seconds;
        compiled.bank.longest_tail = compiled.bank.longest_tail.max(tail);
        let mut files = Vec::new();
        let opening = Start { delay: 0.0, offset: settings.offset, speed };
        files_at_once(&compiled.bank, segment.child, opening, &mut files);
        for (clip, start) in files {
            let at = |seconds: f64| start.delay + (seconds - start.offset) / start.speed - pick_up;
            if compiled.markers[clip.0 as usize].is_none() {
                compiled.markers[clip.0 as usize] = Some(markers_of(clip, compiled, sources));
            }
            let markers =
                compiled.markers[clip.0 as usize].iter().flatten().map(|it| (at(it.0), Id::of(&it.1)));
            segment.markers.extend(markers.filter(|marker| (-SLACK..=seconds + SLACK).contains(&marker.0)));
            let clip = compiled.bank.clip(clip);
            let end = clip.pcm.as_ref().map(|pcm| at(pcm.frames as f64 / pcm.rate.hz()));
            let place = compiled.segments.get(&NodeIndex(index as u32));
            if let Some((end, place)) =
                end.filter(|&end| end < seconds - SLACK && start.delay == 0.0).zip(place)
            {
                let message =
                    format!("`{}` ends {:.3} s before the last of its bars does", clip.name, seconds - end);
                problems.push(place.warning(message).help("check `tempo`, `bars` and `entry_beats`"));
            }
        }
        segment.markers.iter_mut().for_each(|marker| marker.0 = marker.0.clamp(0.0, seconds));
        segment.markers.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        segment.markers.dedup_by(|later, first| later.1 == first.1 && later.0 - first.0 < SLACK);
        compiled.bank.nodes[index].kind = NodeKind::Segment(segment);
    }
    warn_of_missing_markers(compiled, problems);
}

/// The most seconds that a sound lasts, if it ends. Pitches that parameters or posts set are left out.
fn longest(node: &Node, bank: &Bank, lengths: &[f64]) -> f64 {
    let below = node.kind.children().iter().map(|child| lengths[child.0 as usize]).fold(0.0, f64::max);
    let own = match &node.kind {
        NodeKind::Clip(clip) => {
            bank.clip(*clip).pcm.as_ref().map_or(0.0, |pcm| pcm.frames as f64 / pcm.rate.hz())
        }
        NodeKind::Chain(chain) => chain.steps_per_round() as f64 * (below + chain.delay),
        NodeKind::Repeat(repeat) => {
            f64::from(repeat.count.unwrap_or(0)) * (1.0 / repeat.rate_hz.max(1e-3) + repeat.vary_interval)
                + below
        }
        NodeKind::Segment(segment) => below.max(segment.pick_up() + segment.seconds()),
        NodeKind::Playlist(list) => list.steps as f64 * below,
        _ => below,
    };
    let settings = &node.settings;
    own / Cents(settings.pitch.0 - settings.vary_pitch.0).ratio().min(1.0)
        + settings.start_delay
        + settings.vary_start_delay
}

/// How a file lies against its segment's first sound.
#[derive(Clone, Copy)]
struct Start {
    delay: f64,
    offset: f64,
    speed: f64,
}

/// The files that a sound can start at a fixed time.
fn files_at_once(bank: &Bank, node: NodeIndex, above: Start, files: &mut Vec<(ClipIndex, Start)>) {
    let Node { kind, settings, .. } = bank.node(node);
    let start = Start {
        delay: above.delay + settings.start_delay,
        offset: above.offset + settings.offset,
        speed: above.speed * settings.pitch.ratio(),
    };
    match kind {
        NodeKind::Clip(clip) => files.push((*clip, start)),
        _ if kind.takes_steps() => {}
        _ => {
            for child in kind.children() {
                if files.len() < MAX_FILES {
                    files_at_once(bank, child, start, files);
                }
            }
        }
    }
}

/// In seconds. A relay decides transitions too, so a bank without audio still looks for these in its files.
fn markers_of(index: ClipIndex, compiled: &Compiled<'_>, sources: Sources<'_>) -> Vec<(f64, String)> {
    let (clip, request) = (compiled.bank.clip(index), &compiled.clips[index.0 as usize]);
    let (pcm, mut markers) = match (&clip.pcm, &request.origin) {
        (Some(pcm), _) => (Some(Arc::clone(pcm)), clip.markers.clone()),
        (None, &Origin::Packed(pack, Some(clip))) => return sources.packs[pack].markers_of(clip),
        (None, Origin::File(path)) if !sources.recipe.with_audio => {
            let loaded = audio::load_as(&sources.recipe.source, path, Storage::Streamed);
            loaded.map_or((None, Vec::new()), |loaded| (Some(loaded.pcm), loaded.markers))
        }
        (None, _) => (None, Vec::new()),
    };
    let mut all = Vec::new();
    if let Some((said, _)) = request.said {
        markers
            .retain(|it| !said.markers.contains_key(&it.name) && !said.markers_frames.contains_key(&it.name));
        all.extend(said.markers.iter().map(|(name, at)| (at.0, name.clone())));
        let in_frames = said.markers_frames.iter();
        all.extend(
            in_frames
                .filter_map(|(name, &frame)| Some((frame as f64 / pcm.as_ref()?.rate.hz(), name.clone()))),
        );
    }
    all.extend(
        markers.into_iter().filter_map(|it| Some((it.frame as f64 / pcm.as_ref()?.rate.hz(), it.name))),
    );
    all
}

fn warn_of_missing_markers(compiled: &Compiled<'_>, problems: &mut Problems) {
    let bank = &compiled.bank;
    let mut is_marked = Vec::with_capacity(bank.nodes.len());
    for node in &bank.nodes {
        let own = matches!(&node.kind, NodeKind::Segment(segment) if !segment.markers.is_empty());
        let any = own || node.kind.children().iter().any(|child| is_marked[child.0 as usize]);
        is_marked.push(any);
    }
    const HELP: &str = "add one to its file, or under `[clips.FILE.markers]`";
    for (event, place) in bank.events.iter().zip(&compiled.event_places) {
        let over = event.stinger.filter(|it| it.on == Line::Marker).and_then(|it| bank.events.get(it.over));
        if let Some(over) = over.filter(|over| over.music.is_some_and(|music| !is_marked[music.0 as usize])) {
            let message = format!("`{}` has no marker, so the stinger waits for a segment's end", over.name);
            problems.push(place.get("stinger").warning(message).help(HELP));
        }
        let Some(NodeKind::Music(music)) = event.music.map(|music| &bank.node(music).kind) else { continue };
        for (index, rule) in music.transitions.iter().enumerate().filter(|rule| rule.1.exit == Line::Marker) {
            let is_source = |value: Id| rule.from.map_or(rule.to != Some(value), |from| from == value);
            let mut sources = music.cases.iter().filter(|case| is_source(case.0));
            if let Some(&(value, _)) = sources.find(|case| !is_marked[case.1.0 as usize]) {
                let name = music.by.as_ref().and_then(|by| bank.value_name(by, value)).unwrap_or_default();
                let message =
                    format!("the music for `{name}` has no marker, so it leaves at a segment's end");
                problems.push(place.get("transitions").at(index).warning(message).help(HELP));
            }
        }
    }
}
