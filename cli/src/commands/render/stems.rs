//! A WAV file per bus.

use std::path::PathBuf;

use cuewire::internal::{CELL, Playback};
use cuewire::{WavFormat, WavWriter};

use super::levels::Levels;
use crate::failure::{Failure, Outcome};

pub struct Stem {
    pub bus: String,
    pub path: PathBuf,
    pub levels: Levels,
}

pub struct Stems {
    folder: PathBuf,
    format: WavFormat,
    stems: Vec<(Stem, WavWriter)>,
    /// Of the bank whose buses all have a stem.
    fingerprint: Option<u64>,
    frames: usize,
    cell: Vec<f32>,
}

impl Stems {
    pub fn new(folder: PathBuf, format: WavFormat) -> Outcome<Self> {
        std::fs::create_dir_all(&folder).map_err(|cause| {
            Failure::new(format_args!("cannot make the folder {}: {cause}", folder.display()))
        })?;
        Ok(Self { folder, format, stems: Vec::new(), fingerprint: None, frames: 0, cell: Vec::new() })
    }

    /// Writes the first `frames` of the cell that was mixed last.
    pub fn write(&mut self, playback: &mut Playback<'_>, frames: usize) -> Outcome {
        self.add_new_buses(playback)?;
        self.cell.resize(frames * playback.engine().layout().channels(), 0.0);
        for (stem, writer) in &mut self.stems {
            playback.renderer().stem(&stem.bus, &mut self.cell);
            writer.write(&self.cell)?;
            stem.levels.add(&self.cell)?;
        }
        self.frames += frames;
        Ok(())
    }

    /// A bus that a later bank brings is silent until then.
    fn add_new_buses(&mut self, playback: &Playback<'_>) -> Outcome {
        let (engine, bank) = (playback.engine(), playback.engine().bank());
        if self.fingerprint.replace(bank.fingerprint()) == Some(bank.fingerprint()) {
            return Ok(());
        }
        let silence = vec![0.0; CELL * engine.layout().channels()];
        for bus in bank.compiled().buses.iter() {
            if self.stems.iter().all(|(stem, _)| stem.bus != bus.name) {
                let path = self.free_path(&bus.name);
                let mut writer = WavWriter::create(&path, engine.rate_hz(), engine.layout(), self.format)?;
                (0..self.frames / CELL).try_for_each(|_| writer.write(&silence))?;
                let levels = Levels::new(engine.rate_hz(), engine.layout())?;
                self.stems.push((Stem { bus: bus.name.clone(), path, levels }, writer));
            }
        }
        Ok(())
    }

    /// A bus's name may hold what a file's cannot, and two may differ only in letter case.
    fn free_path(&self, bus: &str) -> PathBuf {
        let is_plain = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
        let mut name: String =
            bus.chars().take(60).map(|letter| if is_plain(letter) { letter } else { '_' }).collect();
        let folded = |path: &PathBuf| path.to_string_lossy().to_lowercase();
        loop {
            let path = self.folder.join(format!("{name}.wav"));
            if self.stems.iter().all(|(stem, _)| folded(&stem.path) != folded(&path)) {
                return path;
            }
            name.push('_');
        }
    }

    pub fn seal(&mut self) -> Outcome {
        Ok(self.stems.iter_mut().try_for_each(|(_, writer)| writer.seal())?)
    }

    pub fn finish(self) -> Outcome<Vec<Stem>> {
        self.stems.into_iter().map(|(stem, writer)| Ok(writer.finish().map(|()| stem)?)).collect()
    }
}
