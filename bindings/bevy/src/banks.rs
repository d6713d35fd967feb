//! Which banks are loaded. The engine does the loading, on a thread of its own.

use std::convert::Infallible;
use std::path::PathBuf;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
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

/// Each entity's bank, oldest first.
#[derive(Resource, Default)]
struct Wanted(Vec<(Entity, PathBuf)>);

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
        .init_resource::<Wanted>()
        .add_observer(load)
        .add_observer(unload)
        .add_systems(PreUpdate, mark_ready.after(crate::write_notices).in_set(CuewireSystems))
        .add_systems(PostUpdate, reload.in_set(CuewireSystems));
}

fn load(
    insert: On<Insert, LoadBank>,
    banks: Query<&LoadBank>,
    engine: Res<Cuewire>,
    mut wanted: ResMut<Wanted>,
) {
    let Some(asset) = banks.get(insert.entity).ok().and_then(|bank| bank.0.path()) else {
        return tracing::warn!("a LoadBank needs a handle from the asset server");
    };
    log(engine.load_bank(path_of(asset)));
    wanted.0.push((insert.entity, path_of(asset)));
}

fn unload(
    discard: On<Discard, LoadBank>,
    engine: Res<Cuewire>,
    mut wanted: ResMut<Wanted>,
    mut commands: Commands,
) {
    let Some(place) = wanted.0.iter().position(|bank| bank.0 == discard.entity) else { return };
    let (entity, path) = wanted.0.remove(place);
    commands.entity(entity).try_remove::<BankReady>();
    if wanted.0.iter().all(|other| other.1 != path) {
        log(engine.unload_bank(path));
    }
}

fn mark_ready(
    mut notices: MessageReader<SoundNotice>,
    engine: Res<Cuewire>,
    wanted: Res<Wanted>,
    mut commands: Commands,
) {
    for notice in notices.read() {
        match &notice.0 {
            Notice::BankChanged { file: Some(file), .. }
                if engine.bank().files().any(|loaded| loaded == file) =>
            {
                for (entity, _) in wanted.0.iter().filter(|bank| bank.1 == *file) {
                    commands.entity(*entity).try_insert_if_new(BankReady);
                }
            }
            Notice::BankFailed { message, .. } => tracing::warn!("{message}"),
            _ => {}
        }
    }
}

fn reload(
    mut events: MessageReader<AssetEvent<SoundBank>>,
    files: Res<AssetFiles>,
    engine: Res<Cuewire>,
    wanted: Res<Wanted>,
    ready: Query<(), With<BankReady>>,
) {
    if events.read().filter(|event| files.note(event)).count() > 0 {
        log(engine.reload_banks());
        // Those that failed may have been mended.
        wanted
            .0
            .iter()
            .filter(|bank| !ready.contains(bank.0))
            .for_each(|bank| log(engine.load_bank(&bank.1)));
    }
}
