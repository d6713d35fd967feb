//! Who hears whose voice. Each talker hums at a pitch of its own.

use std::f64::consts::TAU;

use cuewire::simulate::Simulation;
use cuewire::{
    Audience, Engine, HostOptions, Layout, LiveFormat, Rejection, Replay, SessionNotice, WavFormat, WavWriter,
};
use tempfile::TempDir;

use crate::rig::{self, Heard, TRIO, assert_near};
use crate::support::{RATE, peak, sine};

const BANK: &str = "buses.chat = {}
    buses.music.ducked_by = [{ bus = 'chat', volume_db = -20, attack = 0.01, release = 0.1 }]
    events.music = { play = 'd1', loop = true, bus = 'music' }
    events.radio = { play = '@live', bus = 'chat' }
    events.near = { play = '@live', bus = 'chat', range = [2, 20] }
    events.crier = { play = '@live', server_only = true }";
const PITCHES: [f64; 4] = [200.0, 310.0, 450.0, 700.0];
const LEVEL: f32 = 0.2;

/// In `text`, HUM0 to HUM3 are files of six seconds at those pitches, and GAP has silence from 1 s to 3 s.
fn with_files(text: &str) -> (TempDir, String) {
    let (folder, mut text) = (tempfile::tempdir().unwrap(), text.to_owned());
    let mut gap = sine(PITCHES[0], LEVEL, 4 * RATE as usize);
    gap[RATE as usize..3 * RATE as usize].fill(0.0);
    let hums =
        PITCHES.iter().zip(0..).map(|(&hz, n)| (format!("HUM{n}"), sine(hz, LEVEL, 6 * RATE as usize)));
    for (name, samples) in hums.chain([("GAP".into(), gap)]) {
        let path = folder.path().join(name.to_lowercase() + ".wav");
        let mut file = WavWriter::create(&path, RATE, Layout::Mono, WavFormat::default()).unwrap();
        file.write(&samples).unwrap();
        file.finish().unwrap();
        text = text.replace(&name, &format!("'{}'", path.display()));
    }
    (folder, text)
}

fn play(seconds: f64, peers: &str, text: &str) -> Heard {
    let (_folder, text) = with_files(text);
    rig::play(BANK, seconds, peers, &text)
}

/// The amplitude at one pitch, over a tenth of a second.
fn amplitude(samples: &[f32], hz: f64, from: f64) -> f64 {
    let stretch = samples[(from * f64::from(RATE)) as usize..].iter().take(RATE as usize / 10).zip(0..);
    let (mut cosine, mut sine) = (0.0, 0.0);
    for (&sample, frame) in stretch {
        let turn = TAU * hz * f64::from(frame) / f64::from(RATE);
        (cosine, sine) = (cosine + f64::from(sample) * turn.cos(), sine + f64::from(sample) * turn.sin());
    }
    cosine.hypot(sine) * 20.0 / f64::from(RATE)
}

/// The hums that a peer hears at a time.
fn hums(heard: &Heard, peer: &str, at: f64) -> Vec<usize> {
    (0..PITCHES.len()).filter(|&n| amplitude(heard.samples(peer), PITCHES[n], at) > 0.008).collect()
}

fn speech(heard: &Heard, peer: &str) -> Vec<(String, bool)> {
    let of_speech = |news| match news {
        SessionNotice::Speaking { name, speaking, .. } => Some((name, speaking)),
        _ => None,
    };
    heard.news(peer).into_iter().filter_map(of_speech).collect()
}

#[test]
fn the_others_hear_a_voice_and_its_talker_does_not() {
    let peers = "peers = [{ name = 'ana', host = true }, { name = 'bo', link = 'wan' }, { name = 'cy', join = 2, rate = 16000 }]";
    // Bo opens its voice before it has joined.
    let heard = play(
        5.0,
        peers,
        "cues = [{ by = 'bo', post_live = 'radio', to = 'all', file = HUM0 },
            { at = 1, by = 'ana', post_live = 'radio', to = 'all', file = HUM2 }]",
    );
    assert_eq!((hums(&heard, "ana", 3.0), hums(&heard, "bo", 3.0)), (vec![0], vec![2]));
    assert_near(amplitude(heard.samples("bo"), PITCHES[2], 3.0), LEVEL.into(), 0.06);
    let mut told = speech(&heard, "cy");
    told.sort();
    assert_eq!(told, [("ana".into(), true), ("bo".into(), true)]);
    assert!(peak(&heard.samples("cy")[48_000..]) > 0.25, "a late joiner hears both");
}

