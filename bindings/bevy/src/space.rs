//! Emitters and listeners that follow their transforms. Bevy's axes are the engine's own.

use std::collections::HashMap;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::Allow;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use cuewire::{Audience, Emitter, Listener, Pose};

use crate::{Cuewire, CuewireSystems, log};

/// Makes an entity something that sounds come from. When it goes, its plays do as their events' `on_destroy` says.
#[derive(Component, Debug, Default)]
#[require(Transform)]
#[component(on_insert = mint, clone_behavior = Ignore)]
pub struct SoundEmitter(Option<Emitter>);

impl SoundEmitter {
    /// For an entity that has this network id on every machine of a session.
    pub fn networked(network_id: u32) -> Self {
        Self(Some(Emitter::entity(network_id)))
    }

    /// For the engine's own methods.
    ///
    /// # Panics
    /// If it is a local one that is on no entity yet.
    pub fn id(&self) -> Emitter {
        self.0.expect("a SoundEmitter gets its id when it is put on an entity, in an app with CuewirePlugin")
    }
}

/// Makes an entity the ears of a player. The number is from 0 to 3, for a split screen.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
#[component(immutable)]
pub struct SoundListener(pub usize);

/// An emitter's or a listener's velocity, for Doppler. It is never guessed from the transform.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut)]
pub struct SoundVelocity(pub Vec3);

/// Posts an event on an entity's [`SoundEmitter`]. For a handle or further options, use [`cuewire::Engine::event`].
pub trait PostSound: sealed::Sealed {
    /// On this machine alone. A mistake is logged.
    fn post(&mut self, event: impl AsRef<str> + Send + 'static) -> &mut Self {
        self.post_to(Audience::Local, event)
    }

    /// On these machines.
    fn post_to(&mut self, audience: Audience<'static>, event: impl AsRef<str> + Send + 'static) -> &mut Self;
}

mod sealed {
    /// So that methods can be added.
    pub trait Sealed {}
}

impl sealed::Sealed for EntityCommands<'_> {}

impl PostSound for EntityCommands<'_> {
    fn post_to(&mut self, audience: Audience<'static>, event: impl AsRef<str> + Send + 'static) -> &mut Self {
        self.queue_silenced(move |mut entity: EntityWorldMut| {
            let (id, event) = (entity.id(), event.as_ref());
            let Some(emitter) = entity.get::<SoundEmitter>().map(SoundEmitter::id) else {
                return tracing::warn!("`{event}` was posted on {id}, which has no SoundEmitter");
            };
            // It may be despawned before its last move would be sent, as a bullet is.
            entity.world_scope(|world| world.run_system_cached_with(place, (id, false)).ok());
            log(entity.resource::<Cuewire>().event(event).emitter(emitter).to(audience).post());
        })
    }
}

/// How many entities have each emitter. With a network id, one may take another's place.
#[derive(Resource, Default)]
struct Holders(HashMap<Emitter, usize>);

type Emitters<'w, 's> =
    Query<'w, 's, (&'static SoundEmitter, Option<&'static SoundVelocity>), Allow<Disabled>>;

pub fn plugin(app: &mut App) {
    app.init_resource::<Holders>()
        .add_observer(add_emitter)
        .add_observer(remove_emitter)
        .add_observer(remove_listener)
        .add_systems(PostUpdate, follow.after(TransformSystems::Propagate).in_set(CuewireSystems));
}

fn mint(mut world: DeferredWorld, context: HookContext) {
    let id = world.get_resource::<Cuewire>().map(|engine| engine.new_emitter());
    if let Some(mut emitter) = world.get_mut::<SoundEmitter>(context.entity) {
        emitter.0 = emitter.0.or(id);
    }
}

/// It is placed at once, since a post may follow before transforms are propagated.
fn add_emitter(
    new: On<Insert, SoundEmitter>,
    all: Emitters,
    mut holders: ResMut<Holders>,
    transforms: TransformHelper,
    engine: Res<Cuewire>,
) {
    let Ok((emitter, _)) = all.get(new.entity) else { return };
    *holders.0.entry(emitter.id()).or_default() += 1;
    place(In((new.entity, true)), all, transforms, engine);
}

fn place(
    In((entity, is_new)): In<(Entity, bool)>,
    all: Emitters,
    transforms: TransformHelper,
    engine: Res<Cuewire>,
) {
    if let (Ok((emitter, velocity)), Ok(transform)) =
        (all.get(entity), transforms.compute_global_transform(entity))
    {
        log(engine.set_emitter(emitter.id(), pose(&transform, velocity, is_new)));
    }
}

fn remove_emitter(gone: On<Discard, SoundEmitter>, all: Emitters, mut commands: Commands) {
    let Ok(id) = all.get(gone.entity).map(|(emitter, _)| emitter.id()) else { return };
    // By then any component that replaces it has been counted.
    commands.queue(move |world: &mut World| {
        let mut holders = world.resource_mut::<Holders>();
        match holders.0.remove(&id) {
            Some(count @ 2..) => drop(holders.0.insert(id, count - 1)),
            _ => log(world.resource::<Cuewire>().destroy_emitter(id)),
        }
    });
}

fn remove_listener(
    gone: On<Discard, SoundListener>,
    all: Query<&SoundListener, Allow<Disabled>>,
    mut others: Query<(Entity, &SoundListener, &mut GlobalTransform)>,
    engine: Res<Cuewire>,
) {
    let Ok(&SoundListener(index)) = all.get(gone.entity) else { return };
    match others.iter_mut().find(|(entity, other, _)| *entity != gone.entity && other.0 == index) {
        Some((.., mut transform)) => transform.set_changed(),
        None => log(engine.remove_listener(index)),
    }
}

fn pose(transform: &GlobalTransform, velocity: Option<&SoundVelocity>, is_new: bool) -> Pose {
    let (axes, velocity) = (transform.affine().matrix3, velocity.map_or(Vec3::ZERO, |it| it.0));
    let mut pose = Pose::at(transform.translation().to_array()).velocity(velocity.to_array());
    // What is scaled to nothing faces no way.
    if let (Some(back), Some(up)) = (axes.z_axis.try_normalize(), axes.y_axis.try_normalize()) {
        pose = pose.facing((-back).to_array(), up.to_array());
    }
    if is_new { pose.teleport() } else { pose }
}

type Moved<'w, 's, T> = Query<
    'w,
    's,
    (Ref<'static, T>, &'static GlobalTransform, Option<&'static SoundVelocity>),
    Or<(Changed<T>, Changed<GlobalTransform>, Changed<SoundVelocity>)>,
>;

fn follow(engine: Res<Cuewire>, emitters: Moved<SoundEmitter>, listeners: Moved<SoundListener>) {
    let _together = engine.batch();
    for (listener, transform, velocity) in &listeners {
        log(engine
            .set_listener(Listener::new(pose(transform, velocity, listener.is_changed())).index(listener.0)));
    }
    let moves = emitters
        .iter()
        .map(|(it, transform, velocity)| (it.id(), pose(transform, velocity, it.is_changed())));
    log(engine.set_emitters(moves));
}
