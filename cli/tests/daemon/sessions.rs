//! A post in one process, heard in another.

use crate::rig::{Client, Folder, Process, floats, sounding, wait_for};

/// Writes a bank whose event `shot` varies.
fn write_varied_bank(folder: &Folder) {
    let files = ["a.wav", "b.wav", "c.wav", "d.wav"];
    for (file, hz) in files.into_iter().zip([300.0, 500.0, 700.0, 1100.0_f32]) {
        folder.sound(file, &Vec::from_iter((0..9000).map(|frame| 0.3 * (frame as f32 * hz / 7639.0).cos())));
    }
    let text =
        format!("events.shot = {{ shuffle = {files:?}, vary_cents = 300, vary_db = 3, volume_db = -9 }}");
    folder.write("bank.toml", &text);
}

fn join(folder: &Folder, relay: &Process, name: &str, flags: &str) -> (Process, Client) {
    let address = relay.ready["address"].as_str().unwrap();
    let daemon =
        folder.start(&format!("serve bank.toml --join {address} --osc 0 --socket {name}.sock {flags}"));
    daemon.wait_to_hear("Joined the session");
    let mut client = Client::at(folder.path(&format!("{name}.sock")));
    client.ask("/subscribe notices");
    (daemon, client)
}

fn without_silence_around(samples: &[f32]) -> &[f32] {
    let heard = sounding(samples);
    &samples[heard[0]..=heard[heard.len() - 1]]
}

/// The same samples to within what separates two positions on the mixer's grid, and sox's rounding.
fn is_same_sound(first: &[f32], second: &[f32]) -> bool {
    let at = |samples: &[f32], frame: isize| samples.get(frame as usize).copied().unwrap_or(0.0);
    let span = first.len().max(second.len()) as isize + 8;
    let agree = |shift| (-8..span).all(|frame| (at(first, frame) - at(second, frame + shift)).abs() < 1e-5);
    // Rounding may silence the first few samples of one. A tone's peaks are too alike to align by.
    first.iter().any(|&sample| sample > 0.01) && (-8..=8).any(agree)
}

#[test]
fn a_networked_post_is_in_both_outputs_once_in_the_same_variation() {
    let folder = Folder::new();
    write_varied_bank(&folder);
    let relay = folder.start("relay bank.toml --listen 127.0.0.1:0 --key secret");
    let mut peers =
        ["ana", "bo"].map(|name| join(&folder, &relay, name, &format!("--output {name}.wav --key secret")));
    let mut spans = [Vec::new(), Vec::new()];
    for poster in [0, 1, 0] {
        folder.oscsend(&peers[poster].0, "/net/post s shot");
        for ((_, client), spans) in peers.iter_mut().zip(&mut spans) {
            let mut frame = |what: &str| {
                client.next_notice(|notice| notice["what"] == what)["frame"].as_u64().unwrap() as usize
            };
            spans.push((frame("started"), frame("finished")));
        }
        peers.iter_mut().for_each(|(_, client)| drop(client.ask("/sync")));
    }
    for (daemon, client) in &mut peers {
        assert_eq!(client.ask("/status")["recent_posts"].as_array().unwrap().len(), 3);
        assert_eq!(daemon.end("TERM"), Some(0));
    }
    wait_for("both to have left", || relay.complaints().matches("is gone").count() == 2);

    let outputs = [folder.left("ana.wav"), folder.left("bo.wav")];
    let shot = |peer: usize, index: usize| {
        let start = if index == 0 { 0 } else { spans[peer][index].0 - 64 };
        let end = spans[peer].get(index + 1).map_or(outputs[peer].len(), |next| next.0 - 64);
        without_silence_around(&outputs[peer][start..end])
    };
    for (index, (start, end)) in spans[0].iter().enumerate() {
        assert!(is_same_sound(shot(0, index), shot(1, index)), "post {index}");
        assert!(!is_same_sound(shot(0, index), shot(0, (index + 1) % 3)), "post {index} does not vary");
        assert!(shot(0, index).len() <= end - start + 128, "post {index} sounds more than once");
    }
}

#[test]
fn the_same_plays_through_a_sound_server() {
    let folder = Folder::new();
    write_varied_bank(&folder);
    let _server = folder.start_sound_server();
    let relay = folder.start("relay bank.toml --listen 127.0.0.1:0");
    let mut recorder = folder.spawn(
        "parec",
        "-d nul.monitor --format=float32le --rate=48000 --channels=2 --latency-msec=20 --raw",
    );
    let recorded = |recorder: &Process| {
        Vec::from_iter(floats(&std::fs::read(&recorder.stdout).unwrap()).into_iter().step_by(2))
    };
    wait_for("the recorder", || !recorded(&recorder).is_empty());
    // A large buffer rides out a busy machine.
    let (mut ana, mut poster) = join(&folder, &relay, "ana", "--output ana.wav");
    let (_bo, mut hearer) = join(&folder, &relay, "bo", "--buffer-frames 8192");
    assert_eq!(hearer.ask("/output")["output"]["name"], "pulseaudio:nul");

    folder.oscsend(&ana, "/net/post s shot");
    poster.next_notice(|notice| notice["what"] == "finished");
    assert_eq!(hearer.next_notice(|notice| notice["what"] == "finished")["origin"], "network");
    wait_for("the sound and then silence", || {
        let samples = recorded(&recorder);
        samples.ends_with(&[0.0; 12_000]) && !sounding(&samples).is_empty()
    });
    recorder.end("TERM");
    assert_eq!(ana.end("TERM"), Some(0));
    let (sent, heard) = (folder.left("ana.wav"), recorded(&recorder));
    assert!(is_same_sound(without_silence_around(&sent), without_silence_around(&heard)));
}

#[test]
fn a_hosting_daemon_gives_a_joiner_its_loop_and_a_wrong_key_is_turned_away() {
    let folder = Folder::new();
    let host = folder.start("serve bank.toml --output null --host 127.0.0.1:0 --key secret");
    let join = format!(
        "serve bank.toml --output null --socket ana.sock --join {}",
        host.ready["host"].as_str().unwrap()
    );
    folder.fail("send net/post hum", "lasting");
    folder.succeed("send net/post hum lasting true name drone");
    folder.fail(&format!("{join} --key guess"), "key");

    let _ana = folder.start(&format!("{join} --key secret --name ana"));
    let mut client = Client::at(folder.path("ana.sock"));
    wait_for("the loop", || client.ask("/status")["recent_posts"][0]["origin"] == "snapshot");
    wait_for("the peer and the loop in top", || {
        let picture = folder.succeed("top");
        ["hosting", "\nana ", "this machine"].iter().all(|words| picture.contains(words))
    });
    folder.succeed("send stop drone");
    wait_for("the stop", || client.plays() == 0);
}
