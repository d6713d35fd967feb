//! A streamed clip renders the bytes of a loaded one.

use std::process::Command;

use cuewire::{Bank, Cents, Engine, Frame, MemoryFiles, Output, Pose};

use crate::disk::{Disk, wait_for, wav};
use crate::game::*;
use crate::support::{Rig, assert_close, peak};

const FRAMES: u32 = 120_000;

fn encoded(command: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.wav"), wav(FRAMES, 1)).unwrap();
    let status = Command::new("sh").args(["-c", command]).current_dir(&folder).status().unwrap();
    assert!(status.success(), "`{command}` failed; `./x test` installs the encoders");
    std::fs::read(folder.path().join("out")).unwrap()
}

const EVENTS: &str = r#"
    clips."a.snd".loop_points_frames = [30_001, 90_007]

    [events]
    once = { play = "a.snd", stream = STREAM }
    fast = { play = "a.snd", stream = STREAM, quality = "fast" }
    looped = { play = "a.snd", stream = STREAM, loop = true }
    placed = { play = "a.snd", stream = STREAM, loop = true, range = [1, 30] }
    locked = { play = "a.snd", stream = STREAM, loop = true, sync = "locked" }
"#;

/// Does the same with the file loaded and streamed.
fn compare(file: Vec<u8>, play: impl Fn(&mut Rig) -> Vec<f32>) {
    let disk = Disk::new(MemoryFiles::new().with("a.snd", file));
    let [loaded, streamed] = ["false", "true"].map(|stream| {
        let mut rig = Rig::new(Engine::builder(disk.bank(&EVENTS.replace("STREAM", stream))));
        let heard = play(&mut rig);
        assert_eq!(rig.status().stream_underruns, 0);
        heard
    });
    assert!(peak(&loaded) > 0.1);
    assert_same_bits(&streamed, &loaded);
}

#[test]
fn from_a_hundred_random_ages() {
    for command in
        ["cp in.wav out", "flac -s in.wav -o out", "oggenc -Q -s 1 in.wav -o out", "lame --quiet in.wav out"]
    {
        compare(encoded(command), |rig| {
            let start = |index: u32| {
                let share = f64::from(index.wrapping_mul(0x9e37_79b9)) / f64::from(u32::MAX);
                let (event, age) =
                    if index.is_multiple_of(2) { ("once", share * 2.7) } else { ("looped", share * 500.0) };
                let play = rig.event(event).age(age).post().unwrap();
                rig.at(rig.frame() + 700).stop(play).unwrap();
                rig.render(1300)
            };
            (0..100).flat_map(start).collect()
        });
    }
}

#[test]
fn pitched_looped_and_to_the_last_frame() {
    for command in ["cp in.wav out", "opusenc --quiet --serial 1 in.wav out"] {
        compare(encoded(command), |rig| {
            for (event, cents) in
                [("once", 0.0), ("fast", 333.0), ("looped", 545.0), ("looped", 4700.0), ("once", -2400.0)]
            {
                rig.event(event).pitch(Cents(cents)).at(Frame(77)).post().unwrap();
            }
            rig.render(3 * SECOND)
        });
    }
}

#[test]
fn back_from_virtual_paused_and_locked() {
    compare(encoded("oggenc -Q -s 1 in.wav -o out"), |rig| {
        let walker = rig.new_emitter();
        rig.event("placed").emitter(walker).post().unwrap();
        let locked = rig.event("locked").age(1.25).post().unwrap();
        let mut heard = Vec::new();
        for (step, x) in [2.0, 90.0, 90.0, 3.0, 90.0, 1.0].into_iter().enumerate() {
            rig.set_emitter(walker, Pose::at([x, 0.0, 0.0]).teleport()).unwrap();
            [Engine::resume, Engine::pause][step % 2](rig, locked).unwrap();
            heard.extend(rig.render(30_000));
        }
        heard
    });
}

#[test]
fn a_stalled_disk_gives_counted_silence_then_the_right_position_and_a_replay_has_both() {
    let disk = Disk::new(MemoryFiles::new().with("a.snd", wav(FRAMES, 1)));
    let bank = |stream| disk.bank(&EVENTS.replace("STREAM", stream));
    let tape = Tape::new();
    let (engine, renderer) = Engine::builder(bank("true")).record(&tape).build().unwrap();
    let mut rig = Rig { engine, renderer };
    let stall = disk.gate.lock();
    rig.post("looped").unwrap();
    let mut heard = rig.render(30_000);
    assert!(peak(&heard[..2 * 17_000]) > 0.1 && peak(&heard[2 * 20_000..]) == 0.0);
    assert!(rig.status().stream_underruns > 70);
    drop(stall);
    let mut clean_blocks = 0;
    wait_for(|| {
        let before = rig.status().stream_underruns;
        heard.extend(rig.render(256));
        clean_blocks = if rig.status().stream_underruns == before { clean_blocks + 1 } else { 0 };
        clean_blocks == 20
    });
    rig.finish_recording().unwrap();

    let mut loaded = Rig::new(Engine::builder(bank("false")));
    loaded.post("looped").unwrap();
    let tail = heard.len() - 2000;
    assert_close(&heard[tail..], &loaded.render(heard.len() / 2)[tail..], 0.0);
    assert_same_bits(&take_all(&mut tape.replay(bank("true"))), &heard);
}

#[test]
#[ignore = "asserts a speed: needs an idle machine, and a device or `null` in CUEWIRE_STREAM_OUTPUT"]
fn sixty_four_streams_play_for_a_minute_with_no_underrun() {
    let device = std::env::var("CUEWIRE_STREAM_OUTPUT").expect("CUEWIRE_STREAM_OUTPUT names no device");
    let (folder, mut text) = (tempfile::tempdir().unwrap(), String::new());
    for index in 0..64 {
        let encoder = [
            "cp in.wav out",
            "flac -s in.wav -o out",
            "oggenc -Q -s 1 in.wav -o out",
            "lame --quiet in.wav out",
        ][index % 4];
        let lengthened =
            format!("sox -R in.wav long.wav repeat 7 speed 1.{index:02} && mv long.wav in.wav && {encoder}");
        std::fs::write(folder.path().join(format!("{index}.snd")), encoded(&lengthened)).unwrap();
        text += &format!(
            "events.e{index} = {{ play = '{index}.snd', stream = true, loop = true, volume_db = -30 }}\n"
        );
    }
    let bank = Bank::builder().text(folder.path().join("bank.toml"), text).build().unwrap();
    let output = if device == "null" { Output::null() } else { Output::device(&device) };
    let engine = Engine::builder(bank).output(output).start().unwrap();
    for index in 0..64 {
        engine.post(&format!("e{index}")).unwrap();
    }
    std::thread::sleep(std::time::Duration::from_secs(60));
    let (status, output) = (engine.status(), engine.output().unwrap());
    println!("{output:?}, load {}", status.load);
    assert_eq!((output.playing, status.voices, status.stream_underruns), (true, 64, 0));
}
