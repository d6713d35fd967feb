//! Lists devices, finds one by name, and agrees on a format with it.

use serde::Serialize;

use super::hosts::{self, Closing, Config, Direction, Endpoint, Host, Wanted};
use crate::Output;
use crate::device::output::Target;

/// These are used only by name: a server for them may be running that the desktop's sound does not go through.
const NEVER_DEFAULT: [&str; 2] = ["jack", "asio"];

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

/// A device, and how to open it.
pub(super) struct Found {
    pub device: Box<dyn Endpoint>,
    pub id: String,
    pub config: Config,
}

impl Found {
    pub fn host(&self) -> &str {
        self.id.split(':').next().unwrap_or_default()
    }
}

impl Output {
    /// The devices that can play now, on every host. It allocates, and waits for each sound system.
    pub fn devices() -> Vec<Device> {
        list(Direction::Output)
    }
}

pub(super) fn list(direction: Direction) -> Vec<Device> {
    // A thread of its own keeps `quiet` from outlasting the call on the game's.
    let listing = std::thread::Builder::new().spawn(move || {
        hosts::quiet();
        hosts::names().iter().filter_map(|name| list_host(name, direction)).flatten().collect()
    });
    listing.ok().and_then(|listing| listing.join().ok()).unwrap_or_default()
}

fn list_host(name: &str, direction: Direction) -> Option<Vec<Device>> {
    let mut host = hosts::connect(name, &Closing::default())?.ok()?;
    let default = host.default_device(direction).map(|device| device.id());
    let describe = |device: Box<dyn Endpoint>| {
        let (own, id) = (device.own_format().ok()?, device.id());
        Some(Device {
            host: name.to_owned(),
            default: default.as_ref() == Some(&id),
            id,
            name: device.name(),
            rate_hz: own.rate_hz,
            channels: own.channels,
            format: own.sample.to_string(),
        })
    };
    Some(host.devices(direction).into_iter().filter_map(describe).collect())
}

/// With a `host`, the default device is looked for there alone: falling back to raw ALSA while a sound server
/// restarts would take the hardware away from that server.
pub(super) fn output(output: &Output, host: Option<&str>, closing: &Closing) -> Result<Found, String> {
    let name = if let Target::Device(name) = &output.target { name.as_deref() } else { None };
    let wanted =
        Wanted { rate_hz: output.rate_hz, layout: output.layout, buffer_frames: output.buffer_frames };
    find(Direction::Output, name.or(host), wanted, closing)
}

pub(super) fn find(
    direction: Direction,
    name: Option<&str>,
    wanted: Wanted,
    closing: &Closing,
) -> Result<Found, String> {
    hosts::quiet();
    let kind = if direction == Direction::Output { "sound device" } else { "capture device" };
    let mut names = hosts::names();
    let prefix = name.map(|name| name.split(':').next().unwrap_or(name).to_lowercase());
    let only = prefix.filter(|prefix| names.contains(prefix));
    let name = name.filter(|name| only.as_ref().is_none_or(|only| !name.eq_ignore_ascii_case(only)));
    names.retain(|host| match &only {
        Some(only) => host == only,
        None => name.is_some() || !NEVER_DEFAULT.contains(&&**host),
    });

    let mut refusals = String::new();
    let mut connected = names.iter().filter_map(|host| {
        let refuse = |cause| refusals += &format!("; {host} would not connect: {cause}");
        hosts::connect(host, closing)?.map_err(refuse).ok()
    });
    let device = match name {
        Some(name) => named(connected, direction, name, kind),
        None => (connected.next().and_then(|mut host| host.default_device(direction)))
            .ok_or_else(|| format!("there is no {kind}")),
    };
    device.and_then(|device| configure(device, wanted, kind)).map_err(|problem| problem + &refusals)
}

fn configure(mut device: Box<dyn Endpoint>, wanted: Wanted, kind: &str) -> Result<Found, String> {
    let id = device.id();
    let config =
        device.configure(wanted).map_err(|cause| format!("there is no usable {kind} ({id}: {cause})"))?;
    let (channels, rate_hz) = (config.shape.channels(), config.shape.rate.0);
    if channels == 0 || !(4000..=768_000).contains(&rate_hz) {
        return Err(format!("{id} has {channels} channels at {rate_hz} Hz"));
    }
    Ok(Found { device, id, config })
}

fn named(
    hosts: impl Iterator<Item = Box<dyn Host>>,
    direction: Direction,
    name: &str,
    kind: &str,
) -> Result<Box<dyn Endpoint>, String> {
    let (wanted, mut partial) = (name.to_lowercase(), Vec::new());
    for device in hosts.flat_map(|mut host| host.devices(direction)) {
        let (id, shown) = (device.id().to_lowercase(), device.name().to_lowercase());
        if [&*id, &*shown, id.split_once(':').map_or("", |parts| parts.1)].contains(&&*wanted) {
            return Ok(device);
        }
        if id.contains(&wanted) || shown.contains(&wanted) {
            partial.push(device);
        }
    }
    if partial.len() > 1 {
        let ids: Vec<_> = partial.iter().map(|device| device.id()).collect();
        return Err(format!("`{name}` fits more than one {kind}: {}", ids.join(", ")));
    }
    partial.pop().ok_or_else(|| format!("there is no {kind} `{name}`; `cuewire devices` lists them"))
}
