//! Calls that change the bank.

use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Apply, Caller, Yes};

/// Adds a bank file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadBank {
    /// The bank file to add.
    pub load_bank: String,
}

impl Apply for LoadBank {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.load_bank(caller.path(&self.load_bank)?)
    }
}

/// Removes a bank file. Its running plays go on.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnloadBank {
    /// The bank file to remove.
    pub unload_bank: String,
}

impl Apply for UnloadBank {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.unload_bank(caller.path(&self.unload_bank)?)
    }
}

/// Reads again whichever bank and sound files have changed.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReloadBanks {
    /// Reads again whichever bank and sound files have changed.
    pub reload_banks: Yes,
}

impl Apply for ReloadBanks {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.reload_banks()
    }
}

/// Loads one of the bank's languages for later posts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Language {
    /// One of the bank's `languages`.
    pub language: String,
}

impl Apply for Language {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_language(&self.language)
    }
}
