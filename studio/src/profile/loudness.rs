//! The output's loudness, by ITU-R BS.1770.

use ebur128::{Channel, EbuR128, Mode};
use serde_json::{Value as Json, json};

#[derive(Default)]
pub struct Loudness(Option<EbuR128>);

impl Loudness {
    pub fn add(&mut self, samples: &[f32], rate_hz: u32, channels: u32) {
        if self.0.as_ref().is_none_or(|meter| (meter.rate(), meter.channels()) != (rate_hz, channels)) {
            self.0 = meter(rate_hz, channels).ok();
        }
        // It refuses only part of a frame.
        _ = self.0.as_mut().map(|meter| meter.add_frames_f32(samples));
    }

    /// Silence has no figure, and is `null`.
    pub fn figures(&self) -> Json {
        let Some(meter) = &self.0 else { return json!({}) };
        let peak =
            (0..meter.channels()).filter_map(|channel| meter.true_peak(channel).ok()).fold(0.0, f64::max);
        json!({
            "momentary_lufs": meter.loudness_momentary().ok(),
            "short_term_lufs": meter.loudness_shortterm().ok(),
            "integrated_lufs": meter.loudness_global().ok(),
            "range_lu": meter.loudness_range().ok(),
            "true_peak_db": 20.0 * peak.log10(),
        })
    }
}

fn meter(rate_hz: u32, channels: u32) -> Result<EbuR128, ebur128::Error> {
    use Channel::{Center, Left, LeftSurround, Mm135, Mp135, Right, RightSurround, Unused};
    // With a histogram its memory does not grow with time.
    let mut meter = EbuR128::new(channels, rate_hz, Mode::I | Mode::LRA | Mode::TRUE_PEAK | Mode::HISTOGRAM)?;
    if channels == 8 {
        meter.set_channel_map(&[Left, Right, Center, Unused, Mp135, Mm135, LeftSurround, RightSurround])?;
    }
    Ok(meter)
}
