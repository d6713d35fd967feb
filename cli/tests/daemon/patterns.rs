//! The rest of OSC 1.0: address patterns, symbols and impulses.

use rosc::{OscBundle, OscPacket};

use crate::rig::{Client, Folder, message, text, wait_for};

const SERVE: &str = "serve bank.toml --output null --osc 0";

#[test]
fn liblo_posts_with_a_symbol_and_stops_with_an_impulse() {
    let folder = Folder::new();
    let daemon = folder.start(SERVE);
    let mut client = Client::new(&folder);
    folder.oscsend(&daemon, "/p?st S hum");
    wait_for("the post", || client.plays() == 1);
    folder.oscsend(&daemon, "/stop_all I");
    wait_for("the stop", || client.plays() == 0);
    assert_eq!(client.ask("/clients")["commands_refused"], 0);
}

#[test]
fn each_address_that_matches_answers_under_its_own_name() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let mut client = Client::new(&folder);
    client.ask("/post hum");
    client.send("/{stop,meter,stop_bus} sfx reply_id 5");
    let answers = [(); 3]
        .map(|()| client.next(|_| true))
        .map(|answer| format!("{} {}", answer.addr, text(&answer.args[0])));
    assert_eq!(answers, ["/reply /meter", "/error /stop", "/reply /stop_bus"]);
    wait_for("the stop", || client.plays() == 0);
}

#[test]
fn a_pattern_beyond_the_limits_does_nothing() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let mut client = Client::new(&folder);
    client.ask("/post hum");
    for (pattern, cause) in
        [("/*", "over the limit of 32"), ("/stop_all?", "no address"), ("/stop_[all", "not closed")]
    {
        let error = client.try_ask(pattern).unwrap_err();
        assert!(error.contains(cause), "{pattern}: {error}");
    }
    let mut content = vec![message("/pause_al?"); 64];
    content.push(message("/stop_al?"));
    client.send_packet(&OscPacket::Bundle(OscBundle { timetag: (0, 1).into(), content }));
    let error = client.next(|answer| answer.addr == "/error");
    assert!(text(&error.args[2]).contains("at most 64 address patterns"));
    assert_eq!((client.plays(), &client.ask("/clients")["commands_refused"]), (1, &4.into()));
}
