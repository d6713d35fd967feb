//! A simulation's files.

use std::io::Write;
use std::path::Path;

use super::{Report, Simulation};
use cuewire_assets::output::Draft;
use cuewire_error::{Error, Result};
use cuewire_host::{WavFormat, WavWriter};

/// Scene time between writes, which bounds the memory that a long scene takes.
const STRIDE: f64 = 0.25;

impl Simulation<'_> {
    /// Runs to the scene's end, and writes `PEER.wav` for each peer, `report.json` and `timeline.svg` in `folder`,
    /// which is made if need be. No file is replaced before the run has succeeded.
    pub fn write(self, folder: impl AsRef<Path>) -> Result<Report> {
        self.write_watched(folder.as_ref(), |_| Ok(()))
    }

    /// `watch` is told the scene time now and then, and may give up.
    #[doc(hidden)]
    pub fn write_watched<E: From<Error>>(
        mut self,
        folder: &Path,
        mut watch: impl FnMut(f64) -> Result<(), E>,
    ) -> Result<Report, E> {
        std::fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        let mut writers = Vec::new();
        for (index, machine) in self.machines.iter().enumerate() {
            let Some(device) = &machine.device else { continue };
            let path = folder.join(format!("{}.wav", machine.name));
            writers.push((
                index,
                WavWriter::create(path, device.rate_hz, self.scene.layout(), WavFormat::default())?,
            ));
        }
        let mut write_samples = |simulation: &mut Self| {
            writers.iter_mut().try_for_each(|(index, writer)| {
                let Some(device) = &mut simulation.machines[*index].device else { return Ok(()) };
                writer.write(&device.samples).map(|()| device.samples.clear())
            })
        };
        let mut seconds = self.now.as_secs_f64();
        while seconds < self.scene.script().seconds {
            seconds += STRIDE;
            self.run(seconds)?;
            write_samples(&mut self)?;
            watch(self.now.as_secs_f64())?;
        }
        let report = self.conclude()?;
        write_samples(&mut self)?;

        let json = serde_json::to_string_pretty(&report).map_err(Error::setup)? + "\n";
        let mut drafts = Vec::new();
        for (name, text) in [("timeline.svg", report.timeline_svg()), ("report.json", json)] {
            let path = folder.join(name);
            let mut draft = Draft::beside(&path).map_err(Error::writing(&path))?;
            draft
                .file
                .write_all(text.as_bytes())
                .and_then(|()| draft.sync())
                .map_err(Error::writing(&path))?;
            drafts.push((draft, path));
        }
        writers.iter_mut().try_for_each(|(_, writer)| writer.seal())?;
        writers.into_iter().try_for_each(|(_, writer)| writer.finish())?;
        drafts.into_iter().try_for_each(|(draft, path)| draft.publish().map_err(Error::writing(&path)))?;
        Ok(report)
    }
}
