//! Ana hosts and starts the music. Ben joins late, and each hears the other walk about. Each is an app of its own.
//!
//! `two_players ASSETS` plays what Ben hears. `two_players ASSETS FOLDER` writes what each hears into that folder.

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_cuewire::cuewire::{
    Audience, Bank, Engine, Happened, HostOptions, JoinOptions, Notice, Origin, Output, SessionKey,
};
use bevy_cuewire::{
    BankReady, Cuewire, CuewirePlugin, LoadBank, PostSound, SoundEmitter, SoundListener, SoundNotice,
};

#[derive(Component)]
struct Player {
    name: &'static str,
    home: Vec3,
    steps: Timer,
}

fn game(name: &'static str, output: Output, assets: &str) -> Result<App> {
    let engine = Engine::builder(Bank::empty()).output(output).start()?;
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(AssetPlugin { file_path: assets.into(), ..default() }))
        .add_plugins(CuewirePlugin::new(engine))
        .add_systems(Update, (walk.run_if(any_with_component::<BankReady>), tell));
    let bank = app.world().resource::<AssetServer>().load("two-players/bank.toml");
    app.world_mut().spawn(LoadBank(bank));
    let (home, stride) = if name == "ana" { (Vec3::X * -3.0, 0.5) } else { (Vec3::X * 3.0, 0.6) };
    app.world_mut().spawn((
        Player { name, home, steps: Timer::from_seconds(stride, TimerMode::Repeating) },
        SoundEmitter::default(),
        children![(SoundListener(0), Transform::from_xyz(0.0, 1.7, 0.0))],
    ));
    app.finish();
    Ok(app)
}

fn walk(time: Res<Time>, player: Single<(Entity, &mut Player, &mut Transform)>, mut commands: Commands) {
    let (entity, mut player, mut transform) = player.into_inner();
    transform.translation = player.home + 2.0 * Vec2::from_angle(time.elapsed_secs()).extend(0.0).xzy();
    if player.steps.tick(time.delta()).just_finished() {
        commands.entity(entity).post_to(Audience::All, "step");
    }
}

fn tell(mut notices: MessageReader<SoundNotice>, player: Single<&Player>) {
    for notice in notices.read() {
        match &notice.0 {
            Notice::Play { event, what: Happened::Started, origin, .. } if *origin != Origin::Local => {
                println!("{} hears the other's {event}", player.name);
            }
            Notice::OutputLost { message, .. } | Notice::BankFailed { message, .. } => {
                println!("{} has no sound: {message}", player.name);
            }
            _ => {}
        }
    }
}

fn run_for(seconds: f32, apps: &mut [App]) {
    let began = Instant::now();
    while began.elapsed().as_secs_f32() < seconds {
        apps.iter_mut().for_each(App::update);
        std::thread::sleep(Duration::from_millis(16));
    }
}

fn main() -> Result {
    let (assets, folder) =
        (std::env::args().nth(1).ok_or("name the folder of the assets")?, std::env::args().nth(2));
    let output =
        |name, usual| folder.as_ref().map_or(usual, |folder| Output::wav(Path::new(folder).join(name)));
    let mut apps = [
        game("ana", output("ana.wav", Output::null()), &assets)?,
        game("ben", output("ben.wav", Output::default()), &assets)?,
    ];
    let [ana, ben] = apps.each_ref().map(|app| app.world().resource::<Cuewire>().clone());

    let key = SessionKey::generate()?;
    let address =
        ana.host(HostOptions::listen("127.0.0.1:0").key(key.clone()))?.ok_or("it has no address")?;
    apps[0].add_observer(|_: On<Add, BankReady>, engine: Res<Cuewire>| -> Result {
        engine.event("music").post_loop()?;
        Ok(())
    });
    run_for(2.0, &mut apps);
    ben.join(JoinOptions::connect(address).key(key).name("ben"))?;
    run_for(5.0, &mut apps);
    Ok([ana, ben].iter().try_for_each(|engine| engine.close_output())?)
}
