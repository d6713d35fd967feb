//! The game's queues to and from the audio thread.

use std::sync::{Arc, Mutex};

use cuewire_audio_core::live::LivePort;
use cuewire_audio_core::{Loader, Ports, RollbackPort, Sender, Status};
use cuewire_dsp::Frame;
use cuewire_model::EmitterId;
use cuewire_model::command::{Command, Post, Timed};
use cuewire_model::notice::{Happened, Notice, Reason};
use cuewire_model::rollback::Edit;
#[cfg(feature = "net")]
use cuewire_net_bridge::bridge::Speaker;
use glam::Vec3;

use crate::geometry::Geometry;
use crate::notice::Inbox;
use crate::{Bank, Error, Result};

struct Queues {
    commands: Sender,
    notices: rtrb::Consumer<Notice>,
    panics: rtrb::Consumer<String>,
    status: Arc<Status>,
    /// Shared with the bridge, which opens sources for voice chat.
    live: Arc<Mutex<LivePort>>,
    rollback: RollbackPort,
}

/// What becomes of the next command that is sent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Delivery {
    #[default]
    Plain,
    /// It goes with the edit that names it in the log.
    Tagged(Edit),
    /// It is for the session alone.
    Withheld,
}

pub(crate) struct AudioPort {
    geometry: Arc<Geometry>,
    /// Absent in an inert engine.
    queues: Option<Queues>,
    /// The network's own queues, until the first session takes them.
    #[cfg(feature = "net")]
    speaker: Option<Box<bridge::Queues>>,
    overflowed_posts: u64,
    delivery: Delivery,
}

impl AudioPort {
    /// Also gives back the way in for banks. An inert engine has no ports.
    pub fn new(ports: Option<Ports>, bank: &Bank) -> (Self, Option<Loader>) {
        let without_queues = |lookout| Self {
            geometry: Arc::new(Geometry::new(bank.compiled(), lookout)),
            queues: None,
            #[cfg(feature = "net")]
            speaker: None,
            overflowed_posts: 0,
            delivery: Delivery::Plain,
        };
        let Some(ports) = ports else { return (without_queues(None), None) };
        let (port, live) = (without_queues(Some(ports.lookout)), Arc::new(Mutex::new(ports.live)));
        let port = Self {
            #[cfg(feature = "net")]
            speaker: Some(Box::new(bridge::Queues {
                geometry: Arc::clone(&port.geometry),
                commands: ports.bridge,
                stamps: ports.stamps,
                live: Arc::clone(&live),
                status: Arc::clone(&ports.status),
            })),
            queues: Some(Queues {
                commands: ports.game,
                notices: ports.notices,
                panics: ports.panics,
                status: ports.status,
                live,
                rollback: ports.rollback,
            }),
            ..port
        };
        (port, Some(ports.loader))
    }

    pub fn geometry(&self) -> &Arc<Geometry> {
        &self.geometry
    }

    /// The next frame to be mixed; none in an inert engine.
    #[inline]
    pub fn frame(&self) -> Option<Frame> {
        self.queues.as_ref().map(|queues| queues.status.frame())
    }

    #[inline]
    pub fn sender(&mut self) -> Option<&mut Sender> {
        self.queues.as_mut().map(|queues| &mut queues.commands)
    }

    pub fn live(&self) -> Option<&Mutex<LivePort>> {
        self.queues.as_ref().map(|queues| &*queues.live)
    }

    #[cfg(feature = "net")]
    pub fn take_speaker(&mut self) -> Option<Box<dyn Speaker>> {
        let mut queues = self.speaker.take()?;
        queues.commands.reserve();
        Some(queues)
    }

