//! Into a sound server, with what it plays recorded by another program.

use std::time::{Duration, Instant};

use cuewire::internal::latency::{self, EnginePlayer};
use cuewire::{Bank, Decibels, Engine, Layout, Notice, Output, WavFormat, WavWriter};

use crate::pulse::{self, Recorder, Recording, STEREO, Sink, isolated, pactl};
use crate::support::{RATE, bank_builder, largest_step, peak, ramp, sine};
use crate::wait_for;

/// The loop `clock` rises in a straight line from 0.1 to 0.9, so each sample tells its place.
const LOOP_SECONDS: f64 = 8.0;
const BANK: &str = "
events.ramp.play = 'stereo_ramp'
events.sine.play = 'sine'
events.hum = { play = 'half', loop = true }
events.clock = { play = 'clock', loop = true }
";

/// Large buffers ride out a busy machine.
pub fn start(output: Output) -> Engine {
    let both = |mono: Vec<f32>| mono.into_iter().flat_map(|sample| [sample; 2]).collect::<Vec<_>>();
    let frames = LOOP_SECONDS * f64::from(RATE);
    let clock = (0..frames as u32).map(|frame| (0.1 + 0.8 * f64::from(frame) / frames) as f32).collect();
    let bank = bank_builder(BANK).clip("stereo_ramp", RATE, 2, &both(ramp(20_000))).clip(
        "clock",
        RATE,
        2,
        &both(clock),
    );
    Engine::builder(bank.build().unwrap()).output(output.buffer_frames(2048)).start().unwrap()
}

/// Losses and returns since the last call.
pub fn news(engine: &Engine) -> Vec<String> {
    let about_output = |notice| match notice {
        Notice::OutputLost { .. } => Some("lost".to_owned()),
        Notice::OutputFound { name, .. } => Some(name),
        _ => None,
    };
    std::iter::from_fn(|| engine.next_notice()).filter_map(about_output).collect()
}

pub fn is_playing(engine: &Engine) -> bool {
    engine.output().unwrap().playing
}

/// The place in the loop `clock` at the moment `epoch`, going by the latest half second: the median.
fn phase(recording: &Recording, epoch: Instant) -> f64 {
    let place = |&(frames, time): &(usize, Instant)| {
        let seconds = (f64::from(recording.samples[frames - 1]) - 0.1) / 0.8 * LOOP_SECONDS;
        (seconds - (time - epoch).as_secs_f64() + LOOP_SECONDS / 2.0).rem_euclid(LOOP_SECONDS)
            - LOOP_SECONDS / 2.0
    };
    let sounding = recording.arrivals.iter().rev().filter(|(frames, _)| recording.samples[frames - 1] != 0.0);
    let mut phases: Vec<_> = sounding.take(90).map(place).collect();
    phases.sort_by(f64::total_cmp);
    phases[phases.len() / 2]
}

#[test]
fn a_post_is_recorded_bit_for_bit_and_a_loud_one_is_limited_and_faded_out() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let (recorder, engine) = (Recorder::start(STEREO), start(Output::default()));
        assert_eq!(engine.output().unwrap().name, "pulseaudio:nul");
        engine.post("ramp").unwrap();
        let heard: Vec<_> =
            recorder.hear(20_000).samples.into_iter().filter(|&sample| sample != 0.0).collect();
        assert!(heard == ramp(20_000));

        engine.event("hum").volume(Decibels(20.0)).post().unwrap();
        recorder.hear(30_000);
        assert_eq!(news(&engine), [""; 0]);
        let closing = Instant::now();
        drop(engine);
        println!("shutdown took {:?}", closing.elapsed());
        wait_for("silence", || recorder.recording().samples.ends_with(&[0.0; 9600]));
        let samples = recorder.recording().samples;
        let end = samples.iter().rposition(|&sample| sample != 0.0).unwrap();
        assert!((0.999..=1.0).contains(&peak(&samples)));
        assert!(largest_step(&samples[end - 100..]) <= 0.005);
    });
}

