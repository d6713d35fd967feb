//! `cuewire pack`, and packs in place of banks.

use std::fs;
use std::path::Path;
use std::process::Command;

use cuewire::{Bank, Engine, Layout};
use serde_json::Value;
use tempfile::TempDir;

use crate::render::samples;
use crate::support::run;

const BANK: &str = "
include = ['more/music.toml']
languages = ['en', 'de']
buses.hall = { effects = [{ type = 'reverb' }] }
events.shot = { shuffle = ['a.wav', 'b.wav', 'c.ogg'], vary_cents = 300, sends_db = { hall = -6 }, range = [1, 40] }
events.hello.play = '{language}/hello.wav'
events.odd.play = 'b.wav'
";
const MUSIC: &str = "
events.theme = { play = '../long.wav', loop = true, stream = true }
events.wind = { play = '../c.ogg', loop = true, memory = 'compressed' }
";
const CUES: &str = "seconds = 3\ncues = [
    { at = 0, post = 'theme' }, { at = 0.1, post = 'wind' }, { at = 0.2, post = 'hello' },
    { at = 0.3, post = 'shot', position = [3, 0, 1] }, { at = 0.6, post = 'shot', position = [-3, 0, 1] },
    { at = 0.9, post = 'shot', position = [0, 0, 5] }, { at = 1.5, language = 'de' }, { at = 1.6, post = 'hello' }]";

fn sources() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    ["more", "en", "de"].into_iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
    for made in [
        "-r 48000 -b 16 a.wav synth 0.2 sine 500",
        "-r 44100 -b 24 b.wav synth 12345s sine 700",
        "-r 48000 c.ogg synth 1.1 sine 900",
        "-r 48000 -b 16 -c 2 long.wav synth 1.3 sine 300 sine 400",
        "-r 48000 -b 16 en/hello.wav synth 0.2 sine 1100",
        "-r 48000 -b 16 de/hello.wav synth 0.3 sine 1300",
    ] {
        let (rate, rest) = made.split_at("-r 48000".len());
        let words = format!("-R {rate} -n {rate}{rest} vol 0.2");
        assert!(Command::new("sox").current_dir(&folder).args(words.split(' ')).status().unwrap().success());
    }
    fs::write(folder.path().join("bank.toml"), BANK).unwrap();
    fs::write(folder.path().join("more/music.toml"), MUSIC).unwrap();
    folder
}

