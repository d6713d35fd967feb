//! Sound goes on after a panic on the audio thread, and the game is told.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use cuewire::internal::OscClient;
use cuewire::{BusEffect, Engine, Layout, Notice, OscListener};
use cuewire_audio_core::{Ports, Renderer, Setup};
use cuewire_dsp::mix::Simd;
use cuewire_dsp::{Decibels, Feed, Frame, LoopRegion, Pcm, SampleRate, Samples};
use cuewire_model::bank::{ClipIndex, NodeKind};
use cuewire_model::command::{Command, Plays, Post, Timed, When};
use cuewire_model::notice::{self, Happened};
use cuewire_model::rollback::{Edit, EntryId};
use cuewire_model::{Capacities, EmitterId, Handle, Id};

use crate::support::{RATE, assert_close, bank, ramp};

const SECOND: usize = RATE as usize;

/// With no hook, which would print each.
fn fail() -> ! {
    std::panic::resume_unwind(Box::new("out of tune"))
}

/// Halves its input, and spoils it and panics in these of its calls.
struct Faulty(Range<usize>, Arc<AtomicUsize>);

impl BusEffect for Faulty {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        channels[0].iter_mut().for_each(|sample| *sample *= 0.5);
        if self.0.contains(&self.1.fetch_add(1, Relaxed)) {
            fail();
        }
    }
}

fn with_effect(faults: Range<usize>) -> (Engine, cuewire::Renderer, Arc<AtomicUsize>) {
    let text = "buses.fx.effects = [{ type = 'custom', name = 'faulty' }]
        events.hum = { play = 'half', loop = true, bus = 'fx' }";
    let calls = Arc::<AtomicUsize>::default();
    let counter = Arc::clone(&calls);
    let builder = Engine::builder(bank(text)).layout(Layout::Mono);
    let (engine, renderer) =
        builder.effect("faulty", move |_| Faulty(faults.clone(), counter.clone())).build().unwrap();
    engine.post("hum").unwrap();
    (engine, renderer, calls)
}

#[test]
fn an_effect_that_panics_is_bypassed_and_comes_back_and_the_game_and_osc_are_told() {
    let (engine, mut renderer, _) = with_effect(10..11);
    let server = OscListener::new().udp(([127, 0, 0, 1], 0).into()).unwrap().serve(&engine).unwrap();
    let (mut client, patience) = (OscClient::at_udp(server.udp().unwrap()).unwrap(), Duration::from_secs(30));
    client.ask("/subscribe", &["notices"], patience).unwrap().unwrap();
    let mut out = vec![0.0; SECOND];
    renderer.render(&mut out);
    assert_eq!([out[1279], out[1280], out[SECOND - 1]], [0.25, 0.5, 0.25]);

    let words = "effect 1 of bus `fx` panicked: out of tune; it is bypassed for a while";
    let mut notices = std::iter::from_fn(|| engine.next_notice());
    assert!(
        notices.any(|notice| matches!(notice, Notice::AudioPanicked { message, .. } if message == words))
    );
    let news = std::iter::repeat_with(|| client.next_news(patience).unwrap());
    assert_eq!({ news }.find(|news| news["notice"] == "audio_panicked").unwrap()["message"], words);
}

#[test]
fn one_that_always_panics_is_tried_ever_less_often() {
    let (_engine, mut renderer, calls) = with_effect(0..usize::MAX);
    let mut out = vec![0.0; 10 * SECOND];
    renderer.render(&mut out);
    // Six rests, from 32 cells to 1,024, are over within these 3,750.
    assert_eq!(calls.load(Relaxed), 7);
    assert!(out.iter().all(|&sample| sample == 0.5));
}

/// The source of the clip `sine`, which is silent.
struct FaultyFeed {
    on_read: Range<usize>,
    reads: usize,
    in_every_cell: Arc<AtomicBool>,
}

impl Feed for FaultyFeed {
    fn begin_cell(&mut self) {
        if self.in_every_cell.load(Relaxed) {
            fail();
        }
    }

    fn prepare(&mut self, _: &Arc<Pcm>, _: Option<LoopRegion>, _: i64, _: usize) -> bool {
        true
    }

    fn read(&mut self, _: &Pcm, _: usize, _: u64, out: &mut [f32]) {
        out.fill(0.0);
        self.reads += 1;
        if self.on_read.contains(&self.reads) {
            fail();
        }
    }
}

/// The audio thread alone, with faults that no game could give it. `music` plays on an emitter, as play 1.
struct Core {
    ports: Ports,
    renderer: Renderer,
    feed_fails: Arc<AtomicBool>,
}

