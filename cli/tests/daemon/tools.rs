//! `cuewire send` and `cuewire top`.

use cuewire::{Bank, Engine, Notice, OscListener, Output};
use serde_json::Value;

use crate::rig::{Client, Folder, wait_for};

#[test]
fn send_keeps_its_names_from_one_run_to_the_next_over_either_way_in() {
    let folder = Folder::new();
    let daemon = folder.start("serve bank.toml --output null --osc 0");
    let follower = folder.spawn("cuewire", "send subscribe status 50");
    let reply: Value =
        serde_json::from_str(&folder.succeed("send /post hum 1 0 -2.5 name 007 volume_db -6 --json"))
            .unwrap();
    assert!(reply["play"].is_u64());
    wait_for("news of the loop", || follower.said().contains("\"plays\":1"));
    folder.fail("send --namespace other stop 007", "there is no post named `007`");
    assert_eq!(folder.succeed(&format!("send --osc {} stop 007", daemon.port())), "ok\n");
    let mut client = Client::new(&folder);
    wait_for("the stop", || client.plays() == 0);
    let list = folder.succeed("send --list");
    assert!(list.contains("\n/post NAME [X Y Z]") && list.contains("\n/net/post NAME [X Y Z]"));
}

#[test]
fn top_watches_a_game_that_keeps_its_notices_and_takes_no_orders() {
    let folder = Folder::new();
    let text = "events.\"\\u001b[2Jfar\" = { play = 'half.wav', range = [1, 10], loop = true }
        events.hum = { play = 'half.wav', loop = true }
        sounds.spare.play = 'half.wav'";
    let bank = Bank::builder().text(folder.path("game.toml"), text).build().unwrap();
    let engine = Engine::builder(bank).output(Output::null()).start().unwrap();
    let server =
        OscListener::new().socket(folder.path("cuewire.sock")).unwrap().read_only().serve(&engine).unwrap();
    engine.set_tempo(90.0, 4).unwrap();
    let hum = engine.post("hum").unwrap();
    engine.event("\u{1b}[2Jfar").position([99.0, 0.0, 0.0]).post().unwrap();
    Client::new(&folder).ask("/sync");

    let picture = folder.succeed("top");
    for words in [
        "voices 1",
        "virtual 1",
        "tempo 90",
        "xruns 0",
        "-6.0",
        "silent: out of range",
        "\\u{1b}[2Jfar",
        "`spare`",
    ] {
        assert!(picture.contains(words), "{words} is not in\n{picture}");
    }
    let answers: Value = serde_json::from_str(&folder.succeed("top --json")).unwrap();
    assert_eq!(answers["status"]["plays"], 2);
    folder.fail("send stop_all", "can only be watched");
    assert!(
        std::iter::from_fn(|| engine.next_notice())
            .any(|notice| matches!(notice, Notice::Play { play, .. } if play == hum))
    );

    drop(server);
    folder.fail("top", "no daemon is listening");
    assert_eq!(engine.status().plays, 2);
}