#[test]
fn a_loop_comes_back_in_phase_and_pitch_when_the_server_restarts_with_another_device() {
    isolated(|| {
        let server = pulse::server(&[STEREO]);
        let (recorder, engine) = (Recorder::start(STEREO), start(Output::default()));
        let epoch = Instant::now();
        engine.post("clock").unwrap();
        let before = phase(&recorder.hear(30_000), epoch);

        drop(server);
        wait_for("the loss", || !is_playing(&engine));
        let lost_at = engine.frame();
        engine.post("ramp").unwrap();
        wait_for("time to pass with no device", || engine.frame() > lost_at + 60_000);
        assert_eq!(engine.status().plays, 1);
        assert_eq!(news(&engine), ["lost"]);

        let other = Sink { name: "other", rate_hz: 44_100, channels: 4, format: "s32le" };
        let _server = pulse::server(&[other]);
        let recording = Recorder::start(other).hear(30_000);
        let shift = phase(&recording, epoch) - before;
        println!("the loop came back {:+.1} ms from where it was", shift * 1e3);
        // The two recorders' own delays differ, and a busy machine adds xruns. The gap itself was over 1.25 s.
        assert!(shift.abs() < 0.2);

        let mut rises: Vec<_> = recording
            .samples
            .windows(442)
            .map(|span| span[441] - span[0])
            .filter(|&rise| rise > 0.0)
            .collect();
        rises.sort_by(f32::total_cmp);
        assert!((rises[rises.len() / 2] / (0.8 * 0.01 / LOOP_SECONDS as f32) - 1.0).abs() < 1e-3);
        let output = engine.output().unwrap();
        assert_eq!(
            (output.rate_hz, output.channels, engine.rate_hz(), engine.layout()),
            (44_100, 4, RATE, Layout::Stereo)
        );
        assert_eq!(news(&engine), ["pulseaudio:other"]);
    });
}

#[test]
fn with_no_device_at_first_it_keeps_time_says_so_once_and_then_follows_the_default() {
    isolated(|| {
        assert_eq!(Output::devices(), []);
        let engine = start(Output::default());
        assert!(engine.output().unwrap().problem.unwrap().contains("sound device"));
        engine.post("hum").unwrap();
        wait_for("a few retries", || engine.frame().0 > 24_000);
        assert_eq!(news(&engine), ["lost"]);

        let headset = Sink { name: "headset", rate_hz: 48_000, channels: 1, format: "s16le" };
        let _server = pulse::server(&[STEREO, headset]);
        Recorder::start(STEREO).hear(1000);
        assert!(pactl(&["set-default-sink", "headset"]));
        wait_for("the new default", || engine.output().unwrap().channels == 1);
        let samples = Recorder::start(headset).hear(4000).samples;
        assert!(samples.iter().filter(|&&sample| (sample - 0.5).abs() < 1e-3).count() > 2000);
        assert_eq!(news(&engine), ["pulseaudio:nul", "pulseaudio:headset"]);
    });
}

#[test]
fn a_device_is_chosen_by_name_and_sets_the_engines_rate_and_layout() {
    isolated(|| {
        let quad = Sink { name: "quad_room", rate_hz: 44_100, channels: 4, format: "s16le" };
        let _server = pulse::server(&[STEREO, quad]);
        let listed: Vec<_> = Output::devices()
            .into_iter()
            .map(|device| (device.id, device.default, device.channels))
            .collect();
        assert_eq!(
            listed,
            [("pulseaudio:nul".to_owned(), true, 2), ("pulseaudio:quad_room".to_owned(), false, 4)]
        );
        let engine = start(Output::device("QUAD"));
        assert_eq!((engine.rate_hz(), engine.layout()), (44_100, Layout::Quad));
        assert_eq!(start(Output::device("pulseaudio:nul").rate_hz(96_000)).output().unwrap().rate_hz, 96_000);
        for (name, cause) in [("hdmi", "no sound device `hdmi`"), ("pulseaudio:", "more than one")] {
            let problem = start(Output::device(name)).output().unwrap().problem.unwrap_or_default();
            assert!(problem.contains(cause), "{problem}");
        }
    });
}

#[test]
fn a_server_that_will_not_connect_is_named() {
    isolated(|| {
        // Killed, it leaves its socket behind.
        drop(pulse::server(&[STEREO]));
        let problem = start(Output::default()).output().unwrap().problem.unwrap();
        assert!(problem.contains("pulseaudio would not connect"), "{problem}");
    });
}

#[test]
fn a_server_that_hangs_costs_an_xrun_and_holds_up_neither_time_nor_shutdown() {
    isolated(|| {
        let server = pulse::server(&[STEREO]);
        let engine = start(Output::default());
        server.signal("STOP");
        let stopped_at = engine.frame();
        wait_for("time to pass", || engine.frame() > stopped_at + 24_000);
        server.signal("CONT");
        wait_for("the xrun", || engine.output().unwrap().xruns > 0 && is_playing(&engine));

        server.signal("STOP");
        wait_for("the loss", || !is_playing(&engine));
        let closing = Instant::now();
        drop(engine);
        println!("shutdown took {:?}", closing.elapsed());
        assert!(closing.elapsed() < Duration::from_secs(10), "it waited for the server");
    });
}

#[test]
fn latency_is_found_through_a_monitor_and_silence_gives_no_figure() {
    isolated(|| {
        let _server = pulse::server(&[STEREO, Sink { name: "unplugged", ..STEREO }]);
        let (mut player, mut log) = EnginePlayer::start(Output::default().buffer_frames(2048), 8).unwrap();
        let report = latency::measure(&mut player, &mut log, Some("nul.monitor"), 8, &mut || true).unwrap();
        assert_eq!(report.heard + report.unheard, 8);
        assert!(report.post_to_capture_ms.median > report.post_to_callback_ms.median, "{report:?}");
        let error =
            latency::measure(&mut player, &mut log, Some("unplugged.monitor"), 1, &mut || true).unwrap_err();
        assert!(error.to_string().contains("heard nothing"), "{error}");
    });
}

