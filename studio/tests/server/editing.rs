use std::fs;

use serde_json::json;

use crate::rig::{Folder, HUM, change, refused, until};

#[test]
fn an_edit_is_heard_at_once_and_a_drag_is_undone_whole() {
    let folder = Folder::new(HUM);
    let (page, mut speaker) = folder.studio();
    page.control(json!({ "play": { "event": "hum" } })).unwrap();
    speaker.reaches(0.0);
    page.edit("volume_db", -3).unwrap();
    for level in [-6, -9, -12] {
        page.edit_with(change("bank.toml", "volume_db", level), Some("drag")).unwrap();
    }
    speaker.reaches(-12.0);
    for (command, level) in [("undo", -3.0), ("undo", 0.0), ("redo", -3.0), ("redo", -12.0)] {
        page.command(command).unwrap();
        speaker.reaches(level);
    }
    assert_eq!(folder.read("bank.toml"), HUM);
    page.command("save").unwrap();
    assert_eq!(folder.read("bank.toml"), format!("{HUM}volume_db = -12\n"));
    for command in ["undo", "undo", "save"] {
        page.command(command).unwrap();
    }
    assert_eq!(folder.read("bank.toml"), HUM);
}

#[test]
fn an_edit_that_would_break_the_bank_changes_nothing() {
    let folder = Folder::new(HUM);
    let (page, _speaker) = folder.studio();
    refused(page.edit("bus", "mastr"), "did you mean `master`");
    refused(page.edit("volume_db", 100), "48");
    refused(page.edit("play", "gone.wav"), "there is no file `gone.wav`");
    refused(
        page.ask(json!({ "edit": { "revision": 0, "changes": change("bank.toml", "loop", false) } })),
        "just now",
    );
    let summary = &page.live()["summary"];
    assert_eq!((&summary["unsaved"], &summary["can_undo"]), (&json!([]), &json!(false)));
}

#[test]
fn an_editor_beside_it_is_followed_through_a_mistake() {
    let folder = Folder::new(HUM);
    let (page, mut speaker) = folder.studio();
    page.control(json!({ "play": { "event": "hum" } })).unwrap();
    folder.write("bank.toml", &format!("{HUM}volume_db = \n"));
    until("the mistake is shown", || page.live()["summary"]["problems"][0]["line"] == 4);
    refused(page.edit("volume_db", -1), "not valid TOML");
    speaker.reaches(0.0);
    folder.write("bank.toml", &format!("{HUM}volume_db = -20\n"));
    speaker.reaches(-20.0);
    until("the mistake is gone", || page.live()["summary"]["fault"].is_null());
}

#[test]
fn a_file_that_was_changed_elsewhere_is_merged_or_kept_and_never_overwritten() {
    let theirs = format!("# theirs\n{HUM}priority = 9\n");
    for (command, expected) in [("merge", format!("{theirs}volume_db = -6\n")), ("discard", theirs.clone())] {
        let folder = Folder::new(HUM);
        let (page, _speaker) = folder.studio();
        page.edit("volume_db", -6).unwrap();
        folder.write("bank.toml", &theirs);
        refused(page.command("save"), "changed elsewhere");
        assert_eq!(folder.read("bank.toml"), theirs);
        assert_eq!(page.live()["summary"]["conflicts"], json!(["bank.toml"]));
        page.ask(json!({ command: { "file": "bank.toml" } })).unwrap();
        page.command("save").unwrap();
        assert_eq!(folder.read("bank.toml"), expected);
    }
}

#[test]
fn a_save_that_fails_in_one_file_replaces_none_and_keeps_the_edits() {
    let top = "include = [\"level.toml\"]\n";
    let folder = Folder::new(top);
    folder.write("level.toml", HUM);
    let (page, _speaker) = folder.studio();
    page.edit_with(json!([{ "file": "bank.toml", "path": ["buses", "sfx"], "value": {} }]), None).unwrap();
    page.edit_with(change("level.toml", "bus", "sfx"), None).unwrap();
    let writable = fs::metadata(folder.path("level.toml")).unwrap().permissions();
    let mut locked = writable.clone();
    locked.set_readonly(true);
    fs::set_permissions(folder.path("level.toml"), locked).unwrap();
    refused(page.command("save"), "`level.toml` was not saved: it is read-only");
    assert_eq!([folder.read("bank.toml"), folder.read("level.toml")], [top, HUM]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);

    fs::set_permissions(folder.path("level.toml"), writable).unwrap();
    page.command("save").unwrap();
    assert_eq!(folder.read("bank.toml"), format!("{top}\n[buses.sfx]\n"));
    assert_eq!(folder.read("level.toml"), format!("{HUM}bus = \"sfx\"\n"));
}

#[test]
fn closing_keeps_unsaved_edits_beside_their_file() {
    let folder = Folder::new(HUM);
    folder.write("bank.toml.unsaved-1", "earlier");
    let (page, _speaker) = folder.studio();
    page.edit("volume_db", -6).unwrap();
    assert!(matches!(&page.0.close()[..], [Ok(path)] if path.ends_with("bank.toml.unsaved-2")));
    let texts = ["bank.toml", "bank.toml.unsaved-1", "bank.toml.unsaved-2"].map(|name| folder.read(name));
    assert_eq!(texts, [HUM, "earlier", &format!("{HUM}volume_db = -6\n")]);
}
