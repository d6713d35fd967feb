//! A recording as text.

use std::ops::ControlFlow;
use std::path::Path;

use cuewire_assets::Printable;
use cuewire_audio_core::Source;
use cuewire_dsp::{CELL, Frame};
use cuewire_model::Id;
use cuewire_model::command::When;
use cuewire_model::record::{Field, Listing};
use rustc_hash::FxHashMap;

use super::banks::BankFinder;
use super::cursor::{Cursor, Entry};
use super::format::Item;
use super::index::Index;
use crate::{Bank, Result};

/// One thing that a recording holds.
#[derive(Debug, serde::Serialize)]
pub struct ListedEntry {
    /// From the start of the recording.
    pub seconds: f64,
    /// The first frame of the cell in which it was taken.
    pub frame: Frame,
    /// `game`, `network` or `engine`.
    pub by: &'static str,
    /// What it is.
    pub what: String,
}

/// Passes each line to `take`. Names come from `bank`, or else from the recorded bank if that can be found.
pub fn list_recording(
    path: &Path,
    bank: Option<Bank>,
    take: &mut dyn FnMut(ListedEntry) -> ControlFlow<()>,
) -> Result<()> {
    let mut cursor = Cursor::open(&cuewire_assets::source::DiskFiles, path)?;
    let index = Index::read(&mut cursor)?;
    let mut finder = BankFinder::new(path, index.banks.iter().map(|bank| &bank.1), bank).ok();
    let (setup, mut names) = (cursor.setup, FxHashMap::default());
    let line = |frames: u64, by, what| ListedEntry {
        seconds: frames as f64 / setup.rate.hz(),
        frame: setup.start + frames,
        by,
        what,
    };
    let start = format!(
        "start(release={}, rate_hz={}, channels={})",
        cursor.release,
        setup.rate.0,
        setup.layout.channels()
    );
    let mut lines = vec![line(0, "engine", start)];
    let mut next = cursor.jump(index.banks[0].0)?;
    loop {
        let is_last = matches!(next, Some(Entry::End(_)) | None);
        match next {
            Some(Entry::Cell(cell, items)) => lines.extend(items.iter().map(|item| {
                let (by, what) = describe(item, &names);
                line(cell * CELL as u64, by, what)
            })),
            Some(Entry::Bank(anchor, recorded)) => {
                let found = finder.as_mut().map(|finder| finder.find(&recorded));
                found.iter().for_each(|(bank, _)| learn_names(bank, &mut names));
                let state =
                    found.map_or(": not found", |(_, difference)| difference.map_or("", |_| ": differs now"));
                lines.push(line(
                    anchor.cell * CELL as u64,
                    "engine",
                    format!("bank({}){state}", recorded.names()),
                ));
            }
            Some(Entry::Checkpoint(anchor, _)) => {
                lines.push(line(anchor.cell * CELL as u64, "engine", "checkpoint".into()))
            }
            Some(Entry::End(_)) => lines.push(line(index.frames, "engine", "end".into())),
            None => {
                let what = format!("cut_off(unread_bytes={})", cursor.len() - cursor.offset());
                lines.push(line(cursor.cells * CELL as u64, "engine", what));
            }
        }
        if lines.drain(..).try_for_each(&mut *take).is_break() || is_last {
            return Ok(());
        }
        next = cursor.next()?;
    }
}

fn describe(item: &Item, names: &FxHashMap<Id, String>) -> (&'static str, String) {
    match item {
        Item::Command(source, timed) => {
            let mut listing =
                Listing { text: String::new(), name_of: &|id| names.get(&id).map(String::as_str) };
            timed.command.show(&mut listing);
            if timed.when != When::Now {
                listing.text.push_str(" at ");
                timed.when.show(&mut listing);
            }
            (if *source == Source::Game { "game" } else { "network" }, listing.text)
        }
        Item::Underrun(underrun) => ("engine", format!("underrun(clip_frame={})", underrun.first)),
        Item::Voice((slot, _)) => ("engine", format!("voice_chat(slot={slot})")),
        Item::Skipped(frames) => ("engine", format!("skipped(frames={frames})")),
    }
}

fn learn_names(bank: &Bank, names: &mut FxHashMap<Id, String>) {
    let bank = bank.compiled();
    let mut learn = |id, name: &String| drop(names.insert(id, Printable(name).to_string()));
    bank.events.iter().for_each(|event| learn(event.id, &event.name));
    bank.buses.iter().for_each(|bus| learn(bus.id, &bus.name));
    bank.parameters.iter().for_each(|parameter| learn(parameter.id, &parameter.name));
    for group in bank.switches.iter() {
        learn(group.id, &group.name);
        group.values.iter().for_each(|(id, name)| learn(*id, name));
    }
    for group in bank.states.iter() {
        learn(group.id, &group.name);
        group.states.iter().for_each(|state| learn(state.id, &state.name));
    }
}
