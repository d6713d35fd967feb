//! The estimators against a numerical model, where true time is known. Rendered audio is tested with the simulator.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuewire_dsp::{Frame, HostTime, SampleRate, SessionTime};
use cuewire_net_bridge::clock::{Pong, SharedClock};
use cuewire_net_bridge::transport::{Dice, Link};

const RATE: SampleRate = SampleRate(48_000);

/// A client whose server's clock is true time.
struct Model {
    clock: SharedClock,
    dice: Dice,
    link: Link,
    gaussian_ms: f64,
    now: f64,
    host_start: f64,
    host_rate: f64,
    /// Arrival in nanoseconds, id, and the server's stamp.
    pongs: BinaryHeap<Reverse<(i64, u16, SessionTime)>>,
}

impl Model {
    fn new(seed: u64, link: Link) -> Self {
        let mut dice = Dice::new(seed, 0);
        let (host_start, host_rate) = (dice.between(0.0, 1e6), 1.0 + dice.between(-100e-6, 100e-6));
        let mut clock = SharedClock::client(RATE);
        clock.connected(HostTime::from_seconds(host_start));
        Self {
            clock,
            dice,
            link,
            gaussian_ms: 0.0,
            now: 0.0,
            host_start,
            host_rate,
            pongs: BinaryHeap::new(),
        }
    }

    fn host(&self) -> HostTime {
        HostTime::from_seconds(self.host_start).plus_seconds(self.now * self.host_rate)
    }

    fn delay(&mut self, up: bool) -> Option<f64> {
        let gaussian = (0..12).map(|_| self.dice.between(-0.5, 0.5)).sum::<f64>() * self.gaussian_ms / 1e3;
        Some(self.link.draw_delay(up, &mut self.dice)? + gaussian)
    }

    fn step(&mut self) {
        let ping = self.clock.next_ping().map_or(1.0, |next| next.seconds_since(self.host()).max(0.0) + 1e-5);
        match self.pongs.peek().copied() {
            Some(Reverse((arrival, id, stamp))) if arrival as f64 / 1e9 < self.now + ping => {
                self.pongs.pop();
                self.now = arrival as f64 / 1e9;
                self.clock.pong(Pong { id, received: stamp, sent: stamp }, self.host());
            }
            _ => {
                self.now += ping;
                if let (Some(id), Some(up), Some(down)) =
                    (self.clock.take_ping(self.host()), self.delay(true), self.delay(false))
                {
                    let arrival = ((self.now + up + down) * 1e9) as i64;
                    self.pongs.push(Reverse((arrival, id, SessionTime::from_seconds(self.now + up))));
                }
            }
        }
    }

    fn error_ms(&self) -> f64 {
        self.clock.time_at(self.host()).map_or(f64::INFINITY, |time| (time.seconds() - self.now) * 1e3)
    }

    /// The size of the error after each step.
    fn run(&mut self, seconds: f64) -> Vec<f64> {
        let end = self.now + seconds;
        std::iter::from_fn(|| {
            self.step();
            (self.now < end).then(|| self.error_ms().abs())
        })
        .collect()
    }
}

fn percentile_99(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * 99 / 100]
}

