//! What each fixture means.

use cuewire_dsp::{Cents, Decibels, SessionTime};
use cuewire_model::Id;
use cuewire_model::command::{Picked, Post};
use cuewire_model::session::{Key, PeerId};
use cuewire_model::space::Pose;
use cuewire_model::tempo::{Grid, Quantize, Tempo};
use cuewire_net_bridge::clock::Pong;
use cuewire_net_bridge::notice::{Ending, Rejection};
use cuewire_net_bridge::wire::*;
use glam::{Quat, Vec3};

const SOUND: SoundId = SoundId { poster: PeerId(3), number: 258 };
const POINT: Vec3 = Vec3::new(1.0, 2.0, 3.0);
const NEAR: Vec3 = Vec3::new(1.5, -2.0, 327.67);

pub fn at(seconds: f64) -> SessionTime {
    SessionTime::from_seconds(seconds)
}

pub fn bounds() -> Bounds {
    Bounds::around(Vec3::new(-1000.0, -100.0, -1000.0), Vec3::new(1000.0, 100.0, 1000.0))
}

pub fn post() -> WirePost {
    WirePost::new(SOUND, Id::of("door"), at(2.0))
}

fn motion() -> Motion {
    let pose = Pose {
        position: NEAR,
        velocity: Vec3::new(2.0, 0.0, -0.5),
        orientation: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
    };
    Motion { entity: 300, time: at(2.0), pose, teleport: false, resting: true, published: true }
}

pub fn up() -> Vec<(&'static str, Up)> {
    let (time, listeners) = (at(2.0), Listeners::from_iter([POINT]));
    let ask = |audience, timing, [lasting, heard, again]: [bool; 3]| {
        Up::Ask(Ask { post: post(), audience, timing, lasting, heard, again })
    };
    let hello = Hello {
        fingerprint: 11,
        token: 12,
        name: "ana".into(),
        ticket: vec![1, 2],
        listeners: listeners.clone(),
        capabilities: None,
    };
    let rpm = Slot { entity: Some(300), kind: SlotKind::Parameter, id: Id::of("rpm") };
    vec![
        ("hello", Up::Hello(hello)),
        ("hello of version 2", Up::OtherVersion(2)),
        ("goodbye", Up::Goodbye),
        ("ping", Up::Ping(513)),
        ("report", Up::Report { round_trip: 0.125, latency: 0.5 }),
        ("listeners", Up::Listeners(200, listeners)),
        ("ready", Up::Ready("cave".into(), 4)),
        ("leave", Up::Leave(Id::of("cave"))),
        ("plain post", Up::Ask(Ask::plain(post()))),
        (
            "loop for a group on the bar",
            ask(Audience::Group(Id::of("red")), Timing::Line(time, Quantize::Bar), [true, false, false]),
        ),
        (
            "post for two peers at a time",
            ask(Audience::Peers(vec![PeerId(5).into(), "bo".into()]), Timing::At(time), [false; 3]),
        ),
        ("loop again for all but one", ask(Audience::AllBut("server".into()), Timing::Now(time), [true; 3])),
        ("stop on a beat", Up::Stop(SOUND, 0.5, Timing::Line(time, Quantize::Beats(4.0)))),
        ("adjust volume", Up::Adjust(SOUND, Adjustment::Volume(Decibels(-6.0), 0.5))),
        ("set parameter", Up::Set(rpm, Setting::Number(0.5), Timing::Now(time))),
        ("motion up", Up::Motion(motion())),
        ("claim", Up::Claim(300)),
        ("despawn up", Up::Despawn(300)),
    ]
}

