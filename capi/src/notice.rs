//! What an engine tells the game.

use std::borrow::Cow;
use std::ffi::c_char;

use cuewire::{Emitter, Happened, MusicPoint, Notice, Origin, Reason, SessionNotice};

use self::CuewireNoticeKind as Kind;
use crate::border::{CuewireResult, call_if_any, lend, write};
use crate::create::{CuewireEngine, ENGINES};
use crate::post::CuewirePlay;
use crate::space::CuewireEmitter;

/// What a notice is about. Later releases may add kinds.
#[repr(u32)]
#[derive(Clone, Copy, Default)]
pub enum CuewireNoticeKind {
    /// Something that only `json` describes.
    #[default]
    Other = 0,
    /// A post began, audibly unless SILENT follows on the same frame.
    Started = 1,
    /// A clip of a post went back to its loop's start.
    Looped = 2,
    /// A post passed the marker in `text`.
    Marker = 3,
    /// A post keeps its time but makes no sound, for `reason`.
    Silent = 4,
    /// A post sounds again.
    Audible = 5,
    /// A post is over: at its own end, or else for `reason`.
    Finished = 6,
    /// A post never began, for `reason`.
    Refused = 7,
    /// A beat of the tempo.
    Beat = 8,
    /// A load, an unload or a reload is done. `text` is the file, if there was one.
    BankChanged = 9,
    /// One failed, as `text` says, and the old bank plays on.
    BankFailed = 10,
    /// A streamed file could not be read, as `text` says.
    StreamFailed = 11,
    /// The device or the output's file has failed, as `text` says.
    OutputLost = 12,
    /// Sound is playing again, on the device in `text`.
    OutputFound = 13,
    /// The server did not accept a post, as `text` says. If it was predicted, it fades out.
    Rejected = 14,
    /// The server has admitted this machine, as `peer`.
    Joined = 15,
    /// The snapshot of the scene in `text`, or the one that comes on joining, is in force.
    SnapshotApplied = 16,
    /// The connection failed or was lost, as `text` says, and will be tried again.
    Retrying = 17,
    /// This machine is no longer in a session, as `text` says.
    Ended = 18,
    /// The bank of `peer` has other definitions. The session goes on.
    BankMismatch = 19,
    /// This machine now owns `entity`.
    EntityGained = 20,
    /// This machine no longer owns `entity`.
    EntityLost = 21,
    /// To the server: `peer` has been admitted, under the name in `text`.
    PeerJoined = 22,
    /// To the server: `peer` is ready in the scene in `text`.
    PeerReady = 23,
    /// To the server: `peer` has left the scene in `text`, and is still connected.
    PeerLeftScene = 24,
    /// To the server: the connection of `peer` has ended, as `text` says.
    PeerDisconnected = 25,
    /// To the server: a snapshot is about to be taken for `peer`, of the scene in `text` if there is one.
    SnapshotStarted = 26,
    /// To the server: that snapshot is on its way.
    SnapshotSent = 27,
    /// The recording could not be written, as `text` says. The engine plays on.
    RecordingFailed = 28,
    /// This machine posted `event` to something that the session lacks. `text` is "peer", "group" or "scene".
    UnknownAddressee = 29,
    /// The audio thread panicked, as `text` says. Sound goes on, or returns with its loops.
    AudioPanicked = 30,
    /// At `time`, a play's music leaves for the value in `text`. Like the next four, it comes ahead of that time.
    MusicTransition = 31,
    /// At `time`, `segment` or silence takes over the beat.
    MusicSegment = 32,
    /// A bar line of `segment` is at `time`.
    MusicBar = 33,
    /// A beat of `segment` is at `time`.
    MusicBeat = 34,
    /// The marker in `text` is at `time`.
    MusicMarker = 35,
    /// A line of dialogue begins at `time`, with the subtitle in `text`.
    Subtitle = 36,
    /// The server is lost, as `text` says, and others' loops play on. Now is the moment to migrate.
    Lingering = 37,
    /// The voice of `peer`, whose name is in `text`, has begun to sound through `event`, on `entity` if it has one.
    SpeakingBegan = 38,
    /// It has ceased.
    SpeakingEnded = 39,
}