fn pack(folder: &Path, words: &str) -> Value {
    let ran = run(folder, &Vec::from_iter(["pack", "--json"].into_iter().chain(words.split(' '))));
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

fn rendered(folder: &Path, bank: &str, cues: &str) -> Vec<f32> {
    fs::write(folder.join("scene.toml"), format!("bank = '{bank}'\n{cues}")).unwrap();
    let ran = run(folder, &["render", "scene.toml", "-o", "out.wav"]);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    samples(&folder.join("out.wav"))
}

fn played(bank: Bank, event: &str, rate_hz: u32, frames: usize) -> Vec<f32> {
    let (engine, mut renderer) =
        Engine::builder(bank).rate_hz(rate_hz).layout(Layout::Mono).offline().unwrap();
    let mut out = vec![0.0; frames];
    engine.post(event).unwrap();
    renderer.render(&mut out);
    out
}

#[test]
fn a_pack_renders_what_its_sources_do_once_they_are_gone() {
    let (folder, elsewhere) = (sources(), tempfile::tempdir().unwrap());
    let expected = rendered(folder.path(), "bank.toml", CUES);
    assert!(expected.iter().any(|sample| sample.abs() > 0.3));
    let sizes = [("plain.cwb", ""), ("flac.cwb", " --encode flac")].map(|(name, flags)| {
        pack(folder.path(), &format!("bank.toml -o {name}{flags}"));
        fs::copy(folder.path().join(name), elsewhere.path().join(name)).unwrap()
    });
    drop(folder);
    assert!(sizes[1] < sizes[0] / 2, "{sizes:?}");
    assert!(rendered(elsewhere.path(), "plain.cwb", CUES) == expected);
    assert!(rendered(elsewhere.path(), "flac.cwb", CUES) == expected);
}

#[test]
fn the_same_sources_give_the_same_bytes_wherever_they_are() {
    let bytes = [sources(), sources()].map(|folder| {
        let at = |name| folder.path().join(name).display().to_string();
        pack(Path::new("."), &format!("{} -o {} --encode opus", at("bank.toml"), at("game.cwb")));
        fs::read(at("game.cwb")).unwrap()
    });
    assert!(bytes[0] == bytes[1]);
}

#[test]
fn the_report_gives_sizes_by_event_and_by_file() {
    let folder = sources();
    let report = pack(folder.path(), "bank.toml -o game.cwb");
    let size = |list: &str, key: &str, name: &str| {
        let is_it = |row: &&Value| row[key].as_str().unwrap().ends_with(name);
        report[list].as_array().unwrap().iter().find(is_it).unwrap()["bytes"].clone()
    };
    assert_eq!(report["bytes"], fs::metadata(folder.path().join("game.cwb")).unwrap().len());
    assert_eq!(size("files", "file", "a.wav"), 9600 * 2);
    assert_eq!(size("events", "event", "hello"), (9600 + 14_400) * 2);
}

#[test]
fn opus_keeps_lengths_and_loop_points_at_any_rate() {
    let folder = sources();
    let text = "events.once.play = 'b.wav'\nevents.round = { play = 'b.wav', loop = true }
        clips.'b.wav'.loop_points_frames = [1000, 7300]";
    fs::write(folder.path().join("bank.toml"), text).unwrap();
    pack(folder.path(), "bank.toml -o game.cwb --encode opus");
    let [source, packed] =
        ["bank.toml", "game.cwb"].map(|name| Bank::open(folder.path().join(name)).unwrap());
    let once = played(packed.clone(), "once", 44_100, 20_000);
    assert_eq!(once.iter().rposition(|&sample| sample != 0.0), Some(12_344));
    let [source, packed] = [source, packed].map(|bank| played(bank, "round", 44_100, 40_000));
    assert_eq!(packed[1000..7300], packed[7300 + 4 * 6300..][..6300]);
    // One frame's slip of 700 Hz would be 0.02.
    let worst = source.iter().zip(&packed).skip(1000).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(worst > 0.0 && worst < 0.012, "{worst}");
}

#[test]
fn opus_leaves_no_click_at_the_seam_of_a_whole_file() {
    let folder = sources();
    // It ends and starts on a peak.
    let words = "-R -r 48000 -n -b 16 hum.wav synth 1 sine 100 0 25 vol 0.5".split(' ');
    assert!(Command::new("sox").current_dir(&folder).args(words).status().unwrap().success());
    fs::write(folder.path().join("bank.toml"), "events.hum = { play = 'hum.wav', loop = true }").unwrap();
    pack(folder.path(), "bank.toml -o game.cwb --encode opus");
    let heard = played(Bank::open(folder.path().join("game.cwb")).unwrap(), "hum", 48_000, 50_000);
    let error = |frame: usize| {
        (heard[frame] - 0.5 * (std::f32::consts::TAU * (frame % 480) as f32 / 480.0).cos()).abs()
    };
    let worst = (47_000..49_000).map(error).fold(0.0, f32::max);
    assert!(worst < 0.012, "{worst}");
}

#[test]
fn a_later_pack_adds_languages_and_takes_none_away() {
    let folder = sources();
    pack(folder.path(), "bank.toml -o game.cwb");
    let level = "languages = ['ja', 'en']\nevents.line.play = '{language}/hello.wav'";
    fs::write(folder.path().join("level.toml"), level).unwrap();
    fs::remove_file(folder.path().join("de/hello.wav")).unwrap();
    pack(folder.path(), "level.toml -o level.cwb --over game.cwb");
    let both = ["game.cwb", "level.cwb"].map(|name| folder.path().join(name));
    let bank = Bank::builder().file(&both[0]).file(&both[1]).language("de").build().unwrap();
    assert!(bank.languages().eq(["en", "de", "ja"]));
    let frames =
        |event| played(bank.clone(), event, 48_000, 20_000).iter().rposition(|&it| it != 0.0).unwrap() / 100;
    assert_eq!([frames("hello"), frames("line")], [143, 95]);
}

#[test]
fn a_later_pack_adds_events_and_replaces_them() {
    let folder = sources();
    pack(folder.path(), "bank.toml -o game.cwb");
    let patch = "events.odd.play = 'a.wav'\nevents.new = { play = 'a.wav', bus = 'hall' }";
    fs::write(folder.path().join("patch.toml"), patch).unwrap();
    pack(folder.path(), "patch.toml -o patch.cwb --over game.cwb");
    let (game, patch) =
        (Bank::open(folder.path().join("game.cwb")).unwrap(), folder.path().join("patch.cwb"));
    let patched = game.with_file(&patch).unwrap();
    assert_eq!(patched.events().len(), game.events().len() + 1);
    assert_eq!(played(patched.clone(), "odd", 48_000, 9600), samples(&folder.path().join("a.wav")));
    assert_eq!(patched.without_file(&patch).unwrap().fingerprint(), game.fingerprint());
}

#[test]
fn a_pack_opens_from_memory_and_a_servers_has_the_same_fingerprint() {
    let folder = sources();
    pack(folder.path(), "bank.toml -o game.cwb");
    assert!(pack(folder.path(), "bank.toml -o server.cwb --without-audio")["bytes"].as_u64().unwrap() < 4000);
    let source = Bank::open(folder.path().join("bank.toml")).unwrap();
    let [game, server] = ["game.cwb", "server.cwb"]
        .map(|name| Bank::builder().text("in memory", fs::read(folder.path().join(name)).unwrap()));
    let (game, server) = (game.build().unwrap(), server.without_audio().build().unwrap());
    assert_eq!([game.fingerprint(), server.fingerprint()], [source.fingerprint(); 2]);
    assert!(played(game, "theme", 48_000, 96_000) == played(source, "theme", 48_000, 96_000));
}

#[test]
fn a_cut_or_damaged_pack_is_an_error_or_else_is_whole() {
    let folder = sources();
    pack(folder.path(), "bank.toml -o game.cwb --encode flac");
    let whole = fs::read(folder.path().join("game.cwb")).unwrap();
    let open = |bytes: &[u8], language| Bank::builder().text("game.cwb", bytes).language(language).build();
    assert!(open(&[], "en").unwrap_err().to_string().contains("cut short"));
    assert!(open(&[&[0x88], &whole[1..]].concat(), "en").unwrap_err().to_string().contains("damaged"));
    let ends = (1..40).flat_map(|count| [count + 8, whole.len() - count]);
    for place in ends.chain((9..whole.len()).step_by(whole.len() / 60)) {
        let cut = open(&whole[..place], "en").unwrap_err().to_string();
        assert!(cut.contains("game.cwb") && cut.contains("cut short"), "{cut}");
        let mut damaged = whole.clone();
        damaged[place] ^= 0x10;
        // Only the chosen language is read.
        let error = open(&damaged, "en").and(open(&damaged, "de")).unwrap_err().to_string();
        assert!(error.contains("damaged"), "at {place}: {error}");
    }
}

#[test]
fn a_failure_leaves_the_earlier_pack_and_the_sources() {
    let folder = sources();
    pack(folder.path(), "bank.toml -o game.cwb");
    let read = || ["game.cwb", "bank.toml", "a.wav"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let before = read();
    for output in ["bank.toml", "a.wav"] {
        assert_eq!(run(folder.path(), &["pack", "bank.toml", "-o", output]).status, Some(2));
    }
    fs::remove_file(folder.path().join("b.wav")).unwrap();
    let ran = run(folder.path(), &["pack", "bank.toml", "-o", "game.cwb"]);
    assert!(ran.status == Some(1) && ran.stderr.contains("b.wav"), "{}", ran.stderr);
    assert!(read() == before);
}

/// Never make `pack_1/game.cwb` again. It has a level of 1/2 in 16 bits, 1/4 as floats, and 1/8 or 1/16 in FLAC.
#[test]
fn a_pack_of_format_1_still_opens() {
    let open = |language| {
        Bank::builder()
            .text("game.cwb", include_bytes!("pack_1/game.cwb"))
            .language(language)
            .build()
            .unwrap()
    };
    for (language, event, level) in
        [("en", "whole", 0.5), ("en", "float", 0.25), ("en", "line", 0.125), ("de", "line", 0.0625)]
    {
        assert_eq!(played(open(language), event, 48_000, 600), [vec![level; 480], vec![0.0; 120]].concat());
    }
}
