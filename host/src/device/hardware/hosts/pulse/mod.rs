//! PulseAudio, and PipeWire's server for it.
//!
//! cpal's host for it never closes a connection or joins its threads, ends on a signal, and cannot name its client
//! or hold a stream to one device. So this speaks the protocol, with the messages of the crate that cpal uses.

mod connection;
mod environment;
mod stream;

use std::ffi::{CStr, CString};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuewire_dsp::{SampleRate, Speaker};
use pulseaudio::protocol::{self, ChannelMap, ChannelPosition, Command, SampleSpec};

use self::connection::Connection;
use super::{
    Closing, Config, Direction, Endpoint, Fill, Host, Opened, OwnFormat, PULSE, StreamEvents, Take, Wanted,
};
use crate::device::hardware::shape::{Labels, Shape, wav_order};

const POSITIONS: [(Speaker, ChannelPosition); 9] = [
    (Speaker::Left, ChannelPosition::FrontLeft),
    (Speaker::Right, ChannelPosition::FrontRight),
    (Speaker::Centre, ChannelPosition::FrontCenter),
    (Speaker::Lfe, ChannelPosition::Lfe),
    (Speaker::BackLeft, ChannelPosition::RearLeft),
    (Speaker::BackRight, ChannelPosition::RearRight),
    (Speaker::BackCentre, ChannelPosition::RearCenter),
    (Speaker::SideLeft, ChannelPosition::SideLeft),
    (Speaker::SideRight, ChannelPosition::SideRight),
];

pub(super) fn connect(closing: &Closing) -> Option<Result<Box<dyn Host>, String>> {
    let attempt = |socket: PathBuf| {
        let server = Server { socket, closing: Arc::clone(closing) };
        Ok(Box::new(PulseHost { connection: server.connect()?, server }) as Box<dyn Host>)
    };
    let mut attempts = environment::sockets().into_iter().filter(|socket| socket.exists()).map(attempt);
    Some(attempts.next()?.or_else(|cause| attempts.find(Result::is_ok).unwrap_or(Err(cause))))
}

#[derive(Clone)]
struct Server {
    socket: PathBuf,
    closing: Closing,
}

impl Server {
    fn connect(&self) -> Result<Connection, String> {
        Connection::open(&self.socket, &self.closing).map_err(|cause| cause.to_string())
    }
}

/// It lasts only while a device is looked for. Each stream has a connection of its own.
struct PulseHost {
    server: Server,
    connection: Connection,
}

impl PulseHost {
    fn list(&mut self, direction: Direction) -> Vec<PulseDevice> {
        let device = |name, description, spec, map| PulseDevice {
            server: self.server.clone(),
            name,
            description,
            spec,
            map,
            is_default: false,
        };
        match direction {
            Direction::Output => (self.connection.ask::<protocol::SinkInfoList>(Command::GetSinkInfoList))
                .into_iter()
                .flatten()
                .map(|sink| device(sink.name, sink.description, sink.sample_spec, sink.channel_map))
                .collect(),
            Direction::Input => (self.connection.ask::<protocol::SourceInfoList>(Command::GetSourceInfoList))
                .into_iter()
                .flatten()
                .map(|source| device(source.name, source.description, source.sample_spec, source.channel_map))
                .collect(),
        }
    }
}

fn default_name(connection: &mut Connection, direction: Direction) -> Option<CString> {
    let info: protocol::ServerInfo = connection.ask(Command::GetServerInfo).ok()?;
    if direction == Direction::Output { info.default_sink_name } else { info.default_source_name }
}

impl Host for PulseHost {
    fn devices(&mut self, direction: Direction) -> Vec<Box<dyn Endpoint>> {
        self.list(direction).into_iter().map(|device| Box::new(device) as _).collect()
    }

    fn default_device(&mut self, direction: Direction) -> Option<Box<dyn Endpoint>> {
        let name = default_name(&mut self.connection, direction)?;
        let device = self.list(direction).into_iter().find(|device| device.name == name)?;
        Some(Box::new(PulseDevice { is_default: true, ..device }))
    }
}

struct PulseDevice {
    server: Server,
    name: CString,
    description: Option<CString>,
    /// These two are its own, and once it is configured those of the stream.
    spec: SampleSpec,
    map: ChannelMap,
    /// It was found as the default, so the server and the user may put the stream elsewhere.
    is_default: bool,
}

fn id_of(name: &CStr) -> String {
    format!("{PULSE}:{}", name.to_string_lossy())
}

impl Endpoint for PulseDevice {
    fn id(&self) -> String {
        id_of(&self.name)
    }

    fn name(&self) -> String {
        self.description.as_ref().unwrap_or(&self.name).to_string_lossy().into_owned()
    }

    fn own_format(&self) -> Result<OwnFormat, String> {
        use protocol::SampleFormat::{Float32Be, Float32Le, S24In32Be, S24In32Le};
        let sample = match (self.spec.format, self.spec.format.bytes_per_sample()) {
            (Float32Le | Float32Be, _) => cpal::SampleFormat::F32,
            (S24In32Le | S24In32Be, _) | (_, 3) => cpal::SampleFormat::I24,
            (_, 1) => cpal::SampleFormat::U8,
            (_, 2) => cpal::SampleFormat::I16,
            _ => cpal::SampleFormat::I32,
        };
        Ok(OwnFormat { rate_hz: self.spec.sample_rate, channels: self.spec.channels.into(), sample })
    }

    fn configure(&mut self, wanted: Wanted) -> Result<Config, String> {
        let rate = SampleRate(wanted.rate_hz.unwrap_or(self.spec.sample_rate));
        let speaker = |position| POSITIONS.iter().find(|known| known.1 == position).map(|known| known.0);
        let own = Shape { rate, labels: self.map.into_iter().map(speaker).collect::<Labels>() };
        let usual = Shape { rate, labels: wav_order(own.channels()) };
        // The device's own order passes untouched. If its speakers make no layout, the server mixes for them.
        let is_remixed = usual.routing().0.channels() > own.routing().0.channels();
        if is_remixed {
            let position =
                |&label| POSITIONS.iter().find(|known| Some(known.0) == label).map(|known| known.1);
            self.map = ChannelMap::empty();
            usual.labels.iter().filter_map(position).for_each(|position| self.map.push(position));
        }
        (self.spec.format, self.spec.sample_rate) = (protocol::SampleFormat::Float32Le, rate.0);
        Ok(Config { shape: if is_remixed { usual } else { own }, buffer_frames: wanted.buffer_frames })
    }

    fn play(
        &self,
        config: &Config,
        make: &mut dyn FnMut(u32) -> Fill,
        events: &Arc<StreamEvents>,
    ) -> Result<Opened, String> {
        let connection = self.server.connect()?;
        stream::play(connection, self, config.buffer_frames, make, events).map_err(|cause| cause.to_string())
    }

    fn capture(&self, config: &Config, take: Take) -> Result<Opened, String> {
        stream::capture(self.server.connect()?, self, config.buffer_frames, take)
            .map_err(|cause| cause.to_string())
    }

    fn is_superseded(&self, events: &StreamEvents) -> bool {
        let default = || default_name(&mut self.server.connect().ok()?, Direction::Output);
        events.server_changed.swap(false, Relaxed) && default().is_some_and(|name| name != self.name)
    }
}