/// Why a post made no sound, or stopped making it. Later releases may add reasons.
#[repr(u32)]
#[derive(Clone, Copy, Default)]
pub enum CuewireReason {
    /// There is no reason to give.
    #[default]
    None = 0,
    /// One that this header does not name.
    Other = 1,
    /// It was stopped.
    Stopped = 2,
    /// Its event was posted too recently.
    Cooldown = 3,
    /// Its event has as many plays as it may.
    Limit = 4,
    /// A newer post took its place.
    Stolen = 5,
    /// More important sounds have all the voices.
    Virtual = 6,
    /// No listener is within its range.
    OutOfRange = 7,
    /// Its own level, or its bus's, is too low to hear.
    Inaudible = 8,
    /// Its bus is paused.
    PausedBus = 9,
    /// A pool or queue of the engine is full.
    Full = 10,
    /// Its moment had passed.
    Late = 11,
    /// It waits for a beat, and there is no music and no tempo.
    NoTempo = 12,
    /// The bank has no such event.
    UnknownEvent = 13,
    /// The server rejected it, or never confirmed it.
    Rejected = 14,
    /// A rollback showed that it never happened.
    RolledBack = 15,
    /// Its chance did not come up, or it picked silence.
    Chance = 16,
    /// It waited in its queue for too long.
    QueueTimeout = 17,
}

/// Where a post came from. Later releases may add origins.
#[repr(u32)]
#[derive(Clone, Copy, Default)]
pub enum CuewireOrigin {
    /// This machine.
    #[default]
    Local = 0,
    /// Another machine, as it happened.
    Network = 1,
    /// A snapshot of what was playing already.
    Snapshot = 2,
}

/// Something that has happened. Fields that its kind does not use are zero or empty, and its texts are never null.
#[repr(C)]
#[derive(Default)]
pub struct CuewireNotice {
    /// Its sizeof.
    pub struct_size: u32,
    /// What it is about.
    pub kind: CuewireNoticeKind,
    /// Which post.
    pub play: CuewirePlay,
    /// The exact frame, for a post or a beat.
    pub frame: u64,
    /// Where the post came from.
    pub origin: CuewireOrigin,
    /// Why it is silent or over.
    pub reason: CuewireReason,
    /// Bars since the tempo was first set, or since the segment's downbeat.
    pub bar: u64,
    /// Beats since the bar started.
    pub beat: u32,
    /// The peer that it is about.
    pub peer: u32,
    /// The entity that it is about.
    pub entity: CuewireEmitter,
    /// The post's event.
    pub event: *const c_char,
    /// See `kind`.
    pub text: *const c_char,
    /// The whole notice as a JSON object, unless it is about a post, a beat or music.
    pub json: *const c_char,
    /// The session time at which `frame` leaves the speaker, for music and subtitles.
    pub time: f64,
    /// The segment that has the beat from then on.
    pub segment: *const c_char,
}

fn reason_of(reason: Reason) -> CuewireReason {
    match reason {
        Reason::Stopped => CuewireReason::Stopped,
        Reason::Cooldown => CuewireReason::Cooldown,
        Reason::Limit => CuewireReason::Limit,
        Reason::Stolen => CuewireReason::Stolen,
        Reason::Virtual => CuewireReason::Virtual,
        Reason::OutOfRange => CuewireReason::OutOfRange,
        Reason::Inaudible => CuewireReason::Inaudible,
        Reason::PausedBus => CuewireReason::PausedBus,
        Reason::Full => CuewireReason::Full,
        Reason::Late => CuewireReason::Late,
        Reason::NoTempo => CuewireReason::NoTempo,
        Reason::UnknownEvent => CuewireReason::UnknownEvent,
        Reason::Rejected => CuewireReason::Rejected,
        Reason::RolledBack => CuewireReason::RolledBack,
        Reason::Chance => CuewireReason::Chance,
        Reason::QueueTimeout => CuewireReason::QueueTimeout,
        _ => CuewireReason::Other,
    }
}

/// A notice's kind, with its `text`.
type NoticeFields<'a> = (Kind, Cow<'a, str>);

