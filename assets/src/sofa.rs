//! Head-related impulse responses from a SOFA file (AES69).

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cuewire_dsp::binaural::{self, Head, Measurement};
use hdf5_pure::{Dataset, File};

use crate::Printable;

/// The most numbers in one variable: 16,000 directions of 2,048 taps.
const MOST_VALUES: u64 = 1 << 26;
const FEWEST_DIRECTIONS: usize = 4;
/// The most seconds between two of its delays.
const WIDEST_DELAYS: f32 = 0.01;

struct Variable {
    shape: Vec<u64>,
    values: Vec<f32>,
    is_cartesian: bool,
}

impl Variable {
    fn read(file: &File, name: &str) -> Result<Self, String> {
        let dataset: Dataset = file.dataset(name).map_err(|_| format!("it has no variable `{name}`"))?;
        let unreadable = |cause| format!("its `{name}` cannot be read: {cause}");
        let shape = dataset.shape().map_err(unreadable)?;
        if shape.iter().fold(1_u64, |count, side| count.saturating_mul(*side)) > MOST_VALUES {
            return Err(format!("its `{name}` has more than {MOST_VALUES} numbers"));
        }
        let values = dataset.read_f32().map_err(unreadable)?;
        if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
            return Err(format!("its `{name}` is empty, or has a number that is not finite"));
        }
        let kind = dataset.attrs().ok().and_then(|all| Some(all.get("Type")?.as_str()?.to_lowercase()));
        Ok(Self { shape, values, is_cartesian: kind.is_some_and(|kind| kind.starts_with("cartesian")) })
    }

    /// A measurement's own row, or the one that all share.
    fn row<const N: usize>(&self, measurement: usize) -> [f32; N] {
        let rows = self.values.as_chunks().0;
        rows.get(measurement).or(rows.first()).copied().unwrap_or([0.0; N])
    }

    /// Ahead, left and up.
    fn point(&self, measurement: usize) -> [f32; 3] {
        let point @ [azimuth, elevation, radius] = self.row(measurement);
        let [(left, ahead), (up, level)] =
            [azimuth, elevation].map(|degrees| libm::sincosf(degrees.to_radians()));
        if self.is_cartesian { point } else { [ahead * level, left * level, up].map(|it| it * radius) }
    }
}

/// The head that fits a file's measurements, or why there is none.
pub fn head(bytes: Vec<u8>) -> Result<Head, String> {
    read(bytes, binaural::design)?.ok_or_else(|| "its responses are silent".into())
}

/// What `take` makes of a file's measurements and their rate in hertz, once those have been checked.
pub fn read<T>(bytes: Vec<u8>, take: impl FnOnce(&[Measurement<'_>], f64) -> T) -> Result<T, String> {
    // HDF5 is a large format, and another crate reads it.
    let read = catch_unwind(AssertUnwindSafe(|| read_unguarded(bytes, take)));
    read.unwrap_or_else(|_| Err("it is damaged".into())).map_err(|cause| Printable(&cause).to_string())
}

fn read_unguarded<T>(bytes: Vec<u8>, take: impl FnOnce(&[Measurement<'_>], f64) -> T) -> Result<T, String> {
    let file = File::from_bytes(bytes).map_err(|cause| format!("it is not a SOFA file: {cause}"))?;
    let responses = Variable::read(&file, "Data.IR")?;
    let [count, 2, taps] = responses.shape[..] else {
        return Err(format!(
            "its `Data.IR` has the shape {:?}, not directions × 2 ears × taps",
            responses.shape
        ));
    };
    let rate_hz = Variable::read(&file, "Data.SamplingRate")?.values[0];
    if !(8_000.0..=384_000.0).contains(&rate_hz) {
        return Err(format!("its rate is {rate_hz} Hz, and a head's must be from 8000 to 384000 Hz"));
    }
    let sources = Variable::read(&file, "SourcePosition")?;
    if sources.shape != [count, 3] {
        return Err(format!("its `SourcePosition` must give a place for each of its {count} measurements"));
    }
    let optional = |name| file.dataset(name).is_ok().then(|| Variable::read(&file, name)).transpose();
    let (delays, listener) = (optional("Data.Delay")?, optional("ListenerPosition")?);
    if optional("ListenerView")?.map(|view| view.point(0)).is_some_and(|[x, y, z]| x <= 100.0 * y.hypot(z)) {
        return Err("its `ListenerView` must be along +x".into());
    }
    let span = |all: &[f32]| {
        all.iter().fold(f32::MIN, |a, &b| a.max(b)) - all.iter().fold(f32::MAX, |a, &b| a.min(b))
    };
    if delays.as_ref().is_some_and(|delays| span(&delays.values) > WIDEST_DELAYS * rate_hz) {
        return Err(format!("its `Data.Delay`, in samples, has values more than {WIDEST_DELAYS} s apart"));
    }
    let direction = |index: usize| {
        let [source, centre] =
            [Some(&sources), listener.as_ref()].map(|it| it.map_or([0.0; 3], |it| it.point(index)));
        let towards = [0, 1, 2].map(|axis| f64::from(source[axis]) - f64::from(centre[axis]));
        let distance = towards.iter().map(|it| it * it).sum::<f64>().sqrt();
        (distance > 0.0).then(|| towards.map(|it| (it / distance) as f32))
    };
    let measurements = responses.values.chunks_exact(2 * taps as usize).enumerate().map(|(index, both)| {
        let direction = direction(index).ok_or(format!("its source {index} is inside the head"))?;
        let delays = delays.as_ref().map_or([0.0; 2], |delays| delays.row(index));
        Ok(Measurement { direction, ears: both.split_at(taps as usize).into(), delays })
    });
    let measurements: Vec<_> = measurements.collect::<Result<_, String>>()?;
    check(&measurements)?;
    Ok(take(&measurements, rate_hz.into()))
}

/// Refuses what no head gives.
fn check(measurements: &[Measurement<'_>]) -> Result<(), String> {
    let (mut totals, mut lean, mut middle) = ([0.0; 2], 0.0, [0.0; 3]);
    let share = 1.0 / measurements.len() as f32;
    for Measurement { direction, ears, .. } in measurements {
        let [left, right] = ears.map(|ear| ear.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>());
        totals = [totals[0] + left, totals[1] + right];
        lean += share * direction[1] * ((left - right) / (left + right).max(f64::MIN_POSITIVE)) as f32;
        middle = [0, 1, 2].map(|axis| middle[axis] + share * direction[axis]);
    }
    let directions: BTreeSet<_> =
        measurements.iter().map(|it| it.direction.map(|it| (it * 1e3) as i32)).collect();
    Err(if totals[0].min(totals[1]) <= 1e-4 * totals[0].max(totals[1]) {
        "one of its ears is silent, or both are".into()
    } else if directions.len() < FEWEST_DIRECTIONS {
        format!("a head needs {FEWEST_DIRECTIONS} different directions, and it has {}", directions.len())
    } else if middle.iter().map(|it| it * it).sum::<f32>() > 0.9 {
        "its sources are all in one narrow cone; their angles must be in degrees".into()
    } else if lean < -0.05 {
        "its first ear is the louder for sources on the right, but must be the left ear".into()
    } else {
        return Ok(());
    })
}