/// Two seconds, or as many as `CUEWIRE_STREAM_SECONDS` says. Only then must a busy machine keep up.
#[test]
fn sixty_four_streams_play_through_a_device() {
    isolated(|| {
        let asked =
            std::env::var("CUEWIRE_STREAM_SECONDS").ok().map(|seconds| seconds.parse::<usize>().unwrap());
        let (seconds, folder) = (asked.unwrap_or(2), tempfile::tempdir().unwrap());
        let mut text = String::new();
        for stream in 0..64 {
            let path = folder.path().join(format!("{stream}.wav"));
            let mut wav = WavWriter::create(path, RATE, Layout::Mono, WavFormat::Int16).unwrap();
            let second = sine(f64::from(100 + 10 * stream), 0.01, RATE as usize);
            (0..seconds + 1).for_each(|_| wav.write(&second).unwrap());
            wav.finish().unwrap();
            text += &format!("events.s{stream} = {{ play = '{stream}.wav', stream = true }}\n");
        }
        let bank = Bank::builder().text(folder.path().join("bank.toml"), text).build().unwrap();
        let _server = pulse::server(&[STEREO]);
        let recorder = Recorder::start(STEREO);
        let engine = Engine::builder(bank).output(Output::default().buffer_frames(1024)).start().unwrap();
        let began = engine.frame();
        for stream in 0..64 {
            engine.post(&format!("s{stream}")).unwrap();
        }
        for second in 1..=seconds as u64 {
            wait_for("another second", || engine.frame() > began + second * u64::from(RATE));
        }
        let (status, output, samples) =
            (engine.status(), engine.output().unwrap(), recorder.recording().samples);
        println!("{seconds} s: {} stream underruns, {} xruns", status.stream_underruns, output.xruns);
        // Sixty-four tones at 0.01, each at 1 / √2 in a channel, come to 0.04.
        let level = crate::support::rms(&samples[samples.len() - RATE as usize..]);
        assert!(
            level > 0.02 && (asked.is_none() || (level - 0.04).abs() < 0.001 && status.stream_underruns == 0),
            "{level}"
        );
    });
}

#[test]
fn a_suspended_output_lets_go_of_the_server_and_comes_back_in_time() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let (recorder, engine) = (Recorder::start(STEREO), start(Output::default()));
        engine.post("hum").unwrap();
        let is_heard = || recorder.recording().samples.last().is_some_and(|&sample| sample > 0.1);
        let streams = || pulse::ask(&["list", "short", "sink-inputs"]).lines().count();
        for _ in 0..2 {
            wait_for("sound", || is_heard() && is_playing(&engine));
            assert_eq!(streams(), 1);
            engine.suspend_output();
            assert!(!is_playing(&engine));
            wait_for("silence", || !is_heard() && streams() == 0);
            let frame = engine.frame();
            wait_for("time to pass", || engine.frame() > frame + 4800);
            engine.resume_output();
        }
        wait_for("sound", is_heard);
        assert_eq!(news(&engine), [""; 0]);
    });
}

#[test]
fn the_volume_that_the_player_gave_the_game_is_kept() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        assert!(pactl(&["load-module", "module-stream-restore"]));
        let engine = start(Output::default());
        let streams = pulse::ask(&["list", "short", "sink-inputs"]);
        assert!(pactl(&["set-sink-input-volume", streams.split_whitespace().next().unwrap(), "37%"]));
        drop(engine);
        let _engine = start(Output::default());
        assert!(pulse::ask(&["list", "sink-inputs"]).contains(" 37% "));
    });
}

#[cfg(feature = "net")]
#[test]
fn a_capture_device_is_heard_on_another_machine() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let room = start(Output::default());
        let bank = crate::support::bank("events.chat.play = '@live'");
        let talker = Engine::builder(bank.clone()).inert().unwrap();
        let listener = Engine::builder(bank).output(Output::null()).start().unwrap();
        let address = listener.host(cuewire::HostOptions::listen("127.0.0.1:0")).unwrap().unwrap();
        talker.join(cuewire::JoinOptions::connect(address)).unwrap();
        let chat = || talker.event("chat").to(cuewire::Audience::All);
        assert!(
            chat()
                .post_input(Some("no such microphone"))
                .unwrap_err()
                .to_string()
                .contains("no such microphone")
        );

        let _voice = chat().post_input(Some("nul.monitor")).unwrap();
        wait_for("the sine", || {
            room.post("sine").unwrap();
            std::thread::sleep(Duration::from_millis(200));
            room.stop(cuewire::Plays::All).unwrap();
            listener.meter("master").unwrap().peak.0 > -20.0
        });
    });
}