fn of_music(what: &MusicPoint) -> NoticeFields<'_> {
    match what {
        MusicPoint::Transition(value) => (Kind::MusicTransition, Cow::Borrowed(value)),
        MusicPoint::Segment => (Kind::MusicSegment, "".into()),
        MusicPoint::Bar => (Kind::MusicBar, "".into()),
        MusicPoint::Beat => (Kind::MusicBeat, "".into()),
        MusicPoint::Marker(name) => (Kind::MusicMarker, Cow::Borrowed(name)),
        _ => (Kind::Other, "".into()),
    }
}

impl CuewireNotice {
    fn of(notice: &Notice) -> Self {
        let mut told = Self::default();
        let (mut event_name, mut segment_name) = ("", "");
        let (kind, text): NoticeFields<'_> = match notice {
            Notice::Play { play, event, frame, origin, what, .. } => {
                (told.play, told.frame, event_name) = (play.to_bits(), frame.0, event);
                told.origin = match origin {
                    Origin::Local => CuewireOrigin::Local,
                    Origin::Snapshot => CuewireOrigin::Snapshot,
                    _ => CuewireOrigin::Network,
                };
                told.of_play(what)
            }
            Notice::Beat { frame, bar, beat, .. } => {
                (told.frame, told.bar, told.beat) = (frame.0, *bar, *beat);
                (Kind::Beat, "".into())
            }
            Notice::Music { play, event, frame, time, segment, bar, beat, what, .. } => {
                (told.play, told.frame, told.time) = (play.to_bits(), frame.0, time.seconds());
                (told.bar, told.beat, event_name, segment_name) = (*bar, *beat, event, segment);
                of_music(what)
            }
            Notice::Subtitle { play, event, frame, time, text, .. } => {
                (told.play, told.frame, told.time, event_name) =
                    (play.to_bits(), frame.0, time.seconds(), event);
                (Kind::Subtitle, Cow::Borrowed(text))
            }
            Notice::Rejected { play, event, why, .. } => {
                (told.play, event_name) = (play.to_bits(), event);
                (Kind::Rejected, why.to_string().into())
            }
            Notice::Session(SessionNotice::UnknownAddressee { event, addressee, .. }) => {
                event_name = event;
                (Kind::UnknownAddressee, format!("{addressee:?}").to_lowercase().into())
            }
            Notice::Session(SessionNotice::Speaking { peer, name, event, entity, speaking, .. }) => {
                (told.peer, event_name) = (peer.0, event);
                told.entity = entity.map_or(0, |entity| Emitter::entity(entity).to_bits());
                (if *speaking { Kind::SpeakingBegan } else { Kind::SpeakingEnded }, name.into())
            }
            Notice::Session(notice) => told.of_session(notice),
            Notice::BankChanged { file, .. } => {
                (Kind::BankChanged, file.as_ref().map(|file| file.to_string_lossy()).unwrap_or_default())
            }
            Notice::BankFailed { message, .. } => (Kind::BankFailed, message.into()),
            Notice::StreamFailed { message, .. } => (Kind::StreamFailed, message.into()),
            Notice::RecordingFailed { message, .. } => (Kind::RecordingFailed, message.into()),
            Notice::AudioPanicked { message, .. } => (Kind::AudioPanicked, message.into()),
            Notice::OutputLost { message, .. } => (Kind::OutputLost, message.into()),
            Notice::OutputFound { name, .. } => (Kind::OutputFound, name.into()),
            _ => (Kind::Other, "".into()),
        };
        let is_frequent = matches!(notice, Notice::Play { .. } | Notice::Beat { .. } | Notice::Music { .. });
        let json =
            if is_frequent { String::new() } else { serde_json::to_string(notice).unwrap_or_default() };
        [told.event, told.text, told.json, told.segment] = lend([event_name, &text, &json, segment_name]);
        Self { kind, ..told }
    }

    fn of_play<'a>(&mut self, what: &'a Happened) -> NoticeFields<'a> {
        let (kind, reason) = match what {
            Happened::Started => (Kind::Started, None),
            Happened::Looped => (Kind::Looped, None),
            Happened::Marker(name) => return (Kind::Marker, Cow::Borrowed(name)),
            Happened::Silent(reason) => (Kind::Silent, Some(*reason)),
            Happened::Audible => (Kind::Audible, None),
            Happened::Finished(reason) => (Kind::Finished, *reason),
            Happened::Refused(reason) => (Kind::Refused, Some(*reason)),
            _ => (Kind::Other, None),
        };
        self.reason = reason.map_or(CuewireReason::None, reason_of);
        (kind, "".into())
    }

    fn of_session(&mut self, notice: &SessionNotice) -> NoticeFields<'static> {
        let (kind, peer, text) = match notice.clone() {
            SessionNotice::Joined { peer, .. } => (Kind::Joined, Some(peer), None),
            SessionNotice::SnapshotApplied { scene, .. } => (Kind::SnapshotApplied, None, scene),
            SessionNotice::Retrying { cause, .. } => (Kind::Retrying, None, Some(cause.to_string())),
            SessionNotice::Lingering { cause, .. } => (Kind::Lingering, None, Some(cause.to_string())),
            SessionNotice::Ended { cause, .. } => (Kind::Ended, None, Some(cause.to_string())),
            SessionNotice::BankMismatch { peer, .. } => (Kind::BankMismatch, Some(peer), None),
            SessionNotice::Ownership { entity, owned, .. } => {
                self.entity = Emitter::entity(entity).to_bits();
                (if owned { Kind::EntityGained } else { Kind::EntityLost }, None, None)
            }
            SessionNotice::PeerJoined { peer, name, .. } => (Kind::PeerJoined, Some(peer), Some(name)),
            SessionNotice::PeerReady { peer, scene, .. } => (Kind::PeerReady, Some(peer), Some(scene)),
            SessionNotice::PeerLeftScene { peer, scene, .. } => {
                (Kind::PeerLeftScene, Some(peer), Some(scene))
            }
            SessionNotice::PeerDisconnected { peer, cause, .. } => {
                (Kind::PeerDisconnected, Some(peer), Some(cause.to_string()))
            }
            SessionNotice::SnapshotStarted { peer, scene, .. } => (Kind::SnapshotStarted, Some(peer), scene),
            SessionNotice::SnapshotSent { peer, scene, .. } => (Kind::SnapshotSent, Some(peer), scene),
            _ => (Kind::Other, None, None),
        };
        self.peer = peer.map_or(0, |peer| peer.0);
        (kind, text.unwrap_or_default().into())
    }
}

