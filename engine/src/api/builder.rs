//! Making an engine.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuewire_assets::source::{DiskFiles, FileSource};
use cuewire_assets::stream::{self, Streaming};
use cuewire_audio_core::buses::{BusEffect, EffectSetup, Effects};
use cuewire_audio_core::{Ports, Setup};

use cuewire_dsp::binaural::Head;
use cuewire_dsp::{Feed, Frame, Layout};
use cuewire_model::Capacities;
use cuewire_model::command::When;

use super::banks::Installer;
use super::{Engine, Inner, Mode, Renderer, Shared};
use crate::audio_port::AudioPort;
use crate::clock::Clock;
use crate::control::Control;
use crate::record::{Recorder, Ring};
use crate::shell::{Periodic, Threads};
use crate::{Bank, Error, Replay, Result, check, simd};

const HOUSEKEEPING_INTERVAL: Duration = Duration::from_millis(10);

/// Describes an engine; see [`Engine::builder`]. Its last call says what drives the engine, and checks the settings.
///
/// Safe on any thread; not real-time safe.
#[derive(Clone)]
#[must_use]
pub struct EngineBuilder {
    bank: Bank,
    /// These two are absent until the game asks, so that a device may choose them.
    pub(super) rate_hz: Option<u32>,
    pub(super) layout: Option<Layout>,
    effects: Effects,
    #[cfg(feature = "host")]
    pub(super) output: cuewire_host::Output,
    head: Option<PathBuf>,
    recording: Option<PathBuf>,
    records_voice_chat: bool,
    kill_cam_window: f64,
    capacities: Capacities,
    seed: Option<u64>,
    simd: Option<String>,
    first_frame: Frame,
}

impl EngineBuilder {
    pub(super) fn new(bank: Bank) -> Self {
        Self {
            bank,
            rate_hz: None,
            layout: None,
            effects: Effects::default(),
            #[cfg(feature = "host")]
            output: Default::default(),
            head: None,
            recording: None,
            records_voice_chat: false,
            kill_cam_window: 0.0,
            capacities: Capacities::default(),
            seed: None,
            simd: None,
            first_frame: Frame(0),
        }
    }

    /// Frames a second, from 8,000 to 384,000; 48,000 by default.
    pub fn rate_hz(mut self, rate_hz: u32) -> Self {
        self.rate_hz = Some(rate_hz);
        self
    }

