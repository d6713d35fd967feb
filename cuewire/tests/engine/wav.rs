//! WAV files, read back by sox.

use std::fs;
use std::path::Path;
use std::process::Command;

use cuewire::{Layout, WavFormat, WavWriter};

use crate::support::{RATE, assert_close, rms, sine};

fn output_of(program: &str, before: &[&str], path: &Path, after: &[&str]) -> Vec<u8> {
    let output = Command::new(program).args(before).arg(path).args(after).output().expect(program);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn read(path: &Path) -> Vec<f32> {
    let bytes = output_of("sox", &[], path, &["-t", "f32", "-"]);
    bytes.as_chunks().0.iter().map(|&sample| f32::from_ne_bytes(sample)).collect()
}

fn write(path: &Path, layout: Layout, format: WavFormat, samples: &[f32]) {
    let mut wav = WavWriter::create(path, RATE, layout, format).unwrap();
    wav.write(samples).unwrap();
    wav.finish().unwrap();
}

#[test]
fn every_format_and_layout_is_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    let layouts = [
        (Layout::Mono, None),
        (Layout::Stereo, None),
        (Layout::Quad, Some(0x33u32)),
        (Layout::Surround51, Some(0x3f)),
        (Layout::Surround71, Some(0x63f)),
    ];
    for (layout, mask) in layouts {
        for (format, error) in
            [(WavFormat::Float32, 1e-7), (WavFormat::Int24, 2e-7), (WavFormat::Int16, 1.51 / 32_768.0)]
        {
            let samples = sine(440.0, 0.9, 101 * layout.channels());
            write(&path, layout, format, &samples);
            assert_close(&read(&path), &samples, error);
            assert_eq!(
                output_of("sox", &["--i", "-c"], &path, &[]),
                format!("{}\n", layout.channels()).as_bytes()
            );
            let bytes = fs::read(&path).unwrap();
            assert_eq!(bytes[4..8], (bytes.len() as u32 - 8).to_le_bytes());
            assert!(bytes.len().is_multiple_of(2));
            let chunk = bytes.windows(4).position(|name| name == b"fmt ").unwrap() + 8;
            assert!(mask.is_none_or(|mask| bytes[chunk + 20..chunk + 24] == mask.to_le_bytes()));
        }
    }
}

#[test]
fn dither_keeps_a_level_below_one_step_and_integers_clip() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    write(&path, Layout::Mono, WavFormat::Int16, &[0.25 / 32_768.0; 48_000]);
    let errors: Vec<f32> = read(&path).iter().map(|sample| sample * 32_768.0 - 0.25).collect();
    assert!((errors.iter().sum::<f32>() / 48_000.0).abs() < 0.01);
    // Rounding adds a variance of 1/12, and triangular dither 2/12.
    assert!((rms(&errors) - 0.5).abs() < 0.01);
    for format in [WavFormat::Int16, WavFormat::Int24] {
        write(&path, Layout::Mono, format, &[3.0, -3.0, 0.0]);
        assert_close(&read(&path), &[1.0, -1.0, 0.0], 1.0 / 32_768.0);
    }
}

#[test]
fn an_unfinished_file_leaves_the_earlier_one_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    fs::write(&path, "earlier").unwrap();
    let mut wav = WavWriter::create(&path, RATE, Layout::Stereo, WavFormat::Float32).unwrap();
    wav.write(&[0.5; 96_000]).unwrap();
    assert!(wav.write(&[0.5; 3]).is_err());
    drop(wav);
    assert_eq!(fs::read(&path).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_live_file_is_readable_before_it_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    let mut wav = WavWriter::create_live(&path, RATE, Layout::Mono, WavFormat::Float32).unwrap();
    (0..100).for_each(|_| wav.write(&[0.5; 256]).unwrap());
    let samples = read(&path);
    assert!(
        samples.len() > 25_600 - 4800 && samples.iter().all(|&sample| sample == 0.5),
        "{}",
        samples.len()
    );
}

#[test]
fn a_path_that_cannot_be_written_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("absent/out.wav"), folder.path().to_owned()] {
        let error = WavWriter::create(&path, RATE, Layout::Mono, WavFormat::Float32).unwrap_err().to_string();
        assert!(error.starts_with(&format!("cannot write {}: ", path.display())), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_keeps_pointing_at_its_file_and_a_pipe_stays_a_pipe() {
    use std::os::unix::fs::{FileTypeExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link, pipe] = ["file.wav", "link.wav", "pipe.wav"].map(|name| folder.path().join(name));
    fs::write(&file, "earlier").unwrap();
    symlink(&file, &link).unwrap();
    write(&link, Layout::Mono, WavFormat::Float32, &[0.5]);
    assert!(link.is_symlink());
    assert_eq!(read(&file), [0.5]);

    output_of("mkfifo", &[], &pipe, &[]);
    std::thread::scope(|threads| {
        threads.spawn(|| write(&pipe, Layout::Mono, WavFormat::Float32, &[0.25; 10_000]));
        fs::write(&file, fs::read(&pipe).unwrap()).unwrap();
    });
    assert_eq!(read(&file), [0.25; 10_000]);
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
}