/// Takes the oldest notice that has not been read, or gives nothing. Each post ends in exactly one FINISHED or
/// REFUSED. A game need not read notices: beyond their capacity, new ones are dropped and counted.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_next_notice(
    engine: *const CuewireEngine,
    notice: *mut CuewireNotice,
) -> CuewireResult {
    let next = || ENGINES.with(engine, |engine| Ok(engine.next_notice().as_ref().map(CuewireNotice::of)));
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe { write(notice, "notice", next) })
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Faulty;

    impl cuewire::BusEffect for Faulty {
        fn process(&mut self, _: &mut [&mut [f32]]) {
            panic!("out of tune");
        }
    }

    #[test]
    fn a_panic_on_the_audio_thread_has_its_kind_and_text() {
        let text = "buses.master.effects = [{ type = 'custom', name = 'faulty' }]\nevents.a.play = 'a'";
        let bank = cuewire::Bank::builder().text("bank.toml", text).clip("a", 48_000, 1, &[0.5; 256]);
        let builder = cuewire::Engine::builder(bank.build().unwrap()).effect("faulty", |_| Faulty);
        let (engine, mut renderer) = builder.offline().unwrap();
        engine.post("a").unwrap();
        renderer.render(&mut [0.0; 256]);
        let mut told = std::iter::from_fn(|| engine.next_notice()).map(|notice| CuewireNotice::of(&notice));
        let text = told.find(|told| matches!(told.kind, Kind::AudioPanicked)).unwrap().text;
        // SAFETY: it is lent until this thread's next notice.
        assert!(unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().contains("out of tune"));
    }
}
