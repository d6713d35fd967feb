//! A game's main loop: a walker passes the listener and steps from stone onto gravel.
//!
//! `cargo run --example game_loop [OUTPUT]`, where OUTPUT is a device, `null` or a WAV file.

use std::time::Duration;

use cuewire::{Bank, Engine, Happened, Notice, Output};

const BANK: &str = r#"
[switches.surface]
values = ["stone", "gravel"]

[events.footstep]
by = "surface"
switch = { stone = "knock", gravel = "crunch" }
vary_cents = 150
vary_db = 2
range = [2, 30]
"#;

fn main() -> cuewire::Result<()> {
    let output = std::env::args().nth(1).map_or(Ok(Output::default()), |name| name.parse())?;
    println!("{} footsteps were heard", walk(output)?);
    Ok(())
}

fn walk(output: Output) -> cuewire::Result<usize> {
    // A game would write `Bank::open("sounds/bank.toml")`. This one makes its sounds up.
    let bank = Bank::builder()
        .text("bank.toml", BANK)
        .clip("knock", 48_000, 1, &decaying(|frame| (frame * 0.025).sin()))
        .clip("crunch", 48_000, 1, &decaying(|frame| (frame * frame).sin()))
        .build()?;
    let engine = Engine::builder(bank).output(output).start()?;
    let walker = engine.new_emitter();

    for tick in 0..180 {
        // Everything that this frame does takes effect together.
        let batch = engine.batch();
        let x = (tick - 90) as f32 * 0.05;
        engine.set_emitter(walker, [x, 0.0, -2.0])?;
        if tick == 90 {
            engine.set_switch(walker, "surface", "gravel")?;
        }
        if tick % 30 == 0 {
            engine.event("footstep").emitter(walker).post()?;
        }
        drop(batch);

        while let Some(notice) = engine.next_notice() {
            match notice {
                Notice::Play { event, frame, what: Happened::Started, .. } => {
                    println!("{event} at frame {}", frame.0)
                }
                Notice::OutputLost { message, .. } => println!("playing in silence: {message}"),
                _ => {}
            }
        }
        std::thread::sleep(Duration::from_secs(1) / 60);
    }
    engine.destroy_emitter(walker)?;
    let last_step_over = engine.frame() + 12_000;
    while engine.frame() < last_step_over {
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(engine.status().recent_posts.iter().filter(|post| post.heard).count())
}

fn decaying(wave: fn(f32) -> f32) -> Vec<f32> {
    (0..9600).map(|frame| 0.5 * wave(frame as f32) * (frame as f32 / -1000.0).exp()).collect()
}

#[test]
fn all_six_steps_are_heard() {
    assert_eq!(walk(Output::null()).unwrap(), 6);
}
