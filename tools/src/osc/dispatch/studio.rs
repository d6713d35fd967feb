//! What only the studio asks. These addresses may change in any release, so no list or pattern has them.
//!
//! A draft can name any file, so they are taken only from the socket, which is the user's own.

use std::path::Path;

use cuewire_assets::Printable;
use cuewire_error::{Error, Result};
use rosc::{OscMessage, OscType};

use super::Dispatcher;
use crate::osc::connection::ClientId;
use crate::osc::member::MAX_WAITING;
use crate::osc::outbox::Priority;
use crate::osc::request::{Command, Label, Request};
use crate::osc::{packet, report};

pub(super) const PREFIX: &str = "/studio/";
const MAX_DRAFT_BYTES: usize = 128 << 20;
const MAX_DRAFTS: usize = 4096;

impl Dispatcher {
    /// False if it failed.
    pub(super) fn serve_studio(&mut self, id: ClientId, message: &OscMessage) -> bool {
        let label = Label::of(message);
        let done = match (&message.addr[PREFIX.len()..], &message.args[..]) {
            ("inspect", [OscType::Long(since), ..]) => {
                self.inspect(id, &label, usize::try_from(*since).ok());
                Ok(())
            }
            _ if self.is_read_only => Err(Error::setup("this engine can only be watched")),
            ("cue", [OscType::String(cue), ..]) => {
                serde_json::from_str(cue).map_err(Error::setup).map(|cue| {
                    self.carry_out(
                        id,
                        label.clone(),
                        Request { command: Command::Cue(cue), namespace: None },
                        None,
                    )
                })
            }
            ("draft", [OscType::String(file), OscType::Blob(part), ..]) => {
                self.add_to_draft(id, &label, file, part)
            }
            ("load_drafts", _) => self.load_drafts(id, &label),
            _ => Err(Error::setup("the studio and this engine are of different releases")),
        };
        done.map_err(|error| self.fail(id, &label, &Printable(&error.to_string()).to_string())).is_ok()
    }

    /// The samples go ahead of the reply, as they are too many for JSON.
    fn inspect(&self, id: ClientId, label: &Label, since: Option<usize>) {
        let Some(client) = self.clients.get(&id) else { return };
        let (samples, count) = self.engine.monitor(since);
        let bytes = samples.into_iter().flat_map(f32::to_le_bytes).collect();
        let args = vec![OscType::Long(count as i64), OscType::Blob(bytes)];
        client.send(&packet::encode("/studio/output", args), Priority::Answer);
        let mut answer = report::inspection(&self.engine);
        answer["read_only"] = self.is_read_only.into();
        client.reply(label, Some(answer));
    }

    fn add_to_draft(&mut self, id: ClientId, label: &Label, file: &str, part: &[u8]) -> Result<()> {
        let Some(client) = self.clients.get_mut(&id) else { return Ok(()) };
        let held: usize = client.drafts.iter().map(|(file, bytes)| file.len() + bytes.len()).sum();
        if held + part.len() > MAX_DRAFT_BYTES || client.drafts.len() > MAX_DRAFTS {
            client.drafts.clear();
            return Err(Error::setup(format_args!("the unsaved files exceed {} MiB", MAX_DRAFT_BYTES >> 20)));
        }
        match client.drafts.last_mut().filter(|last| last.0 == file) {
            Some(last) => last.1.extend(part),
            None => client.drafts.push((file.into(), part.into())),
        }
        client.reply(label, None);
        Ok(())
    }

    /// Their names are relative to the folder of the first bank file.
    fn load_drafts(&mut self, id: ClientId, label: &Label) -> Result<()> {
        let Some(client) = self.clients.get_mut(&id) else { return Ok(()) };
        let (drafts, bank) = (std::mem::take(&mut client.drafts), self.engine.bank());
        if client.bank_changes.len() >= MAX_WAITING {
            return Err(Error::setup("too many changes of bank are waiting"));
        }
        let folder = bank.files().next().and_then(Path::parent).unwrap_or(Path::new(""));
        if !drafts.is_empty() {
            self.drafting = Some(id);
        }
        self.engine
            .load_drafts(drafts.into_iter().map(|(file, text)| (folder.join(file), text.into())).collect())?;
        client.bank_changes.push_back((label.clone(), None));
        Ok(())
    }
}
