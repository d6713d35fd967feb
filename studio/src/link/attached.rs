//! A daemon's or a game's engine, through its socket.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use cuewire::Bank;
use cuewire::internal::{Answer, OscClient, lock};
use rosc::{OscMessage, OscType};
use serde_json::Value as Json;

use super::{Link, Loaded, Reading};
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(5);
const PATIENCE_FOR_A_BANK: Duration = Duration::from_secs(120);
/// With a file's name it fits a packet.
const PART_BYTES: usize = 56 << 10;

/// Each kind of request has a connection of its own, so that a bank that is loading holds up no meter and no stop.
pub struct Attached {
    socket: PathBuf,
    reader: Mutex<Option<Reader>>,
    caller: Mutex<Option<OscClient>>,
    loader: Mutex<Option<OscClient>>,
    /// As last read: the folder of its bank, or why it takes no edits.
    editable: Mutex<Result<PathBuf, &'static str>>,
}

struct Reader {
    client: OscClient,
    samples_read: i64,
}

impl Attached {
    pub fn new(socket: PathBuf) -> Self {
        let editable = Mutex::new(Err("the game has not answered yet"));
        Self {
            socket,
            reader: Mutex::default(),
            caller: Mutex::default(),
            loader: Mutex::default(),
            editable,
        }
    }

    fn explain(&self, error: &io::Error) -> Error {
        let socket = self.socket.display();
        Error::new(match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => {
                format!("no daemon or game is listening at {socket}")
            }
            ErrorKind::TimedOut => format!("the game at {socket} does not answer"),
            _ => format!("the connection to {socket} has ended: {error}"),
        })
    }

    /// A connection that turns out to be to an earlier game is made again.
    fn talk(
        &self,
        slot: &Mutex<Option<OscClient>>,
        talk: impl Fn(&mut OscClient) -> io::Result<Answer>,
    ) -> Result<Answer> {
        let mut slot = lock(slot);
        let answer = match slot.as_mut().map(&talk) {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(error)) if error.kind() == ErrorKind::TimedOut => Err(error),
            _ => OscClient::at_socket(&self.socket).and_then(|client| talk(slot.insert(client))),
        };
        answer.map_err(|error| self.explain(&error))
    }

    fn read_through(&self, slot: &mut Option<Reader>) -> io::Result<Result<Reading, String>> {
        let is_first = slot.is_none();
        let reader = match slot {
            Some(reader) => reader,
            None => {
                let mut client = OscClient::at_socket(&self.socket)?;
                if let Err(cause) = client.ask("/subscribe", &["notices"], PATIENCE)? {
                    return Ok(Err(cause));
                }
                slot.insert(Reader { client, samples_read: -1 })
            }
        };
        let (mut notices, mut samples, since) = (Vec::new(), Vec::new(), reader.samples_read);
        let take = |message: OscMessage| match (message.addr.as_str(), &message.args[..]) {
            ("/news/notice", [OscType::String(notice)]) => {
                notices.extend(serde_json::from_str::<Json>(notice).ok())
            }
            ("/studio/output", [OscType::Long(count), OscType::Blob(bytes)]) => {
                reader.samples_read = *count;
                samples.extend(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes));
            }
            _ => {}
        };
        let answer = reader.client.exchange("/studio/inspect", vec![since.into()], PATIENCE, take)?;
        let too_old =
            |cause| format!("the game cannot be inspected, and may be of an earlier release: {cause}");
        Ok(answer.map(|inspection| Reading { inspection, notices, samples, is_first }).map_err(too_old))
    }
}

impl Link for Attached {
    fn read(&self) -> Result<Reading> {
        let mut reader = lock(&self.reader);
        let reading = self.read_through(&mut reader).map_err(|error| {
            // A game that stands at a breakpoint is still the same game.
            reader.take_if(|_| error.kind() != ErrorKind::TimedOut);
            self.explain(&error)
        });
        let reading = reading.and_then(|answer| answer.map_err(Error::new));
        *lock(&self.editable) = match reading.as_ref().map(|reading| &reading.inspection) {
            Err(_) => Err("the game is not connected"),
            Ok(inspection) if inspection["read_only"] == true => Err("the game can only be watched"),
            Ok(inspection) => (inspection["files"][0].as_str())
                .and_then(|file| Path::new(file).parent()?.canonicalize().ok())
                .ok_or("the game's bank is not on this disk"),
        };
        reading
    }

    fn cue(&self, cue: &Json) -> Result<Json> {
        let send = |client: &mut OscClient| {
            client.exchange("/studio/cue", vec![cue.to_string().into()], PATIENCE, drop)
        };
        self.talk(&self.caller, send)?.map_err(Error::new)
    }

    fn load(&self, _: &Bank, folder: &Path, drafts: &[(&str, &[u8])]) -> Result<Loaded> {
        match &*lock(&self.editable) {
            Ok(own) if own == folder => {}
            Ok(_) => return Ok(Loaded::Unheard("the game plays another bank".into())),
            Err(cause) => return Ok(Loaded::Unheard(cause.to_string())),
        }
        let send = |client: &mut OscClient| {
            for &(name, text) in drafts {
                for part in text.chunks(PART_BYTES).chain(text.is_empty().then_some(text)) {
                    let args = vec![name.into(), OscType::Blob(part.into())];
                    if let refusal @ Err(_) = client.exchange("/studio/draft", args, PATIENCE, drop)? {
                        return Ok(refusal);
                    }
                }
            }
            client.exchange("/studio/load_drafts", Vec::new(), PATIENCE_FOR_A_BANK, drop)
        };
        match self.talk(&self.loader, send) {
            Ok(Ok(_)) => Ok(Loaded::Heard),
            Ok(Err(cause)) => Err(Error::new(format_args!("the game does not take it: {cause}"))),
            Err(cause) => {
                // With the connection, the game forgets the half that it has.
                *lock(&self.loader) = None;
                Ok(Loaded::Unheard(cause.to_string()))
            }
        }
    }
}
