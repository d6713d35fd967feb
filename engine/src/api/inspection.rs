//! What the studio shows of an engine, and how its unsaved edits are heard. All of it may change in any release.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use cuewire_dsp::Decibels;
use cuewire_model::{Handle, Id};
use glam::Vec3;
use serde::Serialize;

use super::banks::Job;
use super::{Engine, PlayGains};
use crate::space::Map;
use crate::{Result, lock};

/// The loudest. It is more than the usual number of voices.
const MOST_RUNNING: usize = 384;
/// The newest, which may have begun and ended between two looks.
const MOST_ENDED: usize = 32;

/// Positions are in the engine's own coordinates.
#[derive(Serialize)]
struct Inspection {
    plays: Vec<InspectedPlay>,
    buses: Vec<InspectedBus>,
    map: Map,
    /// Where the game's three unit vectors lie.
    axes: [Vec3; 3],
}

#[derive(Serialize)]
struct InspectedPlay {
    #[serde(flatten)]
    gains: PlayGains,
    running: bool,
    /// It finishes on an earlier bank.
    outdated: bool,
    /// Each with the seconds that it has reached.
    clips: Vec<(String, f64)>,
    position: Option<Vec3>,
    range: Option<[f32; 2]>,
    /// The portals or corners between it and the nearest listener, and then that listener.
    path: Vec<Vec3>,
}

#[derive(Serialize)]
struct InspectedBus {
    name: String,
    parent: Option<String>,
    peak_db: Decibels,
    rms_db: Decibels,
    gain_reduction_db: Decibels,
    gains_db: std::collections::BTreeMap<&'static str, Decibels>,
}

#[doc(hidden)]
impl Engine {
    /// Its plays, its buses and its space.
    pub fn inspect(&self) -> impl Serialize + use<> {
        let coordinates = *self.control().coordinates();
        let axes = Vec3::AXES.map(|axis| coordinates.vector("an axis", axis).unwrap_or(axis));
        let map = lock(&self.shared().space).plan().map();
        Inspection { plays: self.inspect_plays(), buses: self.inspect_buses(), map, axes }
    }

    /// The interleaved output since an earlier call gave the count `since`, and the count for the next.
    pub fn monitor(&self, since: Option<usize>) -> (Vec<f32>, usize) {
        lock(&self.shared().monitor).read(since, self.layout().channels())
    }

    /// As [`Self::reload_banks`], with these texts in place of those bank files until the next call.
    pub fn load_drafts(&self, drafts: Vec<(PathBuf, Arc<[u8]>)>) -> Result<()> {
        self.inner.bank_jobs.run(Job::Drafts(drafts), self.shared())
    }

    fn inspect_plays(&self) -> Vec<InspectedPlay> {
        let Some(status) = &self.shared().status else { return Vec::new() };
        let bank = Arc::clone(self.bank().compiled());
        let rows = status
            .playheads
            .measured()
            .map(|(handle, event, running, read)| (handle, event, running, read()));
        let (mut running, mut ended): (Vec<_>, Vec<_>) = rows.partition(|row| row.2);
        running.sort_by_cached_key(|(.., (list, _))| list.0.iter().map(|gain| -gain.1.0).sum::<f32>() as i32);
        ended.sort_unstable_by_key(|row| Reverse(row.0.0 ^ Handle::REMOTE));
        let mut plays = Vec::new();
        for (handle, event, running, (list, detail)) in
            running.into_iter().take(MOST_RUNNING).chain(ended.into_iter().take(MOST_ENDED))
        {
            let clips = detail.clips(&bank).filter_map(|(clip, frame)| {
                Some((clip.name.clone(), f64::from(frame) / clip.pcm.as_ref()?.rate.hz()))
            });
            let spatial = bank.events.get(event).and_then(|event| event.spatial.as_ref());
            let position = detail.position();
            plays.push(InspectedPlay {
                gains: self.name_gains(status, (handle, event), list),
                running,
                outdated: !detail.is_on(&bank),
                clips: clips.collect(),
                position,
                range: spatial.map(|spatial| [spatial.near, spatial.far]),
                path: position
                    .filter(|_| running)
                    .map(|from| self.path_from(from, handle))
                    .unwrap_or_default(),
            });
        }
        plays
    }

    #[cfg_attr(not(feature = "geometry"), expect(unused_variables, unused_mut))]
    fn path_from(&self, position: Vec3, play: Handle) -> Vec<Vec3> {
        let mut path = lock(&self.shared().space).plan().path_from(position);
        #[cfg(feature = "geometry")]
        if path.len() == 1 {
            path.splice(..0, self.shared().geometry.corners(play).into_iter().rev());
        }
        path
    }

    fn inspect_buses(&self) -> Vec<InspectedBus> {
        let Some(status) = &self.shared().status else { return Vec::new() };
        let bank = Arc::clone(self.bank().compiled());
        let name_of = |id: Id| Some(bank.buses.get(id)?.name.clone());
        let inspected = bank.buses.iter().map(|bus| {
            let meter = status.meters.read(bus.id);
            InspectedBus {
                name: bus.name.clone(),
                parent: bus.parent.and_then(name_of),
                peak_db: meter.peak,
                rms_db: meter.rms,
                gain_reduction_db: meter.gain_reduction,
                gains_db: status.meters.gains(bus.id).collect(),
            }
        });
        inspected.collect()
    }
}