impl Core {
    fn new(on_read: Range<usize>) -> Self {
        let text = "events.music = { play = 'ramp', loop = true }
            events.hum = { play = 'half', loop = true }
            events.fed = { play = 'sine', loop = true }
            events.wrecked.play = 'click'
            events.wrecked_later.actions = [{ play = 'click', delay = 0.1 }]";
        let mut compiled = cuewire_model::bank::Bank::clone(bank(text).compiled());
        let place = |name| compiled.clips.iter().position(|clip| clip.name == name).unwrap();
        let (fed, lost) = (place("sine"), place("click"));
        let pcm = compiled.clips[fed].pcm.take().unwrap();
        let (rate, speakers, frames) = (pcm.rate, pcm.speakers, pcm.frames);
        compiled.clips[fed].pcm =
            Some(Arc::new(Pcm { rate, speakers, frames, samples: Samples::External(Arc::new(())) }));
        for node in &mut compiled.nodes {
            if matches!(node.kind, NodeKind::Clip(clip) if clip.0 as usize == lost) {
                node.kind = NodeKind::Clip(ClipIndex(999));
            }
        }

        let capacities = Capacities::for_voices(8);
        let setup = Setup { rate, layout: Layout::Mono, capacities, start: Frame(0), simd: Simd::best() };
        assert_eq!(rate, SampleRate(RATE));
        let feed_fails = Arc::<AtomicBool>::default();
        let feed = Box::new(FaultyFeed { on_read, reads: 0, in_every_cell: Arc::clone(&feed_fails) });
        let (ports, mut renderer) =
            cuewire_audio_core::build(setup, Arc::new(compiled), &Default::default(), feed).unwrap();
        renderer.survive_panics();
        let mut core = Self { ports, renderer, feed_fails };
        let music = Post { emitter: Some(EmitterId(5)), ..Post::new(Handle(1), Id::of("music"), 0) };
        core.send(When::Now, Command::Post(music));
        core
    }

    fn send(&mut self, when: When, command: Command) {
        self.ports.game.send(Timed { when, command }).unwrap();
    }

    fn post(&mut self, handle: u64, event: &str) {
        self.send(When::Now, Command::Post(Post::new(Handle(handle), Id::of(event), 0)));
    }

    /// Renders a second, whose second half must be the music, where it belongs, at this gain.
    #[track_caller]
    fn expect_music(&mut self, gain: f32) {
        let mut out = vec![0.0; SECOND];
        self.renderer.render(&mut out);
        let music: Vec<_> = ramp(SECOND).iter().map(|sample| sample * gain).collect();
        assert_close(&out[SECOND / 2..], &music[SECOND / 2..], 1e-6);
    }

    fn panics(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.ports.panics.pop().ok()).collect()
    }

    /// The plays that have ended, in order.
    fn ended(&mut self) -> Vec<u64> {
        let end = |notice| match notice {
            notice::Notice::Play { handle, what: Happened::Finished(_) | Happened::Refused(_), .. } => {
                Some(handle.0)
            }
            _ => None,
        };
        std::iter::from_fn(|| self.ports.notices.pop().ok()).filter_map(end).collect()
    }
}

#[test]
fn after_a_panic_in_the_mixer_loops_return_in_phase_with_their_settings_and_what_was_scheduled() {
    let mut core = Core::new(20..21);
    core.post(2, "fed");
    core.post(3, "hum");
    core.send(When::Now, Command::Pause(Plays::Handle(Handle(3))));
    core.send(When::Now, Command::SetVolume { handle: Handle(1), volume: Decibels(-20.0), fade: 0.0 });
    core.send(When::Frame(Frame(50_000)), Command::Stop { plays: Plays::Emitter(EmitterId(5)), fade: 0.0 });
    let later = Post::new(Handle(4), Id::of("hum"), 0);
    core.send(When::Frame(Frame(60_000)), Command::Post(later));
    core.expect_music(0.1);
    assert_eq!(core.panics(), ["the audio thread panicked: out of tune; the plays go on"]);
    assert_eq!(core.ended(), [0; 0]);

    core.send(When::Frame(Frame(70_000)), Command::Resume(Plays::Handle(Handle(3))));
    let mut out = vec![0.0; SECOND];
    core.renderer.render(&mut out);
    assert_eq!([out[59_999 - SECOND], out[60_000 - SECOND], out[SECOND - 1]], [0.0, 0.5, 1.0]);
    assert_eq!(core.ended(), [1]);
}

#[test]
fn a_play_that_panics_again_is_stopped_and_no_other() {
    for event in ["fed", "wrecked_later"] {
        let mut core = Core::new(20..usize::MAX);
        core.post(2, event);
        core.expect_music(1.0);
        let panics = core.panics();
        assert!(panics.len() == 2 && panics[1].contains("the play that causes it is stopped"), "{panics:?}");
        assert_eq!((core.ended(), core.ports.status.counts().plays), (vec![2], 1));
    }
}

#[test]
fn a_post_that_panics_is_stopped_and_the_commands_round_it_are_carried_out_once_with_or_without_rollback() {
    for has_ticks in [false, true] {
        let mut core = Core::new(0..0);
        core.post(3, "hum");
        core.renderer.render(&mut vec![0.0; SECOND]);
        if has_ticks {
            core.ports.rollback.prepare(&Default::default());
            core.send(When::Now, Command::Rollback(Edit::Tick(EntryId(1))));
        }
        core.post(4, "no_such_event");
        core.post(2, "wrecked");
        core.send(When::Now, Command::Stop { plays: Plays::Handle(Handle(3)), fade: 0.0 });
        core.expect_music(1.0);
        assert_eq!((core.panics().len(), core.ended()), (2, vec![4, 3, 2]));
    }
}

#[test]
fn a_feed_that_always_panics_silences_no_loaded_clip_and_is_tried_ever_less_often() {
    let mut core = Core::new(0..0);
    core.feed_fails.store(true, Relaxed);
    core.expect_music(1.0);
    // Eight rests, from 1 cell to 128, are over within these 375.
    assert_eq!(core.panics().len(), 9);
}
