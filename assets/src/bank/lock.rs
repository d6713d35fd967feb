//! Warns of locked events whose position cannot be a function of session time alone.

use cuewire_model::bank::{Bank, Node, NodeKind, Settings, Sync, Target};

use super::compile::{Compiled, played};
use crate::Problems;

/// What is known of a sound, from its clips up.
#[derive(Clone, Copy, Default)]
struct Lock {
    /// Seconds of one pass, if it is always the same.
    period: Option<f64>,
    bends: bool,
    uneven: bool,
    random_sequence: bool,
}

/// Lengths that differ by less than this, in seconds, are the same length at different sample rates.
const SAME_LENGTH: f64 = 1e-7;

pub(super) fn warn(compiled: &Compiled<'_>, problems: &mut Problems) {
    let bank = &compiled.bank;
    let mut locks: Vec<Lock> = Vec::with_capacity(bank.nodes.len());
    for node in &bank.nodes {
        locks.push(lock_of(node, bank, &locks));
    }
    for (event, place) in bank.events.iter().zip(&compiled.event_places) {
        if event.net.sync != Sync::Locked {
            continue;
        }
        let tops: Vec<Lock> = played(&event.actions).map(|node| locks[node.0 as usize]).collect();
        let mut all = combined(&tops, true);
        all.bends |= bends(&event.settings);
        let faults = [
            (!event.endless, "it does not loop", "add `loop = true`, or remove `sync`"),
            (event.net.independent, "its variation is independent", "remove `variation`"),
            (all.bends, "a curve or a blend changes its pitch", "remove the pitch curve or `follow_pitch`"),
            (
                all.uneven,
                "its layers are of unequal length",
                "export them at one length, or set `loop_points`",
            ),
            (all.random_sequence, "it has a continuous random sequence", "give the sequence a fixed `order`"),
        ];
        for (_, cause, cure) in faults.into_iter().filter(|fault| fault.0) {
            problems
                .push(place.get("sync").warning(format!("`{}` cannot lock: {cause}", event.name)).help(cure));
        }
    }
}

fn bends(settings: &Settings) -> bool {
    settings.curves.iter().any(|curve| curve.target == Target::Pitch)
}

fn combined(parts: &[Lock], together: bool) -> Lock {
    let mut periods = parts.iter().filter_map(|part| part.period);
    let first = periods.next();
    let equal = periods.all(|period| first.is_some_and(|first| (period - first).abs() < SAME_LENGTH));
    Lock {
        period: first.filter(|_| equal),
        bends: parts.iter().any(|part| part.bends),
        uneven: (together && !equal) || parts.iter().any(|part| part.uneven),
        random_sequence: parts.iter().any(|part| part.random_sequence),
    }
}

fn lock_of(node: &Node, bank: &Bank, locks: &[Lock]) -> Lock {
    let parts: Vec<Lock> = node.kind.children().into_iter().map(|child| locks[child.0 as usize]).collect();
    let mut lock = combined(&parts, node.kind.is_simultaneous());
    if let NodeKind::Clip(index) = &node.kind {
        let clip = bank.clip(*index);
        lock.period = clip.pcm.as_ref().map(|pcm| {
            clip.loop_region.map_or(pcm.frames, |region| region.end - region.start) as f64 / pcm.rate.hz()
        });
    }
    // Each pass starts afresh on its downbeat, and music takes no pitch from parameters.
    if let NodeKind::Segment(_) = node.kind {
        return Lock::default();
    }
    lock.random_sequence |= node.kind.has_random_steps();
    lock.bends |= node.kind.pitch_input().is_some();
    lock.period =
        lock.period.filter(|_| !node.kind.takes_steps()).map(|period| period / node.settings.pitch.ratio());
    lock.bends |= bends(&node.settings);
    lock
}
