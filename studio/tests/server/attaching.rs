#![cfg(unix)]

use std::time::Duration;

use cuewire::internal::OscClient;
use cuewire::{Axes, Bank, Engine, OscListener, OscServer, Portal, Room};
use cuewire_studio::Studio;
use serde_json::json;

use crate::rig::{Folder, HUM, Page, Speaker, change, refused, until};

impl Folder {
    fn game(&self) -> (Engine, Speaker) {
        let (engine, renderer) =
            Engine::builder(Bank::open(self.path("bank.toml")).unwrap()).build().unwrap();
        (engine, Speaker(renderer))
    }
}

fn listener(folder: &Folder) -> OscListener {
    OscListener::new().socket(folder.path("../game.sock")).unwrap()
}

fn attach(folder: &Folder, listener: OscListener, game: &Engine) -> (Page, OscServer) {
    let server = listener.serve(game).unwrap();
    (Page(Studio::attach(&folder.path("../game.sock")).unwrap()), server)
}

#[test]
fn a_game_plays_unsaved_edits_until_the_studio_goes() {
    // The included file takes several packets.
    let folder = Folder::new("include = [\"level.toml\"]\n");
    folder.write("level.toml", &format!("{}{HUM}", "# padding\n".repeat(20_000)));
    let (game, mut speaker) = folder.game();
    let (page, _server) = attach(&folder, listener(&folder), &game);
    game.post("hum").unwrap();
    page.edit_with(change("level.toml", "volume_db", -6), None).unwrap();
    speaker.reaches(-6.0);
    page.control(json!({ "mute": { "name": "master", "on": true } })).unwrap();
    speaker.reaches(f32::NEG_INFINITY);
    page.0.close();
    speaker.reaches(0.0);
    assert_eq!(game.bank().files().len(), 1);
}

#[test]
fn a_game_that_is_started_again_gets_the_edits() {
    let folder = Folder::new(HUM);
    let (page, server) = attach(&folder, listener(&folder), &folder.game().0);
    page.edit("volume_db", -6).unwrap();
    drop(server);
    until("it is missed", || page.live()["trouble"].is_string());
    assert_eq!(page.edit("volume_db", -9).unwrap()["summary"]["unheard"], "the game is not connected");
    let (game, mut speaker) = folder.game();
    let _server = listener(&folder).serve(&game).unwrap();
    game.post("hum").unwrap();
    speaker.reaches(-9.0);
    until("it is found", || page.live()["summary"]["unheard"].is_null());
}

#[test]
fn a_read_only_game_is_only_watched() {
    let folder = Folder::new(HUM);
    let (game, mut speaker) = folder.game();
    let (page, _server) = attach(&folder, listener(&folder).read_only(), &game);
    refused(page.control(json!({ "play": { "event": "hum" } })), "can only be watched");
    assert_eq!(page.edit("volume_db", -6).unwrap()["summary"]["unheard"], "the game can only be watched");
    let mut client = OscClient::at_socket(&folder.path("../game.sock")).unwrap();
    refused(client.ask("/studio/load_drafts", &[], Duration::from_secs(60)).unwrap(), "can only be watched");
    assert!(client.ask("/music_position", &[], Duration::from_secs(60)).unwrap().is_ok());
    game.post("hum").unwrap();
    speaker.reaches(0.0);
    until("the post is seen", || page.live()["posts"][0]["clips"] == json!(["half.wav"]));
}

#[test]
fn the_studios_addresses_are_not_served_over_udp() {
    let (game, _speaker) = Folder::new(HUM).game();
    let server = OscListener::new().udp(([127, 0, 0, 1], 0).into()).unwrap().serve(&game).unwrap();
    let mut client = OscClient::at_udp(server.udp().unwrap()).unwrap();
    refused(client.ask("/studio/load_drafts", &[], Duration::from_secs(60)).unwrap(), "there is no address");
}

#[test]
fn the_map_is_in_metres_and_its_paths_go_through_portals() {
    let folder = Folder::new(&format!("{HUM}range = [1, 50]\n"));
    let (game, mut speaker) = folder.game();
    let (page, _server) = attach(&folder, listener(&folder), &game);
    game.set_coordinates(Axes::LeftHandedYUp, 100.0).unwrap();
    game.set_room("hall", Room::cuboid([0.0, 0.0, 0.0], [800.0, 400.0, 800.0])).unwrap();
    game.set_portal("gate", Portal::to_outdoors("hall", [400.0, 0.0, 200.0])).unwrap();
    game.set_listener([100.0, 0.0, 0.0]).unwrap();
    game.event("hum").position([1000.0, 0.0, -300.0]).post().unwrap();
    until("the play is measured", || {
        speaker.0.render(&mut [0.0; 1024]);
        page.live()["engine"]["plays"][0]["position"] == json!([10.0, 0.0, 3.0])
    });
    let engine = &page.live()["engine"];
    assert_eq!(engine["plays"][0]["path"], json!([[4.0, 0.0, -2.0], [1.0, 0.0, 0.0]]));
    assert_eq!(
        engine["map"]["rooms"][0]["half_sides"],
        json!([[4.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 4.0]])
    );
}

#[test]
fn attaching_to_nothing_says_so() {
    let cause = Studio::attach(&Folder::new(HUM).path("none.sock")).err().unwrap().to_string();
    assert!(cause.contains("no daemon or game is listening"), "{cause}");
}
