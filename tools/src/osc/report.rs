//! The messages that the server sends.

use cuewire_engine::Engine;
use cuewire_model::Id;
use serde_json::{Value as Json, json};

use super::packet::encode;
use super::request::Label;

const MAX_LISTED_WARNINGS: usize = 50;
#[cfg(feature = "net")]
const MAX_LISTED_LOOPS: usize = 256;
/// A broken bank's errors can be longer than a datagram.
const MAX_ERROR_CHARS: usize = 12_000;

pub(super) fn reply(label: &Label, answer: &Json) -> Vec<u8> {
    encode("/reply", vec![label.address.as_str().into(), label.reply_id.into(), answer.to_string().into()])
}

pub(super) fn error(address: &str, reply_id: i32, cause: &str) -> Vec<u8> {
    let cause: String = cause.chars().take(MAX_ERROR_CHARS).collect();
    encode("/error", vec![address.into(), reply_id.into(), cause.into()])
}

/// What a subscription sends.
pub(super) fn news(topic: &str, content: &Json) -> Vec<u8> {
    encode(&format!("/news/{topic}"), vec![content.to_string().into()])
}

/// A message for each bus, in plain numbers for patches and control surfaces.
pub(super) fn meter_news(engine: &Engine) -> Vec<Vec<u8>> {
    let bank = engine.bank();
    let meters = bank
        .compiled()
        .buses
        .iter()
        .filter_map(|bus| Some((bus.name.as_str(), engine.meter(&bus.name).ok()?)));
    meters
        .map(|(name, meter)| {
            encode("/news/meter", vec![name.into(), meter.peak.0.into(), meter.rms.0.into()])
        })
        .collect()
}

pub(super) fn meters(engine: &Engine) -> Json {
    let bank = engine.bank();
    let buses = &bank.compiled().buses;
    let name_of = |id: Id| buses.get(id).map(|bus| &bus.name);
    let meters = buses.iter().filter_map(|bus| {
        let (meter, parent) = (engine.meter(&bus.name).ok()?, bus.parent.and_then(name_of));
        Some(json!({ "bus": bus.name, "parent": parent, "peak_db": meter.peak.0, "rms_db": meter.rms.0 }))
    });
    json!({ "meters": meters.collect::<Json>() })
}

pub(super) fn bank(engine: &Engine) -> Json {
    let bank = engine.bank();
    json!({
        "files": bank.files().map(|file| file.to_string_lossy()).collect::<Json>(),
        "events": bank.events().len(),
        "fingerprint": format!("{:016x}", bank.fingerprint()),
        "warnings": bank.warnings().len(),
        "problems": bank.warnings().iter().take(MAX_LISTED_WARNINGS).collect::<Vec<_>>(),
    })
}

/// All that the studio shows of an engine at one moment.
pub fn inspection(engine: &Engine) -> Json {
    let mut status = engine.status();
    status.gains.clear();
    let mut all = json!(engine.inspect());
    all["status"] = json!(status);
    all["rate_hz"] = engine.rate_hz().into();
    all["channels"] = engine.layout().channels().into();
    all["output"] = json!(engine.output());
    all["music"] = json!(engine.music_position());
    all["tempo"] = json!(engine.musical_time());
    let bank = engine.bank();
    let files = bank.files().filter_map(|file| std::path::absolute(file).ok());
    all["files"] = files.map(|file| file.to_string_lossy().into_owned()).collect();
    #[cfg(feature = "net")]
    {
        all["session"] = json!(engine.session_status());
        all["loops"] = engine.session_loops().iter().take(MAX_LISTED_LOOPS).map(|it| json!(it)).collect();
    }
    all
}
