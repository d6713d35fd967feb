//! Writing WAV files.

mod encode;
mod header;

use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use cuewire_dsp::Layout;
pub use encode::WavFormat;
use header::Header;

use crate::draft::Draft;
use crate::{Error, Result, check};

/// Writes interleaved samples to a WAV file, which becomes RF64 if it outgrows 4 GiB.
///
/// It may be moved to any thread. It allocates and waits for the disk, so keep it out of an audio callback.
#[derive(Debug)]
pub struct WavWriter {
    path: PathBuf,
    draft: Draft,
    header: Header,
    /// A pipe's header cannot be corrected afterwards.
    is_seekable: bool,
    pending: Vec<u8>,
    frames: u64,
}

impl WavWriter {
    /// Starts a file that replaces `path` in [`finish`](Self::finish), and leaves it untouched until then.
    pub fn create(path: impl AsRef<Path>, rate_hz: u32, layout: Layout, format: WavFormat) -> Result<Self> {
        Self::start(path.as_ref(), Draft::beside, Header { rate_hz, layout, format })
    }

    /// Starts a file at `path` itself that is always readable. If the process is killed, it lacks at most the
    /// last tenth of a second.
    pub fn create_live(
        path: impl AsRef<Path>,
        rate_hz: u32,
        layout: Layout,
        format: WavFormat,
    ) -> Result<Self> {
        Self::start(path.as_ref(), Draft::in_place, Header { rate_hz, layout, format })
    }

    fn start(path: &Path, open: fn(&Path) -> io::Result<Draft>, header: Header) -> Result<Self> {
        check::rate(header.rate_hz)?;
        let mut draft = open(path).map_err(Error::writing(path))?;
        let is_seekable = draft.file.stream_position().is_ok();
        draft.file.write_all(&header.bytes(is_seekable.then_some(0))).map_err(Error::writing(path))?;
        Ok(Self { path: path.to_owned(), draft, header, is_seekable, pending: Vec::new(), frames: 0 })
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
            self.flush(self.draft.is_in_place()).map_err(Error::writing(&self.path))?;
        }
        Ok(())
    }

    /// Completes the file and puts it in its place.
    pub fn finish(mut self) -> Result<()> {
        if self.is_seekable && !(self.frames * self.header.frame_bytes() as u64).is_multiple_of(2) {
            self.pending.push(0);
        }
        self.flush(true).and_then(|()| self.draft.publish()).map_err(Error::writing(&self.path))
    }

    /// Samples go first, so that the header never claims more than the file holds.
    fn flush(&mut self, with_header: bool) -> io::Result<()> {
        let file = &mut self.draft.file;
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
