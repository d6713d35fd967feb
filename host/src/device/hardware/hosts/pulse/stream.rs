//! A stream, which is a connection and the one thread that serves it.

use std::io;
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime};

use cuewire_error::lock;
use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    self, Command, CommandTag, DESCRIPTOR_SIZE, LatencyParams, Prop, Props, TagStructReader,
};
use socket2::Socket;

use super::connection::{Connection, Message, Result};
use super::{Fill, Opened, PulseDevice, StreamEvents, Take, id_of};
use crate::thread::{Threads, spawn};

const SAMPLE_BYTES: usize = size_of::<f32>();

/// Shutting its socket down ends the thread, and the stream on the server.
struct Served {
    socket: Socket,
    thread: Threads,
}

impl Drop for Served {
    fn drop(&mut self) {
        // It fails only if the server has hung up first.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn serve(
    mut connection: Connection,
    buffer_frames: u32,
    work: impl FnOnce(Connection) + Send + 'static,
) -> Result<Opened> {
    let mut served = Served { socket: connection.hand_to_stream()?, thread: Threads::default() };
    served.thread.push(spawn("cuewire-audio", move || work(connection)).map_err(io::Error::other)?);
    Ok(Opened { _stream: Box::new(served), buffer_frames })
}

fn named() -> Props {
    let mut props = Props::new();
    props.set(Prop::MediaName, c"Game audio");
    props
}

/// What a stream's bytes come to.
#[derive(Clone, Copy)]
struct Pace {
    frame_bytes: usize,
    rate_hz: f64,
}

impl Pace {
    fn of(device: &PulseDevice) -> Self {
        Self {
            frame_bytes: usize::from(device.spec.channels) * SAMPLE_BYTES,
            rate_hz: device.spec.sample_rate.into(),
        }
    }

    fn seconds(self, bytes: i64) -> f64 {
        bytes.max(0) as f64 / self.frame_bytes as f64 / self.rate_hz
    }
}

pub(super) fn play(
    mut connection: Connection,
    device: &PulseDevice,
    buffer_frames: u32,
    make: &mut dyn FnMut(u32) -> Fill,
    events: &Arc<StreamEvents>,
) -> Result<Opened> {
    let pace = Pace::of(device);
    let bytes = buffer_frames * pace.frame_bytes as u32;
    connection.order(Command::Subscribe(protocol::SubscriptionMask::SERVER))?;
    // The default may have changed before that.
    events.server_changed.store(true, Relaxed);
    let reply = connection.create_playback(protocol::PlaybackStreamParams {
        sample_spec: device.spec,
        channel_map: device.map,
        sink_name: (!device.is_default).then(|| device.name.clone()),
        buffer_attr: BufferAttr {
            max_length: 2 * bytes,
            target_length: 2 * bytes,
            minimum_request_length: bytes,
            ..BufferAttr::default()
        },
        props: named(),
        // A stream that may not move is ended when its device goes, and not played on another.
        flags: StreamFlags { adjust_latency: true, no_move: !device.is_default, ..StreamFlags::default() },
        ..Default::default()
    })?;
    *lock(&events.moved_to) = reply.sink_name.as_deref().map(id_of);
    let agreed = (reply.buffer_attr.minimum_request_length / pace.frame_bytes as u32).max(1);
    let mut playback = Playback {
        channel: reply.channel,
        pace,
        fill: make(agreed.max(buffer_frames)),
        packet: vec![0; DESCRIPTOR_SIZE + 2 * bytes as usize],
        requested: reply.requested_bytes as usize,
        queued: (Instant::now(), 0.0),
        sent_since_asking: None,
    };
    let events = Arc::clone(events);
    serve(connection, agreed, move |mut connection| {
        let Err(cause) = playback.run(&mut connection, &events);
        events.fail(match cause {
            protocol::ProtocolError::Io(cause) => cause.to_string(),
            other => other.to_string(),
        });
    })
}

struct Playback {
    channel: u32,
    pace: Pace,
    fill: Fill,
    packet: Vec<u8>,
    /// Bytes that the server waits for.
    requested: usize,
    /// A moment, and the seconds from then until all that has been sent is heard.
    queued: (Instant, f64),
    /// In seconds, while a question about the latency is unanswered.
    sent_since_asking: Option<f64>,
}

impl Playback {
    fn run(
        &mut self,
        connection: &mut Connection,
        events: &StreamEvents,
    ) -> Result<std::convert::Infallible> {
        let version = connection.version();
        loop {
            while self.requested >= self.pace.frame_bytes {
                self.send_sound(connection)?;
            }
            let Message::Command(tag, mut arguments) = connection.receive()? else { continue };
            let mut arguments = TagStructReader::new(&mut arguments, version);
            match tag {
                CommandTag::Request => {
                    self.requested += arguments.read::<protocol::Request>()?.length as usize
                }
                CommandTag::Reply => {
                    let told: protocol::PlaybackLatency = arguments.read()?;
                    let waiting = self.pace.seconds(told.write_offset.saturating_sub(told.read_offset));
                    let later = self.sent_since_asking.take().unwrap_or_default();
                    self.queued = (Instant::now(), told.sink_usec as f64 / 1e6 + waiting + later);
                }
                CommandTag::PlaybackStreamMoved => {
                    let (_stream, _sink) = (arguments.read_u32()?, arguments.read_u32()?);
                    *lock(&events.moved_to) = arguments.read_string()?.as_deref().map(id_of);
                }
                CommandTag::SubscribeEvent => events.server_changed.store(true, Relaxed),
                CommandTag::PlaybackStreamKilled => {
                    return Err(
                        io::Error::other("the device has gone, or the server has ended the stream").into()
                    );
                }
                _ => {}
            }
        }
    }

