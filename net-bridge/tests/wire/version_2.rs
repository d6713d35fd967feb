//! What version 2 adds, and how it leaves room for more.

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::bank::Envelope;
use cuewire_model::history::{Change, Changed, Control, History};
use cuewire_model::music::{Bookmark, Exit, Run, Score, ScoreItem};
use cuewire_model::notice::Reason;
use cuewire_model::session::PeerId;
use cuewire_model::tempo::GridPlace;
use cuewire_net_bridge::notice::Addressee;
use cuewire_net_bridge::wire::*;

use crate::messages::{at, bounds, post};
use crate::{VERSION_2, check, fixture, fixtures, read, write};

fn rpm() -> Slot {
    Slot { entity: None, kind: SlotKind::Parameter, id: Id::of("rpm") }
}

fn hello() -> Hello {
    let (name, capabilities) = ("ana".into(), Some(Capabilities(3)));
    Hello { fingerprint: 11, token: 12, name, ticket: vec![1, 2], listeners: Listeners::new(), capabilities }
}

fn up() -> Vec<(&'static str, Up)> {
    let gravel = Adjustment::Switch(Id::of("surface"), Id::of("gravel"));
    vec![
        ("hello", Up::Hello(hello())),
        ("adjust at", Up::AdjustAt(post().id, gravel, Timing::SOON)),
        ("resend", Up::Resend(post().id)),
        ("bank up", Up::Bank(11)),
        ("clock error", Up::ClockError(0.5)),
        ("set with a glide", Up::Set(rpm(), Setting::Glide(0.5, 2.0), Timing::Now(at(2.0)))),
    ]
}

fn past() -> Past {
    let [rpm, group, from, to] = ["rpm", "surface", "wood", "gravel"].map(Id::of);
    let glide = |control, from, to, seconds| Changed::Glide { control, from, to, seconds };
    let place = Some(GridPlace { beats: 6.5, bpm: 120.0, beats_per_bar: 4 });
    let mut history = History::default();
    for (age, what) in [
        (1.0, glide(Control::Pitch, 0.0, 100.0, 0.0)),
        (1.5, glide(Control::Pitch, 100.0, -50.0, 0.0)),
        (1.5, glide(Control::Parameter(rpm), 0.0, 0.5, 2.0)),
        (1.5, glide(Control::Offset(rpm), 0.0, 0.25, 0.0)),
        (2.0, Changed::Switch { group, from, to, forgotten: 3, place }),
        (2.0, Changed::Volume { from: 1.0, to: 0.5, seconds: 4.0 }),
        (3.0, Changed::Stop { fade: 0.5, equal_power: true }),
    ] {
        history.record(Change { age, what });
    }
    let glides = vec![(rpm, Glide { from: 0.0, to: 0.5, since: at(2.0), seconds: 2.0 })];
    Past { zero: at(2.0), halted_at: Some(3.0), paused: true, history, glides, score: None }
}

fn down() -> Vec<(&'static str, Down)> {
    let (sound, time, music) = (post().id, at(2.0), Id::of("music"));
    let (moment, past) = (Moment::past(time), Some(Box::new(past())));
    let extension = Some(Extension { capabilities: Capabilities(3), next_number: Some(258), lineage: None });
    let optional = [
        ("retrace", Optional::Retrace(sound, time, Box::new(Past::new(time, 0.0)))),
        ("stolen", Optional::Cancel(sound, Reason::Stolen, moment)),
        ("in a cooldown", Optional::Cancel(sound, Reason::Cooldown, moment)),
        ("at a limit", Optional::Cancel(sound, Reason::Limit, moment)),
        ("pause", Optional::Pause(sound, true)),
        ("pause bus", Optional::PauseBus(music, true)),
        (
            "adjust at a time with a glide",
            Optional::AdjustAt(sound, Adjustment::Glide(rpm().id, 0.5, 2.0), time),
        ),
        (
            "transition",
            Optional::Transition(Transition {
                slot: rpm(),
                from: Setting::Number(0.5),
                elapsed: 1.0,
                seconds: 4.0,
            }),
        ),
        ("duck", Optional::Duck(music, Decibels(-6.0), Envelope { attack: 0.0, hold: 1.0, release: 0.5 })),
        ("bank down", Optional::Bank(11)),
        ("no such scene", Optional::Unaddressed(Id::of("door"), Addressee::Scene)),
    ];
    let welcome = Welcome { peer: PeerId(3), fingerprint: 11, seed: 13, time, bounds: bounds(), extension };
    let start =
        Start { post: post(), moment, owner: PeerId::SERVER, lasting: true, cause: Cause::Snapshot, past };
    let first = [("welcome", Down::Welcome(welcome)), ("start with a past", Down::Start(start))];
    first.into_iter().chain(optional.map(|(name, message)| (name, Down::Optional(message)))).collect()
}

