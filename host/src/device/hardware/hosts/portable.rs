//! The hosts that cpal drives.

use std::rc::Rc;
use std::sync::Arc;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, FromSample, Sample as _, SampleFormat, SizedSample, StreamConfig};
use cpal::{SupportedBufferSize, SupportedStreamConfig, SupportedStreamConfigRange};
use cuewire_dsp::SampleRate;

use super::{Config, Direction, Endpoint, Fill, Host, Opened, OwnFormat, StreamEvents, Take, Wanted};
use crate::device::hardware::PATIENCE;
use crate::device::hardware::shape::{Labels, Shape, wav_order};

/// ALSA lists these as devices. `null` takes sound as fast as it comes, and opening `jack` prints errors.
const ALSA_PLUG_INS: [&str; 9] =
    ["null", "jack", "oss", "lavrate", "samplerate", "speexrate", "speex", "upmix", "vdownmix"];

/// Evaluates `$body` with `$sample` standing for the type of a format's samples. DSD has none, and is never chosen.
macro_rules! with_sample_type {
    ($format:expr, $sample:ident => $body:expr) => {
        with_sample_type!($format, $sample => $body; F32 f32, F64 f64, I8 i8, I16 i16, I24 cpal::I24, I32 i32,
            I64 i64, U8 u8, U16 u16, U24 cpal::U24, U32 u32, U64 u64)
    };
    ($format:expr, $sample:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $format {
            $(SampleFormat::$variant => {
                type $sample = $type;
                $body
            })*
            _ => {}
        }
    };
}

/// Never through `cpal::default_host`, which panics if ALSA's configuration is broken.
pub(super) fn connect(name: &str) -> Option<Result<Box<dyn Host>, String>> {
    let id = cpal::available_hosts().into_iter().find(|id| id.to_string() == name)?;
    Some(match cpal::host_from_id(id) {
        Ok(host) => Ok(Box::new(CpalHost(Rc::new(host)))),
        Err(cause) => Err(cause.to_string()),
    })
}

struct CpalHost(Rc<cpal::Host>);

impl CpalHost {
    fn endpoint(&self, device: cpal::Device, direction: Direction) -> Box<dyn Endpoint> {
        Box::new(CpalDevice { host: Rc::clone(&self.0), device, direction, sample: SampleFormat::F32 })
    }
}

impl Host for CpalHost {
    fn devices(&mut self, direction: Direction) -> Vec<Box<dyn Endpoint>> {
        let is_plug_in = |device: &cpal::Device| {
            id_of(device).strip_prefix("alsa:").is_some_and(|name| ALSA_PLUG_INS.contains(&name))
        };
        let supports = match direction {
            Direction::Output => cpal::Device::supports_output,
            Direction::Input => cpal::Device::supports_input,
        };
        let devices = self.0.devices().into_iter().flatten().filter(|device| !is_plug_in(device));
        devices.filter(supports).map(|device| self.endpoint(device, direction)).collect()
    }

    fn default_device(&mut self, direction: Direction) -> Option<Box<dyn Endpoint>> {
        let device = match direction {
            Direction::Output => self.0.default_output_device(),
            Direction::Input => self.0.default_input_device(),
        };
        Some(self.endpoint(device?, direction))
    }
}

struct CpalDevice {
    host: Rc<cpal::Host>,
    device: cpal::Device,
    direction: Direction,
    /// As it was last configured.
    sample: SampleFormat,
}

impl CpalDevice {
    fn own_config(&self) -> Result<SupportedStreamConfig, String> {
        let config = match self.direction {
            Direction::Output => self.device.default_output_config(),
            Direction::Input => self.device.default_input_config(),
        };
        config.map_err(|cause| cause.to_string())
    }

    fn configs(&self) -> Vec<SupportedStreamConfigRange> {
        let mut configs: Vec<_> = match self.direction {
            Direction::Output => self.device.supported_output_configs().into_iter().flatten().collect(),
            Direction::Input => self.device.supported_input_configs().into_iter().flatten().collect(),
        };
        configs.retain(|range| !range.sample_format().is_dsd());
        configs
    }

    /// The channels to open. cpal knows nothing of speakers, so the system is asked where it can be.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    fn labels(&self, own: usize, configs: &[SupportedStreamConfigRange], wanted: Wanted) -> Labels {
        match self.id().split_once(':').filter(|_| self.direction == Direction::Output) {
            #[cfg(target_os = "linux")]
            Some(("alsa", name)) => {
                let offers = |count| configs.iter().any(|range| usize::from(range.channels()) == count);
                super::alsa::choose(super::alsa::channel_maps(name), offers, own, wanted.layout)
            }
            #[cfg(target_os = "macos")]
            Some(("coreaudio", uid)) => {
                super::core_audio::labels(&super::core_audio::preferred_layout(uid), own)
            }
            _ => wav_order(own),
        }
    }
}

impl Endpoint for CpalDevice {
    fn id(&self) -> String {
        id_of(&self.device)
    }

    fn name(&self) -> String {
        name_of(&self.device)
    }

    fn own_format(&self) -> Result<OwnFormat, String> {
        let own = self.own_config()?;
        Ok(OwnFormat { rate_hz: own.sample_rate(), channels: own.channels(), sample: own.sample_format() })
    }

