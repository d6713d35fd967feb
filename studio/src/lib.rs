//! Cuewire Studio: a page in which to see, hear and tune a bank or a running game, and the server behind it.
//!
//! Internal to Cuewire, with no stable interface: it is what `cuewire studio` runs.

mod controls;
mod edit;
mod error;
mod http;
mod link;
mod profile;
mod project;
mod simulation;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use cuewire::internal::{Effect, Threads};
use cuewire::{Bank, BankBuilder, BusEffect, Engine, EngineBuilder};
pub use error::Error;

use self::link::{Attached, Link, Own};
use self::profile::Profile;
use self::project::{Project, resolved};
use self::workspace::Workspace;

const READING_INTERVAL: Duration = Duration::from_millis(50);
const WATCHING_INTERVAL: Duration = Duration::from_millis(400);
/// A page keeps its connections, so it waits for this only at first.
const ACCEPTING_INTERVAL: Duration = Duration::from_millis(20);

/// Serves the studio on loopback until it is closed or dropped.
pub struct Studio {
    url: String,
    workspace: Arc<Workspace>,
    is_closing: Arc<AtomicBool>,
    threads: Threads,
}

/// Stands in for a game's own effect.
struct Bypass;

impl BusEffect for Bypass {
    fn process(&mut self, _: &mut [&mut [f32]]) {}
}

impl Studio {
    /// Opens a bank on an engine of its own, which `start` makes once the bank has loaded.
    pub fn open(
        file: &Path,
        loader: BankBuilder,
        start: impl FnOnce(EngineBuilder) -> cuewire::Result<Engine>,
    ) -> Result<(Self, Engine), Error> {
        let mut project = Project::open(vec![resolved(file)], loader);
        project.take_fault().map_or(Ok(()), Err)?;
        let (server, mut builder) = (http::Server::listen()?, Engine::builder(project.bank().clone()));
        for insert in project.bank().compiled().buses.iter().flat_map(|bus| &bus.effects) {
            if let Effect::Custom { name } = &insert.effect {
                builder = builder.effect(name, |_| Bypass);
            }
        }
        let engine = start(builder)?;
        let (link, mut profile) = (Own::new(engine.clone()), Profile::default());
        profile.add(link.read());
        Ok((Self::serve(server, Workspace::new(Box::new(link), None, project, profile))?, engine))
    }

    /// Attaches to a daemon or a game, which must be there now. Later it may come and go.
    pub fn attach(socket: &Path) -> Result<Self, Error> {
        let (link, mut profile) = (Attached::new(socket.into()), Profile::default());
        profile.add(Ok(link.read()?));
        let project =
            Project::open(profile.files().iter().map(|file| resolved(file)).collect(), Bank::builder());
        Self::serve(
            http::Server::listen()?,
            Workspace::new(Box::new(link), Some(socket.into()), project, profile),
        )
    }

    fn serve(mut server: http::Server, workspace: Workspace) -> Result<Self, Error> {
        let (url, workspace) = (server.url(), Arc::new(workspace));
        let mut studio = Self { url, workspace, is_closing: Arc::default(), threads: Threads::default() };
        studio.repeat("cuewire-profile", READING_INTERVAL, |workspace| workspace.read_engine())?;
        studio.repeat("cuewire-watch", WATCHING_INTERVAL, |workspace| workspace.watch_files())?;
        studio.repeat(
            "cuewire-studio",
            ACCEPTING_INTERVAL,
            move |workspace| {
                while server.accept(workspace) {}
            },
        )?;
        Ok(studio)
    }

    fn repeat(
        &mut self,
        name: &str,
        pause: Duration,
        mut work: impl FnMut(&Arc<Workspace>) + Send + 'static,
    ) -> Result<(), Error> {
        let (workspace, is_closing) = (Arc::clone(&self.workspace), Arc::clone(&self.is_closing));
        let spawned = thread::Builder::new().name(name.into()).spawn(move || {
            while !is_closing.load(Relaxed) {
                work(&workspace);
                thread::park_timeout(pause);
            }
        });
        self.threads
            .push(spawned.map_err(|cause| Error::new(format_args!("cannot start a thread: {cause}")))?);
        Ok(())
    }

    /// The page's address, with its token.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Ends it. Unsaved edits are written beside their files, and this gives where.
    pub fn close(self) -> Vec<Result<PathBuf, Error>> {
        self.is_closing.store(true, Relaxed);
        self.workspace.close()
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        self.is_closing.store(true, Relaxed);
    }
}
