//! A rollback game on `ggrs`, between two peers whose inputs reach each other four ticks late. Once the last
//! wrong guess has been put right, each hears what a machine with no delay hears, to the byte.
//!
//! `cargo run --example ggrs`

use std::cell::{Cell, RefCell};
use std::error::Error;
use std::rc::Rc;
use std::time::Duration;

use cuewire::{Bank, Emitter, Engine, Play, Renderer};
use ggrs::{
    Config, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, PredictRepeatLast,
    SessionBuilder, SessionState,
};

const BANK: &str = r#"
events.punch = { shuffle = ["low", "high"], vary_cents = 200, range = [2, 30] }
events.charge = { play = "low", loop = true, release = "high", range = [2, 30] }
"#;
const PUNCH: u8 = 1;
const CHARGE: u8 = 2;
const FRAMES_PER_TICK: usize = 800;
const TICKS: u64 = 150;
const DELAY: u64 = 4;

struct Fight;

impl Config for Fight {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = State;
    type Address = usize;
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

/// What one machine has beside its session.
struct Game {
    engine: Engine,
    renderer: Renderer,
    state: State,
    /// The tick of the newest saved state.
    saved: u64,
    samples: Vec<f32>,
}

impl Game {
    fn new() -> Result<Self, Box<dyn Error>> {
        let tone = |step: f32| (0..4800).map(|frame| 0.2 * (frame as f32 * step).sin()).collect::<Vec<_>>();
        let bank = Bank::builder().text("bank.toml", BANK).clip("low", 48_000, 1, &tone(0.03));
        let (engine, renderer) =
            Engine::builder(bank.clip("high", 48_000, 1, &tone(0.09)).build()?).offline()?;
        Ok(Self { engine, renderer, state: State::default(), saved: 0, samples: Vec::new() })
    }

    fn advance_frame(&mut self, session: &mut P2PSession<Fight>) -> Result<(), Box<dyn Error>> {
        let mut is_rolling_back = false;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(self.state.clone()), None);
                    self.saved = self.state.tick;
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    // With sparse saving, one frame can bring two loads.
                    if std::mem::replace(&mut is_rolling_back, true) {
                        self.engine.end_rollback()?;
                    }
                    self.state = cell.load().ok_or("no state was saved")?;
                    self.engine.roll_back(self.state.tick)?;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.state.advance(inputs.iter().map(|input| input.0), &self.engine)?
                }
            }
        }
        if is_rolling_back {
            self.engine.end_rollback()?;
        }
        // With sparse saving, ggrs goes back to its last save, which may be older than its confirmed frame.
        if let Ok(confirmed) = u64::try_from(session.confirmed_frame())
            && let Some(before_save) = self.saved.checked_sub(1)
        {
            self.engine.confirm_tick(confirmed.min(before_save))?;
        }
        Ok(())
    }

    fn render_tick(&mut self) {
        let mut block = [0.0; 2 * FRAMES_PER_TICK];
        self.renderer.render(&mut block);
        self.samples.extend(block);
    }
}

/// Stands in for a socket: each message arrives `DELAY` ticks after it was sent.
#[derive(Clone, Default)]
struct Link {
    peer: usize,
    now: Rc<Cell<u64>>,
    on_the_way: Rc<RefCell<[Coming; 2]>>,
}

/// The messages to one peer, each with the tick on which it arrives.
type Coming = Vec<(u64, Message)>;

impl NonBlockingSocket<usize> for Link {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        self.on_the_way.borrow_mut()[to].push((self.now.get() + DELAY, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let coming = &mut self.on_the_way.borrow_mut()[self.peer];
        coming.extract_if(.., |next| next.0 <= self.now.get()).map(|next| (1 - self.peer, next.1)).collect()
    }
}

/// A scripted fight, in whose last second one player holds a charge.
fn input(player: usize, tick: u64) -> u8 {
    match player {
        0 if tick < 90 && tick.is_multiple_of(13) => PUNCH,
        1 if tick >= 80 || tick % 40 < 25 => CHARGE,
        _ => 0,
    }
}

/// What each peer hears, as interleaved stereo.
fn fight(saves_sparsely: bool) -> Result<Vec<Vec<f32>>, Box<dyn Error>> {
    let (link, mut peers) = (Link::default(), Vec::new());
    for peer in 0..2 {
        let session = SessionBuilder::<Fight>::new()
            .with_sparse_saving_mode(saves_sparsely)
            .with_disconnect_timeout(Duration::from_secs(600))
            .add_player(PlayerType::Local, peer)?
            .add_player(PlayerType::Remote(1 - peer), 1 - peer)?;
        peers.push((Game::new()?, session.start_p2p_session(Link { peer, ..link.clone() })?));
    }
    while peers.iter().any(|(_, session)| session.current_state() != SessionState::Running) {
        peers.iter_mut().for_each(|(_, session)| session.poll_remote_clients());
        link.now.update(|now| now + 1);
    }
    for _ in 0..TICKS {
        for (peer, (game, session)) in peers.iter_mut().enumerate() {
            session.add_local_input(peer, input(peer, game.state.tick))?;
            game.advance_frame(session)?;
            game.render_tick();
        }
        link.now.update(|now| now + 1);
    }
    Ok(peers.into_iter().map(|(game, _)| game.samples).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut truth = Game::new()?;
    for tick in 0..TICKS {
        truth.state.advance([0, 1].into_iter().map(|player| input(player, tick)), &truth.engine)?;
        truth.render_tick();
    }
    let (during, settled) = truth.samples.split_at(truth.samples.len() - 48_000);
    for heard in [fight(false)?, fight(true)?].concat() {
        if heard.starts_with(during)
            || !heard.ends_with(settled)
            || settled.iter().all(|&sample| sample == 0.0)
        {
            return Err("a peer did not guess wrong and then come to hear the true fight".into());
        }
    }
    println!("both peers end by hearing the true fight, with and without sparse saving");
    Ok(())
}

#[test]
fn peers_come_to_hear_the_true_fight() {
    main().unwrap();
}
