//! The flags of every command that plays in real time.

use cuewire::Output;

#[derive(clap::Args)]
pub struct OutputArgs {
    /// A device (see `cuewire devices`), `null`, or a WAV file
    #[arg(long, value_name = "OUT", default_value = "default")]
    output: Output,
    /// Frames in each callback of the device
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u32).range(16..=16_384))]
    buffer_frames: u32,
    /// Latency that the device does not report, as `cuewire latency` measures it
    #[arg(long, value_name = "MS", default_value_t = 0.0, allow_negative_numbers = true)]
    latency_offset_ms: f32,
}

impl OutputArgs {
    /// Whether it is the WAV file at `path`.
    pub fn is_file(&self, path: &std::path::Path) -> bool {
        self.output == Output::wav(path)
    }

    pub fn output(&self) -> Output {
        self.output.clone().buffer_frames(self.buffer_frames).latency_offset_ms(self.latency_offset_ms)
    }
}
