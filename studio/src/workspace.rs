//! All that the studio holds, and the requests that a page makes of it.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cuewire::Bank;
use cuewire::internal::assets::bank::schema;
use cuewire::internal::lock;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::controls::{Control, Controls};
use crate::error::{Error, Result};
use crate::link::Link;
use crate::profile::{Cursor, Profile};
use crate::project::{self, Change, Direction, Project, describe};
use crate::simulation::{Simulated, Trial};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Schema {},
    Bank {},
    Folder {},
    Waveform { sound: String },
    Live { cursor: Cursor },
    Control(Control),
    ResetLoudness {},
    Edit { revision: u64, changes: Vec<Change>, gesture: Option<String> },
    Undo {},
    Redo {},
    Save {},
    Merge { file: String },
    Discard { file: String },
    Simulate(Trial),
    CancelSimulation {},
    Listen { peer: String },
}

pub enum Reply {
    Json(Json),
    Bytes(Vec<u8>),
}

pub struct Workspace {
    link: Box<dyn Link>,
    /// Where the engine is, unless it is the studio's own.
    socket: Option<PathBuf>,
    /// Held while a bank is made, so the page's frequent requests leave it alone.
    project: Mutex<Project>,
    summary: Mutex<Json>,
    profile: Mutex<Profile>,
    controls: Mutex<Controls>,
    /// The run of the engine that has been given the unsaved edits.
    run_loaded: AtomicU64,
    /// A simulation goes on only while this is its own number.
    newest_trial: AtomicU64,
    progress: Mutex<f64>,
    simulated: Mutex<Option<Arc<Simulated>>>,
}

impl Workspace {
    pub fn new(link: Box<dyn Link>, socket: Option<PathBuf>, project: Project, profile: Profile) -> Self {
        Self {
            link,
            socket,
            summary: describe::summary(&project).into(),
            project: project.into(),
            run_loaded: profile.run().into(),
            profile: profile.into(),
            controls: Mutex::default(),
            newest_trial: 0.into(),
            progress: Mutex::default(),
            simulated: Mutex::default(),
        }
    }

    pub fn read_engine(&self) {
        let reading = self.link.read();
        if reading.as_ref().is_ok_and(|reading| reading.is_first) {
            *lock(&self.controls) = Controls::default();
        }
        lock(&self.profile).add(reading);
    }

    /// Follows the files, and a game that has loaded others or has been started again.
    pub fn watch_files(&self) {
        let (run, files, is_connected) = {
            let profile = lock(&self.profile);
            (profile.run(), profile.files(), profile.is_connected())
        };
        self.with_project(|project, link| {
            if self.socket.is_some() {
                project.set_roots(files.iter().map(|file| project::resolved(file)).collect(), link);
            }
            let run = if is_connected { run } else { 0 };
            let is_back = self.run_loaded.swap(run, Relaxed) != run && is_connected;
            project.refresh(is_back && project.has_unsaved(), link);
        });
    }

    /// Gives the files in which unsaved edits are kept.
    pub fn close(&self) -> Vec<Result<PathBuf>> {
        self.newest_trial.fetch_add(1, Relaxed);
        let rescued = lock(&self.project).rescue();
        if self.socket.is_some() && lock(&self.profile).is_connected() {
            // A game that has just gone has no mix to put back.
            _ = std::mem::take(&mut *lock(&self.controls)).release(&*self.link);
        }
        rescued
    }

    fn with_project<T>(&self, work: impl FnOnce(&mut Project, &dyn Link) -> T) -> T {
        let mut project = lock(&self.project);
        let done = work(&mut project, &*self.link);
        let summary = describe::summary(&project);
        *lock(&self.summary) = summary;
        done
    }

    /// Answers with the summary, and with the sounds if they are not as before.
    fn change(&self, work: impl FnOnce(&mut Project, &dyn Link) -> Result<()>) -> Result<Json> {
        self.with_project(|project, link| {
            let before = project.bank().clone();
            work(project, link)?;
            let paths = |bank: &Bank| {
                HashSet::<_>::from_iter(
                    bank.built().sounds().map(|(path, sound)| (path.as_os_str().to_owned(), sound.hash)),
                )
            };
            let sounds = (paths(&before) != paths(project.bank())).then(|| describe::sounds(project));
            Ok(json!({ "summary": describe::summary(project), "sounds": sounds }))
        })
    }

    pub fn answer(&self, request: &[u8]) -> Result<Reply> {
        let unknown = |cause| Error::new(format_args!("the request is not understood: {cause}"));
        let answer = match serde_json::from_slice(request).map_err(unknown)? {
            Request::Schema {} => schema().json().clone(),
            Request::Bank {} => describe::contents(&lock(&self.project)),
            Request::Folder {} => project::listing(&self.bank().1),
            Request::Waveform { sound } => {
                let (bank, source) = self.bank();
                project::waveform(&bank, &source, &sound)?
            }
            Request::Live { cursor } => self.live(cursor),
            Request::Control(control) => {
                let answer = self.link.cue(&control.cue())?;
                lock(&self.controls).note(control);
                json!({ "play": answer.get("play").map(Json::to_string) })
            }
            Request::ResetLoudness {} => json!(lock(&self.profile).reset_loudness()),
            Request::Edit { revision, changes, gesture } => {
                self.change(|project, link| project.edit(revision, changes, gesture, link))?
            }
            Request::Undo {} => self.change(|project, link| project.travel(Direction::Undo, link))?,
            Request::Redo {} => self.change(|project, link| project.travel(Direction::Redo, link))?,
            Request::Save {} => self.change(Project::save)?,
            Request::Merge { file } => self.change(|project, link| project.rebase(&file, true, link))?,
            Request::Discard { file } => self.change(|project, link| project.rebase(&file, false, link))?,
            Request::Simulate(trial) => self.simulate(&trial)?,
            Request::CancelSimulation {} => self.newest_trial.fetch_add(1, Relaxed).into(),
            Request::Listen { peer } => {
                let simulated =
                    lock(&self.simulated).clone().ok_or_else(|| Error::new("no scene has been run"))?;
                return simulated.samples(&peer).map(Reply::Bytes);
            }
        };
        Ok(Reply::Json(answer))
    }

    fn bank(&self) -> (Bank, project::Confined) {
        let project = lock(&self.project);
        (project.bank().clone(), project.source().clone())
    }

    fn live(&self, cursor: Cursor) -> Json {
        let mut live = lock(&self.profile).since(cursor);
        live["summary"] = lock(&self.summary).clone();
        live["controls"] = json!(*lock(&self.controls));
        live["progress"] = (*lock(&self.progress)).into();
        live["socket"] = json!(self.socket.as_ref().map(|socket| socket.to_string_lossy()));
        live
    }

    /// It takes the place of one that is under way.
    fn simulate(&self, trial: &Trial) -> Result<Json> {
        let number = self.newest_trial.fetch_add(1, Relaxed) + 1;
        let (source, bank) =
            self.with_project(|project, _| (project.source().clone(), project.builder_without_files()));
        (*lock(&self.simulated), *lock(&self.progress)) = (None, 0.0);
        let simulated = Simulated::run(trial, &source, bank, |share| {
            *lock(&self.progress) = share;
            if self.newest_trial.load(Relaxed) == number {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        Ok(lock(&self.simulated).insert(Arc::new(simulated)).report())
    }
}
