//! The `cuewire` program, run as a user runs it. One module per subcommand.

mod banks;
mod demo;
mod devices;
#[cfg(unix)]
mod fleet;
mod frame;
#[cfg(target_os = "linux")]
mod full_disk;
mod ids;
mod pack;
mod play;
mod relay;
mod render;
mod simulate;
mod support;
mod version_1;
mod websocket;
