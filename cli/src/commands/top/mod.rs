//! `cuewire top`.

mod screen;
mod text;
mod view;

use std::io::{self, IsTerminal};
use std::time::Duration;

use cuewire::internal::OscClient;
use serde_json::{Map, Value};

use crate::console::Console;
use crate::daemon::DaemonArgs;
use crate::failure::Outcome;
use crate::interrupt::Interrupt;

/// What is asked for each picture. An engine without networking refuses some of it.
const QUESTIONS: [&str; 8] =
    ["status", "meters", "time", "output", "bank", "session_status", "session_loops", "clients"];
const REFRESH: Duration = Duration::from_millis(100);
/// For the first picture, and for later ones, during which keys are not read.
const PATIENCE: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(1)];
const PLAIN_SIZE: (usize, usize) = (100, 200);

/// Watch a daemon, or a game that has opted in
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    daemon: DaemonArgs,
    /// Print one picture and end, as it does when the output is not a terminal
    #[arg(long)]
    once: bool,
}

fn ask_all(client: &mut OscClient, patience: Duration) -> io::Result<Value> {
    let mut answers = Map::new();
    for question in QUESTIONS {
        let answer = client.ask(&format!("/{question}"), &[], patience)?.unwrap_or_default();
        // Some answers are a table of one key, which has the question's name.
        answers.insert(question.into(), answer.get(question).unwrap_or(&answer).clone());
    }
    Ok(answers.into())
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let daemon = args.daemon.daemon()?;
    let mut client = daemon.connect().map_err(daemon.failure())?;
    let mut answers = ask_all(&mut client, PATIENCE[0]).map_err(daemon.failure())?;
    let title = daemon.to_string();
    if args.once || console.json || !io::stdout().is_terminal() {
        let lines: Vec<String> =
            view::draw(&answers, &title, None, PLAIN_SIZE).iter().map(text::StyledText::plain).collect();
        return console.report(&answers, lines.join("\n"));
    }

    let (interrupt, screen) = (Interrupt::watch()?, screen::Screen::enter()?);
    let (mut client, mut trouble) = (Some(client), None::<String>);
    loop {
        screen.show(|size| view::draw(&answers, &title, trouble.as_deref(), size))?;
        if screen.wants_to_quit(REFRESH)? || interrupt.is_raised() {
            return Ok(());
        }
        // A daemon that is restarted is found again.
        let asked = client.take().map_or_else(|| daemon.connect(), Ok).and_then(|mut connected| {
            answers = ask_all(&mut connected, PATIENCE[1])?;
            client = Some(connected);
            Ok(())
        });
        trouble = asked.err().map(|error| daemon.explain(&error));
    }
}
