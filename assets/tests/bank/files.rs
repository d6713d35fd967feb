//! Files as people save them, includes, and what a later bank takes from an earlier one.

use std::path::Path;
use std::sync::{Arc, Mutex};

use cuewire_assets::bank::{self, BankInputs, Built};
use cuewire_assets::source::MemoryFiles;
use cuewire_dsp::{Pcm, Quality};

use super::{build, built, problems_of, recipe, wav};

const PLAIN: &str = "[events.\"caf\u{e9} door\"]\nplay = \"ui/new sounds/t\u{e9}l\u{e9}.wav\"\nvolume_db = -3.0\npriority = 7\n";

fn one_sound(name: &str) -> MemoryFiles {
    MemoryFiles::new().with(name, wav(&[1, 2, 3]))
}

#[test]
fn every_way_of_saving_gives_the_same_bank() {
    let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| {
        format!("{mark}{PLAIN}").encode_utf16().flat_map(order).collect()
    };
    let saved: [Vec<u8>; 12] = [
        format!("\u{feff}{PLAIN}").into(),
        PLAIN.replace('\n', "\r\n").into(),
        PLAIN.replace('\n', "\r").into(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
        PLAIN.replace("-3.0", "-3").replace('7', "7.0").into(),
        PLAIN.replace('/', "\\").into(),
        PLAIN.replace('/', "\\\\").into(),
        PLAIN.replace('/', "\\").replace('"', "'").into(),
        PLAIN.replace('\u{e9}', "e\u{301}").into(),
        PLAIN.replace("ui/", "./ui/../ui/").into(),
    ];
    for name in ["ui/new sounds/t\u{e9}l\u{e9}.wav", "ui/new sounds/te\u{301}le\u{301}.wav"] {
        let expected = build(&recipe(PLAIN, one_sound(name))).unwrap().bank.content_hash;
        for bytes in &saved {
            let Built { bank, warnings, .. } = build(&recipe(bytes, one_sound(name))).unwrap();
            assert_eq!(
                (bank.content_hash, warnings),
                (expected, vec![]),
                "{}",
                String::from_utf8_lossy(bytes)
            );
            assert_eq!(bank.event_named("caf\u{e9} door").unwrap().priority, 7);
        }
    }
}

#[test]
fn a_legacy_encoding_and_a_wrong_case_are_understood_with_a_warning() {
    let latin: Vec<u8> = PLAIN.chars().map(|letter| letter as u8).collect();
    let built = build(&recipe(latin, one_sound("UI/New Sounds/T\u{c9}L\u{c9}.WAV"))).unwrap();
    assert_eq!(built.bank.clips[0].pcm.as_ref().unwrap().frames, 3);
    let [encoding, case] = &built.warnings[..] else { panic!("{:?}", built.warnings) };
    assert_eq!(encoding.suggestion(), Some("save it as UTF-8"));
    assert_eq!(
        (case.line(), case.suggestion()),
        (Some(2), Some("spell it as in `UI/New Sounds/T\u{c9}L\u{c9}.WAV`"))
    );
}

#[test]
fn missing_and_broken_sounds_are_all_named_with_their_line() {
    let files = one_sound("door.ogg").with("bad.wav", b"not a sound at all");
    let problems = problems_of(&recipe(
        "events.a.play = 'door.wav'\nevents.b.play = 'bad.wav'\nevents.c.play = 7",
        files,
    ));
    assert_eq!(problems.iter().map(|problem| problem.line().unwrap()).collect::<Vec<_>>(), [1, 2, 3]);
    assert_eq!(problems[0].suggestion(), Some("did you mean `door.ogg` for `door.wav`?"));
    assert!(problems[1].message().contains("bad.wav"));
}

#[test]
fn a_placeholder_that_stands_for_nothing_is_explained() {
    for (path, cure) in [("line_{language}.wav", "`languages = ["), ("line_*.wav", "only in a list")] {
        let problems = problems_of(&recipe(format!("events.a.play = '{path}'"), one_sound("line_de.wav")));
        assert!(problems[0].suggestion().unwrap().contains(cure), "{}", problems[0]);
    }
}

#[test]
fn includes_are_read_once_with_paths_and_quality_of_their_own() {
    let files = one_sound("level/drip.wav")
        .with(
            "level/cave.toml",
            "include = ['../bank.toml', '../mix.toml']\nevents.drip = { play = 'drip.wav', bus = 'sfx' }",
        )
        .with(
            "mix.toml",
            "quality = 'high'\nbuses.sfx.volume_db = -3.0\nevents.click.play = 'level/drip.wav'",
        );
    let text = "quality = 'fast'\ninclude = ['level\\cave.toml', 'mix.toml']\nbuses.sfx.volume_db = -3";
    let bank = build(&recipe(text, files.clone())).unwrap().bank;
    let qualities = ["drip", "click"].map(|event| bank.event_named(event).unwrap().quality);
    assert_eq!((qualities, bank.clips.len()), ([Quality::Fast, Quality::High], 1));

    let problems =
        problems_of(&recipe(text.replace("-3", "-4\nevents.click.play = 'level/drip.wav'"), files));
    let messages: Vec<_> = problems.iter().map(|problem| problem.message()).collect();
    assert_eq!(
        messages,
        [
            "`buses.sfx` is also defined at level/../mix.toml:2",
            "`events.click` is also defined at level/../mix.toml:3"
        ]
    );
}

#[test]
fn the_fingerprint_follows_definitions_and_the_content_hash_also_audio() {
    let text = "events.a = { shuffle = ['x.wav', 'y.wav'], vary_db = 1 }\nbuses.b = {}";
    let original = built(text).bank;
    let same =
        "# French\n[buses.b]\n[events.a]\nvary_db = 1.0\nstream = true\nshuffle = ['fr/x.wav', 'short.wav']";
    assert_eq!(built(same).bank.fingerprint, original.fingerprint);
    assert_ne!(built(same).bank.content_hash, original.content_hash);
    for (from, to) in [
        ("= 1", "= 2"),
        ("shuffle", "random"),
        (", 'y.wav'", ""),
        ("events.a", "events.c"),
        ("{}", "{ mute = true }"),
    ] {
        assert_ne!(built(&text.replace(from, to)).bank.fingerprint, original.fingerprint, "{to}");
    }
    let silent = build(&BankInputs { with_audio: false, ..recipe(text, MemoryFiles::new()) }).unwrap().bank;
    assert_eq!(silent.fingerprint, original.fingerprint);
    assert!(silent.clips.iter().all(|clip| clip.pcm.is_none()));
}

fn pcm<'a>(built: &'a Built, name: &str) -> &'a Arc<Pcm> {
    built.bank.clips.iter().find(|clip| clip.name == name).unwrap().pcm.as_ref().unwrap()
}