fn posts() -> Vec<(&'static str, Down)> {
    let with = |position, picks: &[(u8, u8)]| {
        let picks = picks.iter().map(|&(chooser, child)| Picked { chooser, child }).collect();
        Down::Post(WirePost { post: Post { position, picks, ..post().post }, ..post() })
    };
    let full = WirePost {
        entity: Some(300),
        key: Some(Key { tick: 60, emitter: 7, ordinal: 1 }),
        scene: Some(Id::of("cave")),
        post: Post {
            volume: Decibels(-6.0),
            pitch: Cents(100.0),
            parameters: [(Id::of("rpm"), 0.5)].into_iter().collect(),
            switches: [(Id::of("surface"), Id::of("gravel"))].into_iter().collect(),
            ..post().post
        },
        age_micros: 250_000,
        seed: Some(99),
        flips_variation: true,
        ..post()
    };
    vec![
        ("near post with one pick", with(Some(NEAR), &[(1, 2)])),
        ("bounded post with wide picks", with(Some(Vec3::new(500.0, 2.0, -0.25)), &[(9, 20), (200, 3)])),
        ("far post with three picks", with(Some(Vec3::new(5000.0, 2.0, 3.0)), &[(0, 1), (1, 31), (2, 2)])),
        ("post with four picks", with(None, &[(0, 1), (1, 15), (2, 2), (3, 3)])),
        ("post with every extra", Down::Post(full)),
    ]
}

pub fn down() -> Vec<(&'static str, Down)> {
    let (time, [rpm, surface, gravel]) = (at(2.0), ["rpm", "surface", "gravel"].map(Id::of));
    let moment = Moment { time: at(-1.0), scheduled: true };
    let global = |kind, id| Slot { entity: None, kind, id };
    let earlier = Grid { start: at(0.0), first_beat: 0, first_bar: 0, bpm: 120.0, beats_per_bar: 4 };
    let newest = Grid { start: time, first_beat: 4, first_bar: 1, bpm: 60.0, beats_per_bar: 3 };
    let combat = Setting::Choice(Id::of("combat"));
    let mut messages = posts();
    messages.extend([
        (
            "welcome",
            Down::Welcome(Welcome {
                peer: PeerId(3),
                fingerprint: 11,
                seed: 13,
                time,
                bounds: bounds(),
                extension: None,
            }),
        ),
        ("farewell", Down::Farewell(Ending::Refused("idle".into()))),
        ("pong", Down::Pong(Pong { id: 513, received: time, sent: at(2.000_001) })),
        ("snapshot of the session", Down::SnapshotBegins(None)),
        ("snapshot of a scene", Down::SnapshotBegins(Some((Id::of("cave"), 4)))),
        ("snapshot ends", Down::SnapshotEnds),
        (
            "start",
            Down::Start(Start {
                post: post(),
                moment,
                owner: PeerId::SERVER,
                lasting: true,
                cause: Cause::Snapshot,
                past: None,
            }),
        ),
        ("stop", Down::Stop(SOUND, 0.5, Moment::past(time))),
        ("withdraw", Down::Withdraw(SOUND)),
        ("accepted", Down::Accepted(258)),
        ("merged", Down::Merged(7, SOUND)),
        ("rejected", Down::Rejected(258, Rejection::TooFar)),
        ("vetoed", Down::Rejected(258, Rejection::Vetoed("no".into()))),
        ("adjust pitch", Down::Adjust(SOUND, Adjustment::Pitch(Cents(100.0)))),
        ("adjust position", Down::Adjust(SOUND, Adjustment::Position(POINT))),
        ("adjust parameter", Down::Adjust(SOUND, Adjustment::Parameter(rpm, 0.5))),
        ("adjust switch", Down::Adjust(SOUND, Adjustment::Switch(surface, gravel))),
        ("adjust by unsetting", Down::Adjust(SOUND, Adjustment::Unset(rpm))),
        ("handover", Down::Handover(SOUND, PeerId(5))),
        (
            "scheduled state",
            Down::Value(global(SlotKind::State, Id::of("game")), combat, ValueKind::Scheduled(time)),
        ),
        ("unset switch", Down::Value(global(SlotKind::Switch, surface), Setting::Unset, ValueKind::Answer)),
        ("motion down", Down::Motion(motion())),
        ("owned", Down::Owned(300, true)),
        ("out of sight", Down::OutOfSight(300, time)),
        ("despawn down", Down::Despawn(300, time)),
        ("tempo", Down::Tempo(Tempo { earlier, newest })),
    ]);
    messages
}
