//! Which banks are loaded. The engine does the loading, on a thread of its own.

use std::convert::Infallible;
use std::path::PathBuf;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use cuewire::{Bank, Notice};

use crate::files::{AssetFiles, path_of};
use crate::{Cuewire, CuewireSystems, SoundNotice, log};

/// A bank file or a pack. It holds no sound: give its handle to [`LoadBank`].
#[derive(Asset, TypePath, Debug)]
#[non_exhaustive]
pub struct SoundBank;

/// Its bank is in the engine for as long as an entity has this. Banks are added in the order of their spawning.
///
/// Where Bevy watches for changes, a change to the bank or to any of its sounds reloads it. A mistake in it is logged
/// and comes as a notice, and the old bank plays on.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
pub struct LoadBank(pub Handle<SoundBank>);

/// The plugin puts this beside a [`LoadBank`] once its events can be posted.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct BankReady;

#[derive(TypePath)]
struct Loader;

impl AssetLoader for Loader {
    type Asset = SoundBank;
    type Settings = ();
    type Error = Infallible;

    async fn load(
        &self,
        _: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> Result<SoundBank, Infallible> {
        Ok(SoundBank)
    }

    fn extensions(&self) -> &[&str] {
        &["cwb", "bank.toml"]
    }
}

/// The engine is asked for one change at a time, until it has the banks that are wanted.
#[derive(Resource, Default)]
struct Banks {
    /// Each entity's, oldest first.
    wanted: Vec<(Entity, PathBuf)>,
    loaded: Vec<PathBuf>,
    changing: Option<PathBuf>,
    /// They are tried again after any other change, which may have been what they lacked.
    failed: Vec<PathBuf>,
}

pub fn plugin(app: &mut App) {
    let server = app.world().get_resource::<AssetServer>().expect("add CuewirePlugin after AssetPlugin");
    let files = AssetFiles::new(server.clone());
    let engine = app.world().resource::<Cuewire>();
    let mut builder = Bank::builder().source(files.clone());
    if !engine.internals().has_audio() {
        builder = builder.without_audio();
    }
    log(builder.build().map_err(Into::into).and_then(|bank| engine.set_bank(bank)));
    app.init_asset::<SoundBank>()
        .register_asset_loader(Loader)
        .insert_resource(files)
        .init_resource::<Banks>()
        .add_observer(want)
        .add_observer(|gone: On<Discard, LoadBank>, mut banks: ResMut<Banks>, mut commands: Commands| {
            banks.wanted.retain(|bank| bank.0 != gone.entity);
            commands.entity(gone.entity).try_remove::<BankReady>();
        })
        .add_systems(
            PreUpdate,
            (read_notices, mark_ready).chain().after(crate::write_notices).in_set(CuewireSystems),
        )
        .add_systems(PostUpdate, (reload, change).chain().in_set(CuewireSystems));
}

fn want(new: On<Insert, LoadBank>, all: Query<&LoadBank, Allow<Disabled>>, mut banks: ResMut<Banks>) {
    let Some(path) = all.get(new.entity).ok().and_then(|bank| bank.0.path()).map(path_of) else {
        return tracing::warn!("a LoadBank needs a handle from the asset server");
    };
    banks.failed.retain(|failed| *failed != path);
    banks.wanted.push((new.entity, path));
}

fn change(engine: Res<Cuewire>, mut banks: ResMut<Banks>) {
    let Banks { wanted, loaded, changing: changing @ None, failed } = &mut *banks else { return };
    // The newest goes first, since it may need the others.
    let spare = loaded.iter().rev().filter(|&path| wanted.iter().all(|bank| bank.1 != *path));
    let lacking = wanted.iter().map(|bank| &bank.1).filter(|path| !loaded.contains(path));
    let Some(path) = spare.chain(lacking).find(|path| !failed.contains(path)) else { return };
    let asked = if loaded.contains(path) { engine.unload_bank(path) } else { engine.load_bank(path) };
    *changing = asked.is_ok().then(|| path.clone());
    log(asked);
}

fn read_notices(mut notices: MessageReader<SoundNotice>, mut banks: ResMut<Banks>) {
    for notice in notices.read() {
        match &notice.0 {
            Notice::BankChanged { file, .. } => {
                banks.failed.clear();
                let Some(path) = banks.changing.take_if(|path| Some(&*path) == file.as_ref()) else {
                    continue;
                };
                match banks.loaded.iter().position(|loaded| *loaded == path) {
                    Some(place) => drop(banks.loaded.remove(place)),
                    None => banks.loaded.push(path),
                }
            }
            Notice::BankFailed { file, message, .. } => {
                tracing::warn!("{message}");
                let path = banks.changing.take_if(|path| Some(&*path) == file.as_ref());
                banks.failed.extend(path);
            }
            _ => {}
        }
    }
}

fn mark_ready(
    banks: Res<Banks>,
    waiting: Query<(), (With<LoadBank>, Without<BankReady>)>,
    mut commands: Commands,
) {
    for (entity, path) in &banks.wanted {
        if waiting.contains(*entity) && banks.loaded.contains(path) && banks.changing.as_ref() != Some(path) {
            commands.entity(*entity).try_insert(BankReady);
        }
    }
}

fn reload(mut events: MessageReader<AssetEvent<SoundBank>>, files: Res<AssetFiles>, engine: Res<Cuewire>) {
    if events.read().filter(|event| files.note(event)).count() > 0 {
        log(engine.reload_banks());
    }
}
