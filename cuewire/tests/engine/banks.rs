//! Banks change while sounds play.

use std::fs;
use std::path::Path;

use cuewire::{Bank, Engine, Happened, Layout, Notice, WavFormat, WavWriter};

use crate::support::{RATE, Rig, bank};
use crate::threads::wait_until;

/// A tenth of a second at one level.
pub fn write_level(path: &Path, level: f32) {
    let mut wav = WavWriter::create(path, RATE, Layout::Mono, WavFormat::Float32).unwrap();
    wav.write(&[level; 4800]).unwrap();
    wav.finish().unwrap();
}

#[test]
fn after_a_reload_old_plays_finish_on_the_old_sound_and_new_posts_use_the_new() {
    let folder = tempfile::tempdir().unwrap();
    let (file, sound) = (folder.path().join("bank.toml"), folder.path().join("a.wav"));
    fs::write(&file, "events.a.play = 'a.wav'").unwrap();
    write_level(&sound, 0.5);
    let mut rig = Rig::new(Engine::builder(Bank::open(&file).unwrap()).layout(Layout::Mono));
    rig.post("a").unwrap();
    rig.render(1280);

    write_level(&sound, 0.125);
    rig.reload_banks().unwrap();
    rig.post("a").unwrap();
    assert_eq!(rig.render(4800), [vec![0.625; 3520], vec![0.125; 1280]].concat());
    assert!(rig.notices().iter().any(|notice| matches!(notice, Notice::BankChanged { file: None, .. })));

    fs::write(&file, "\nevents.a.plya = 'a.wav'").unwrap();
    rig.reload_banks().unwrap();
    let Some(Notice::BankFailed { message, .. }) =
        rig.notices().into_iter().find(|notice| !matches!(notice, Notice::Play { .. }))
    else {
        panic!("the broken edit was not reported")
    };
    assert!(message.contains("bank.toml:2") && message.contains("`play`"), "{message}");
    rig.post("a").unwrap();
    assert_eq!(rig.render(1000)[999], 0.125);
}

#[test]
fn banks_load_and_unload_in_the_background_and_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let level = folder.path().join("level.toml");
    fs::write(&level, "events.drip.play = 'drip.wav'").unwrap();
    write_level(&folder.path().join("drip.wav"), 0.25);
    let music = bank("events.music = { play = 'half', loop = true }");
    let (engine, mut renderer) = Engine::builder(music).layout(Layout::Mono).build().unwrap();
    engine.post("music").unwrap();
    let mut out = [0.0; 128];
    let mut next_bank_notice = |expected: f32| {
        let mut found = None;
        wait_until(|| {
            renderer.render(&mut out);
            assert!(out.iter().all(|&sample| sample == 0.5 || sample == expected), "{out:?}");
            found = std::iter::from_fn(|| engine.next_notice())
                .find(|notice| !matches!(notice, Notice::Play { .. }));
            found.is_some()
        });
        (found.unwrap(), out[0])
    };

    engine.load_bank(folder.path().join("absent.toml")).unwrap();
    engine.load_bank(&level).unwrap();
    assert!(
        matches!(next_bank_notice(0.5).0, Notice::BankFailed { message, .. } if message.contains("absent.toml"))
    );
    assert!(
        matches!(next_bank_notice(0.5).0, Notice::BankChanged { file, .. } if file.as_ref() == Some(&level))
    );
    engine.post("drip").unwrap();
    engine.unload_bank(&level).unwrap();
    assert!(matches!(next_bank_notice(0.75).0, Notice::BankChanged { .. }));
    assert!(engine.post("drip").is_err());
}

#[test]
fn a_play_that_outlives_its_bank_keeps_its_name() {
    let mut rig = Rig::mono("events.old.play = 'half'");
    rig.post("old").unwrap();
    rig.render(128);
    rig.set_bank(bank("events.new.play = 'click'")).unwrap();
    rig.post("new").unwrap();
    assert_eq!(rig.render(48_128)[..2], [1.5, 0.5]);
    let last = rig.notices().pop();
    assert!(
        matches!(last, Some(Notice::Play { event, what: Happened::Finished(None), .. }) if event == "old")
    );
}

#[test]
fn a_persistent_loop_outlives_more_banks_than_can_be_in_use() {
    let text = "events.music = { play = 'half', loop = true, persistent = true }
        events.quiet = { play = 'half', loop = true, volume_db = -90 }";
    let mut rig = Rig::mono(text);
    rig.post("music").unwrap();
    for _ in 0..40 {
        assert!(rig.render(1024).iter().all(|sample| (sample - 0.5).abs() < 1e-3));
        rig.set_bank(bank(text)).unwrap();
        rig.post("quiet").unwrap();
    }
}

#[test]
fn many_banks_in_a_row_leave_only_the_last_in_memory() {
    let first = bank("events.a.play = 'half'");
    let watched = std::sync::Arc::downgrade(first.compiled());
    let mut rig = Rig::new(Engine::builder(first).layout(Layout::Mono));
    let other = bank("events.a.play = 'click'");
    (0..100).for_each(|_| rig.set_bank(other.clone()).unwrap());
    rig.render(24_064);
    rig.post("a").unwrap();
    assert_eq!(rig.render(1024)[..2], [1.0, 0.0]);
    assert_eq!(watched.strong_count(), 0);
}

#[test]
fn when_every_version_of_the_bank_has_a_play_the_least_important_is_stolen() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bank.toml");
    write_level(&folder.path().join("a.wav"), 0.5);
    let write = |version: u32| {
        // No later version has the event, so its loop stays on this one.
        let volume = if version == 0 { 0 } else { -100 };
        fs::write(
            &file,
            format!("events.v{version} = {{ play = 'a.wav', loop = true, volume_db = {volume} }}"),
        )
        .unwrap();
    };
    write(0);
    let mut rig = Rig::new(Engine::builder(Bank::open(&file).unwrap()).layout(Layout::Mono));
    let music = rig.post("v0").unwrap();
    for version in 1..=40 {
        assert_eq!(rig.render(256), [0.5; 256]);
        write(version);
        rig.reload_banks().unwrap();
        rig.post(&format!("v{version}")).unwrap();
    }
    assert_eq!(rig.render(256), [0.5; 256]);
    let stolen = Happened::Finished(Some(cuewire::Reason::Stolen));
    let ended: Vec<_> = rig.happenings().into_iter().filter(|entry| entry.2 == stolen).collect();
    assert!(ended.len() == 41 - 32 && ended.iter().all(|entry| entry.0 != music), "{ended:?}");
}
