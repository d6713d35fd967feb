//! The flags that give a session its key.

use std::path::PathBuf;

use cuewire::SessionKey;

use crate::failure::{Failure, Outcome};

const VARIABLE: &str = "CUEWIRE_KEY";

#[derive(clap::Args)]
pub struct KeyArgs {
    /// The session key, as a passphrase. Other users can read it in the process list; the variable CUEWIRE_KEY or
    /// --key-file keeps it private
    #[arg(long, value_name = "PASSPHRASE")]
    key: Option<String>,
    /// A file that holds the passphrase
    #[arg(long, value_name = "FILE", conflicts_with = "key")]
    key_file: Option<PathBuf>,
}

impl KeyArgs {
    /// The key from a flag, or else from the environment.
    pub fn read(&self) -> Outcome<Option<SessionKey>> {
        let passphrase = match &self.key_file {
            Some(file) => {
                let text = std::fs::read_to_string(file).map_err(|cause| {
                    Failure::new(format!("cannot read {}, the passphrase's text: {cause}", file.display()))
                })?;
                Some(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
            }
            None => self.key.clone().or_else(|| std::env::var(VARIABLE).ok().filter(|text| !text.is_empty())),
        };
        match passphrase.as_deref() {
            Some("") => Err(Failure::new("the session key is empty")),
            passphrase => Ok(passphrase.map(SessionKey::from_passphrase)),
        }
    }
}
