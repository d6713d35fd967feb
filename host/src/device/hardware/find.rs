//! Lists devices, finds one by name, and agrees on a format with it.

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{BufferSize, HostId, SampleFormat, StreamConfig, SupportedBufferSize, SupportedStreamConfigRange};
use serde::Serialize;

use crate::Output;
use crate::device::output::Target;

/// ALSA lists these as devices. `null` takes sound as fast as it comes, and opening `jack` prints errors.
const ALSA_PLUG_INS: [&str; 9] =
    ["null", "jack", "oss", "lavrate", "samplerate", "speexrate", "speex", "upmix", "vdownmix"];

/// A sound device; see [`Output::devices`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// The sound system that it belongs to, such as `alsa` or `wasapi`.
    pub host: String,
    /// What to give [`Output::device`], and to save in the player's settings.
    pub id: String,
    /// What to show the player.
    pub name: String,
    /// It is its host's default.
    pub default: bool,
    /// Its own rate.
    pub rate_hz: u32,
    /// Its own number of channels.
    pub channels: u16,
    /// Its own sample format, such as `i16` or `f32`.
    pub format: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Output,
    Input,
}

/// A device, and how to open it.
pub(super) struct Found {
    pub host: cpal::Host,
    pub device: cpal::Device,
    pub id: String,
    pub config: StreamConfig,
    pub format: SampleFormat,
}

impl Output {
    /// The devices that can play now, on every host. It allocates, and waits for each sound system.
    pub fn devices() -> Vec<Device> {
        list(Direction::Output)
    }
}

impl Direction {
    fn devices(self, host: &cpal::Host) -> Vec<cpal::Device> {
        let is_plug_in = |device: &cpal::Device| {
            id_of(device).strip_prefix("alsa:").is_some_and(|name| ALSA_PLUG_INS.contains(&name))
        };
        let supports =
            if self == Self::Output { cpal::Device::supports_output } else { cpal::Device::supports_input };
        host.devices().into_iter().flatten().filter(|device| !is_plug_in(device)).filter(supports).collect()
    }

    fn default_device(self, host: &cpal::Host) -> Option<cpal::Device> {
        if self == Self::Output { host.default_output_device() } else { host.default_input_device() }
    }

    fn own_config(self, device: &cpal::Device) -> Result<cpal::SupportedStreamConfig, cpal::Error> {
        if self == Self::Output { device.default_output_config() } else { device.default_input_config() }
    }

    fn configs(self, device: &cpal::Device) -> Vec<SupportedStreamConfigRange> {
        match self {
            Self::Output => device.supported_output_configs().into_iter().flatten().collect(),
            Self::Input => device.supported_input_configs().into_iter().flatten().collect(),
        }
    }
}

/// Keeps ALSA's errors on this thread off standard error, and discards those gathered so far.
pub(super) fn quiet() {
    #[cfg(target_os = "linux")]
    drop(alsa::Output::local_error_handler());
}

pub(super) fn id_of(device: &cpal::Device) -> String {
    device.id().map_or_else(|_| name_of(device), |id| id.to_string())
}

fn name_of(device: &cpal::Device) -> String {
    device.description().map(|description| description.name().to_owned()).unwrap_or_default()
}

fn hosts() -> impl Iterator<Item = cpal::Host> {
    cpal::available_hosts().into_iter().filter_map(|id| cpal::host_from_id(id).ok())
}

pub(super) fn list(direction: Direction) -> Vec<Device> {
    // A thread of its own keeps `quiet` from outlasting the call on the game's.
    let listing = std::thread::Builder::new().spawn(move || {
        quiet();
        hosts().flat_map(|host| list_host(&host, direction)).collect()
    });
    listing.ok().and_then(|listing| listing.join().ok()).unwrap_or_default()
}

fn list_host(host: &cpal::Host, direction: Direction) -> Vec<Device> {
    let default = direction.default_device(host).as_ref().map(id_of);
    let describe = |device: cpal::Device| {
        let (config, id) = (direction.own_config(&device).ok()?, id_of(&device));
        Some(Device {
            host: host.id().to_string(),
            default: default.as_ref() == Some(&id),
            id,
            name: name_of(&device),
            rate_hz: config.sample_rate(),
            channels: config.channels(),
            format: config.sample_format().to_string(),
        })
    };
    direction.devices(host).into_iter().filter_map(describe).collect()
}

