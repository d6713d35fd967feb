//! Cuewire in Bevy: banks as assets, emitters and listeners as components, and notices as messages.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_cuewire::{CuewirePlugin, LoadBank, PostSound, SoundEmitter};
//!
//! fn setup(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn(LoadBank(assets.load("sounds/game.cwb")));
//! }
//!
//! fn open_a_door(mut commands: Commands) {
//!     commands.spawn((SoundEmitter::default(), Transform::from_xyz(3.0, 0.0, -1.0))).post("door");
//! }
//!
//! App::new().add_plugins((DefaultPlugins, CuewirePlugin::default())).add_systems(Startup, setup).run();
//! ```
//!
//! All else is a method of the [`Cuewire`] resource, which is a [`cuewire::Engine`].

mod banks;
mod files;
mod space;

pub use banks::{BankReady, LoadBank, SoundBank};
use bevy::prelude::*;
pub use cuewire;
use cuewire::{Bank, Engine, Notice};
pub use space::{PostSound, SoundEmitter, SoundListener, SoundVelocity};

/// Add it after Bevy's `AssetPlugin` and `TransformPlugin`, which are among its default plugins.
///
/// By default it plays on the system's device, or without the feature `device` on none.
#[derive(Default)]
pub struct CuewirePlugin(Option<Engine>);

impl CuewirePlugin {
    /// With an engine of the game's own making. Its bank is replaced by the one that [`LoadBank`] makes.
    pub fn new(engine: Engine) -> Self {
        Self(Some(engine))
    }
}

/// The engine.
#[derive(Resource, Clone, Debug, Deref)]
pub struct Cuewire(Engine);

/// Something that has happened in the engine. They are written in `PreUpdate`.
#[derive(Message, Clone, Debug, Deref)]
pub struct SoundNotice(pub Notice);

/// The plugin's systems: in `PreUpdate` those for notices, and in `PostUpdate` those for banks and transforms.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct CuewireSystems;

impl Plugin for CuewirePlugin {
    fn build(&self, app: &mut App) {
        let start = || {
            Engine::builder(Bank::empty())
                .start()
                .unwrap_or_else(|cause| panic!("Cuewire cannot start: {cause}"))
        };
        app.insert_resource(Cuewire(self.0.clone().unwrap_or_else(start)))
            .add_message::<SoundNotice>()
            .add_systems(PreUpdate, write_notices.in_set(CuewireSystems))
            .add_plugins((banks::plugin, space::plugin));
    }
}

fn write_notices(engine: Res<Cuewire>, mut notices: MessageWriter<SoundNotice>) {
    while let Some(notice) = engine.next_notice() {
        notices.write(SoundNotice(notice));
    }
}

/// A system has nobody to return an error to, and a missing sound must not end the game.
fn log<T>(outcome: cuewire::Result<T>) {
    if let Err(cause) = outcome {
        tracing::warn!("{cause}");
    }
}
