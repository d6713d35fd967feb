//! Sound returns after what happens on a real machine.

use std::process::Command;
use std::time::Instant;

use cuewire::{Engine, Output};

use crate::on_pulse::{is_playing, news, start};
use crate::pulse::{self, Recorder, STEREO, Sink, ask, folder, isolated, isolated_with, plug_in};
use crate::support::RATE;
use crate::wait_for;

const USB: Sink = Sink { name: "usb", ..STEREO };

fn humming(output: Output) -> Engine {
    let engine = start(output);
    engine.post("hum").unwrap();
    engine
}

#[test]
fn sound_returns_with_the_last_sink_whether_or_not_a_dummy_stood_in() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let engine = humming(Output::default());
        ask(&["unload-module", "module-null-sink"]);
        wait_for("the loss", || !is_playing(&engine));
        let usb = plug_in("usb", "");
        Recorder::start(USB).hear(1000);
        wait_for("the return", || is_playing(&engine));
        assert_eq!(news(&engine), ["lost", "pulseaudio:usb"]);

        ask(&["load-module", "module-always-sink"]);
        ask(&["unload-module", &usb]);
        wait_for("the dummy", || engine.output().unwrap().name == "pulseaudio:auto_null");
        plug_in("usb", "");
        Recorder::start(USB).hear(1000);
        wait_for("the return", || engine.output().unwrap().name == "pulseaudio:usb");
    });
}

#[test]
fn a_named_device_that_is_unplugged_is_reported_and_no_other_plays_for_it() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let usb = plug_in("usb", "");
        let (speakers, engine) = (Recorder::start(STEREO), humming(Output::device("usb")));
        Recorder::start(USB).hear(1000);
        ask(&["unload-module", &usb]);
        wait_for("the cause", || {
            engine.output().unwrap().problem.is_some_and(|cause| cause.contains("`usb`"))
        });
        plug_in("usb", "");
        Recorder::start(USB).hear(1000);
        wait_for("the return", || is_playing(&engine));
        assert_eq!(news(&engine), ["lost", "pulseaudio:usb"]);
        assert!(speakers.recording().samples.iter().all(|&sample| sample == 0.0));
    });
}

#[test]
fn a_bare_path_reaches_the_server_whose_mixer_shows_the_game_and_can_move_it() {
    isolated_with("", || {
        let _server = pulse::server(&[STEREO, USB]);
        let engine = humming(Output::default());
        let (program, streams) = (std::env::current_exe().unwrap(), ask(&["list", "sink-inputs"]));
        assert!(
            streams.contains(&format!("application.name = {:?}", program.file_name().unwrap())),
            "{streams}"
        );
        let stream = ask(&["list", "short", "sink-inputs"]);
        ask(&["move-sink-input", stream.split_whitespace().next().unwrap(), "usb"]);
        // For longer than it takes to look at the default again.
        Recorder::start(USB).hear(60_000);
        assert_eq!(news(&engine), ["pulseaudio:usb"]);
    });
}

#[test]
#[expect(unsafe_code, reason = "a handler and a signal for each thread have no safe calls")]
fn signals_that_the_game_handles_interrupt_nothing() {
    extern "C" fn handle(_: i32) {}
    isolated(|| {
        // SAFETY: zeros are a valid action, with no `SA_RESTART`, and the handler does nothing.
        unsafe {
            let action = libc::sigaction { sa_sigaction: handle as *const () as usize, ..std::mem::zeroed() };
            libc::sigaction(libc::SIGUSR1, &action, std::ptr::null_mut());
        }
        let _server = pulse::server(&[STEREO]);
        std::fs::write(folder().join("alsa.conf"), "pcm.default { type pulse }").unwrap();
        for host in ["pulseaudio", "alsa"] {
            let engine = humming(Output::device(host));
            let until = engine.frame() + 12_000;
            wait_for("a quarter of a second", || {
                for task in std::fs::read_dir("/proc/self/task").unwrap() {
                    let thread: i32 = task.unwrap().file_name().to_str().unwrap().parse().unwrap();
                    // SAFETY: it takes only numbers, and reaches only this process.
                    unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), thread, libc::SIGUSR1) };
                }
                engine.frame() > until
            });
            Recorder::start(STEREO).hear(12_000);
            assert_eq!(news(&engine), [""; 0], "{host}");
        }
    });
}

/// The clock counts the time for which a process is stopped, as some count a suspend.
#[test]
fn the_time_of_a_suspend_is_not_rendered_before_sound_returns() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let engines = [humming(Output::default()), humming(Output::null())];
        let (began, before) = (Instant::now(), engines.each_ref().map(Engine::frame));
        let own = std::process::id();
        let suspend = format!("kill -STOP {own}; sleep 2; kill -CONT {own}");
        assert!(Command::new("sh").args(["-c", &suspend]).status().unwrap().success());
        let woke = Instant::now();
        Recorder::start(STEREO).hear(12_000);
        println!("a quarter of a second had been heard {:.0?} after waking", woke.elapsed());
        for (engine, before) in engines.iter().zip(before) {
            let rendered = (engine.frame() - before) as f64 / f64::from(RATE);
            assert!(rendered > 0.0 && rendered < began.elapsed().as_secs_f64() - 1.5, "{rendered}");
        }
    });
}

#[test]
fn a_broken_alsa_configuration_is_a_cause_and_no_panic() {
    isolated(|| {
        std::fs::write(folder().join("alsa.conf"), "pcm.default { type").unwrap();
        assert_eq!(Output::devices(), []);
        let engine = humming(Output::default());
        let problem = engine.output().unwrap().problem.unwrap();
        assert!(problem.contains("alsa would not connect"), "{problem}");
        let _server = pulse::server(&[STEREO]);
        Recorder::start(STEREO).hear(1000);
    });
}