fn worst(values: Vec<f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

#[test]
fn every_preset_is_within_its_budget_when_ready_and_when_settled() {
    // Two peers' errors add in quadrature, so each may have 0.7 of the pair's target.
    for (link, first_ms, settled_ms) in
        [(Link::LAN, 0.1, 0.05), (Link::WIFI, 1.0, 0.2), (Link::WAN, 1.0, 0.2), (Link::BAD, 3.0, 0.5)]
    {
        let (mut first, mut settled) = (Vec::new(), Vec::new());
        for seed in 0..40 {
            let mut model = Model::new(seed, link);
            while !model.clock.is_ready() {
                model.step();
            }
            assert!(
                model.now < if link == Link::BAD { 3.0 } else { 1.4 },
                "{link:?}: ready at {}",
                model.now
            );
            first.extend(model.run(0.5));
            if seed < 10 {
                model.run(180.0);
                settled.extend(model.run(40.0));
                let reading = model.clock.reading(model.host()).unwrap();
                assert!((reading.skew_ppm + (model.host_rate - 1.0) * 1e6).abs() < 3.0, "{reading:?}");
                assert!(model.error_ms().abs() < 6e3 * reading.error && reading.error * 1e3 < settled_ms);
            }
        }
        let (first, settled) = (percentile_99(first), percentile_99(settled));
        println!("{link:?}: {first:.4} ms, then {settled:.4} ms");
        assert!(first < 0.7 * first_ms && settled < 0.7 * settled_ms);
    }
}

#[test]
fn delays_with_no_sharp_floor_are_averaged() {
    let errors = (0..6).flat_map(|seed| {
        let mut model = Model { gaussian_ms: 5.0, ..Model::new(seed, Link::symmetric(40.0, 0.0, 0.02)) };
        model.run(180.0);
        model.run(40.0)
    });
    // The quickest of 1,000 such packets varies by 1.7 ms; their mean, by 0.16.
    let error = percentile_99(errors.collect());
    assert!(error < 0.8, "{error} ms");
}

#[test]
fn a_change_of_route_does_not_move_the_clock() {
    for (seed, delay_ms) in [60.0, 20.0, 45.0, 36.0, 150.0, 5.0].into_iter().enumerate() {
        let mut model = Model::new(seed as u64, Link::WAN);
        model.run(100.0);
        model.link = Link::symmetric(delay_ms, 5.0, 0.02);
        let error = worst(model.run(200.0));
        assert!(error < 0.3, "to {delay_ms} ms: off by {error} ms");
    }
}

#[test]
fn a_lopsided_link_costs_half_its_difference() {
    let mut model = Model::new(1, Link { up_ms: 50.0, down_ms: 30.0, ..Link::WAN });
    model.run(30.0);
    assert!((model.error_ms() - 10.0).abs() < 0.3, "{}", model.error_ms());
}

#[test]
fn it_recovers_within_three_seconds_when_the_host_clock_has_slept() {
    for (seed, slept) in [0.005, 0.02, 0.3, 3600.0].into_iter().enumerate() {
        let mut model = Model::new(seed as u64, Link::WAN);
        model.run(60.0);
        model.host_start -= slept;
        model.now += slept;
        model.host_start += slept * (1.0 - model.host_rate);
        model.pongs.clear();
        model.run(3.0);
        let error = worst(model.run(60.0));
        assert!(error < 0.7, "after {slept} s: off by {error} ms");
    }
}

#[test]
fn a_resync_forgets_the_old_route() {
    let mut model = Model::new(1, Link { up_ms: 60.0, ..Link::WAN });
    model.run(60.0);
    model.link = Link::WAN;
    model.clock.resync(model.host());
    model.run(2.0);
    assert!(model.clock.is_ready() && model.error_ms().abs() < 0.7, "{}", model.error_ms());
}

#[test]
fn nonsense_from_a_server_neither_panics_nor_lasts() {
    let mut model = Model::new(1, Link::LAN);
    model.run(2.0);
    for _ in 0..400 {
        model.now += 0.2;
        let id = model.clock.take_ping(model.host()).unwrap_or(0);
        let stamp = SessionTime(model.dice.bits() as i64 >> (model.dice.bits() % 64));
        model.clock.pong(Pong { id, received: stamp, sent: stamp }, model.host());
    }
    model.pongs.clear();
    model.run(10.0);
    assert!(model.error_ms().abs() < 0.1, "{}", model.error_ms());
}

#[test]
fn a_games_coarse_network_time_is_smoothed_and_its_steps_are_followed() {
    let (mut clock, mut dice) = (SharedClock::client(RATE), Dice::new(1, 0));
    for tick in 0..2400 {
        let host = 500.0 + f64::from(tick) / 60.0;
        let truth = (host - 500.0) * 1.0001 + if tick < 1200 { 7.0 } else { 9.0 };
        let now = HostTime::from_seconds(host);
        clock.supply(now, SessionTime::from_seconds(truth + dice.between(-2e-3, 2e-3)));
        let error = (clock.time_at(now).unwrap().seconds() - truth).abs();
        assert!(
            tick % 1200 < 2 || error < if tick % 1200 < 600 { 2e-3 } else { 0.3e-3 },
            "tick {tick}: {error}"
        );
    }
    assert_eq!(clock.next_ping(), None);
}

/// Plays 60 s on a device 80 ppm fast with 10 ms of latency, which loses `xrun` seconds at the 30th. `late` says how
/// late each callback runs. Gives the time, error in ms and `jump` of each fix.
fn fixes(xrun: f64, mut late: impl FnMut(u64) -> f64) -> Vec<(f64, f64, bool)> {
    let mut clock = SharedClock::server(RATE, HostTime(0), SessionTime(0));
    let due = |frame: u64| frame as f64 / 48e3 / 1.000_08 + if frame >= 30 * 48_000 { xrun } else { 0.0 };
    let mut now = 0.0_f64;
    let fixes = (0..60 * 48_000 / 256).filter_map(|callback| {
        now = now.max(due(callback * 256) + late(callback));
        clock.stamp(Frame(callback * 256), HostTime::from_seconds(now), 0.01);
        let fix = clock.take_fix(HostTime::from_seconds(now))?;
        assert!(!(20.0..30.0).contains(&now) || (fix.skew + 80e-6).abs() < 2e-6, "{fix:?}");
        Some((now, (fix.time.seconds() - due(fix.frame.0) - 0.01) * 1e3, fix.jump))
    });
    fixes.skip(1).collect()
}

#[test]
fn late_callbacks_bursts_and_stalls_do_not_move_the_device_clock() {
    let mut dice = Dice::new(1, 0);
    let jittery = fixes(0.0, |_| dice.exponential(0.3e-3));
    let bursty = fixes(0.0, |callback| (3 - callback % 4) as f64 * 256.0 / 48e3);
    let stalled = fixes(0.0, |callback| if callback % 1000 == 999 { 0.03 } else { 0.0 });
    for fixes in [jittery, bursty, stalled] {
        assert!(fixes.iter().all(|fix| !fix.2));
        let error = worst(fixes.iter().filter(|fix| fix.0 > 1.0).map(|fix| fix.1.abs()).collect());
        assert!(error < 0.03, "{error} ms");
    }
}

#[test]
fn an_xrun_is_one_jump_three_callbacks_later() {
    for xrun in [0.003, 0.02, 5.0] {
        let mut dice = Dice::new(2, 0);
        let fixes = fixes(xrun, |_| dice.exponential(0.1e-3));
        let jumps: Vec<_> = fixes.iter().filter(|fix| fix.2).collect();
        assert!(
            matches!(jumps[..], [(at, error, _)] if at - 30.0 - xrun < 0.012 && error.abs() < 0.2),
            "{jumps:?}"
        );
        assert!(fixes.iter().all(|fix| fix.0 < 31.0 + xrun || fix.1.abs() < 0.02));
    }
}

#[test]
fn a_slip_too_small_for_a_jump_is_still_followed() {
    let mut dice = Dice::new(3, 0);
    let fixes = fixes(0.4e-3, |_| dice.exponential(0.1e-3));
    assert!(fixes.iter().all(|fix| !fix.2 && (fix.0 < 32.0 || fix.1.abs() < 0.02)));
}

#[test]
fn nonsense_in_the_first_stamps_is_forgotten() {
    let mut clock = SharedClock::server(RATE, HostTime(0), SessionTime(0));
    clock.set_device_offset(0.04);
    let fixes = (0..200).filter_map(|callback| {
        let now = HostTime::from_seconds(callback as f64 * 0.01);
        clock.stamp(
            Frame(callback * 480),
            now,
            *[0.0, 900.0, f64::NAN, 0.002].get(callback as usize).unwrap_or(&0.1),
        );
        clock.take_fix(now)
    });
    let last = fixes.last().unwrap();
    assert!((last.time.seconds() - last.frame.0 as f64 / 48e3 - 0.1 - 0.04).abs() < 1e-6);
}
