//! Runs a scene on simulated links, and keeps what each peer heard.

use std::ops::ControlFlow;

use cuewire::internal::assets::read_text;
use cuewire::simulate::{Outcome, Simulation};
use cuewire::{BankBuilder, FileSource, Scene};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::edit;
use crate::error::{Error, Result};
use crate::project::Confined;

/// Over all peers and channels: 1 GiB, which is eight peers for five minutes in stereo.
const MOST_SAMPLES: f64 = (1 << 28) as f64;
/// Scene time between reports of progress.
const STRIDE: f64 = 0.25;

/// A scene, and what to try in place of its own settings.
#[derive(Deserialize)]
pub struct Trial {
    scene: String,
    /// The name of a link, for every peer that is not the host.
    link: Option<String>,
    seed: Option<u32>,
}

pub struct Simulated {
    outcome: Outcome,
    channels: usize,
}

impl Simulated {
    /// `progress` is told the share that is done, and may give up.
    pub fn run(
        trial: &Trial,
        source: &Confined,
        bank: BankBuilder,
        progress: impl Fn(f64) -> ControlFlow<()>,
    ) -> Result<Self> {
        let path = source.folder().join(&trial.scene);
        if !source.holds(&path) {
            return Err(Error::new(format_args!("`{}` is outside the bank's folder", trial.scene)));
        }
        let mut bytes = source.open(&path).and_then(read_text);
        if let (Ok(text), Some(link)) = (&bytes, &trial.link) {
            bytes = Ok(edit::rewrite(text, |says| relink(says, link))?);
        }
        let mut scene = Scene::open_from(source, &path, bytes, bank)?;
        trial.seed.into_iter().for_each(|seed| scene.set_seed(seed.into()));
        let (script, channels) = (scene.script(), scene.layout().channels());
        let rates: f64 = script.peers.iter().map(|peer| f64::from(peer.rate.unwrap_or(script.rate))).sum();
        if rates * script.seconds * channels as f64 > MOST_SAMPLES {
            return Err(Error::new(
                "its peers' audio would take over 1 GiB; shorten it, or use `cuewire simulate`",
            ));
        }
        let mut simulation = Simulation::new(&scene)?;
        for seconds in
            (1..).map(|step| f64::from(step) * STRIDE).take_while(|&seconds| seconds < script.seconds)
        {
            simulation.run_until(seconds)?;
            if progress(seconds / script.seconds).is_break() {
                return Err(Error::new("the run was cancelled"));
            }
        }
        Ok(Self { outcome: simulation.finish()?, channels })
    }

    pub fn report(&self) -> Json {
        let mut report = json!(self.outcome.report());
        report["channels"] = self.channels.into();
        report
    }

    /// Interleaved floats, little-endian.
    pub fn samples(&self, peer: &str) -> Result<Vec<u8>> {
        Ok(self.outcome.samples(peer)?.iter().flat_map(|sample| sample.to_le_bytes()).collect())
    }
}

fn relink(scene: &mut Json, link: &str) -> Result<()> {
    let peers = scene
        .get_mut("peers")
        .and_then(Json::as_array_mut)
        .ok_or_else(|| Error::new("the scene has no peers"))?;
    for peer in peers.iter_mut().filter(|peer| peer["host"] != true).filter_map(Json::as_object_mut) {
        peer.insert("link".into(), link.into());
    }
    Ok(())
}
