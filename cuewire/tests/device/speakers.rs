//! Each channel of a surround clip reaches its own speaker.

use cuewire::{Bank, Engine, EngineBuilder, Layout, Output};

use crate::pulse::{self, Recorder, STEREO, Sink, folder, isolated, plug_in};
use crate::support::RATE;
use crate::wait_for;

/// A level for each channel of 5.1 in WAV's order, which tells them apart.
const LEVELS: [f32; 6] = [0.0625, 0.125, 0.1875, 0.25, 0.3125, 0.375];
const ALSA_ORDER: &str = "front-left,front-right,rear-left,rear-right,front-center,lfe";

fn builder(device: &str) -> EngineBuilder {
    let bank = Bank::builder().text("bank.toml", "events.all = { play = 'all', loop = true }");
    let bank = bank.clip("all", RATE, 6, &LEVELS.repeat(4800)).build().unwrap();
    Engine::builder(bank).output(Output::device(device).buffer_frames(2048))
}

/// Plays on a new sink with these speakers, which must get these of the clip's channels.
#[track_caller]
fn expect(builder: EngineBuilder, speakers: &str, channels: [usize; 6]) {
    let module = plug_in("room", &format!("channels=6 channel_map={speakers}"));
    let room = Sink { name: "room", channels: 6, ..STEREO };
    let recorder = Recorder::with_options(room, &[&format!("--channel-map={speakers}")]);
    let engine = builder.start().unwrap();
    assert_eq!(engine.layout(), Layout::Surround51, "{:?}", engine.output());
    engine.post("all").unwrap();
    recorder.hear(4800);
    let mut heard = Vec::new();
    wait_for("a frame that is no xrun", || {
        heard = recorder.recording().latest;
        heard[0] != 0.0
    });
    crate::support::assert_close(&heard, &channels.map(|channel| LEVELS[channel]), 1e-4);
    drop((engine, recorder));
    pulse::ask(&["unload-module", &module]);
}

#[test]
fn on_pulse_whatever_the_order_and_whether_the_surrounds_are_rear_or_side() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        expect(builder("room"), ALSA_ORDER, [0, 1, 4, 5, 2, 3]);
        expect(
            builder("room"),
            "lfe,side-right,side-left,front-center,front-left,front-right",
            [3, 5, 4, 2, 0, 1],
        );
    });
}

/// ALSA's plug-in for PulseAudio stands for a card, and passes its six channels on in ALSA's usual order.
#[test]
fn on_alsa_by_the_devices_map_or_else_the_games_layout() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        let configure = |slave: &str| {
            let text = format!(
                "pcm.card {{ type pulse device room }}\npcm.default {{ type plug slave.pcm {slave} }}"
            );
            std::fs::write(folder().join("alsa.conf"), text).unwrap();
        };
        configure("card");
        expect(builder("alsa").layout(Layout::Surround51), ALSA_ORDER, [0, 1, 4, 5, 2, 3]);

        let straight: String = (0..6).map(|channel| format!("ttable.{channel}.{channel} 1 ")).collect();
        let card = "{ type plug slave.pcm card }";
        let map = "chmap [\"FL,FR,LFE,FC,RL,RR\"]";
        configure(&format!("{{ type route slave {{ pcm {card} channels 6 }} {straight} {map} }}"));
        expect(builder("alsa"), ALSA_ORDER, [0, 1, 3, 2, 4, 5]);
    });
}