    fn configure(&mut self, wanted: Wanted) -> Result<Config, String> {
        let (own, configs) = (self.own_config()?, self.configs());
        let labels = self.labels(own.channels().into(), &configs, wanted);
        let best_at = |rate_hz| {
            let fitting = configs.iter().filter(|range| usize::from(range.channels()) == labels.len());
            fitting.filter_map(|range| range.try_with_sample_rate(rate_hz)).max_by_key(|config| {
                (config.sample_format() == SampleFormat::F32, config.sample_format() == own.sample_format())
            })
        };
        let (chosen, labels) = match wanted.rate_hz.and_then(best_at).or_else(|| best_at(own.sample_rate())) {
            Some(chosen) => (chosen, labels),
            None if labels.len() == usize::from(own.channels()) => (own, labels),
            None => (own, wav_order(own.channels().into())),
        };
        self.sample = chosen.sample_format();
        Ok(Config {
            shape: Shape { rate: SampleRate(chosen.sample_rate()), labels },
            buffer_frames: buffer_frames(
                &self.host.id().to_string(),
                *chosen.buffer_size(),
                wanted.buffer_frames,
            ),
        })
    }

    fn play(
        &self,
        config: &Config,
        make: &mut dyn FnMut(u32) -> Fill,
        events: &Arc<StreamEvents>,
    ) -> Result<Opened, String> {
        let mut open = |buffer_size| {
            let (mut fill, events) = (make(config.buffer_frames), Arc::clone(events));
            let on_data = move |data: &mut cpal::Data, info: &cpal::OutputCallbackInfo| {
                let stamp = info.timestamp();
                let latency = stamp.playback.saturating_duration_since(stamp.callback).as_secs_f64();
                fill(data.len(), latency, &mut |start, samples| write(data, start, samples));
            };
            let (config, on_error) = (stream_config(config, buffer_size), move |error| events.hear(error));
            self.device.build_output_stream_raw(config, self.sample, on_data, on_error, Some(PATIENCE))
        };
        // Some devices refuse a buffer size that they listed, so the device's own is tried next.
        let stream = open(BufferSize::Fixed(config.buffer_frames)).or_else(|error| match error.kind() {
            ErrorKind::UnsupportedConfig => open(BufferSize::Default),
            _ => Err(error),
        });
        start(stream, config)
    }

    fn capture(&self, config: &Config, mut take: Take) -> Result<Opened, String> {
        let channels = config.shape.channels();
        let on_data = move |data: &cpal::Data, info: &cpal::InputCallbackInfo| {
            let stamp = info.timestamp();
            let age = stamp.callback.saturating_duration_since(stamp.capture).as_secs_f64();
            with_sample_type!(data.sample_format(), Sample => {
                let frames = data.as_slice::<Sample>().unwrap_or_default().chunks_exact(channels);
                take(&mut frames.map(|frame| frame.iter().map(|sample| sample.to_sample::<f32>()).sum()), age);
            });
        };
        let settings = stream_config(config, BufferSize::Fixed(config.buffer_frames));
        start(
            self.device.build_input_stream_raw(settings, self.sample, on_data, drop, Some(PATIENCE)),
            config,
        )
    }

    fn is_superseded(&self, _: &StreamEvents) -> bool {
        self.host.default_output_device().is_some_and(|device| id_of(&device) != self.id())
    }
}

fn id_of(device: &cpal::Device) -> String {
    device.id().map_or_else(|_| name_of(device), |id| id.to_string())
}

fn name_of(device: &cpal::Device) -> String {
    device.description().map(|description| description.name().to_owned()).unwrap_or_default()
}

/// For WASAPI cpal lists the device's period, or the limits of offloading. A shared stream takes any size.
fn buffer_frames(host: &str, listed: SupportedBufferSize, wanted: u32) -> u32 {
    match listed {
        SupportedBufferSize::Range { min, max } if host != "wasapi" => wanted.max(min).min(max),
        _ => wanted,
    }
}

fn stream_config(config: &Config, buffer_size: BufferSize) -> StreamConfig {
    StreamConfig { channels: config.shape.channels() as u16, sample_rate: config.shape.rate.0, buffer_size }
}

fn start(stream: Result<cpal::Stream, cpal::Error>, config: &Config) -> Result<Opened, String> {
    let stream =
        stream.and_then(|stream| stream.play().map(|()| stream)).map_err(|cause| cause.to_string())?;
    let buffer_frames = stream.buffer_size().unwrap_or(config.buffer_frames);
    Ok(Opened { _stream: Box::new(stream), buffer_frames })
}

fn write(data: &mut cpal::Data, start: usize, samples: &[f32]) {
    with_sample_type!(data.sample_format(), Sample => {
        let out = data.as_slice_mut::<Sample>().unwrap_or_default().iter_mut().skip(start);
        out.zip(samples).for_each(|(out, &sample)| *out = encode(sample));
    });
}

/// Integers stop one step short of +1, and a 24-bit one would wrap round there.
fn encode<T: SizedSample + FromSample<f32>>(sample: f32) -> T {
    T::from_sample(if T::FORMAT.is_float() { sample } else { sample.min(1.0_f32.next_down()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_scale_and_silence_are_right_in_every_format() {
        assert_eq!([-1.0, 0.0, 1.0].map(encode::<i16>), [i16::MIN, 0, i16::MAX]);
        assert_eq!([-1.0, 0.0, 1.0].map(encode::<u8>), [0, 128, 255]);
        assert_eq!([-1.0, 0.0, 1.0].map(|x| encode::<cpal::I24>(x).inner()), [-(1 << 23), 0, (1 << 23) - 1]);
        assert_eq!([-1.0, 0.0, 1.0].map(encode::<f64>), [-1.0, 0.0, 1.0]);
    }

    #[test]
    fn a_listed_range_limits_the_buffer_except_on_wasapi() {
        let listed = SupportedBufferSize::Range { min: 480, max: 960 };
        assert_eq!([128, 512, 4096].map(|wanted| buffer_frames("alsa", listed, wanted)), [480, 512, 960]);
        assert_eq!([128, 512, 4096].map(|wanted| buffer_frames("wasapi", listed, wanted)), [128, 512, 4096]);
    }
}
