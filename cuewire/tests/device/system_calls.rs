//! The render callback makes no system call, as `strace` sees it.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use cuewire::{
    Audience, Bank, BusEffect, Engine, HostOptions, JoinOptions, Layout, LiveFormat, Origin, Renderer, Room,
    WavFormat, WavWriter,
};

use crate::support::{RATE, peak, sine};

const TRACED: &str = "CUEWIRE_TEST_TRACED";
const BLOCKS: usize = 300;
const BANK: &str = "
buses.hall.effects = [{ type = 'reverb' }, { type = 'compressor', threshold_db = -20 }, { type = 'custom', name = 'yield' }]
events.music = { play = 'long.wav', stream = true, loop = true, sync = 'locked', bus = 'hall' }
events.rain = { play = 'long.wav', stream = true, loop = true, bus = 'hall' }
events.shot = { play = 'short.wav', vary_cents = 300, range = [1, 40], sends_db.hall = -6 }
events.chat.play = '@live'
";

/// Makes a system call while it is told to, which shows that the check can fail.
struct Yield(Arc<AtomicBool>);

impl BusEffect for Yield {
    fn process(&mut self, _: &mut [&mut [f32]]) {
        if self.0.load(Relaxed) {
            thread::yield_now();
        }
    }
}

/// Puts a line in the trace on either side of `work`.
fn marked(name: &'static str, work: impl FnOnce()) {
    black_box(Path::new(name).exists());
    work();
    black_box(Path::new("marker-end").exists());
}

fn call_back(mut renderer: Renderer, misbehaves: &AtomicBool) -> Renderer {
    let (mut block, mut loudest) = ([0.0; 512], 0.0_f32);
    marked("marker-clock", || _ = black_box(Instant::now()));
    for _ in 0..BLOCKS {
        marked("marker-render", || renderer.render(&mut block));
        loudest = loudest.max(peak(&block));
        thread::sleep(Duration::from_millis(5));
    }
    misbehaves.store(true, Relaxed);
    marked("marker-control", || renderer.render(&mut block));
    assert!(loudest > 0.01);
    renderer
}

/// An engine that streams, records, reloads, and hears a session and a live source, in the current folder.
fn play_a_busy_game() -> cuewire::Result<()> {
    for (name, frames) in [("long.wav", 4 * RATE), ("short.wav", RATE / 4)] {
        let mut wav = WavWriter::create(name, 44_100, Layout::Mono, WavFormat::Int16)?;
        wav.write(&sine(440.0, 0.1, frames as usize)).and_then(|()| wav.finish())?;
    }
    let (bank, misbehaves) = (Bank::builder().text("bank.toml", BANK).build()?, Arc::<AtomicBool>::default());
    let (server, flag) = (Engine::builder(bank.clone()).inert()?, Arc::clone(&misbehaves));
    let address = server.host(HostOptions::listen("127.0.0.1:0"))?.unwrap();
    server.event("music").post_loop()?;
    let builder = Engine::builder(bank).effect("yield", move |_| Yield(Arc::clone(&flag)));
    let (engine, renderer) = builder.record("game.cwr").build()?;
    engine.join(JoinOptions::connect(address))?;
    crate::wait_for("the session", || engine.session_status().loops == 1);
    engine.set_room("hall", Room::sphere([0.0; 3], 9.0).ambience("rain"))?;
    let mut chat = engine.event("chat").post_live(LiveFormat::new(16_000, 1))?;

    let (audio, mut heard_the_server) = (thread::spawn(move || call_back(renderer, &misbehaves)), false);
    for frame in (0_u16..).take_while(|_| !audio.is_finished()) {
        let place = [f32::from(frame % 20), 0.0, -2.0];
        engine.set_listener(place)?;
        engine.event("shot").position(place).to(Audience::All).post()?;
        server.event("shot").position([1.0; 3]).to(Audience::All).post()?;
        chat.push(&[0.1; 160])?;
        if frame % 40 == 0 {
            engine.reload_banks()?;
        }
        heard_the_server |=
            engine.status().recent_posts.iter().any(|post| post.origin == Origin::Network && post.heard);
        thread::sleep(Duration::from_millis(10));
    }
    assert!(audio.join().is_ok() && heard_the_server);
    engine.finish_recording()
}

/// The calls that the thread made inside each stretch of that name.
fn stretches<'a>(trace: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let inside =
        |rest: &'a str| rest.lines().skip(1).take_while(|line| !line.contains("marker-end")).collect();
    trace.split(name).skip(1).map(inside).collect()
}

#[test]
fn a_busy_engine_renders_without_a_system_call() {
    if env::var_os(TRACED).is_some() {
        return play_a_busy_game().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let run = Command::new("strace")
        .args(["-ff", "-o", "trace"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env(TRACED, "1")
        .current_dir(&folder)
        .output()
        .expect("this test needs the package strace");
    let [said, complained] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(
        !complained.contains("PTRACE_TRACEME"),
        "this test needs a system that allows tracing: {complained}"
    );
    assert!(run.status.success(), "{said}{complained}");

    // Each thread has a file of its own.
    let mut traces =
        fs::read_dir(&folder).unwrap().filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    let trace = traces.find(|trace| trace.contains("marker-render")).unwrap();
    // A few virtual machines have no clock that can be read without the kernel.
    let clock_is_a_call = !stretches(&trace, "marker-clock")[0].is_empty();
    let renders = stretches(&trace, "marker-render");
    let calls: Vec<_> = renders
        .iter()
        .flatten()
        .filter(|call| !(clock_is_a_call && call.starts_with("clock_gettime")))
        .collect();
    assert!(renders.len() == BLOCKS && calls.is_empty(), "{calls:#?}");
    assert!(stretches(&trace, "marker-control")[0].iter().any(|call| call.starts_with("sched_yield")));
}