#[test]
fn a_talker_is_heard_again_after_a_stop_of_everything() {
    let cues = "cues = [{ at = 0.5, by = 'ana', post_live = 'radio', to = 'all', file = HUM0 },
        { at = 2, by = 'bo', stop_all = true }, { at = 2, by = 'cy', stop_bus = 'music' }]";
    let heard = play(3.0, TRIO, cues);
    assert_near(amplitude(heard.samples("bo"), PITCHES[0], 2.3), LEVEL.into(), 0.06);
    assert_eq!(speech(&heard, "cy"), [("ana".into(), true)]);
}

#[test]
fn nothing_is_sent_or_ducked_in_silence() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo' }]";
    let (_folder, text) = with_files(
        "cues = [{ by = 'bo', post = 'music' }, { at = 1, by = 'ana', post_live = 'radio', to = 'all', file = GAP }]",
    );
    let scene = rig::scene(BANK, 6.0, peers, &text);
    let mut simulation = Simulation::new(&scene).unwrap();
    let mut frames_by = |seconds| {
        simulation.run_until(seconds).unwrap();
        simulation.engine("server").unwrap().session_status().counts.voice_frames_relayed
    };
    // A second of speech and 0.3 s after it, and then the last second and the frame that ends it.
    assert_eq!([2.5, 3.95, 6.0].map(&mut frames_by), [65, 65, 116]);
    let heard = rig::finish(simulation);
    let music =
        |from: f64| heard.samples("bo")[(from * 48e3) as usize..][..4800].iter().sum::<f32>() / 4800.0;
    assert_near(music(1.6).into(), 0.01, 0.003);
    heard.expect_steady("bo", 3.5, 4.0, 0.1);
    assert_eq!(speech(&heard, "bo").iter().map(|it| it.1).collect::<Vec<_>>(), [true, false, true, false]);
    assert_eq!(speech(&heard, "ana").len(), 4);
}

#[test]
fn a_pause_is_push_to_talk_and_the_level_of_activation_can_be_set() {
    let heard = play(
        6.5,
        TRIO,
        "cues = [{ at = 0.5, by = 'ana', post_live = 'radio', to = 'all', file = HUM0, name = 'me' },
            { at = 0.5, by = 'ana', pause = 'me' }, { at = 1.5, by = 'ana', resume = 'me' }, { at = 2.5, by = 'ana', pause = 'me' },
            { at = 3, by = 'ana', voice_activation = -10 }, { at = 3, by = 'ana', resume = 'me' },
            { at = 4, by = 'ana', voice_activation = -20 }, { at = 4.5, by = 'ana', volume = 'me', volume_db = -6 },
            { at = 5.5, by = 'ana', stop = 'me' }]",
    );
    let levels = [1.3, 1.7, 2.7, 3.6, 4.3, 5.0, 5.8].map(|at| amplitude(heard.samples("bo"), PITCHES[0], at));
    levels
        .into_iter()
        .zip([0.0, 0.2, 0.0, 0.0, 0.2, 0.1, 0.0])
        .for_each(|(it, wanted)| assert_near(it, wanted, 0.03));
}

