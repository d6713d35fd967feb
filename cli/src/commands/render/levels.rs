//! The peak and the loudness of a render.

use cuewire::Layout;
use ebur128::{Channel, EbuR128, Mode};

use crate::failure::Outcome;

pub struct Levels {
    loudness: EbuR128,
    peak: f32,
    /// Samples beyond full scale.
    pub over: u64,
}

impl Levels {
    pub fn new(rate_hz: u32, layout: Layout) -> Outcome<Self> {
        use Channel::{Center, Left, LeftSurround, Mm135, Mp135, Right, RightSurround, Unused};
        let mut loudness =
            EbuR128::new(layout.channels() as u32, rate_hz, Mode::I | Mode::LRA | Mode::TRUE_PEAK)?;
        // The meter's own choice is right for every layout up to 5.1.
        if layout == Layout::Surround71 {
            loudness.set_channel_map(&[
                Left,
                Right,
                Center,
                Unused,
                Mp135,
                Mm135,
                LeftSurround,
                RightSurround,
            ])?;
        }
        Ok(Self { loudness, peak: 0.0, over: 0 })
    }

    pub fn add(&mut self, samples: &[f32]) -> Outcome {
        self.peak = samples.iter().fold(self.peak, |peak, sample| peak.max(sample.abs()));
        self.over += samples.iter().filter(|sample| sample.abs() > 1.0).count() as u64;
        Ok(self.loudness.add_frames_f32(samples)?)
    }

    /// The largest sample in decibels from full scale; none for silence.
    pub fn peak_db(&self) -> Option<f64> {
        (self.peak > 0.0).then(|| 20.0 * f64::from(self.peak).log10())
    }

    /// The same for the waveform between the samples too.
    pub fn true_peak_db(&self) -> Option<f64> {
        let peaks = (0..self.loudness.channels()).filter_map(|channel| self.loudness.true_peak(channel).ok());
        peaks.reduce(f64::max).filter(|&peak| peak > 0.0).map(|peak| 20.0 * peak.log10())
    }

    /// By EBU Tech 3342; 0 for under 3 s.
    pub fn loudness_range_lu(&self) -> Option<f64> {
        self.loudness_lufs().and(self.loudness.loudness_range().ok())
    }

    pub fn describe(&self) -> String {
        let Some((peak, true_peak)) = self.peak_db().zip(self.true_peak_db()) else { return "silent".into() };
        let loudness = match self.loudness_lufs().zip(self.loudness_range_lu()) {
            Some((loudness, range)) => format!("loudness {loudness:.1} LUFS, range {range:.1} LU"),
            None => "too short or quiet for a loudness".into(),
        };
        format!("peak {peak:.1} dBFS, {loudness}, true peak {true_peak:.1} dBTP")
    }

    /// Integrated loudness by ITU-R BS.1770; none for under 0.4 s, or when nothing passes its gate.
    pub fn loudness_lufs(&self) -> Option<f64> {
        self.loudness.loudness_global().ok().filter(|lufs| lufs.is_finite())
    }
}