    /// Gives a command to the audio thread, and a post with its shadow. Only a post can be refused.
    pub fn send(
        &mut self,
        mut timed: Timed,
        inbox: &mut Inbox,
        place_of: impl FnOnce(EmitterId) -> Option<Vec3>,
    ) -> Result<()> {
        if self.queues.is_some() {
            self.geometry.follow(&mut timed.command, place_of);
        }
        let post = match &timed.command {
            &Command::Post(Post { handle, event, origin, .. }) => Some((handle, event, origin)),
            _ => None,
        };
        let notice = |frame, what| {
            post.map(|(handle, event, origin)| Notice::Play { frame, handle, event, origin, what })
        };
        let tag = match std::mem::take(&mut self.delivery) {
            Delivery::Plain => None,
            Delivery::Tagged(edit) => Some(edit),
            Delivery::Withheld => return Ok(()),
        };
        let Some(queues) = &mut self.queues else {
            let is_new = !matches!(tag, Some(Edit::Insert { is_new: false, .. }));
            let finished = notice(Frame(0), Happened::Finished(None)).filter(|_| is_new);
            finished.into_iter().for_each(|finished| inbox.receive(finished));
            return Ok(());
        };
        queues.commands.send_tagged(tag, timed).map_err(|_| {
            self.overflowed_posts += 1;
            let refused = notice(queues.status.frame(), Happened::Refused(Reason::Full));
            refused.into_iter().for_each(|refused| inbox.remember_only(refused));
            Error::Full
        })
    }

    /// Gives back what was set before, which is `Plain` once a command has been sent.
    pub fn set_delivery(&mut self, delivery: Delivery) -> Delivery {
        std::mem::replace(&mut self.delivery, delivery)
    }

    /// Call it before sending the first edit. The first call allocates.
    pub fn prepare_rollback(&mut self, bank: &Bank) {
        self.queues.iter_mut().for_each(|queues| queues.rollback.prepare(bank.compiled()));
    }

    /// Sends what has been waiting for room, and passes on what the audio thread has said.
    pub fn catch_up(&mut self, hear: impl FnMut(Notice)) {
        let Some(queues) = &mut self.queues else { return };
        queues.commands.flush();
        (0..queues.notices.slots()).filter_map(|_| queues.notices.pop().ok()).for_each(hear);
    }

    /// The oldest unread report of a panic on the audio thread.
    pub fn next_panic(&mut self) -> Option<String> {
        self.queues.as_mut()?.panics.pop().ok()
    }

    /// Posts that found the queue full.
    pub fn overflowed_posts(&self) -> u64 {
        self.overflowed_posts
    }

    pub fn dropped_commands(&self) -> u64 {
        self.queues.as_ref().map_or(0, |queues| queues.commands.dropped() + queues.status.missed_edits())
    }

    pub fn sent_and_taken(&self) -> Option<(u64, u64)> {
        self.queues.as_ref().map(|queues| (queues.commands.sent(), queues.commands.taken()))
    }
}

/// The bridge's own queues to and from the audio thread.
#[cfg(feature = "net")]
mod bridge {
    use cuewire_audio_core::live::{Format, Writer};
    use cuewire_dsp::CallbackStamp;
    use cuewire_model::command::LiveSlot;
    use cuewire_net_bridge::voice::{self, VoiceOutput};

    use super::{Arc, Geometry, LivePort, Mutex, Sender, Speaker, Status, Timed};

    pub(super) struct Queues {
        pub geometry: Arc<Geometry>,
        pub commands: Sender,
        pub stamps: rtrb::Consumer<CallbackStamp>,
        pub status: Arc<Status>,
        pub live: Arc<Mutex<LivePort>>,
    }

    struct Voice(Writer);

    impl VoiceOutput for Voice {
        fn buffered(&self) -> f64 {
            self.0.buffered_seconds()
        }

        fn write(&mut self, samples: &[f32], trim: f32) {
            self.0.set_trim(trim);
            self.0.write(samples);
        }

        fn end(&mut self) {
            self.0.end();
        }
    }

    impl Speaker for Queues {
        fn frame(&self) -> cuewire_dsp::Frame {
            self.status.frame()
        }

        fn next_stamp(&mut self) -> Option<CallbackStamp> {
            self.stamps.pop().ok()
        }

        fn send(&mut self, commands: &mut dyn Iterator<Item = Timed>) -> u64 {
            self.commands.flush();
            self.commands.begin_batch();
            let send = |mut timed: Timed| {
                self.geometry.follow(&mut timed.command, |_| None);
                u64::from(self.commands.send(timed).is_err())
            };
            let refused = commands.map(send).sum();
            self.commands.end_batch();
            refused
        }

        fn open_voice(&mut self, buffer: f64) -> Option<(LiveSlot, Box<dyn VoiceOutput>)> {
            let format = Format { rate: voice::RATE, channels: 1, buffer, drifts: false, is_voice: true };
            let (slot, writer) = crate::lock(&self.live).open(format)?;
            Some((slot, Box::new(Voice(writer))))
        }
    }
}