#[test]
fn a_voice_goes_only_as_far_as_its_range_and_its_group() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', listener = [8, 0, 0] }, { name = 'cy', listener = [60, 0, 0] }]";
    let heard = play(
        6.0,
        peers,
        "cues = [{ at = 0.5, add_to_group = 'red', peer = 'ana' }, { at = 0.5, add_to_group = 'red', peer = 'cy' },
            { at = 1, by = 'ana', emitter = 'me', position = [6, 0, 0] },
            { at = 1, by = 'ana', post_live = 'near', to = 'all', emitter = 'me', file = HUM0 },
            { at = 2, by = 'ana', post_live = 'radio', to = { group = 'red' }, file = HUM1 },
            { at = 2, by = 'bo', post_live = 'radio', to = { group = 'red' }, file = HUM2 },
            { at = 4, by = 'ana', emitter = 'me', position = [61, 0, 0] }, { at = 4, remove_from_group = 'red', peer = 'cy' }]",
    );
    assert_eq!([hums(&heard, "bo", 3.0), hums(&heard, "cy", 3.0)], [[0], [1]]);
    assert_eq!([hums(&heard, "bo", 5.0), hums(&heard, "cy", 5.0)], [vec![], vec![0]]);
    // It is not merely inaudible there: it is not sent.
    assert_eq!(speech(&heard, "cy").iter().filter(|it| it.1).count(), 2);
    assert_eq!(heard.rejections("bo")[0], Rejection::NotInGroup);
}

#[test]
fn the_listeners_own_occlusion_applies() {
    let heard = play(
        4.0,
        TRIO,
        "cues = [{ at = 0.3, owner = 7, peer = 'ana' }, { at = 0.5, by = 'ana', emitter = 7, position = [0, 0, -1] },
            { at = 0.5, by = 'ana', publish = 7 }, { at = 1, by = 'ana', post_live = 'near', to = 'all', emitter = 7, file = HUM0 },
            { at = 1, by = 'cy', post_live = 'near', to = 'all', emitter = 7, file = HUM1 },
            { at = 1, by = 'bo', full_occlusion = true, volume_db = -12, low_pass_hz = 20000 }, { at = 2, by = 'bo', occlusion = 7, value = 1 }]",
    );
    let [clear, blocked] = [1.7, 3.0].map(|at| amplitude(heard.samples("bo"), PITCHES[0], at));
    assert_near(20.0 * (blocked / clear).log10(), -12.0, 1.0);
    assert_eq!((hums(&heard, "bo", 1.7), &heard.rejections("cy")[0]), (vec![0], &Rejection::NotOwner));
}

#[test]
fn each_peer_gets_the_nearest_few_that_it_has_not_muted() {
    let talkers = [("a", 12), ("b", 8), ("c", 3), ("d", 2)].into_iter().zip(0..);
    let cues: String = talkers
        .map(|((name, x), n)| format!("{{ at = 1.{n}, by = '{name}', post_live = 'near', to = 'all', position = [{x}, 0, 0], file = HUM{n} }},"))
        .collect();
    let heard = play(
        6.0,
        "peers = [{ name = 'a' }, { name = 'b' }, { name = 'c' }, { name = 'd' }, { name = 'ear', listener = [0, 0, 0] }]",
        &format!(
            "cues = [{{ host = '', max_talkers = 2 }}, {cues} {{ at = 3, by = 'ear', mute_peer = 'd' }},
                {{ at = 4, by = 'ear', peer_volume = 'c', volume_db = -6 }}, {{ at = 5, by = 'ear', mute_peer = 'd', on = false }}]"
        ),
    );
    assert_eq!([2.5, 3.8, 5.8].map(|at| hums(&heard, "ear", at).len()), [2, 2, 2]);
    assert_eq!([2.5, 5.8].map(|at| hums(&heard, "ear", at)), [[2, 3], [2, 3]]);
    assert!(!hums(&heard, "ear", 3.8).contains(&3));
    let [before, after] = [3.8, 4.5].map(|at| amplitude(heard.samples("ear"), PITCHES[2], at));
    assert_near(after / before, 0.5, 0.08);
}

