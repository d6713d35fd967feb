//! Posts whose samples come as they play: the game's own, a capture device's, a file's or a kill-cam's.

use std::path::Path;
use std::sync::{Arc, Mutex};

use cuewire_audio_core::live::{Format, Writer};
use cuewire_dsp::SampleRate;
use cuewire_model::bank::Clip;
use cuewire_model::command::When;

use super::PostBuilder;
use crate::api::live::Feeding;
use crate::feeding::{ClipFeeder, Fed, Feeder, Start};
use crate::{Audience, Error, KillCam, LiveFormat, LiveSource, Result, lock};

impl PostBuilder<'_> {
    /// Plays it with the samples that are pushed to the source in place of the `"@live"` in its event. It allocates
    /// the source's buffer.
    ///
    /// With an [audience](Self::to) it is voice chat: the others hear it, and this machine does not. It is sent in
    /// whichever session this machine is in, while it is loud enough and not [paused](crate::Engine::pause).
    ///
    /// ```no_run
    /// # use cuewire::{Audience, LiveFormat};
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// # let (player, captured) = (cuewire::Emitter::entity(7), [0.0; 480]);
    /// let mut voice = engine.event("chat").emitter(player).to(Audience::All).post_live(LiveFormat::new(48_000, 1))?;
    /// voice.push(&captured)?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn post_live(self, format: LiveFormat) -> Result<LiveSource> {
        self.open(format.checked()?, None)
    }

    /// As [`post_live`](Self::post_live), fed by the capture device with this name or else the default one, in mono.
    /// The device is open until the source is dropped. It waits for the device, for a few seconds at most.
    #[cfg(feature = "device")]
    pub fn post_input(self, device: Option<&str>) -> Result<LiveSource> {
        self.check_event()?;
        if self.engine.shared().mode == crate::api::Mode::Offline {
            return Err(Error::setup(
                "an offline or simulated engine has no capture device; give it a `file`",
            ));
        }
        let input = cuewire_host::device::hardware::Input::open(device)?;
        let format = LiveFormat::new(input.rate_hz, 1).checked()?;
        self.open(format, Some(Box::new(crate::feeding::InputFeeder(input, Vec::new()))))
    }

    /// As [`post_live`](Self::post_live), fed from a sound file in real time.
    #[doc(hidden)]
    pub fn post_file(self, path: &Path) -> Result<LiveSource> {
        self.check_event()?;
        let pcm =
            cuewire_assets::audio::load(self.engine.bank().source(), path, false).map_err(Error::setup)?.pcm;
        let format = LiveFormat::new(pcm.rate.0, pcm.speakers.count()).drift_correction(false).checked()?;
        self.open(format, Some(Box::new(ClipFeeder { pcm, fed: 0 })))
    }

    /// Plays the engine's own last seconds in place of the `"@live"` in its event, on this machine, while all else
    /// goes on. The engine must have been told to [keep them](crate::EngineBuilder::kill_cam_window).
    ///
    /// The post stops at their end, or when the source is dropped. It allocates a second mixer, and runs that up to
    /// the cam's beginning before it returns.
    ///
    /// ```no_run
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).kill_cam_window(10.0).offline()?.0;
    /// let killer = cuewire::Emitter::entity(7);
    /// let cam = engine.event("kill_cam").post_kill_cam(cuewire::KillCam::last(5.0).heard_by(killer).speed(0.5))?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn post_kill_cam(self, cam: KillCam<'_>) -> Result<LiveSource> {
        self.check_event()?;
        if self.routing.audience != Audience::Local {
            return Err(Error::invalid("a kill-cam's audience", "this machine", "others"));
        }
        let (shared, bank) = (self.engine.shared(), self.engine.bank());
        let lacks = || Error::setup("this engine keeps no past for a kill-cam: give it `kill_cam_window`");
        let plan = cam.checked(&bank, bank.event(self.event)?.bus, shared.control().coordinates())?;
        let (rate, ambiences) = (shared.setup.rate.hz() * plan.speed, lock(&shared.space).plan().ambiences());
        let past = lock(shared.ring.as_ref().ok_or_else(lacks)?).copy(&shared.geometry, plan.seconds)?;
        let channels = shared.setup.layout.channels() as u8;
        let format = Format {
            rate: SampleRate(rate.round() as u32),
            channels,
            buffer: 0.1,
            drifts: false,
            is_voice: false,
        };
        self.open(format, Some(Box::new(plan.start(past, ambiences)?)))
    }

    fn check_event(&self) -> Result<()> {
        let bank = self.engine.bank();
        let expected = format_args!("one that plays \"{}\"", Clip::LIVE);
        let plays_live = bank.compiled().plays_live(bank.event(self.event)?);
        plays_live.then_some(()).ok_or_else(|| {
            Error::invalid("a live source's event", expected, format_args!("`{}`", self.event))
        })
    }

    fn open(mut self, format: Format, feeder: Option<Box<dyn Feeder>>) -> Result<LiveSource> {
        self.check_event()?;
        let (engine, shared) = (self.engine, self.engine.shared());
        let start = match (&shared.status, self.when) {
            (Some(status), When::Frame(frame)) => {
                Start::Frame(Arc::clone(status), shared.setup.rate, frame.max(status.frame()))
            }
            (Some(status), _) => Start::Frame(Arc::clone(status), shared.setup.rate, status.frame()),
            (None, _) => Start::Time(shared.now()),
        };
        let feeding_for = |writer: Option<Writer>| match (writer, feeder) {
            (None, _) => Feeding::Nobody,
            (Some(writer), None) => Feeding::Game(writer),
            (Some(writer), feeder) => {
                Feeding::Engine(Arc::new(Mutex::new(Fed { writer, feeder, start, play: None })))
            }
        };
        let is_local = self.routing.audience == Audience::Local;
        (self.routing.tick, self.routing.lasting) = (None, !is_local);
        let (play, feeding) = if is_local {
            let full = Error::no_room("live sources", "live_sources");
            let opened = engine.control().audio().live().map(|live| lock(live).open(format).ok_or(full));
            let (slot, writer) = opened.transpose()?.unzip();
            self.post.live = slot;
            let mut feeding = feeding_for(writer);
            // A source gives its slot back once it has ended.
            (self.post().inspect_err(|_| feeding.end())?, feeding)
        } else {
            self.open_voice(format, feeding_for)?
        };
        if let Feeding::Engine(fed) = &feeding {
            lock(&shared.fed).push(Arc::downgrade(fed));
            let mut fed = lock(fed);
            fed.play = is_local.then_some(play.0);
            fed.pump(shared.now());
        }
        Ok(LiveSource::new(engine, play, format.channels, feeding))
    }

    #[cfg(feature = "net")]
    fn open_voice(
        self,
        format: Format,
        feeding_for: impl FnOnce(Option<Writer>) -> Feeding,
    ) -> Result<(crate::Play, Feeding)> {
        if !cuewire_net_bridge::wire::HAS_VOICE_CHAT {
            return Err(Error::setup("this build has no voice chat"));
        }
        let (writer, talking) = crate::net::Microphone::new(format);
        let feeding = feeding_for(Some(writer));
        let talking = talking.fed_by(if let Feeding::Engine(fed) = &feeding {
            Arc::downgrade(fed)
        } else {
            Default::default()
        });
        let play = self.submit(|control, _, post, routing| {
            control.router().session.open_voice(post, routing, talking)
        })?;
        Ok((play, feeding))
    }

    #[cfg(not(feature = "net"))]
    fn open_voice(
        self,
        _: Format,
        feeding_for: impl FnOnce(Option<Writer>) -> Feeding,
    ) -> Result<(crate::Play, Feeding)> {
        Ok((self.submit(|_, _, post, _| Ok(post.handle))?, feeding_for(None)))
    }
}