fn voice() -> (Box<WirePost>, VoiceFrame) {
    let id = SoundId { poster: PeerId(3), number: 258 };
    let (position, opus) = (Some([1.0, 0.0, -2.5].into()), vec![0x48, 7]);
    let frame =
        VoiceFrame { id, sequence: 513, is_first: true, is_last: false, quietness: 20, position, opus };
    (Box::new(WirePost::new(id, Id::of("chat"), at(2.0))), frame)
}

fn voice_up() -> Vec<(&'static str, Up)> {
    let (post, frame) = voice();
    let messages = [
        ("mute", VoiceUp::Mute(post.id, true)),
        ("open a voice", VoiceUp::Open(Audience::All, post)),
        ("voice up", VoiceUp::Frame(frame)),
        ("close a voice", VoiceUp::Close(258)),
    ];
    messages.map(|(name, message)| (name, Up::Voice(message))).into()
}

fn records() -> [(&'static str, Record); 5] {
    let (peer, other, name) = (PeerId(3), PeerId(4), Some("ana".to_owned()));
    let (moment, past) = (Moment::past(at(2.0)), Some(Box::new(Past::new(at(2.0), 0.0))));
    let value = ValueRecord {
        slot: rpm(),
        setting: Setting::Number(0.5),
        earlier: Some((Setting::Number(0.25), at(2.0))),
        glide: Some(Glide { from: 0.25, to: 0.5, since: at(2.0), seconds: 2.0 }),
        pending: vec![(at(3.0), Setting::Number(1.0))],
    };
    let sound = SoundRecord {
        start: Start { post: *voice().0, moment, owner: peer, lasting: true, cause: Cause::Snapshot, past },
        audience: Audience::All,
        pending: vec![(at(3.0), Adjustment::Pitch(cuewire_dsp::Cents(100.0)))],
        ending: Some((at(4.0), 0.5)),
        only_for: Some(vec![other]),
    };
    let (name_id, groups, paused_buses) = (Id::of("ana"), vec![Id::of("red")], vec![Id::of("music")]);
    [
        ("record of a session", Record::Session(SessionRecord { last_peer: 3, tempo: None, paused_buses })),
        (
            "record of a peer",
            Record::Peer(PeerRecord { peer, name_id, name, proof: 12, groups, is_silenced: true }),
        ),
        (
            "record of an entity",
            Record::Entity(EntityRecord { entity: 7, owner: Some(peer), claimed: true, hidden: vec![other] }),
        ),
        ("record of a value", Record::Value(value)),
        ("record of a sound", Record::Sound(Box::new(sound))),
    ]
}

fn voice_and_standby_down() -> Vec<(&'static str, Down)> {
    let (post, frame) = voice();
    let voice = [
        ("a voice closes", VoiceDown::Close(post.id)),
        ("a voice opens", VoiceDown::Open("ana".into(), post)),
        ("voice down", VoiceDown::Frame(frame)),
        ("a voice is refused", VoiceDown::Refused(258, cuewire_net_bridge::notice::Rejection::NoVoiceChat)),
    ];
    let voice = voice.into_iter().map(|(name, message)| (name, Optional::Voice(message)));
    let records = records().map(|(name, record)| (name, Optional::Standby(9, record.to_bytes())));
    let extension = Some(Extension { capabilities: Capabilities(11), next_number: None, lineage: Some(14) });
    let welcome =
        Welcome { peer: PeerId(3), fingerprint: 11, seed: 13, time: at(2.0), bounds: bounds(), extension };
    let optional = voice.chain(records).map(|(name, message)| (name, Down::Optional(message)));
    optional.chain([("welcome with a lineage", Down::Welcome(welcome))]).collect()
}

#[test]
fn a_record_reads_back_whole_or_not_at_all() {
    for (name, record) in records() {
        let bytes = record.to_bytes();
        assert_eq!(Record::from_bytes(&bytes), Ok(record), "{name}");
        assert!((0..bytes.len()).all(|cut| Record::from_bytes(&bytes[..cut]).is_err()), "{name}");
    }
}

#[test]
fn every_new_message_has_the_bytes_of_version_2() {
    let (up, down) = ([up(), voice_up()].concat(), [down(), voice_and_standby_down()].concat());
    assert_eq!(check(VERSION_2, up) + check(VERSION_2, down), fixtures(VERSION_2).count());
}

#[test]
fn an_unknown_optional_message_or_field_is_skipped() {
    let (unknown, longer_bank) = ([0x5f, 3, 0xff, 0xff, 0xff], [0x48, 9, 11, 0, 0, 0, 0, 0, 0, 0, 0xff]);
    let packet = [&unknown[..], &longer_bank, &write(&Down::SnapshotEnds)].concat();
    assert_eq!(read::<Down>(&packet).unwrap(), [Down::Optional(Optional::Bank(11)), Down::SnapshotEnds]);
    assert_eq!(read::<Up>(&[0x7f, 1, 0xff, 0x11]).unwrap(), [Up::Goodbye]);
    assert!(read::<Up>(&[0x7f, 2, 0xff]).is_err(), "it is longer than its packet");
}

#[test]
fn a_hello_of_a_later_version_is_read_as_far_as_this_one_goes() {
    let mut later = [fixture(VERSION_2, "hello"), vec![0x7f, 1, 0xff]].concat();
    later[8] = 9;
    assert_eq!(read::<Up>(&later).unwrap(), [Up::Hello(hello())]);
}

#[test]
fn a_full_history_of_changes_of_pitch_takes_nine_bytes_for_each() {
    let mut past = Past::new(at(0.0), 0.0);
    for step in 0..32u8 {
        let [from, to] = [step, step + 1].map(f32::from);
        past.record(
            at(f64::from(step) / 30.0),
            Changed::Glide { control: Control::Pitch, from, to, seconds: 0.0 },
        );
    }
    // The message's head takes 3 bytes, the sound 4, two times 16, and flags and counts 3. The first change is whole.
    assert_eq!(
        write(&Down::Optional(Optional::Retrace(post().id, at(2.0), Box::new(past)))).len(),
        26 + 10 + 31 * 9
    );
}

#[test]
fn a_score_has_the_bytes_that_the_protocol_gives_it() {
    let (value, exit) = (Id(7), Some(Exit { at: 4.0, fade: Some(0.5) }));
    let run = Run {
        number: 3,
        draws: 2,
        value,
        bridge: Some(1),
        from: 1.0,
        entry: 2.0,
        zero: -1.0,
        fade_in: 0.25,
        exit,
    };
    let mut score = Score::default();
    score.add(ScoreItem::Bookmark(Bookmark { value, draws: 1, position: 8.0 }));
    score.add(ScoreItem::Run(run));
    let past = Past { score: Some(Box::new(score)), ..Past::new(at(0.0), 0.0) };
    let message = Down::Optional(Optional::Retrace(post().id, at(2.0), Box::new(past)));
    let [position, zero, from, entry, exit] = [8.0, -1.0, 1.0, 2.0, 4.0].map(f64::to_le_bytes);
    let [fade_in, fade_out] = [0.25, 0.5].map(f32::to_le_bytes);
    let (bookmark, run) = ([2, 0, 7, 0, 0, 0, 1], [0b1111, 7, 0, 0, 0, 2]);
    let expected =
        [&bookmark[..], &position, &run, &zero, &[3], &from, &entry, &fade_in, &[1], &exit, &fade_out];
    let mut bytes = write(&message);
    assert!(bytes.ends_with(&expected.concat()), "{bytes:02x?}");
    assert_eq!(read::<Down>(&bytes).unwrap(), [message]);
    let end = bytes.len();
    bytes[end - 12..end - 4].copy_from_slice(&1e300_f64.to_le_bytes());
    assert!(read::<Down>(&bytes).is_err(), "an exit in 1e300 seconds");
}