/// With a `host`, the default device is looked for there alone: falling back to raw ALSA while a sound server
/// restarts would take the hardware away from that server.
pub(super) fn output(output: &Output, host: Option<HostId>) -> Result<Found, String> {
    let name = if let Target::Device(name) = &output.target { name.as_deref() } else { None };
    let found = find(Direction::Output, name, host, output.rate_hz, output.buffer_frames);
    found.map_err(|problem| if host.is_some() { problem } else { problem + &refusals() })
}

/// The sound servers that are there but would not connect, which cpal passes over without a word.
fn refusals() -> String {
    let refusal = |id| cpal::host_from_id(id).err().map(|cause| format!("; {id} would not connect: {cause}"));
    cpal::available_hosts().into_iter().filter_map(refusal).collect()
}

pub(super) fn find(
    direction: Direction,
    name: Option<&str>,
    host: Option<HostId>,
    rate_hz: Option<u32>,
    buffer_frames: u32,
) -> Result<Found, String> {
    let kind = if direction == Direction::Output { "sound device" } else { "capture device" };
    let named_host = name.and_then(|name| name.parse::<HostId>().ok());
    let (host, device) = if let Some(name) = name.filter(|_| named_host.is_none()) {
        named(direction, name, kind)?
    } else {
        let host = named_host.or(host).map_or_else(|| Ok(cpal::default_host()), cpal::host_from_id);
        let host = host.map_err(|cause| format!("there is no {kind}: {cause}"))?;
        let device = direction.default_device(&host).ok_or_else(|| format!("there is no {kind}"))?;
        (host, device)
    };
    let id = id_of(&device);
    let own = direction
        .own_config(&device)
        .map_err(|cause| format!("there is no usable {kind} ({id}: {cause})"))?;

    let rate_hz = rate_hz.unwrap_or(own.sample_rate());
    let fits = |range: &SupportedStreamConfigRange| {
        range.channels() == own.channels() && !range.sample_format().is_dsd()
    };
    let configs = direction
        .configs(&device)
        .into_iter()
        .filter(fits)
        .filter_map(|range| range.try_with_sample_rate(rate_hz));
    let best = configs.max_by_key(|config| {
        (config.sample_format() == SampleFormat::F32, config.sample_format() == own.sample_format())
    });
    let chosen = best.unwrap_or(own);
    let frames = match *chosen.buffer_size() {
        SupportedBufferSize::Range { min, max } => buffer_frames.max(min).min(max),
        SupportedBufferSize::Unknown => buffer_frames,
    };
    let config = StreamConfig { buffer_size: BufferSize::Fixed(frames), ..chosen.config() };
    if config.channels == 0 || !(4000..=768_000).contains(&config.sample_rate) {
        return Err(format!("{id} has {} channels at {} Hz", config.channels, config.sample_rate));
    }
    Ok(Found { host, device, id, config, format: chosen.sample_format() })
}

fn named(direction: Direction, name: &str, kind: &str) -> Result<(cpal::Host, cpal::Device), String> {
    let wanted = name.to_lowercase();
    let (mut hosts_seen, mut partial) = (Vec::new(), Vec::new());
    let only = name.split_once(':').and_then(|(host, _)| host.parse::<HostId>().ok());
    let ids = cpal::available_hosts().into_iter().filter(|&id| only.is_none_or(|only| only == id));
    for host in ids.filter_map(|id| cpal::host_from_id(id).ok()) {
        for device in direction.devices(&host) {
            let (id, shown) = (id_of(&device).to_lowercase(), name_of(&device).to_lowercase());
            if [&*id, &*shown, id.split_once(':').map_or("", |parts| parts.1)].contains(&&*wanted) {
                return Ok((host, device));
            }
            if id.contains(&wanted) || shown.contains(&wanted) {
                partial.push((hosts_seen.len(), device));
            }
        }
        hosts_seen.push(host);
    }
    match &partial[..] {
        [] => Err(format!("there is no {kind} `{name}`; `cuewire devices` lists them")),
        [(host, device)] => Ok((hosts_seen.swap_remove(*host), device.clone())),
        several => {
            let ids: Vec<_> = several.iter().map(|(_, device)| id_of(device)).collect();
            Err(format!("`{name}` fits more than one {kind}: {}", ids.join(", ")))
        }
    }
}
