//! A rollback game on `ggrs`. Its sync-test session resimulates seven ticks on every frame, and the sound is
//! the same, to the byte, as with no rollback at all.
//!
//! `cargo run --example ggrs`

use std::error::Error;

use cuewire::{Bank, Emitter, Engine, Play};
use ggrs::{Config, GgrsRequest, PredictRepeatLast, SessionBuilder};

const BANK: &str = r#"
events.punch = { shuffle = ["low", "high"], vary_cents = 200, range = [2, 30] }
events.charge = { play = "low", loop = true, release = "high", range = [2, 30] }
"#;
const PUNCH: u8 = 1;
const CHARGE: u8 = 2;
const FRAMES_PER_TICK: usize = 800;

struct Fight;

impl Config for Fight {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = State;
    type Address = ();
}

/// Handles can be saved with the rest: a post that is resimulated gets the same one again.
#[derive(Clone, Default)]
struct State {
    tick: u64,
    charging: [Option<Play>; 2],
}

impl State {
    /// The simulation posts as it goes, and never asks whether it is being resimulated.
    fn advance(&mut self, inputs: impl Iterator<Item = u8>, engine: &Engine) -> cuewire::Result<()> {
        let audio = engine.tick(self.tick)?;
        for ((player, input), charging) in (0..).zip(inputs).zip(&mut self.charging) {
            let fighter = Emitter::entity(player);
            audio.set_emitter(fighter, [player as f32 * 4.0 - 2.0, 0.0, self.tick as f32 / -60.0])?;
            if input & PUNCH != 0 {
                audio.event("punch").emitter(fighter).post()?;
            }
            match (input & CHARGE != 0, *charging) {
                (true, None) => *charging = Some(audio.event("charge").emitter(fighter).post()?),
                (false, Some(play)) => audio.stop(play).map(|()| *charging = None)?,
                _ => {}
            }
        }
        self.tick += 1;
        Ok(())
    }
}

/// Two seconds of a scripted fight, as interleaved stereo.
fn fight(rollback_ticks: usize) -> Result<Vec<f32>, Box<dyn Error>> {
    let tone = |step: f32| (0..4800).map(|frame| 0.2 * (frame as f32 * step).sin()).collect::<Vec<_>>();
    let bank = Bank::builder().text("bank.toml", BANK).clip("low", 48_000, 1, &tone(0.03));
    let (engine, mut renderer) =
        Engine::builder(bank.clip("high", 48_000, 1, &tone(0.09)).build()?).offline()?;
    let mut session =
        SessionBuilder::<Fight>::new().with_check_distance(rollback_ticks).start_synctest_session()?;
    let (mut state, mut samples) = (State::default(), vec![0.0; 120 * 2 * FRAMES_PER_TICK]);

    for (frame, block) in samples.chunks_mut(2 * FRAMES_PER_TICK).enumerate() {
        session.add_local_input(0, if frame % 13 == 0 { PUNCH } else { 0 })?;
        session.add_local_input(1, if frame % 40 < 25 { CHARGE } else { 0 })?;
        let mut rolled_back = false;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(state.clone()), None),
                GgrsRequest::LoadGameState { cell, .. } => {
                    state = cell.load().ok_or("no state was saved")?;
                    engine.roll_back(state.tick)?;
                    rolled_back = true;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    state.advance(inputs.iter().map(|input| input.0), &engine)?
                }
            }
        }
        if rolled_back {
            engine.end_rollback()?;
        }
        // A peer-to-peer session gives this as `confirmed_frame`.
        if let Some(confirmed) = state.tick.checked_sub(session.max_prediction() as u64 + 1) {
            engine.confirm_tick(confirmed)?;
        }
        renderer.render(block);
    }
    Ok(samples)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (steady, rolling) = (fight(0)?, fight(7)?);
    if steady != rolling || steady.iter().all(|&sample| sample == 0.0) {
        return Err("the two fights do not sound the same".into());
    }
    println!("{} samples are the same with and without rollback", steady.len());
    Ok(())
}

#[test]
fn rollbacks_change_no_sample() {
    main().unwrap();
}
