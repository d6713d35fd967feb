//! Sound files, loaded and streamed. Encoded files and expected samples come from outside tools.

mod aac;
mod bad_files;
mod compressed;
mod flac;
mod loops;
mod mp3;
mod ogg;
mod real_files;
mod streaming;
mod support;
mod uncompressed;
mod worker;
