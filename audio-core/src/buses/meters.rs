//! Levels that the audio thread publishes and any thread reads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use atomic_float::AtomicF32;
use cuewire_dsp::{CELL, Decibels, SampleRate};
use cuewire_model::{Capacities, Id};
use cuewire_voices::bus_controls::GAIN_NAMES;

/// A peak reading falls this fast, so that a display at any frame rate sees every peak.
const PEAK_FALL_DB_PER_SECOND: f64 = 40.0;
/// The time constant of the RMS reading.
const RMS_SECONDS: f64 = 0.1;
/// Readings under this amplitude, which is below [`Decibels::SILENCE`], are zero.
const FLOOR: f32 = 1e-5;
const NO_BUS: u64 = u64::MAX;

/// The level of a bus's loudest channel, after its effects and fader. Silence reads −96 dB.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Meter {
    /// The highest recent sample. It falls at 40 dB a second.
    pub peak: Decibels,
    /// The root mean square, with a time constant of 0.1 s.
    pub rms: Decibels,
    /// The blocks in which a voice or an effect on this bus gave NaN or infinity.
    pub faults: u64,
    /// How far its compressors and limiters lower it now, without their make-up gain: 0, or more.
    pub gain_reduction: Decibels,
}

impl Default for Meter {
    fn default() -> Self {
        Self { peak: Decibels::SILENCE, rms: Decibels::SILENCE, faults: 0, gain_reduction: Decibels(0.0) }
    }
}

#[derive(Debug, Default)]
struct Reading {
    bus: AtomicU64,
    peak: AtomicF32,
    power: AtomicF32,
    faults: AtomicU64,
    /// One less the gain.
    reduction: AtomicF32,
    gains: [AtomicF32; GAIN_NAMES.len()],
}

/// A meter for each bus. Only the audio thread writes.
#[derive(Debug)]
pub struct Meters {
    slots: Box<[Reading]>,
    faults: AtomicU64,
}

/// What is left of each reading after a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ballistics {
    peak: f32,
    power: f32,
}

impl Ballistics {
    pub fn new(rate: SampleRate) -> Self {
        let cell = CELL as f64 / rate.hz();
        Self {
            peak: libm::pow(10.0, -PEAK_FALL_DB_PER_SECOND * cell / 20.0) as f32,
            power: libm::exp(-cell / RMS_SECONDS) as f32,
        }
    }
}

impl Meters {
    /// Silent meters.
    pub fn new(capacities: &Capacities) -> Self {
        let unused = |_| Reading { bus: NO_BUS.into(), ..Reading::default() };
        Self { slots: (0..capacities.buses.max(1)).map(unused).collect(), faults: 0.into() }
    }

    /// A bus's meter; silent if the audio thread has not met the bus yet. Wait-free.
    pub fn read(&self, bus: Id) -> Meter {
        self.reading(bus).map_or_else(Meter::default, |reading| Meter {
            peak: Decibels::from_gain(reading.peak.load(Relaxed)),
            rms: Decibels::from_gain(reading.power.load(Relaxed).sqrt()),
            faults: reading.faults.load(Relaxed),
            gain_reduction: Decibels(Decibels::from_gain(1.0 - reading.reduction.load(Relaxed)).0.abs()),
        })
    }

    /// A bus's gains by name, in the order of [`GAIN_NAMES`]. Wait-free.
    pub fn gains(&self, bus: Id) -> impl Iterator<Item = (&'static str, Decibels)> {
        let gains = self.reading(bus).into_iter().flat_map(|reading| &reading.gains);
        GAIN_NAMES.into_iter().zip(gains.map(|gain| Decibels::from_gain(gain.load(Relaxed))))
    }

    fn reading(&self, bus: Id) -> Option<&Reading> {
        self.slots.iter().find(|reading| reading.bus.load(Relaxed) == u64::from(bus.0))
    }

    pub(super) fn set_gains(&self, slot: u16, gains: [f32; GAIN_NAMES.len()]) {
        let places = self.slots.get(usize::from(slot)).into_iter().flat_map(|reading| &reading.gains);
        places.zip(gains).for_each(|(place, gain)| place.store(gain, Relaxed));
    }

    pub(super) fn set_reduction(&self, slot: u16, gain: f32) {
        self.slots
            .get(usize::from(slot))
            .into_iter()
            .for_each(|reading| reading.reduction.store(1.0 - gain, Relaxed));
    }

    /// The faults of all buses together.
    pub fn faults(&self) -> u64 {
        self.faults.load(Relaxed)
    }

    pub(super) fn label(&self, slot: u16, bus: Id) {
        let Some(reading) = self.slots.get(usize::from(slot)) else { return };
        if reading.bus.swap(bus.0.into(), Relaxed) != u64::from(bus.0) {
            reading.faults.store(0, Relaxed);
        }
    }

    /// Takes in a cell's peak and mean square. Tells whether the meter shows anything.
    pub(super) fn feed(&self, slot: u16, peak: f32, power: f32, keep: Ballistics) -> bool {
        let Some(reading) = self.slots.get(usize::from(slot)) else { return false };
        let peak = peak.max(reading.peak.load(Relaxed) * keep.peak);
        let power = power + (reading.power.load(Relaxed) - power) * keep.power;
        let shows = peak >= FLOOR;
        reading.peak.store(if shows { peak } else { 0.0 }, Relaxed);
        reading.power.store(if shows { power } else { 0.0 }, Relaxed);
        shows
    }

    pub(super) fn count_fault(&self, slot: u16) {
        self.faults.fetch_add(1, Relaxed);
        if let Some(reading) = self.slots.get(usize::from(slot)) {
            reading.faults.fetch_add(1, Relaxed);
        }
    }
}
