//! Sound files, loaded and streamed. Encoded files and expected samples come from outside tools.

mod bad_files;
mod compressed;
mod loops;
mod real_files;
mod streaming;
mod support;
mod uncompressed;
mod worker;
