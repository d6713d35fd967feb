//! Writing WAV files.

mod encode;
mod header;

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use cuewire_dsp::Layout;
pub use encode::WavFormat;
use header::Header;

use cuewire_assets::output::Draft;
use cuewire_assets::output::GrowingFile;
use cuewire_error::{Error, Result, check};

/// What comes before this many frames of floats in a WAV file.
pub fn float_header(rate_hz: u32, layout: Layout, frames: u64) -> Vec<u8> {
    Header { rate_hz, layout, format: WavFormat::Float32 }.bytes(Some(frames))
}

/// Writes interleaved samples to a WAV file, which becomes RF64 if it outgrows 4 GiB.
///
/// It may be moved to any thread. It allocates and waits for the disk, so keep it out of an audio callback.
#[derive(Debug)]
pub struct WavWriter {
    path: PathBuf,
    target: Target,
    header: Header,
    /// A pipe's header cannot be corrected afterwards.
    is_seekable: bool,
    pending: Vec<u8>,
    frames: u64,
    is_sealed: bool,
}

#[derive(Debug)]
enum Target {
    Draft(Draft),
    Growing(GrowingFile),
}

impl Target {
    fn file(&mut self) -> &mut File {
        match self {
            Self::Draft(Draft { file, .. }) | Self::Growing(GrowingFile { file, .. }) => file,
        }
    }
}

impl WavWriter {
    /// Starts a file that replaces `path` in [`finish`](Self::finish), and leaves it untouched until then.
    pub fn create(path: impl AsRef<Path>, rate_hz: u32, layout: Layout, format: WavFormat) -> Result<Self> {
        check::rate(rate_hz)?;
        let draft = Draft::beside(path.as_ref()).map_err(Error::writing(path.as_ref()))?;
        Self::start(path.as_ref(), Target::Draft(draft), Header { rate_hz, layout, format })
    }

    /// Starts a file at `path` itself that is always readable. If the process is killed, it lacks at most the
    /// last tenth of a second. A file that is there already is renamed to end in `.earlier`, and removed by
    /// [`finish`](Self::finish).
    pub fn create_live(
        path: impl AsRef<Path>,
        rate_hz: u32,
        layout: Layout,
        format: WavFormat,
    ) -> Result<Self> {
        check::rate(rate_hz)?;
        let file = GrowingFile::create(path.as_ref(), &[]).map_err(Error::writing(path.as_ref()))?;
        Self::start(path.as_ref(), Target::Growing(file), Header { rate_hz, layout, format })
    }

    fn start(path: &Path, mut target: Target, header: Header) -> Result<Self> {
        let is_seekable = target.file().stream_position().is_ok();
        if let Err(cause) = target.file().write_all(&header.bytes(is_seekable.then_some(0))) {
            if let Target::Growing(file) = target {
                file.give_way().map_err(Error::writing(path))?;
            }
            return Err(Error::writing(path)(cause));
        }
        Ok(Self {
            path: path.to_owned(),
            target,
            header,
            is_seekable,
            pending: Vec::new(),
            frames: 0,
            is_sealed: false,
        })
    }

    /// Appends whole frames.
    pub fn write(&mut self, samples: &[f32]) -> Result<()> {
        let channels = self.header.layout.channels();
        if !samples.len().is_multiple_of(channels) {
            return Err(Error::invalid("the number of samples", "a multiple of the channels", samples.len()));
        }
        self.header.format.encode(samples, self.frames * channels as u64, &mut self.pending);
        self.frames += (samples.len() / channels) as u64;
        if self.pending.len() * 10 >= self.header.frame_bytes() * self.header.rate_hz as usize {
            self.flush(matches!(self.target, Target::Growing(_))).map_err(|cause| self.error(cause))?;
        }
        Ok(())
    }

    /// Does all of [`finish`](Self::finish) that needs room on the disk, so that several files can replace earlier
    /// ones together or not at all. Nothing may be written after it.
    #[doc(hidden)]
    pub fn seal(&mut self) -> Result<()> {
        if self.is_sealed {
            return Ok(());
        }
        if self.is_seekable && !(self.frames * self.header.frame_bytes() as u64).is_multiple_of(2) {
            self.pending.push(0);
        }
        self.flush(true).map_err(|cause| self.error(cause))?;
        if let Target::Draft(draft) = &self.target {
            draft.sync().map_err(|cause| self.error(cause))?;
        }
        self.is_sealed = true;
        Ok(())
    }

    /// Completes the file and puts it in its place.
    pub fn finish(mut self) -> Result<()> {
        self.seal()?;
        let placed = match self.target {
            Target::Draft(draft) => draft.publish(),
            Target::Growing(mut file) => file.complete().map_err(|cause| file.explain(cause)),
        };
        placed.map_err(Error::writing(&self.path))
    }

    fn error(&self, cause: io::Error) -> Error {
        Error::writing(&self.path)(match &self.target {
            Target::Draft(_) => cause,
            Target::Growing(file) => file.explain(cause),
        })
    }

    /// Samples go first, so that the header never claims more than the file holds.
    fn flush(&mut self, with_header: bool) -> io::Result<()> {
        let file = self.target.file();
        file.write_all(&self.pending)?;
        self.pending.clear();
        if with_header && self.is_seekable {
            file.rewind()?;
            file.write_all(&self.header.bytes(Some(self.frames)))?;
            file.seek(SeekFrom::End(0))?;
        }
        Ok(())
    }
}
