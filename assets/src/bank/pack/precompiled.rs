//! A pack that is opened alone, by the build that made it, needs no compiling.

use std::io;
use std::sync::Arc;

use cuewire_model::bank::Bank;
use serde::{Deserialize, Serialize};

use super::open::{Pack, damaged, parse};
use crate::audio::{self, Storage};
use crate::bank::decode::{self, Cache, Whence};
use crate::bank::{BankInputs, Progress, hash};

/// Laid out as [`Bank::LAYOUT`] says.
#[derive(Serialize, Deserialize)]
pub(in crate::bank) struct Precompiled {
    pub bank: Bank,
    /// As JSON.
    pub buses: String,
    pub mentions: Vec<u32>,
    /// For each clip that has audio: its sound in the first language, how that is kept, and where it may start.
    pub clips: Vec<Option<(u32, Storage, Vec<u64>)>>,
}

/// None if the texts must be compiled.
pub(super) fn open(
    pack: &Pack,
    bytes: &[u8],
    recipe: &BankInputs,
    progress: &Progress,
) -> io::Result<Option<(Bank, Cache)>> {
    const WHAT: &str = "its compiled bank";
    let Precompiled { mut bank, buses, mentions, clips } = parse(bytes, WHAT)?;
    if recipe.language.is_some() && recipe.language.as_ref() != bank.languages.first() {
        return Ok(None);
    }
    bank.buses = serde_json::from_str(&buses).map_err(|_| damaged(WHAT))?;
    if !bank.is_whole() || bank.buses.is_empty() || clips.len() != bank.clips.len() {
        return Err(damaged(WHAT));
    }
    let mut wanted: Vec<_> = clips.iter().flatten().map(|clip| (clip.0, clip.1)).collect();
    wanted.sort_unstable();
    wanted.dedup_by_key(|sound| sound.0);
    let files: Vec<_> =
        wanted.iter().map(|&(sound, storage)| (Whence::Packed(pack, sound), storage)).collect();
    let entries: Result<Vec<_>, _> = decode::all(&recipe.source, &files, progress).into_iter().collect();
    let failed = |error: audio::AudioError| io::Error::other(error.fault.to_string());
    let (entries, mut hashes) = (entries.map_err(failed)?, vec![0; clips.len()]);
    for ((clip, hash), plan) in bank.clips.iter_mut().zip(&mut hashes).zip(&clips) {
        let Some((sound, _, starts)) = plan else { continue };
        let loaded = &entries[wanted.partition_point(|other| other.0 < *sound)].loaded;
        let frames = loaded.pcm.frames;
        if clip.loop_region.is_some_and(|region| region.start >= region.end || region.end > frames)
            || !clip.markers.iter().map(|marker| marker.frame).chain([frames]).is_sorted()
        {
            return Err(damaged(WHAT));
        }
        starts.iter().try_for_each(|&frame| audio::keep_in_memory(&loaded.pcm, frame)).map_err(failed)?;
        (clip.pcm, *hash) = (Some(Arc::clone(&loaded.pcm)), loaded.hash);
    }
    bank.content_hash = hash::content(&bank, &mentions, &hashes);
    Ok(Some((bank, wanted.iter().map(|&(sound, _)| pack.key_of(sound)).zip(entries).collect())))
}