    /// The speakers to mix for; stereo by default.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = Some(layout);
        self
    }

    /// Mixes for headphones through the head in a SOFA file, in place of the built-in one. It is read as the bank's
    /// files are, and needs the `sofa` feature. The layout is then [`Layout::Binaural`], unless another is set later.
    pub fn head(mut self, path: impl AsRef<Path>) -> Self {
        self.head = Some(path.as_ref().to_owned());
        self.layout(Layout::Binaural)
    }

    /// The sizes of its pools and queues; by default, enough for 256 audible clips.
    pub fn capacities(mut self, capacities: Capacities) -> Self {
        self.capacities = capacities;
        self
    }

    /// Decides every random draw. By default it is 0 offline, and otherwise differs from run to run.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// In place of `CUEWIRE_SIMD`, for tests and benchmarks that compare paths in one process.
    #[doc(hidden)]
    pub fn simd(mut self, name: &str) -> Self {
        self.simd = Some(name.to_owned());
        self
    }

    /// In place of the bank that it was begun with.
    #[doc(hidden)]
    pub fn with_bank(mut self, bank: Bank) -> Self {
        self.bank = bank;
        self
    }

    /// Where the DSP clock starts, as to match a host's own count of frames; 0 by default.
    pub fn first_frame(mut self, frame: Frame) -> Self {
        self.first_frame = frame;
        self
    }

    /// Registers an effect of the game's own, for banks to put on buses by `name`. `make` is called off the audio
    /// thread, once for each use in each bank that is loaded.
    pub fn effect<E: BusEffect + 'static>(
        mut self,
        name: &str,
        make: impl Fn(&EffectSetup) -> E + Send + Sync + 'static,
    ) -> Self {
        self.effects.register(name, make);
        self
    }

    /// Records all that the engine is told, from its first frame, for a [`Replay`].
    ///
    /// The file can be replayed while it grows, and after a crash. If writing fails the engine plays on, and sends
    /// [`Notice::RecordingFailed`](crate::Notice::RecordingFailed). A file that is at `path` already is renamed to
    /// end in `.earlier`, and removed once the recording has ended well.
    pub fn record(mut self, path: impl AsRef<Path>) -> Self {
        self.recording = Some(path.as_ref().to_owned());
        self
    }

    /// Puts the voice chat that this machine hears into its recording and its kill-cams; off by default. Tell the
    /// players if you turn it on.
    pub fn record_voice_chat(mut self, on: bool) -> Self {
        self.records_voice_chat = on;
        self
    }

    /// Keeps what the engine has been told in its last seconds, up to 120, for
    /// [kill-cams](crate::PostBuilder::post_kill_cam). It needs no file; 0, the default, keeps nothing.
    pub fn kill_cam_window(mut self, seconds: f64) -> Self {
        self.kill_cam_window = seconds;
        self
    }

    /// An engine that the host's own audio callback drives, through the [`Renderer`].
    pub fn build(self) -> Result<(Engine, Renderer)> {
        let (engine, renderer) = self.with_audio(Mode::Live)?;
        let shared = Arc::clone(engine.shared());
        engine.keep(Periodic::start("cuewire-house", HOUSEKEEPING_INTERVAL, move || {
            shared.do_upkeep();
            true
        })?);
        Ok((engine, renderer))
    }

    /// An engine with no thread and no clock but its [`Renderer`], which waits for streamed data.
    /// The same calls give the same bytes.
    pub fn offline(self) -> Result<(Engine, Renderer)> {
        self.with_audio(Mode::Offline)
    }

    /// An engine with no device, voices or audio thread, for a dedicated server. A post is checked, and finishes
    /// at once. With [`BankBuilder::without_audio`](crate::BankBuilder::without_audio) no sound file need exist.
    pub fn inert(self) -> Result<Engine> {
        let setup = self.setup()?;
        if self.recording.is_some() {
            return Err(Error::setup("an inert engine mixes nothing, so it has nothing to record"));
        }
        Ok(self.assemble(setup, Mode::Inert, None, (None, None), Threads::default()))
    }

    /// Opens a recording to be replayed with this builder's bank and effects, as a game does for a kill-cam.
    /// The rate, layout and capacities are the recording's.
    pub fn replay(self, path: impl AsRef<Path>) -> Result<Replay> {
        self.replay_from(&DiskFiles, path.as_ref())
    }

    #[doc(hidden)]
    pub fn replay_from(self, source: &dyn FileSource, path: &Path) -> Result<Replay> {
        Replay::new(source, path, Some(self.bank), self.effects, self.simd.as_deref())
    }

    /// An offline engine whose streams are decoded elsewhere.
    #[doc(hidden)]
    pub fn offline_with(
        self,
        streaming: Streaming,
        feed: Box<dyn Feed + Send>,
    ) -> Result<(Engine, Renderer)> {
        self.with_streams(Mode::Offline, |_| (streaming, feed))
    }

    fn with_audio(self, mode: Mode) -> Result<(Engine, Renderer)> {
        self.with_streams(mode, |capacities| stream::start(capacities, mode == Mode::Offline))
    }

    fn with_streams(
        self,
        mode: Mode,
        start: impl FnOnce(&Capacities) -> (Streaming, Box<dyn Feed + Send>),
    ) -> Result<(Engine, Renderer)> {
        let setup = self.setup()?;
        let head = self.head.as_deref().filter(|_| setup.layout == Layout::Binaural);
        let head =
            head.map(|path| self.read_head(path).map_err(|cause| Error::in_file(path, cause))).transpose()?;
        // Made first, so that it is dropped after the feed if anything below fails.
        let mut stream_thread = Threads::default();
        let (streaming, feed) = start(&setup.capacities);
        streaming.take_thread().into_iter().for_each(|thread| stream_thread.push(thread));
        let bank = Arc::clone(self.bank.compiled());
        let (mut ports, mut core) =
            cuewire_audio_core::build(setup, bank, &self.effects, feed).map_err(Error::setup)?;
        head.iter().for_each(|head| core.set_head(head));
        if mode == Mode::Live {
            core.survive_panics();
        }
        let start_recording =
            |path| Recorder::start(path, (setup, head.as_ref()), mode != Mode::Offline, &self.bank);
        let (recorder, tap) = self.recording.as_deref().map(start_recording).transpose()?.unzip();
        let keeps = self.kill_cam_window > 0.0 && !cfg!(target_family = "wasm");
        let new_ring =
            || Ring::new((setup, head), self.effects.clone(), self.bank.compiled(), self.kill_cam_window);
        let (ring, second_tap) = keeps.then(new_ring).unzip();
        tap.into_iter().chain(second_tap).for_each(|tap| core.add_tap(tap));
        ports.live.records_voices = self.records_voice_chat;
        let engine = self.assemble(setup, mode, Some((ports, streaming)), (recorder, ring), stream_thread);
        let renderer = Renderer::new(core, Arc::clone(engine.shared()));
        Ok((engine, renderer))
    }

    #[cfg(feature = "sofa")]
    fn read_head(&self, path: &Path) -> Result<Head, String> {
        cuewire_assets::source::read_all(&**self.bank.source(), path, 1 << 30)
            .and_then(cuewire_assets::sofa::head)
    }

    #[cfg(not(feature = "sofa"))]
    fn read_head(&self, _: &Path) -> Result<Head, String> {
        Err("this build reads no SOFA files: turn on the `sofa` feature".into())
    }

    fn assemble(
        self,
        setup: Setup,
        mode: Mode,
        audio: Option<(Ports, Streaming)>,
        (recorder, ring): (Option<Recorder>, Option<Ring>),
        stream_thread: Threads,
    ) -> Engine {
        let seed = self
            .seed
            .unwrap_or_else(|| if mode == Mode::Offline { 0 } else { RandomState::new().hash_one(0) });
        let (ports, streaming) = audio.unzip();
        let status = ports.as_ref().map(|ports| Arc::clone(&ports.status));
        let (port, loader) = AudioPort::new(ports, &self.bank);
        let geometry = Arc::clone(port.geometry());
        let control = Control::new(self.bank, seed, &setup, port);
        let installer = Installer { loader, effects: self.effects };
        let (control, installer) = (Mutex::new(control), Mutex::new(installer));
        let space = Mutex::new(crate::space::Space::new(&setup.capacities));
        let shared = Arc::new(Shared {
            space,
            geometry,
            setup,
            mode,
            status,
            streaming,
            control,
            installer,
            first_frame_heard: i64::MIN.into(),
            overflow_log: Mutex::default(),
            recorder,
            ring: ring.map(Mutex::new),
            fed: Mutex::default(),
            #[cfg(feature = "host")]
            monitor: Mutex::default(),
            clock: Clock::new(),
            _stream_thread: stream_thread,
        });
        let inner = Inner {
            shared,
            workers: Mutex::default(),
            #[cfg(feature = "host")]
            output: Default::default(),
            bank_jobs: Default::default(),
        };
        Engine { inner: Arc::new(inner), when: When::Now, tick: None }
    }

    fn setup(&self) -> Result<Setup> {
        check::within("the first frame", self.first_frame.0, 0..=1 << 62)?;
        check::within("kill_cam_window", self.kill_cam_window, 0.0..=120.0)?;
        check::capacities(&self.capacities)?;
        Ok(Setup {
            rate: check::rate(self.rate_hz.unwrap_or(48_000))?,
            layout: self.layout.unwrap_or_default(),
            capacities: self.capacities,
            start: self.first_frame,
            simd: simd::choose(self.simd.as_deref())?,
        })
    }
}

impl fmt::Debug for EngineBuilder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("EngineBuilder")
            .field("bank", &self.bank)
            .field("rate_hz", &self.rate_hz)
            .field("layout", &self.layout)
            .field("capacities", &self.capacities)
            .finish_non_exhaustive()
    }
}
