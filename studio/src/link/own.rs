//! An engine in this process.

use std::path::Path;
use std::sync::Mutex;

use cuewire::internal::{Caller, Cue, inspection, lock};
use cuewire::{Bank, Engine};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Link, Loaded, Reading};
use crate::error::{Error, Result};

pub struct Own {
    engine: Engine,
    caller: Mutex<Caller>,
    samples_read: Mutex<Option<usize>>,
}

impl Own {
    pub fn new(engine: Engine) -> Self {
        Self { engine, caller: Mutex::default(), samples_read: Mutex::default() }
    }
}

impl Link for Own {
    fn read(&self) -> Result<Reading> {
        let mut samples_read = lock(&self.samples_read);
        let (samples, count) = self.engine.monitor(*samples_read);
        let inspection = inspection(&self.engine);
        let notices = std::iter::from_fn(|| self.engine.next_notice()).map(|notice| json!(notice)).collect();
        Ok(Reading { inspection, notices, samples, is_first: samples_read.replace(count).is_none() })
    }

    fn cue(&self, cue: &Json) -> Result<Json> {
        let cue = Cue::deserialize(cue).map_err(Error::new)?;
        Ok(cue.apply(&self.engine, &mut lock(&self.caller))?.unwrap_or_else(|| json!({})))
    }

    fn load(&self, bank: &Bank, _: &Path, _: &[(&str, &[u8])]) -> Result<Loaded> {
        self.engine.set_bank(bank.clone())?;
        Ok(Loaded::Heard)
    }
}
