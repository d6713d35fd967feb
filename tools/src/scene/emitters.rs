//! Any name makes an emitter, so a slip in one is no error. It shows as an emitter that nothing is posted on.

use std::collections::BTreeSet;

use cuewire_assets::{Problems, nearest};

use super::Scene;
use crate::call::{Call, EmitterName};

/// Searching for a near name costs as much as there are names.
const MOST_WARNINGS: usize = 20;

fn posted_on(call: &Call) -> Option<&EmitterName> {
    match call {
        Call::Post(call) => call.emitter.as_ref(),
        Call::PostLive(call) => call.emitter.as_ref(),
        #[cfg(feature = "files")]
        Call::PostKillCam(call) => call.heard_by.as_ref(),
        _ => None,
    }
}

fn acted_on(call: &Call) -> Vec<&EmitterName> {
    match call {
        Call::Emitter(call) => vec![&call.emitter],
        Call::Emitters(call) => call.emitters.iter().map(|each| &each.emitter).collect(),
        Call::Positions(call) => vec![&call.emitter],
        Call::Occlusion(call) => vec![&call.occlusion],
        Call::Obstruction(call) => vec![&call.obstruction],
        Call::DestroyEmitter(call) => vec![&call.destroy_emitter],
        Call::StopEmitter(call) => vec![&call.stop_emitter],
        Call::PauseEmitter(call) => vec![&call.pause_emitter],
        Call::ResumeEmitter(call) => vec![&call.resume_emitter],
        Call::Parameter(call) => call.emitter.iter().collect(),
        Call::Switch(call) => call.emitter.iter().collect(),
        Call::Unset(call) => call.emitter.iter().collect(),
        _ => Vec::new(),
    }
}

fn local(emitter: &EmitterName) -> Option<&str> {
    if let EmitterName::Local(name) = emitter { Some(name) } else { None }
}

impl Scene {
    pub(super) fn warn_of_unused_emitters(&self, problems: &mut Problems) {
        let calls = || self.script.cues.iter().map(|cue| &cue.call);
        let posted: BTreeSet<&str> = calls().filter_map(posted_on).filter_map(local).collect();
        let uses = calls().enumerate().flat_map(|(cue, call)| {
            acted_on(call).into_iter().filter_map(local).map(move |name| (cue, name))
        });
        let mut told = BTreeSet::new();
        for (cue, name) in
            uses.filter(|(_, name)| !posted.contains(name) && told.insert(*name)).take(MOST_WARNINGS)
        {
            let problem = self.cue_place(cue).warning(format!("nothing is posted on the emitter `{name}`"));
            problems.push(match nearest(name, posted.iter().copied()) {
                Some(near) => problem.help(format!("did you mean `{near}`?")),
                None => problem.help("give a post this `emitter`"),
            });
        }
    }
}
