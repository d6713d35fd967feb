//! Loading a bank, in a worker of its own.

use cuewire_assets::bank::transfer::{self, SoundKey};
use cuewire_engine::{Bank, BankBuilder};
use serde::Deserialize;
use serde_json::json;

use crate::page::{Fetched, Output, emit, emit_json, run};

#[derive(Deserialize)]
struct Request {
    files: Vec<String>,
    language: Option<String>,
    /// As the player wrote it. JavaScript would round the numbers.
    held: String,
}

#[unsafe(no_mangle)]
extern "C" fn load() {
    run(|input| {
        let Request { files, language, held } = serde_json::from_slice(&input)?;
        let builder = files.iter().fold(Bank::builder().source(Fetched::default()), BankBuilder::file);
        let bank = language.iter().fold(builder, |builder, language| builder.language(language)).build()?;
        transfer::send(
            bank.built(),
            &serde_json::from_str::<Vec<SoundKey>>(&held)?,
            |part| emit(Output::Part, 0.0, part),
            |name, bytes| {
                let name = name.as_os_str().as_encoded_bytes();
                emit(Output::File, name.len() as f64, &[name, bytes].concat());
            },
        )?;
        emit_json(&json!({
            "events": Vec::from_iter(bank.events()),
            "languages": Vec::from_iter(bank.languages()),
            "warnings": Vec::from_iter(bank.warnings().iter().map(ToString::to_string)),
            "fingerprint": format!("{:016x}", bank.fingerprint()),
        }))
    });
}
