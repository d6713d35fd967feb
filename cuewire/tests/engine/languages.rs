//! Banks in several languages, and clips that stay compressed.

use std::fs;
use std::process::Command;

use cuewire::{Bank, Engine, Layout};
use tempfile::TempDir;

use crate::banks::write_level;
use crate::support::{Rig, peak};

/// English has both lines, and German only the first.
fn lines() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, level) in [("hello.en", 0.5), ("bye.en", 0.25), ("hello.de", 0.125)] {
        write_level(&folder.path().join(format!("{name}.wav")), level);
    }
    let text = "languages = ['en', 'de']
        events.hello.play = 'hello.{language}.wav'
        events.bye.play = 'bye.{language}.wav'";
    fs::write(folder.path().join("bank.toml"), text).unwrap();
    folder
}

#[test]
fn later_posts_take_the_new_language_and_a_missing_line_the_first() {
    let folder = lines();
    let bank = Bank::open(folder.path().join("bank.toml")).unwrap();
    let mut rig = Rig::new(Engine::builder(bank).layout(Layout::Mono));
    rig.post("hello").unwrap();
    rig.render(1280);
    rig.set_language("de").unwrap();
    rig.post("hello").unwrap();
    assert_eq!(rig.render(4800), [vec![0.625; 3520], vec![0.125; 1280]].concat());
    rig.post("bye").unwrap();
    assert_eq!(rig.render(1000)[999], 0.25);
    assert!(rig.bank().warnings()[0].to_string().contains("bye.de.wav"));
    assert!(rig.set_language("dee").unwrap_err().to_string().contains("`de`"));
}

#[test]
fn only_the_chosen_language_is_read_and_all_have_one_fingerprint() {
    let folder = lines();
    let open = |language| Bank::builder().file(folder.path().join("bank.toml")).language(language).build();
    let english = open("en").unwrap();
    fs::write(folder.path().join("hello.en.wav"), "no sound").unwrap();
    assert_eq!(open("de").unwrap().fingerprint(), english.fingerprint());
    assert!(open("en").unwrap_err().to_string().contains("hello.en.wav"));
    assert!(open("fr").unwrap_err().to_string().contains("`fr`"));
}

#[test]
fn a_compressed_clip_sounds_as_a_loaded_one_from_any_age_without_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let sweep = "-R -n -r 44100 -c 2 wind.ogg synth 4 sine 100-3000 vol 0.5";
    assert!(Command::new("sox").current_dir(&folder).args(sweep.split(' ')).status().unwrap().success());
    let banks = ["", ", memory = 'compressed'"].map(|key| {
        let text = format!("events.wind = {{ play = 'wind.ogg', loop = true{key} }}");
        Bank::builder().text(folder.path().join("bank.toml"), text).build().unwrap()
    });
    drop(folder);
    for age in [0.0, 1.7, 3.9, 1000.3] {
        let [loaded, compressed] = banks.clone().map(|bank| {
            let mut rig = Rig::new(Engine::builder(bank));
            rig.event("wind").age(age).post().unwrap();
            rig.render(24_000)
        });
        assert!(peak(&loaded) > 0.4 && loaded == compressed, "from {age}");
    }
}