    fn send_sound(&mut self, connection: &mut Connection) -> Result<()> {
        let length = self.requested.min(self.packet.len() - DESCRIPTOR_SIZE);
        let length = length - length % self.pace.frame_bytes;
        let (mut head, body) = self.packet[..DESCRIPTOR_SIZE + length].split_at_mut(DESCRIPTOR_SIZE);
        let flags = protocol::DescriptorFlags::empty();
        let descriptor =
            protocol::Descriptor { length: length as u32, channel: self.channel, offset: 0, flags };
        protocol::write_descriptor(&mut head, descriptor)?;

        let (now, seconds) = (Instant::now(), self.pace.seconds(length as i64));
        let latency = (self.queued.1 - (now - self.queued.0).as_secs_f64()).max(0.0);
        body.fill(0);
        (self.fill)(length / SAMPLE_BYTES, latency, &mut |start, samples| {
            let out = body.as_chunks_mut().0[start..].iter_mut();
            out.zip(samples).for_each(|(out, sample)| *out = sample.to_le_bytes());
        });
        connection.send_bytes(&self.packet[..DESCRIPTOR_SIZE + length])?;
        (self.requested, self.queued) = (self.requested - length, (now, latency + seconds));

        if let Some(later) = &mut self.sent_since_asking {
            *later += seconds;
            return Ok(());
        }
        self.sent_since_asking = Some(0.0);
        connection.send(Command::GetPlaybackLatency(LatencyParams {
            channel: self.channel,
            now: SystemTime::now(),
        }))
    }
}

pub(super) fn capture(
    mut connection: Connection,
    device: &PulseDevice,
    buffer_frames: u32,
    mut take: Take,
) -> Result<Opened> {
    let pace = Pace::of(device);
    let bytes = buffer_frames * pace.frame_bytes as u32;
    let reply: protocol::CreateRecordStreamReply =
        connection.ask(Command::CreateRecordStream(protocol::RecordStreamParams {
            sample_spec: device.spec,
            channel_map: device.map,
            source_name: Some(device.name.clone()),
            cvolume: Some(protocol::ChannelVolume::norm(device.spec.channels.into())),
            buffer_attr: BufferAttr { fragment_size: bytes, ..BufferAttr::default() },
            props: named(),
            flags: StreamFlags { adjust_latency: true, no_move: true, ..StreamFlags::default() },
            ..Default::default()
        }))?;
    // Whoever listens notices an end by the silence.
    serve(connection, buffer_frames, move |connection| {
        drop(record(connection, reply.channel_index, pace, &mut take))
    })
}

fn record(mut connection: Connection, channel: u32, pace: Pace, take: &mut Take) -> Result<()> {
    // A moment, and how old the next frame to arrive was then.
    let (version, mut age) = (connection.version(), (Instant::now(), 0.0));
    loop {
        match connection.receive()? {
            Message::Sound(bytes) => {
                let sum = |frame: &[u8]| frame.as_chunks().0.iter().copied().map(f32::from_le_bytes).sum();
                take(
                    &mut bytes.chunks_exact(pace.frame_bytes).map(sum),
                    age.1 + age.0.elapsed().as_secs_f64(),
                );
                age.1 -= pace.seconds(bytes.len() as i64);
                connection
                    .send(Command::GetRecordLatency(LatencyParams { channel, now: SystemTime::now() }))?;
            }
            Message::Command(CommandTag::Reply, mut reply) => {
                let told: protocol::RecordLatency = TagStructReader::new(&mut reply, version).read()?;
                let waiting = pace.seconds(told.write_offset.saturating_sub(told.read_offset));
                age = (Instant::now(), told.source_usec as f64 / 1e6 + waiting);
            }
            _ => {}
        }
    }
}
