//! A game that already uses kira adds Cuewire as one more sound, and puts kira's reverb on a Cuewire bus.
//!
//! `cargo run -p cuewire --features kira --example inside_kira`

use cuewire::{Bank, Engine, KiraEffect};
use kira::backend::mock::{MockBackend, MockBackendSettings};
use kira::effect::EffectBuilder;
use kira::effect::reverb::ReverbBuilder;
use kira::{AudioManager, AudioManagerSettings};

const BANK: &str = r#"
[buses.cave]
effects = [{ type = "custom", name = "kira_reverb" }]

[events.drip]
play = "drip"
bus = "cave"
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The game's own manager. The mock backend lets this run anywhere; a game has kira's default one.
    let backend_settings = MockBackendSettings { sample_rate: 48_000 };
    let mut kira =
        AudioManager::<MockBackend>::new(AudioManagerSettings { backend_settings, ..Default::default() })
            .map_err(|()| "kira did not start")?;

    let drip: Vec<f32> =
        (0..2400).map(|frame| (frame as f32 * 0.2).sin() * (-frame as f32 / 400.0).exp()).collect();
    let bank = Bank::builder().text("bank.toml", BANK).clip("drip", 48_000, 1, &drip).build()?;
    let (engine, renderer) = Engine::builder(bank)
        .effect("kira_reverb", |setup| {
            KiraEffect::new(setup, || ReverbBuilder::new().feedback(0.9).build().0)
        })
        .build()?;
    kira.play(renderer)?;

    engine.post("drip")?;
    for _ in 0..5 {
        // A real backend's audio thread does this.
        for _ in 0..75 {
            kira.backend_mut().on_start_processing();
            kira.backend_mut().process();
        }
        println!(
            "{:.1} s: the cave is at {:.0} dB",
            engine.frame().0 as f64 / 48e3,
            engine.meter("cave")?.rms.0
        );
    }
    Ok(())
}
