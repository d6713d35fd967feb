//! Loading a bank, in a worker of its own.

use std::sync::Arc;

use cuewire_assets::bank::transfer::{self, SoundKey};
use cuewire_assets::bank::{self, BankInputs};
use cuewire_assets::composed;
use cuewire_engine::Bank;
use cuewire_error::BankError;
use serde::Deserialize;
use serde_json::json;

use cuewire_web::{Fetched, Output, emit, emit_json, run};

#[derive(Deserialize)]
struct Request {
    files: Vec<String>,
    language: Option<String>,
    /// As the player wrote it. JavaScript would round the numbers.
    held: String,
}

/// It gives nothing if the bank needs the compiler, and this module has none.
#[unsafe(no_mangle)]
extern "C" fn load() {
    run(|input| {
        let Request { files, language, held } = serde_json::from_slice(&input)?;
        let roots = files.into_iter().map(|file| (file.into(), None)).collect();
        let language = language.as_deref().map(composed);
        let recipe =
            BankInputs { source: Arc::new(Fetched::default()), roots, language, ..BankInputs::default() };
        let built = match crate::HAS_COMPILER {
            true => bank::build(&recipe, None, false, &|_, _| {}).map(Some),
            false => bank::open_precompiled(&recipe),
        };
        let Some(bank) = built.map_err(BankError::new)?.map(Bank::from_built) else { return Ok(()) };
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