#[test]
fn the_server_can_silence_a_peer_or_forbid_voice_chat() {
    let talk = "{ at = 1, by = 'ana', post_live = 'radio', to = 'all', file = HUM0 }";
    let heard = play(
        5.0,
        TRIO,
        &format!(
            "cues = [{talk}, {{ at = 1, by = 'cy', post_live = 'crier', to = 'all', file = HUM1 }},
                {{ at = 1, post_live = 'crier', to = 'all', file = HUM2 }},
                {{ at = 2, silence_peer = 'ana' }}, {{ at = 4, silence_peer = 'ana', on = false }}]"
        ),
    );
    assert_eq!([1.7, 3.0, 4.5].map(|at| hums(&heard, "bo", at)), [vec![0, 2], vec![2], vec![0, 2]]);
    assert_eq!(
        [&heard.rejections("ana")[0], &heard.rejections("cy")[0]],
        [&Rejection::NoVoiceChat, &Rejection::ServerOnly]
    );

    let heard = play(3.0, TRIO, &format!("cues = [{{ host = '', voice_chat = false }}, {talk}]"));
    assert_eq!((peak(heard.samples("bo")), &heard.rejections("ana")[0]), (0.0, &Rejection::NoVoiceChat));
}

#[test]
fn a_voice_goes_on_under_a_new_host_and_a_silenced_peer_stays_so() {
    let heard = play(
        6.5,
        "peers = [{ name = 'old', host = true, leave = 2.5 }, { name = 'ana' }, { name = 'bo' }, { name = 'cy' }]",
        "cues = [{ by = 'ana', join = '', linger = 9 }, { by = 'bo', join = '', linger = 9 }, { by = 'cy', join = '', linger = 9 },
            { at = 1, by = 'ana', post_live = 'radio', to = 'all', file = HUM0 }, { at = 1, by = 'bo', post_live = 'radio', to = 'all', file = HUM1 },
            { at = 1, by = 'cy', post_live = 'radio', to = 'all', file = HUM2 }, { at = 1.5, silence_peer = 'cy' },
            { at = 3, by = 'ana', host = '', migrate = true }, { at = 3, by = 'bo', join = '', migrate = true }, { at = 3, by = 'cy', join = '', migrate = true }]",
    );
    assert_eq!(["ana", "bo", "cy"].map(|peer| hums(&heard, peer, 5.0)), [vec![1], vec![0], vec![0, 1]]);
}

#[test]
fn a_recording_has_voice_only_if_the_game_says_so() {
    for is_recorded in [false, true] {
        let (folder, builder) =
            (tempfile::tempdir().unwrap(), Engine::builder(rig::bank(BANK)).layout(Layout::Mono));
        let (file, talker) = (folder.path().join("match.cwr"), builder.clone().inert().unwrap());
        let (listener, mut renderer) =
            builder.clone().record(&file).record_voice_chat(is_recorded).offline().unwrap();
        let mut bridges = [&talker, &listener].map(|engine| engine.take_bridge().unwrap());
        let transport = cuewire::transport::MemoryTransport::listen();
        let address = transport.address();
        talker.host(HostOptions::over(Box::new(transport))).unwrap();
        listener.join(cuewire::JoinOptions::over(Box::new(address.client()))).unwrap();
        let mut voice = talker.event("radio").to(Audience::All).post_live(LiveFormat::new(RATE, 1)).unwrap();
        let (spoken, mut heard) = (sine(PITCHES[0], LEVEL, RATE as usize), vec![0.0; RATE as usize]);
        for ((said, block), step) in spoken.chunks(96).zip(heard.chunks_mut(96)).zip(0..) {
            voice.push(said).unwrap();
            let now = cuewire::transport::HostTime::from_seconds(f64::from(step) / 500.0);
            bridges.iter_mut().for_each(|bridge| _ = bridge.step(&|| now));
            renderer.render(block);
        }
        listener.finish_recording().unwrap();
        let (mut replay, mut replayed): (Replay, _) =
            (builder.replay(&file).unwrap(), vec![0.0; heard.len()]);
        replay.render(&mut replayed).unwrap();
        assert_near(amplitude(&heard, PITCHES[0], 0.7), LEVEL.into(), 0.04);
        assert!(if is_recorded { replayed == heard } else { peak(&replayed) == 0.0 });
    }
}
