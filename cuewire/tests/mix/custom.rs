use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cuewire::BusEffect;

use crate::effects::through;
use crate::rig::*;

/// Maps every sample, and counts its blocks.
struct Map {
    map: fn(f32) -> f32,
    memory_seconds: f32,
    blocks: Arc<AtomicUsize>,
}

impl BusEffect for Map {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        self.blocks.fetch_add(1, Relaxed);
        channels
            .iter_mut()
            .flat_map(|channel| channel.iter_mut())
            .for_each(|sample| *sample = (self.map)(*sample));
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }
}

fn rig(bank: &str, map: fn(f32) -> f32, memory_seconds: f32, events: &[&str]) -> (Rig, Arc<AtomicUsize>) {
    let blocks = Arc::<AtomicUsize>::default();
    let counter = Arc::clone(&blocks);
    let builder =
        builder(bank).effect("mine", move |_| Map { map, memory_seconds, blocks: Arc::clone(&counter) });
    (Rig::of(builder, events), blocks)
}

const MINE: &str = "type = 'custom', name = 'mine'";

#[test]
fn the_games_effect_runs_before_the_fader_and_only_while_there_is_sound() {
    let bank = through(MINE, "click") + "\nbuses.fx.volume_db = -20";
    let (mut rig, blocks) = rig(&bank, |sample| sample.min(0.25), 0.01, &[]);
    rig.render(RATE);
    assert_eq!(blocks.load(Relaxed), 0);
    rig.post("a").unwrap();
    assert_near(rig.render(RATE)[0], 0.025, 1e-7);
    // The click's block, and four that cover 0.01 s.
    assert_eq!(blocks.load(Relaxed), 5);
}

#[test]
fn an_effect_with_endless_memory_sounds_with_no_input() {
    let (mut rig, _) = rig(&through(MINE, "click"), |_| 0.25, f32::INFINITY, &[]);
    assert_eq!(rig.render(1000), [0.25; 1000]);
}

#[test]
fn a_fault_silences_its_own_bus_and_nothing_else() {
    let bank = through(MINE, "half")
        + "\nbuses.master.effects = [{ type = 'eq', frequency_hz = 100, gain_db = 0 }]
           events.b = { play = 'eighth', loop = true }";
    let faults: [fn(f32) -> f32; 3] = [|_| f32::NAN, |_| f32::NEG_INFINITY, |_| f32::MAX];
    for fault in faults {
        let (mut rig, _) = rig(&bank, fault, 0.0, &["a", "b"]);
        assert_eq!(rig.render(1280), [0.125; 1280]);
        assert_eq!(["fx", "master"].map(|bus| rig.meter(bus).unwrap().faults), [10, 0]);
    }
}

#[test]
fn the_master_skips_a_faulty_effect() {
    let bank = format!("buses.master.effects = [{{ {MINE} }}]\nevents.a = {{ play = 'half', loop = true }}");
    assert_eq!(rig(&bank, |_| f32::NAN, 0.0, &["a"]).0.render(500), [0.5; 500]);
}

#[test]
fn an_effect_that_is_not_registered_is_named() {
    let message = builder(&through(MINE, "half")).offline().unwrap_err().to_string();
    assert!(message.contains("`fx`") && message.contains("`mine`"), "{message}");
}