/// The next bank, and how many files it decoded.
fn next(folder: &Path, roots: &[&str], earlier: Option<&Built>, reread: bool) -> (Built, usize) {
    let recipe = BankInputs {
        roots: roots.iter().map(|root| (folder.join(root), None)).collect(),
        ..BankInputs::default()
    };
    let steps = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&steps);
    let built =
        bank::build(&recipe, earlier, reread, &move |done, total| heard.lock().unwrap().push((done, total)));
    let steps = steps.lock().unwrap();
    assert_eq!(*steps, Vec::from_iter((0..steps.len()).map(|done| (done, steps.len() - 1))));
    (built.unwrap(), steps.len() - 1)
}

#[test]
fn audio_is_decoded_and_held_once_across_banks_and_reloads() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("a.wav", &wav(&[1]));
    write("copy.wav", &wav(&[1]));
    write("b.wav", &wav(&[2]));
    write("common.toml", b"events.a.layers = ['a.wav', './a.wav', 'b.wav']");
    write("level.toml", b"events.b.layers = ['a.wav', 'copy.wav']");
    let (first, decoded) = next(folder.path(), &["common.toml"], None, false);
    assert_eq!(decoded, 2);

    write("common.toml", b"half an edit");
    let (merged, decoded) = next(folder.path(), &["common.toml", "level.toml"], Some(&first), false);
    assert_eq!((decoded, merged.bank.events.len()), (1, 2));
    assert!(Arc::ptr_eq(pcm(&first, "a.wav"), pcm(&merged, "a.wav")));
    assert!(Arc::ptr_eq(pcm(&first, "a.wav"), pcm(&merged, "copy.wav")));

    write("common.toml", b"events.a.layers = ['a.wav', 'b.wav']");
    write("b.wav", &wav(&[2, 3]));
    let (reloaded, decoded) = next(folder.path(), &["common.toml", "level.toml"], Some(&merged), true);
    assert_eq!((decoded, pcm(&reloaded, "b.wav").frames), (1, 2));
    assert!(Arc::ptr_eq(pcm(&first, "a.wav"), pcm(&reloaded, "a.wav")));

    let only_in_common = Arc::downgrade(pcm(&reloaded, "b.wav"));
    let (unloaded, decoded) = next(folder.path(), &["level.toml"], Some(&reloaded), false);
    drop(reloaded);
    assert_eq!((decoded, unloaded.bank.events.len(), only_in_common.strong_count()), (0, 1, 0));
}
