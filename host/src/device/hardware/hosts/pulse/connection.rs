//! One socket to the server. It has no thread, and closes when it is dropped.

use std::ffi::CString;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use pulseaudio::protocol::{
    self, Command, CommandReply, CommandTag, Prop, Props, ProtocolError, TagStructReader,
};
use socket2::{Domain, SockAddr, Socket, Type};

use super::{Closing, environment};

/// How long the server may take to answer.
const PATIENCE: Duration = Duration::from_secs(2);
/// How often a wait looks up, to see whether the engine is closing.
const LOOK: Duration = Duration::from_millis(10);
/// The server sends no longer one.
const LONGEST_MESSAGE: usize = 16 << 20;
/// The channel of all that is not sound.
const COMMANDS: u32 = u32::MAX;

pub(super) type Result<T> = std::result::Result<T, ProtocolError>;

pub(super) enum Message<'a> {
    Sound(&'a [u8]),
    /// With its arguments.
    Command(CommandTag, &'a [u8]),
    Unknown,
}

pub(super) struct Connection {
    socket: Socket,
    version: u16,
    /// While a stream is being set up: the time by which to give up, and the other reason to.
    waiting: Option<(Instant, Closing)>,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
}

impl Connection {
    pub fn open(path: &Path, closing: &Closing) -> Result<Self> {
        let (socket, address) = (Socket::new(Domain::UNIX, Type::STREAM, None)?, SockAddr::unix(path)?);
        socket.set_read_timeout(Some(LOOK))?;
        // It also bounds the wait for room in the backlog of a server that has stopped.
        socket.set_write_timeout(Some(LOOK))?;
        let mut connection = Self {
            socket,
            version: protocol::MAX_VERSION,
            waiting: Some((Instant::now() + PATIENCE, Arc::clone(closing))),
            incoming: Vec::new(),
            outgoing: Vec::new(),
        };
        connection.persist(|socket| socket.connect(&address))?;
        let auth: protocol::AuthReply = connection.ask(Command::Auth(protocol::AuthParams {
            version: protocol::MAX_VERSION,
            supports_shm: false,
            supports_memfd: false,
            cookie: environment::cookie(),
        }))?;
        connection.version = auth.version.min(protocol::MAX_VERSION);
        let mut props = Props::new();
        props.set(Prop::ApplicationName, environment::application_name());
        props.set(
            Prop::ApplicationProcessId,
            CString::new(std::process::id().to_string()).unwrap_or_default(),
        );
        connection.order(Command::SetClientName(props))?;
        Ok(connection)
    }

    pub fn version(&self) -> u16 {
        self.version
    }

    /// From now on it waits for as long as it takes, until the socket that this gives is shut down.
    pub fn hand_to_stream(&mut self) -> io::Result<Socket> {
        self.waiting = None;
        self.socket.set_read_timeout(None)?;
        self.socket.set_write_timeout(None)?;
        self.socket.try_clone()
    }

    pub fn ask<R: CommandReply>(&mut self, command: Command) -> Result<R> {
        let reply = self.order(command)?;
        TagStructReader::new(&mut &reply[..], self.version).read()
    }

    /// Waits for the reply, and passes over whatever comes before it.
    pub fn order(&mut self, command: Command) -> Result<Vec<u8>> {
        self.encode(command)?;
        self.exchange()
    }

    /// Leaves the stream's volume to the server, which remembers the player's. The server wants a volume for each
    /// channel all the same, and the crate writes that only with the flag that sets it. So the flag is cleared here.
    pub fn create_playback(
        &mut self,
        params: protocol::PlaybackStreamParams,
    ) -> Result<protocol::CreatePlaybackStreamReply> {
        self.encode(Command::CreatePlaybackStream(params.clone()))?;
        let unset = std::mem::take(&mut self.outgoing);
        let cvolume = Some(protocol::ChannelVolume::norm(params.sample_spec.channels.into()));
        self.encode(Command::CreatePlaybackStream(protocol::PlaybackStreamParams { cvolume, ..params }))?;
        let mut from_the_end = self.outgoing.iter_mut().rev().zip(unset.into_iter().rev());
        if let Some((flag, cleared)) = from_the_end.find(|(set, unset)| **set != *unset) {
            *flag = cleared;
        }
        TagStructReader::new(&mut &self.exchange()?[..], self.version).read()
    }

    fn exchange(&mut self) -> Result<Vec<u8>> {
        self.waiting.iter_mut().for_each(|waiting| waiting.0 = Instant::now() + PATIENCE);
        self.send_bytes(&self.outgoing)?;
        loop {
            if let Message::Command(CommandTag::Reply, reply) = self.receive()? {
                return Ok(reply.to_vec());
            }
        }
    }

    /// One command is under way at a time, so all have the same number.
    pub fn send(&mut self, command: Command) -> Result<()> {
        self.encode(command)?;
        Ok(self.send_bytes(&self.outgoing)?)
    }

    fn encode(&mut self, command: Command) -> Result<()> {
        self.outgoing.clear();
        protocol::encode_command_message(command, 0, &mut self.outgoing, self.version).map(drop)
    }

    pub fn send_bytes(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            // A game in C does not ignore the signal for a closed socket.
            bytes = &bytes[self.persist(|socket| socket.send_with_flags(bytes, libc::MSG_NOSIGNAL))?..];
        }
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Message<'_>> {
        self.read(protocol::DESCRIPTOR_SIZE)?;
        let descriptor = protocol::read_descriptor(&mut &self.incoming[..])?;
        self.read(descriptor.length as usize)?;
        let mut body = &self.incoming[..];
        if descriptor.channel != COMMANDS {
            return Ok(Message::Sound(body));
        }
        let mut reader = TagStructReader::new(&mut body, self.version);
        match (reader.read_enum(), reader.read_u32()?) {
            (Ok(CommandTag::Error), _) => Err(ProtocolError::ServerError(reader.read_enum()?)),
            (Ok(tag), _) => Ok(Message::Command(tag, body)),
            (Err(_), _) => Ok(Message::Unknown),
        }
    }

    fn read(&mut self, length: usize) -> io::Result<()> {
        if length > LONGEST_MESSAGE {
            return Err(io::Error::other("this is not a PulseAudio server"));
        }
        let (mut incoming, mut filled) = (std::mem::take(&mut self.incoming), 0);
        incoming.resize(length, 0);
        while filled < length {
            match self.persist(|mut socket| socket.read(&mut incoming[filled..]))? {
                0 => return Err(io::Error::other("the server has hung up")),
                read => filled += read,
            }
        }
        self.incoming = incoming;
        Ok(())
    }

    /// Makes a call again after a signal, and after a wait that was only a look up.
    fn persist<T>(&self, mut call: impl FnMut(&Socket) -> io::Result<T>) -> io::Result<T> {
        loop {
            match call(&self.socket) {
                Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                outcome => return outcome,
            }
            if self
                .waiting
                .as_ref()
                .is_some_and(|(until, closing)| closing.load(Relaxed) || Instant::now() > *until)
            {
                return Err(io::Error::other("the server does not answer"));
            }
        }
    }
}
