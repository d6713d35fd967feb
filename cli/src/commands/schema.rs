//! `cuewire schema`.

use cuewire::Scene;
use cuewire::internal::assets::bank;
use serde_json::json;

use crate::console::Console;
use crate::failure::Outcome;

/// Print the JSON Schema of banks or of scenes, for an editor to complete them from
#[derive(clap::Args)]
pub struct Args {
    /// Which schema; without it, one object that holds both
    format: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Bank,
    Scene,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let schema = match args.format {
        Some(Format::Bank) => bank::schema().json().clone(),
        Some(Format::Scene) => Scene::schema().json().clone(),
        None => json!({ "bank": bank::schema().json(), "scene": Scene::schema().json() }),
    };
    console.report(&schema, format_args!("{schema:#}"))
}
