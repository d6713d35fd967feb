//! Names from files and clients reach a terminal or a log only as text.

use cuewire::{Bank, Engine};

use crate::rig::{Client, Folder};

/// It would clear the screen, turn the text round, and forge a line.
const NAME: &str = "a\u{1b}[2J\u{9b}\u{202e}\r\nFORGED";
const IN_TOML: &str = r"a\u001b[2J\u009b\u202e\r\nFORGED";

#[track_caller]
fn assert_is_text(output: &str) {
    assert!(output.contains("FORGED"), "the name is not in {output:?}");
    assert!(
        !output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']) && !output.contains("\nFORGED"),
        "{output:?}"
    );
}

/// Both its streams, whether or not it succeeds.
fn output_of(folder: &Folder, line: &str, more: &[&str]) -> String {
    let output = folder.command("cuewire", line).args(more).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn write(folder: &Folder, file: &str, text: &str) {
    folder.write(file, &text.replace("NAME", &format!("\"{IN_TOML}\"")));
}

#[test]
fn from_banks_and_scenes() {
    let folder = Folder::new();
    for bank in [
        "NAME = 1",
        "events.NAME.play = NAME",
        "events.a = { play = 'click.wav', bus = NAME }",
        "include = [NAME]",
    ] {
        write(&folder, "odd.toml", bank);
        assert_is_text(&output_of(&folder, "check odd.toml", &[]));
        assert_is_text(&output_of(&folder, "check odd.toml --json", &[]));
    }
    write(&folder, "odd.toml", "events.NAME = { play = 'half.wav', range = [1, 2] }");
    write(&folder, "effect.toml", "buses.NAME.effects = [{ type = 'custom', name = NAME }]");
    write(&folder, "marked.toml", "events.a.play = 'click.wav'\nclips.'click.wav'.markers_frames.NAME = 0");
    assert_is_text(&output_of(&folder, "play marked.toml a --output null", &[]));
    for scene in [
        "bank = NAME",
        "bank = 'effect.toml'",
        "bank = 'odd.toml'\ncues = [{ post = NAME, position = [9, 0, 0] }]",
        "bank = 'odd.toml'\ncues = [{ stop = NAME }]",
        "bank = 'odd.toml'\ncues = [{ load_bank = NAME }]",
    ] {
        write(&folder, "scene.toml", &format!("seconds = 0.05\n{scene}"));
        assert_is_text(&output_of(&folder, "render scene.toml -o out.wav", &[]));
    }
    write(&folder, "scene.toml", "seconds = 0.05\nbank = 'odd.toml'\npeers = [{ name = NAME }]");
    assert_is_text(&output_of(&folder, "simulate scene.toml -o out", &[]));
    write(
        &folder,
        "scene.toml",
        "seconds = 0.05\nbank = 'odd.toml'\npeers = [{ name = 'ana' }]\ncues = [{ by = 'ana', post = NAME }]",
    );
    folder.succeed("simulate scene.toml -o out");
    assert_is_text(&std::fs::read_to_string(folder.path("out/timeline.svg")).unwrap());
}

#[test]
fn from_recordings() {
    let folder = Folder::new();
    let file = format!("{NAME}.toml");
    write(&folder, &file, "events.NAME.play = 'click.wav'");
    let builder = Engine::builder(Bank::open(folder.path(&file)).unwrap());
    let (engine, mut renderer) = builder.record(folder.path("game.cwr")).offline().unwrap();
    engine.post(NAME).unwrap();
    renderer.render(&mut [0.0; 512]);
    engine.finish_recording().unwrap();

    assert_is_text(&output_of(&folder, "replay game.cwr --list", &[]));
    assert_is_text(&output_of(&folder, "replay game.cwr -o out.wav --bank bank.toml", &[]));
    std::fs::remove_file(folder.path(&file)).unwrap();
    assert_is_text(&output_of(&folder, "replay game.cwr -o out.wav", &[]));
}

#[test]
fn from_clients() {
    let folder = Folder::new();
    write(
        &folder,
        "odd.toml",
        "events.NAME = { play = 'half.wav', loop = true, bus = NAME }\nbuses.NAME = {}",
    );
    let daemon = folder.start("serve odd.toml --output null");
    for words in
        [&[NAME][..], &["stop", NAME], &["stop", "a", NAME, "1"], &["tempo", NAME], &["load_bank", NAME]]
    {
        assert_is_text(&output_of(&folder, "send", words));
    }
    let mut client = Client::new(&folder);
    for line in ["/NAME", "/stop NAME", "/post NAME NAME 1", "/post NAME", "/post NAME key {\"NAME\":1}"] {
        client.send(&line.replace("NAME", NAME));
    }
    client.ask("/sync");
    // The picture has room only for the start of the name.
    let picture = folder.succeed("top");
    assert!(picture.contains("a\\u{1b}[2J") && !picture.contains(['\u{1b}', '\u{9b}']), "{picture:?}");
    for line in ["top --json", "send status", "send meters --json"] {
        assert_is_text(&output_of(&folder, line, &[]));
    }
    daemon.wait_to_hear("The old bank plays on");
    assert_is_text(&daemon.complaints());
}
