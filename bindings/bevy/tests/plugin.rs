//! The plugin in an app, judged by what its engine plays.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use assert_no_alloc::{AllocDisabler, assert_no_alloc, violation_count};
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy_cuewire::cuewire::{
    Bank, Emitter, Engine, Happened, HostOptions, JoinOptions, Layout, Notice, Renderer, WavFormat, WavWriter,
};
use bevy_cuewire::*;

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

thread_local! {
    static COUNTED: Cell<u32> = const { Cell::new(0) };
    static ALLOCATIONS: Cell<u32> = const { Cell::new(u32::MAX) };
}

const BANK: &str =
    "events.hum = { play = '../hum.wav', loop = true, range = [1, 11], attenuation = 'linear' }
    events.hit = { play = '../hum.wav', range = [1, 11], attenuation = 'linear' }";

fn write_sound(folder: &Path, name: &str, level: f32) {
    let mut wav = WavWriter::create(folder.join(name), 48_000, Layout::Mono, WavFormat::Float32).unwrap();
    wav.write(&vec![level; 96_000]).and_then(|()| wav.finish()).unwrap();
}

struct Game {
    app: App,
    engine: Engine,
    renderer: Renderer,
    notices: Vec<Notice>,
    folder: tempfile::TempDir,
}

impl Game {
    /// With `BANK` ready.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("banks")).unwrap();
        std::fs::write(folder.path().join("banks/game.toml"), BANK).unwrap();
        write_sound(folder.path(), "hum.wav", 0.5);
        let (engine, renderer) = Engine::builder(Bank::empty()).build().unwrap();
        let assets = AssetPlugin { file_path: folder.path().to_str().unwrap().into(), ..default() };
        let mut app = App::new();
        app.add_plugins((DefaultPlugins.set(assets), CuewirePlugin::new(engine.clone())));
        let mut game = Self { app, engine, renderer, notices: Vec::new(), folder };
        let bank = game.load("banks/game.toml");
        game.wait_for_ready(bank);
        game
    }

    fn load(&mut self, path: &'static str) -> Entity {
        let handle = self.app.world().resource::<AssetServer>().load(path);
        self.app.world_mut().spawn(LoadBank(handle)).id()
    }

    /// Gives the last left and right samples.
    fn frame(&mut self) -> [f32; 2] {
        self.app.update();
        let messages = self.app.world().resource::<Messages<SoundNotice>>();
        self.notices.extend(messages.iter_current_update_messages().map(|notice| notice.0.clone()));
        let mut block = [0.0; 960];
        self.renderer.render(&mut block);
        [block[958], block[959]]
    }

    #[track_caller]
    fn wait(&mut self, mut is_done: impl FnMut(&mut Self, [f32; 2]) -> bool) {
        let began = Instant::now();
        loop {
            let levels = self.frame();
            if is_done(self, levels) {
                return;
            }
            assert!(began.elapsed() < Duration::from_secs(30), "{levels:?} after {:?}", self.notices);
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn wait_for_ready(&mut self, bank: Entity) {
        self.wait(|game, _| game.app.world().get::<BankReady>(bank).is_some());
    }

    #[track_caller]
    fn hears(&mut self, left: f32, right: f32) {
        self.wait(|_, levels| (levels[0] - left).abs() < 1e-4 && (levels[1] - right).abs() < 1e-4);
    }

    fn spawn_posting(&mut self, event: &'static str, bundle: impl Bundle) -> Entity {
        let entity = self.app.world_mut().commands().spawn(bundle).post(event).id();
        self.app.world_mut().flush();
        entity
    }
}

fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

#[test]
fn emitters_and_listeners_follow_their_transforms_and_go_with_their_entities() {
    let mut game = Game::new();
    let cart = game.app.world_mut().spawn(at(4.0)).id();
    game.spawn_posting("hum", (SoundEmitter::default(), at(2.0), ChildOf(cart)));
    // In its place before any transform is propagated: on the right, halfway along a linear range.
    let mut block = [0.0; 512];
    game.renderer.render(&mut block);
    let first = block.chunks(2).find(|frame| frame[1] != 0.0).unwrap();
    assert!(first[0].abs() < 1e-4 && (first[1] - 0.25).abs() < 1e-4, "{first:?}");
    game.app.world_mut().entity_mut(cart).insert(at(-3.0).with_scale(Vec3::new(1.0, 0.0, 0.0)));
    game.hears(0.5, 0.0);

    let turned = at(5.0).with_rotation(Quat::from_rotation_y(std::f32::consts::PI));
    let [old, new] = [at(0.0), turned].map(|transform| {
        game.frame();
        game.app.world_mut().spawn((SoundListener(0), transform)).id()
    });
    game.app.world_mut().despawn(old);
    game.hears(0.0, 0.25);
    game.app.world_mut().despawn(new);
    game.hears(0.0, 0.0);
    game.app.world_mut().despawn(cart);
    game.wait(|game, _| {
        matches!(game.notices.last(), Some(Notice::Play { what: Happened::Finished(_), .. }))
    });
    assert_eq!(game.engine.status().emitters, 0);
}

#[test]
fn a_changed_sound_or_a_mended_bank_is_heard_and_a_despawned_one_is_gone() {
    let mut game = Game::new();
    let failures =
        |game: &Game| game.notices.iter().filter(|it| matches!(it, Notice::BankFailed { .. })).count();
    let level = game.folder.path().join("level.toml");
    std::fs::write(&level, "events.wind = { play = 'wind.wav', loop = true, stream = true }").unwrap();
    let bank = game.load("level.toml");
    game.wait(|game, _| failures(game) == 1);
    write_sound(game.folder.path(), "wind.wav", 0.25);
    game.wait_for_ready(bank);
    let wind = game.spawn_posting("wind", SoundEmitter::default());
    game.hears(0.25 * 0.5f32.sqrt(), 0.25 * 0.5f32.sqrt());
    game.app.world_mut().despawn(wind);

    let before = game.engine.bank().compiled().content_hash;
    write_sound(game.folder.path(), "hum.wav", 0.125);
    game.wait(|game, _| game.engine.bank().compiled().content_hash != before);
    game.spawn_posting("hum", (SoundEmitter::default(), at(1.0)));
    game.hears(0.0, 0.125);

    let earlier = failures(&game);
    std::fs::write(&level, "events.wind = {").unwrap();
    game.wait(|game, _| failures(game) > earlier);
    assert_eq!(game.engine.bank().events().len(), 3);
    game.app.world_mut().despawn(bank);
    game.wait(|game, _| game.engine.bank().events().len() == 2);
}

#[test]
fn a_level_and_the_bank_that_it_needs_come_and_go_in_any_order() {
    let mut game = Game::new();
    std::fs::write(game.folder.path().join("base.toml"), "buses.sfx = {}").unwrap();
    std::fs::write(game.folder.path().join("level.toml"), "events.door = { play = 'hum.wav', bus = 'sfx' }")
        .unwrap();
    let [level, base] = ["level.toml", "base.toml"].map(|path| game.load(path));
    game.wait_for_ready(level);
    game.app.world_mut().despawn(base);
    game.frame();
    game.app.world_mut().despawn(level);
    game.wait(|game, _| game.engine.bank().files().len() == 1);
}

#[test]
fn an_emitter_or_a_listener_lasts_as_long_as_any_entity_has_it() {
    let mut game = Game::new();
    game.app.world_mut().spawn((SoundListener(0), at(0.0)));
    let old = game.spawn_posting("hum", (SoundEmitter::networked(7), at(6.0)));
    game.hears(0.0, 0.25);
    let cutscene = game.app.world_mut().spawn((SoundListener(0), at(100.0))).id();
    game.hears(0.0, 0.0);
    let world = game.app.world_mut();
    world.despawn(cutscene);
    world.entity_mut(old).insert(SoundEmitter::networked(7));
    let new = world.spawn((SoundEmitter::networked(7), at(-6.0))).id();
    game.frame();
    game.app.world_mut().despawn(old);
    game.app.world_mut().entity_mut(new).insert(at(-1.0));
    game.hears(0.5, 0.0);
    game.app.world_mut().entity_mut(new).insert(bevy::ecs::entity_disabling::Disabled);
    game.app.world_mut().despawn(new);
    game.hears(0.0, 0.0);
}

#[test]
fn what_moves_and_posts_and_is_despawned_in_one_frame_is_heard_where_it_ended() {
    let mut game = Game::new();
    let bullet = game.app.world_mut().spawn((SoundEmitter::default(), at(100.0))).id();
    game.frame();
    game.app.world_mut().commands().entity(bullet).insert(at(6.0)).post("hit").despawn();
    game.app.world_mut().flush();
    game.hears(0.0, 0.25);
}

#[test]
fn a_pack_is_an_asset() {
    let mut game = Game::new();
    let pack = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cli/tests/program/pack_1/game.cwb");
    std::fs::copy(&pack, game.folder.path().join("game.cwb")).unwrap();
    let bank = game.load("game.cwb");
    game.wait_for_ready(bank);
    let (packed, loaded) = (Bank::open(pack).unwrap(), game.engine.bank());
    assert!(packed.events().len() > 0 && packed.events().all(|event| loaded.events().any(|it| it == event)));
}

#[test]
fn a_networked_entity_takes_its_loop_and_its_moves_to_a_joiner() {
    let (mut server, mut client) = (Game::new(), Game::new());
    let address = server.engine.host(HostOptions::listen("127.0.0.1:0")).unwrap().unwrap();
    let car = server.app.world_mut().spawn((SoundEmitter::networked(7), at(6.0))).id();
    server.engine.publish(Emitter::entity(7), true).unwrap();
    server.engine.event("hum").emitter(Emitter::entity(7)).post_loop().unwrap();
    client.engine.join(JoinOptions::connect(address)).unwrap();
    client.hears(0.0, 0.25);
    server.app.world_mut().entity_mut(car).insert(at(-1.0));
    server.frame();
    client.hears(0.5, 0.0);
    server.app.world_mut().despawn(car);
    client.hears(0.0, 0.0);
}

#[test]
fn moving_a_thousand_emitters_allocates_nothing() {
    let mut game = Game::new();
    game.app.world_mut().spawn_batch((0..999).map(|_| SoundEmitter::default()));
    game.spawn_posting("hum", SoundEmitter::default());
    game.app.edit_schedule(PostUpdate, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    // Bevy's own systems may allocate, so the count is read just before and just after the plugin's.
    let before = || COUNTED.set(violation_count());
    let after = || ALLOCATIONS.set(violation_count() - COUNTED.get());
    let propagated =
        (before.after(TransformSystems::Propagate).before(CuewireSystems), after.after(CuewireSystems));
    game.app.add_systems(PostUpdate, propagated);
    for frame in 0..=60 {
        let world = game.app.world_mut();
        world.query::<&mut Transform>().iter_mut(world).for_each(|mut it| *it = at(frame as f32 / 10.0));
        assert_no_alloc(|| game.frame());
        assert!(frame < 5 || ALLOCATIONS.get() == 0, "{} on frame {frame}", ALLOCATIONS.get());
    }
    assert!(violation_count() > 0, "the count does not work");
    game.hears(0.0, 0.25);
    assert_eq!(game.engine.status().emitters, 1000);
}
