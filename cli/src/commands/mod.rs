//! One file per subcommand, each with an `Args` and a `run`.

mod check;
mod completions;
mod demo;
mod devices;
mod ids;
mod init;
mod latency;
mod pack;
mod play;
mod relay;
mod render;
mod replay;
mod schema;
mod send;
mod serve;
mod simulate;
mod studio;
mod top;

use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(demo::Args),
    Render(render::Args),
    Simulate(simulate::Args),
    Play(play::Args),
    Relay(relay::Args),
    Replay(replay::Args),
    Devices(devices::Args),
    Latency(latency::Args),
    Schema(schema::Args),
    Init(init::Args),
    Check(check::Args),
    Pack(pack::Args),
    Ids(ids::Args),
    Serve(serve::Args),
    Send(send::Args),
    Top(top::Args),
    Studio(studio::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Demo(args) => demo::run(args, console),
            Self::Render(args) => render::run(args, console),
            Self::Simulate(args) => simulate::run(args, console),
            Self::Play(args) => play::run(args, console),
            Self::Relay(args) => relay::run(args, console),
            Self::Devices(args) => devices::run(args, console),
            Self::Latency(args) => latency::run(args, console),
            Self::Replay(args) => replay::run(args, console),
            Self::Schema(args) => schema::run(args, console),
            Self::Init(args) => init::run(args, console),
            Self::Serve(args) => serve::run(args, console),
            Self::Send(args) => send::run(args, console),
            Self::Studio(args) => studio::run(args, console),
            Self::Top(args) => top::run(args, console),
            Self::Check(args) => check::run(args, console),
            Self::Pack(args) => pack::run(args, console),
            Self::Ids(args) => ids::run(args, console),
            Self::Completions(args) => completions::run(args, console),
        }
    }
}
