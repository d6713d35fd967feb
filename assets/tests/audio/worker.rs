//! Streaming in real time, from disks that stall, fail and change.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use assert_no_alloc::{AllocDisabler, assert_no_alloc, violation_count};
use cuewire_assets::audio;
use cuewire_assets::source::{DiskFiles, FileSource, OpenFile};
use cuewire_assets::stream::{self, Streaming};
use cuewire_dsp::{Feed, LoopRegion, Pcm};
use cuewire_model::Capacities;

use crate::support::*;

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

const FRAMES: u64 = 400_000;

fn sample_at(frame: u64, version: u64) -> i16 {
    ((frame * 7 + version) % 30_011) as i16
}

fn counting(version: u64) -> Vec<u8> {
    wav(48_000, 1, &(0..FRAMES).map(|frame| sample_at(frame, version)).collect::<Vec<_>>(), &[])
}

/// Reads wait while `gate` is held, and fail while `failing` is set.
#[derive(Default)]
struct Drive {
    gate: Mutex<()>,
    failing: AtomicBool,
}

#[derive(Clone)]
struct FileOnDrive(Arc<Drive>, Cursor<Arc<[u8]>>);

impl FileSource for FileOnDrive {
    fn open(&self, _: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(self.clone()))
    }
}

impl Read for FileOnDrive {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        drop(self.0.gate.lock());
        if self.0.failing.load(Ordering::Relaxed) {
            Err(io::Error::other("disc ejected"))
        } else {
            self.1.read(out)
        }
    }
}

impl Seek for FileOnDrive {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.1.seek(to)
    }
}

struct Player {
    pcm: Arc<Pcm>,
    streaming: Streaming,
    feed: Box<dyn Feed + Send>,
    looping: Option<LoopRegion>,
}

impl Player {
    fn new(source: impl FileSource, path: &Path) -> Self {
        let pcm = audio::load(&(Arc::new(source) as Arc<dyn FileSource>), path, true).unwrap().pcm;
        let (streaming, feed) = stream::start(&Capacities::default(), false);
        Self { pcm, streaming, feed, looping: None }
    }

    fn on_a_drive() -> (Self, Arc<Drive>) {
        let drive = Arc::<Drive>::default();
        (Self::new(FileOnDrive(drive.clone(), Cursor::new(counting(0).into())), Path::new(NAME)), drive)
    }

    /// Plays one cell, which must not allocate and must be right or absent.
    fn cell(&mut self, first: u64) -> bool {
        let (mut out, frame) = ([0.0], wrap(first + 127, self.looping));
        let ready = assert_no_alloc(|| {
            self.feed.begin_cell();
            let ready = self.feed.prepare(&self.pcm, self.looping, first as i64, 128);
            self.feed.read(&self.pcm, 0, frame, &mut out);
            ready
        });
        assert_eq!(violation_count(), 0);
        assert!(!ready || out[0] * 32768.0 == f32::from(sample_at(frame, 0)), "frame {frame}");
        ready
    }

    fn wait_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !done(self) {
            assert!(Instant::now() < deadline);
            sleep(Duration::from_millis(1));
        }
    }

    fn play_patiently(&mut self, frames: std::ops::Range<u64>) {
        frames.step_by(128).for_each(|first| self.wait_until(|player| player.cell(first)));
    }

    fn wait_for_fault(&mut self, first: u64) -> String {
        let mut fault = None;
        self.wait_until(|player| {
            assert!(!player.cell(first));
            fault = player.streaming.next_fault();
            fault.is_some()
        });
        fault.unwrap()
    }
}

#[test]
fn a_stalled_disk_gives_the_head_then_counted_silence_then_the_right_position() {
    let (mut player, drive) = Player::on_a_drive();
    let stall = drive.gate.lock();
    let heard: Vec<bool> = (0..1000).map(|cell| player.cell(cell * 128)).collect();
    assert_eq!(heard, [vec![true; 128], vec![false; 872]].concat());
    assert_eq!(player.streaming.underruns(), 872);
    drop(stall);
    player.play_patiently(128_000..FRAMES);
}

#[test]
fn a_kept_loop_start_needs_no_disk() {
    let (mut player, drive) = Player::on_a_drive();
    audio::keep_in_memory(&player.pcm, 200_000).unwrap();
    player.looping = Some(LoopRegion { start: 200_000, end: 300_000 });
    let _stall = drive.gate.lock();
    assert!((0..128).all(|cell| player.cell(300_000 + cell * 128)));
}

#[test]
fn a_paused_stream_resumes_with_no_disk() {
    let (mut player, drive) = Player::on_a_drive();
    player.play_patiently(80_000..102_600);
    let _stall = drive.gate.lock();
    (0..10_000).for_each(|_| player.feed.begin_cell());
    assert!(player.cell(102_200));
}

#[test]
fn a_failing_disk_is_reported_once_and_tried_again() {
    let (mut player, drive) = Player::on_a_drive();
    drive.failing.store(true, Ordering::Relaxed);
    assert_eq!(player.wait_for_fault(100_000), format!("{NAME}: cannot be read: disc ejected"));
    drive.failing.store(false, Ordering::Relaxed);
    player.play_patiently(100_000..150_000);
    assert_eq!(player.streaming.next_fault(), None);
}

#[test]
fn a_play_outlives_its_files_replacement_and_never_plays_an_overwritten_one() {
    let folder = tempfile::tempdir().unwrap();
    let (path, newer) = (folder.path().join("theme.wav"), folder.path().join("newer.wav"));
    std::fs::write(&path, counting(0)).unwrap();
    let (mut playing, mut late) = (Player::new(DiskFiles, &path), Player::new(DiskFiles, &path));
    playing.play_patiently(0..20_000);
    std::fs::write(&newer, counting(1)).unwrap();
    std::fs::rename(&newer, &path).unwrap();
    playing.play_patiently(20_000..FRAMES - 128);
    assert!(late.wait_for_fault(100_000).contains("changed on disk"));
}

#[test]
fn the_worker_ends_and_closes_its_files_when_the_feed_is_dropped() {
    let (mut player, drive) = Player::on_a_drive();
    player.play_patiently(50_000..60_000);
    drop(player);
    let deadline = Instant::now() + Duration::from_secs(60);
    while Arc::strong_count(&drive) > 1 {
        assert!(Instant::now() < deadline);
        sleep(Duration::from_millis(5));
    }
}
