use std::convert::Infallible;

use cuewire::{KiraEffect, Layout};
use kira::backend::{Backend, Renderer};
use kira::effect::EffectBuilder;
use kira::effect::volume_control::VolumeControlBuilder;
use kira::{AudioManager, AudioManagerSettings};

use crate::effects::through;
use crate::rig::*;

struct Pulled(Option<Renderer>);

impl Backend for Pulled {
    type Settings = u32;
    type Error = Infallible;

    fn setup(rate_hz: u32, _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), rate_hz))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

fn pull(manager: &mut AudioManager<Pulled>, frames: usize) -> Vec<f32> {
    let (renderer, mut out) = (manager.backend_mut().0.as_mut().unwrap(), vec![0.0; 2 * frames]);
    renderer.on_start_processing();
    renderer.process(&mut out, 2);
    out
}

fn tone() -> Rig {
    Rig::of(builder("events.a = { play = 'tone1000', loop = true }").layout(Layout::Stereo), &["a"])
}

fn manager(rate_hz: u32) -> AudioManager<Pulled> {
    AudioManager::new(AudioManagerSettings { backend_settings: rate_hz, ..Default::default() }).unwrap()
}

#[test]
fn an_engine_passes_through_kira_bit_for_bit_and_ends_when_it_is_dropped() {
    let (mut manager, Rig { engine, renderer }) = (manager(48_000), tone());
    manager.play(renderer).unwrap();
    assert_eq!(pull(&mut manager, 1000), tone().render(1000));
    drop(engine);
    let ending = pull(&mut manager, 1000);
    assert!(peak(&ending[..100]) > 0.3 && peak(&ending[512..]) == 0.0);
    pull(&mut manager, 1);
    assert_eq!(manager.main_track().num_sounds(), 0);
}

#[test]
fn at_another_rate_it_keeps_its_pitch() {
    for rate_hz in [22_050, 44_100, 96_000] {
        let (mut manager, Rig { engine: _engine, renderer }) = (manager(rate_hz), tone());
        manager.play(renderer).unwrap();
        pull(&mut manager, 777);
        let left: Vec<_> = pull(&mut manager, rate_hz as usize).into_iter().step_by(2).collect();
        let cycles = left.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert_near(cycles as f32, 1000.0, 1.0);
        assert_near(rms_db(&left), -12.04, 0.01);
    }
}

#[test]
fn any_kira_effect_sits_on_a_bus() {
    let builder = builder(&through("type = 'custom', name = 'trim'", "half"))
        .effect("trim", |setup| KiraEffect::new(setup, || VolumeControlBuilder::new(20.0).build().0));
    assert_near(Rig::of(builder, &["a"]).render(1)[0], 5.0, 1e-5);
}
