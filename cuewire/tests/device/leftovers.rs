//! What an engine leaves in its process and on the sound server: nothing.

use std::fs;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cuewire::{Bank, Engine, FileSource, Layout, OpenFile, OscListener, Output, WavFormat, WavWriter};

use crate::on_pulse::{is_playing, start};
use crate::pulse::{self, STEREO, ask, folder, isolated};
use crate::support::RATE;
use crate::wait_for;

/// The kernel's flag for a thread that has left the program's code for good. One that was joined can still be listed.
const EXITING: u32 = 4;

/// The names of its threads, and what its files and sockets are.
fn holdings() -> Vec<String> {
    let paths = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let threads = paths("/proc/self/task").into_iter().filter_map(|task| {
        let status = fs::read_to_string(task.join("stat")).ok()?;
        let (name, rest) = status.split_once('(')?.1.rsplit_once(')')?;
        (rest.split_whitespace().nth(6)?.parse::<u32>().ok()? & EXITING == 0).then(|| name.to_owned())
    });
    let mut all: Vec<_> = threads.collect();
    all.extend(
        paths("/proc/self/fd").iter().filter_map(|file| Some(file.read_link().ok()?.display().to_string())),
    );
    all.sort();
    all
}

#[track_caller]
fn leaves_nothing<T>(what: &str, make: impl FnOnce() -> T) {
    let (before, made) = (holdings(), make());
    assert_ne!(holdings(), before);
    let began = Instant::now();
    drop(made);
    let took = began.elapsed();
    assert_eq!(holdings(), before, "{what}");
    println!("{what}: gone in {took:.1?}");
}

fn long_wav(path: &Path) {
    let mut wav = WavWriter::create(path, RATE, Layout::Mono, WavFormat::Int16).unwrap();
    wav.write(&vec![0.5; 20 * RATE as usize]).and_then(|()| wav.finish()).unwrap();
}

/// On the default device, with a stream and a recording.
fn busy(recording: &str) -> Engine {
    let text = "events.long = { play = 'long.wav', stream = true, loop = true }";
    let bank = Bank::builder().text(folder().join("bank.toml"), text).build().unwrap();
    let engine = Engine::builder(bank).record(folder().join(recording)).start().unwrap();
    engine.post("long").unwrap();
    engine.reload_banks().unwrap();
    wait_for("the stream", || engine.status().voices == 1 && is_playing(&engine));
    engine
}

/// Other than `pactl`.
fn clients() -> usize {
    ask(&["list", "short", "clients"]).lines().count() - 1
}

#[test]
fn a_busy_engine_leaves_no_thread_file_or_connection() {
    isolated(|| {
        let _server = pulse::server(&[STEREO]);
        long_wav(&folder().join("long.wav"));
        leaves_nothing("a device, a stream and a recording", || busy("alone.cwr"));
        #[cfg(feature = "net")]
        {
            use cuewire::{HostOptions, JoinOptions};
            let hosting = || {
                let (host, guest) = (busy("host.cwr"), busy("guest.cwr"));
                let address = host.host(HostOptions::listen("127.0.0.1:0")).unwrap().unwrap();
                host.event("long").post_loop().unwrap();
                guest.join(JoinOptions::connect(address)).unwrap();
                wait_for("the session", || guest.session_status().loops == 1);
                let began = Instant::now();
                drop(guest);
                println!("a client: gone in {:.1?}", began.elapsed());
                host
            };
            leaves_nothing("a host", hosting);
            leaves_nothing("a lookup", || {
                let engine = busy("caller.cwr");
                let own = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
                engine
                    .join(JoinOptions::connect(format!("localhost:{}", own.local_addr().unwrap().port())))
                    .unwrap();
                (engine, own)
            });
        }
        wait_for("the server to see the connections end", || clients() == 0);
    });
}

#[test]
fn an_osc_server_takes_its_threads_with_it_even_if_its_socket_has_been_removed() {
    isolated(|| {
        let path = folder().join("osc.sock");
        leaves_nothing("OSC", || {
            let engine = Engine::builder(Bank::empty()).inert().unwrap();
            let listener = OscListener::new().socket(&path).unwrap().udp(([127, 0, 0, 1], 0).into()).unwrap();
            let server = listener.serve(&engine).unwrap();
            let mut client = cuewire::internal::OscClient::at_socket(&path).unwrap();
            client.ask("/status", &[], Duration::from_secs(30)).unwrap().unwrap();
            fs::remove_file(&path).unwrap();
            (server, client)
        });
    });
}

/// Every sound file is one WAV, of which a read gives little and takes a while. It counts the reads.
#[derive(Clone)]
struct Slow(Cursor<Arc<[u8]>>, Arc<AtomicUsize>);

impl FileSource for Slow {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let is_bank = path.extension().is_some_and(|extension| extension == "toml");
        Ok(if is_bank {
            Box::new(Cursor::new("events.long.play = 'long.wav'"))
        } else {
            Box::new(self.clone())
        })
    }
}

impl Read for Slow {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.1.fetch_add(1, Relaxed);
        std::thread::sleep(Duration::from_millis(2));
        let length = bytes.len().min(64);
        self.0.read(&mut bytes[..length])
    }
}

impl Seek for Slow {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn a_load_that_would_take_a_minute_is_broken_off() {
    isolated(|| {
        long_wav(&folder().join("long.wav"));
        let source = Slow(Cursor::new(fs::read(folder().join("long.wav")).unwrap().into()), Arc::default());
        leaves_nothing("a load", || {
            let bank = Bank::builder().source(source.clone()).build().unwrap();
            let engine = Engine::builder(bank).output(Output::null()).start().unwrap();
            engine.load_bank("level.toml").and_then(|()| engine.reload_banks()).unwrap();
            wait_for("the load to begin", || source.1.load(Relaxed) > 10);
            engine
        });
    });
}

#[test]
fn retries_for_a_missing_device_and_a_server_that_hangs_leave_nothing() {
    isolated(|| {
        let server = pulse::server(&[STEREO]);
        leaves_nothing("a missing device", || {
            let engine = start(Output::device("absent"));
            wait_for("three retries", || engine.frame().0 > 40_000);
            // One may be under way.
            assert!(clients() <= 1);
            engine
        });
        assert_eq!(Output::devices().len(), 1);
        wait_for("the server to see the connections end", || clients() == 0);
        leaves_nothing("a server that hangs", || {
            let engine = start(Output::default());
            server.signal("STOP");
            engine
        });
    });
}
