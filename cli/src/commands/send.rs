//! `cuewire send`.

use std::io::{self, ErrorKind, Write};
use std::time::{Duration, Instant};

use cuewire::internal::{OscClient, osc_usage};
use serde_json::json;

use crate::console::{Console, printable};
use crate::daemon::DaemonArgs;
use crate::failure::{Failure, Outcome};

/// Well within the time for which a daemon keeps a silent UDP client's subscriptions.
const RENEWAL: Duration = Duration::from_secs(10);

/// Send one command to a daemon, and print its reply
#[derive(clap::Args)]
#[command(after_help = "Example: cuewire send post footstep 3 0 -2 name step volume_db -6")]
pub struct Args {
    #[command(flatten)]
    daemon: DaemonArgs,
    /// Whose names for plays and emitters to use; they last from one `send` to the next
    #[arg(long, value_name = "NAME", default_value = "shell")]
    namespace: String,
    /// How long to wait for the reply
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// List the commands, with their unnamed values and their other keys
    #[arg(long, conflicts_with = "command")]
    list: bool,
    /// An OSC address, with or without its slash
    #[arg(required_unless_present = "list")]
    command: Option<String>,
    /// Its unnamed values, and then pairs of a key and a value
    #[arg(allow_negative_numbers = true)]
    values: Vec<String>,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let Some(command) = args.command else {
        let usage = osc_usage();
        return console.report(&json!(usage), usage.join("\n"));
    };
    let (daemon, patience) = (args.daemon.daemon()?, Duration::from_secs(args.timeout));
    let address = format!("/{}", command.trim_start_matches('/'));
    let words: Vec<&str> =
        args.values.iter().map(String::as_str).chain(["namespace", &args.namespace]).collect();
    let mut client = daemon.connect().map_err(daemon.failure())?;
    let reply = client.ask(&address, &words, patience).map_err(daemon.failure())?.map_err(Failure::Input)?;
    if address == "/subscribe" {
        return follow(&mut client).map_err(daemon.failure());
    }
    let is_empty = reply.as_object().is_some_and(|keys| keys.is_empty());
    console.report(&reply, if is_empty { "ok".into() } else { format!("{reply:#}") })
}

/// Prints a line of JSON for each piece of news, until nothing reads them.
fn follow(client: &mut OscClient) -> io::Result<()> {
    let mut renewed = Instant::now();
    loop {
        match client.next_news(RENEWAL) {
            Ok(news) if writeln!(io::stdout(), "{}", printable(&news)).is_err() => return Ok(()),
            Err(error) if error.kind() != ErrorKind::TimedOut => return Err(error),
            _ if renewed.elapsed() >= RENEWAL => {
                client.renew()?;
                renewed += RENEWAL;
            }
            _ => {}
        }
    }
}
