//! The engine, in the audio worklet. Times are milliseconds of a clock that never goes back.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

mod bulk;
mod calls;
mod session;

use std::cell::RefCell;

use cuewire_assets::bank::transfer::Receiver;
use cuewire_assets::stream::remote::{self, Orders};
use cuewire_dsp::effects::Limiter;
use cuewire_dsp::{CELL, HostTime, Layout, MAX_CHANNELS, SampleRate};
use cuewire_engine::{Bank, Engine, Renderer};
use cuewire_tools::CapacityChoices;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::calls::Calls;
use crate::session::Session;
use cuewire_web::{Outcome, Output, emit, run};

#[derive(Deserialize)]
struct Settings {
    rate_hz: u32,
    channels: usize,
    binaural: bool,
    seed: u64,
    capacities: serde_json::Map<String, Json>,
}

struct Player {
    engine: Engine,
    renderer: Renderer,
    /// One cell, interleaved.
    samples: Vec<f32>,
    /// With its delay. A browser would clip.
    limiter: (Limiter, f64),
    calls: Calls,
    session: Session,
    banks: Receiver,
    streams: Orders,
}

thread_local! {
    static PLAYER: RefCell<Option<Player>> = const { RefCell::new(None) };
}

/// After `work`, it passes on whatever the engine has for others.
fn with_player(now: f64, work: impl FnOnce(&mut Player, HostTime, Vec<u8>) -> Outcome) {
    run(|input| {
        PLAYER.with_borrow_mut(|player| {
            let (player, now) = (player.as_mut().ok_or("there is no engine")?, HostTime((now * 1e6) as i64));
            player.engine.internals().set_time(now);
            let outcome = work(player, now, input);
            player.session.step(now);
            player.streams.take().inspect(|orders| emit(Output::Orders, 0.0, orders));
            outcome.and(player.calls.report(&player.engine))
        })
    });
}

#[unsafe(no_mangle)]
extern "C" fn start() {
    run(|input| {
        let Settings { rate_hz, channels, binaural, seed, capacities } = serde_json::from_slice(&input)?;
        let mut chosen = CapacityChoices::default();
        for (name, size) in capacities {
            chosen.overlay(&format!("{name}={size}").parse().map_err(|cause| format!("`{name}`: {cause}"))?);
        }
        let capacities = chosen.resolve(cuewire_engine::Capacities::default().voices);
        let layout = Layout::from_channels(channels).ok_or("`channels` must be 1, 2, 4, 6 or 8")?;
        let layout = match layout {
            Layout::Stereo if binaural => Layout::Binaural,
            _ if binaural => return Err("a binaural mix has 2 channels".into()),
            layout => layout,
        };
        let builder = Engine::builder(Bank::empty()).rate_hz(rate_hz).layout(layout).seed(seed);
        let (streaming, feed, streams) = remote::start(&capacities);
        let (engine, renderer) = builder.capacities(capacities).offline_with(streaming, feed)?;
        let (samples, session) = (vec![0.0; CELL * channels], Session::new(&engine)?);
        let (calls, banks) = (Calls::new(), Receiver::default());
        let limiter = Limiter::for_device(SampleRate(rate_hz));
        PLAYER.set(Some(Player { engine, renderer, samples, limiter, calls, session, banks, streams }));
        Ok(())
    });
}

/// Gives one cell, which will be heard `latency` from now.
#[unsafe(no_mangle)]
extern "C" fn render(now: f64, latency: f64) -> *const f32 {
    let mut samples = std::ptr::null();
    with_player(now, |player, now, _| {
        player.renderer.stamp_callback(now, latency / 1e3 + player.limiter.1);
        player.renderer.render(&mut player.samples);
        for frame in player.samples.chunks_exact_mut(player.engine.layout().channels()) {
            let mut whole = [0.0; MAX_CHANNELS];
            whole[..frame.len()].copy_from_slice(frame);
            player.limiter.0.process(&mut whole);
            frame.copy_from_slice(&whole[..frame.len()]);
        }
        samples = player.samples.as_ptr();
        Ok(())
    });
    samples
}

/// Takes a list of calls, which land together, and then their floats.
#[unsafe(no_mangle)]
extern "C" fn call(now: f64, text_bytes: usize) {
    with_player(now, |player, _, input| {
        let (text, floats) = input.split_at(text_bytes);
        player.calls.make(text, floats.as_chunks().0, &player.engine, &mut player.session)
    });
}

#[unsafe(no_mangle)]
extern "C" fn deliver(now: f64, kind: u32, connection: f64, age: f64) {
    with_player(now, |player, _, message| {
        player.session.deliver(kind, connection as u64, message, age / 1e3)
    });
}

/// Gives the sounds that it holds.
#[unsafe(no_mangle)]
extern "C" fn begin_bank(now: f64) {
    with_player(now, |player, _, _| {
        emit(Output::Held, 0.0, &serde_json::to_vec(&player.banks.begin())?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn take_part(now: f64) {
    with_player(now, |player, _, part| {
        let bank = player.banks.take(&part)?.map(Bank::from_built);
        Ok(bank.map_or(Ok(()), |bank| player.engine.set_bank(bank))?)
    });
}

#[unsafe(no_mangle)]
extern "C" fn take_page(now: f64) {
    with_player(now, |player, _, page| Ok(player.streams.deliver(&page)?));
}
