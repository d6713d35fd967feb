//! One open output stream.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cpal::traits::{DeviceTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind};
use cuewire_audio_core::guard::without_allocating;
use cuewire_dsp::SampleRate;

use super::PATIENCE;
use super::callback::{Callback, CallbackStatus};
use super::convert::{Shape, encode};
use super::find::Found;
use super::latency::Tap;
use crate::device::driver::Driver;
use crate::{Output, OutputStatus};

/// Evaluates `$body` with `$sample` standing for the type of a format's samples. DSD has none, and is never chosen.
macro_rules! with_sample_type {
    ($format:expr, $sample:ident => $body:expr) => {
        with_sample_type!($format, $sample => $body; F32 f32, F64 f64, I8 i8, I16 i16, I24 cpal::I24, I32 i32,
            I64 i64, U8 u8, U16 u16, U24 cpal::U24, U32 u32, U64 u64)
    };
    ($format:expr, $sample:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $format {
            $(cpal::SampleFormat::$variant => {
                type $sample = $type;
                $body
            })*
            _ => {}
        }
    };
}
pub(super) use with_sample_type;

/// What the host has said. Some say it on the audio thread, and some in a busy loop.
#[derive(Default)]
pub(super) struct StreamErrors {
    pub xruns: AtomicU64,
    pub realtime_denied: AtomicBool,
    /// The first error that the supervisor has not yet read.
    pub error: Mutex<Option<cpal::Error>>,
}

impl StreamErrors {
    fn hear(&self, error: cpal::Error) {
        match error.kind() {
            ErrorKind::Xrun => drop(self.xruns.fetch_add(1, Relaxed)),
            ErrorKind::RealtimeDenied => self.realtime_denied.store(true, Relaxed),
            ErrorKind::DeviceChanged => {}
            _ => {
                if let Ok(mut first) = self.error.try_lock() {
                    first.get_or_insert(error);
                }
            }
        }
    }
}

pub(super) struct Stream {
    _stream: cpal::Stream,
    pub status: OutputStatus,
    pub callbacks: Arc<CallbackStatus>,
    pub errors: Arc<StreamErrors>,
}

impl Stream {
    /// Some devices refuse a buffer size that they listed, so the device's own is tried next.
    pub fn open(
        found: &Found,
        output: &Output,
        driver: &Arc<Driver>,
        tap: Option<Tap>,
    ) -> Result<Self, cpal::Error> {
        Self::open_with(found, found.config.buffer_size, output, driver, tap).or_else(|error| {
            match error.kind() {
                ErrorKind::UnsupportedConfig => {
                    Self::open_with(found, BufferSize::Default, output, driver, None)
                }
                _ => Err(error),
            }
        })
    }

    fn open_with(
        found: &Found,
        buffer_size: BufferSize,
        output: &Output,
        driver: &Arc<Driver>,
        tap: Option<Tap>,
    ) -> Result<Self, cpal::Error> {
        let config = cpal::StreamConfig { buffer_size, ..found.config };
        let asked = if let BufferSize::Fixed(frames) = buffer_size { frames } else { output.buffer_frames };
        let shape = Shape {
            rate: SampleRate(config.sample_rate),
            channels: config.channels.into(),
            alsa_order: found.id.starts_with("alsa:"),
        };
        let (callbacks, errors) = (Arc::<CallbackStatus>::default(), Arc::<StreamErrors>::default());
        let mut callback = Callback::new(
            Arc::clone(driver),
            Arc::clone(&callbacks),
            shape,
            asked,
            output.latency_offset_ms,
            tap,
        );
        let fill = move |data: &mut cpal::Data, info: &cpal::OutputCallbackInfo| {
            let stamp = info.timestamp();
            let latency = stamp.playback.saturating_duration_since(stamp.callback).as_secs_f64();
            without_allocating(|| {
                callback.run(data.len(), latency, &mut |start, samples| write(data, start, samples))
            });
        };
        let listener = Arc::clone(&errors);
        let on_error = move |error| listener.hear(error);
        let stream =
            found.device.build_output_stream_raw(config, found.format, fill, on_error, Some(PATIENCE))?;
        stream.play()?;
        let status = OutputStatus {
            name: found.id.clone(),
            rate_hz: config.sample_rate,
            channels: config.channels,
            buffer_frames: stream.buffer_size().unwrap_or(asked),
            ..OutputStatus::default()
        };
        Ok(Self { _stream: stream, status, callbacks, errors })
    }
}

fn write(data: &mut cpal::Data, start: usize, samples: &[f32]) {
    with_sample_type!(data.sample_format(), Sample => {
        let out = data.as_slice_mut::<Sample>().unwrap_or_default().iter_mut().skip(start);
        out.zip(samples).for_each(|(out, &sample)| *out = encode(sample));
    });
}
