//! `cuewire play`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use cuewire::internal::assets::Printable;
use cuewire::{Decibels, Engine, Frame, Happened, MusicPoint, Notice, Play, PostBuilder};
use serde_json::json;

use crate::capacity::CapacityArgs;
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::output::OutputArgs;

const QUIET: Decibels = Decibels(-70.0);
const POLL: Duration = Duration::from_millis(10);
/// The longest that a reverb or an echo is waited for, in seconds.
const LONGEST_TAIL: u64 = 10;

/// Audition one event of a bank
#[derive(clap::Args)]
pub struct Args {
    /// The bank file
    bank: PathBuf,
    /// The event to post
    event: String,
    #[command(flatten)]
    output: OutputArgs,
    /// Post it this many times, each after the last has ended, to hear its variations
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    times: u32,
    /// Stop each post after this long; without it a loop plays until Ctrl-C
    #[arg(long, value_parser = crate::seconds::within(0.0..=1e7))]
    seconds: Option<f64>,
    /// Give the post a parameter
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    parameter: Vec<(String, f32)>,
    /// Give the post a switch
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    switch: Vec<(String, String)>,
    /// Place it; the listener is at the origin
    #[arg(long, num_args = 3, value_names = ["X", "Y", "Z"], allow_negative_numbers = true, action = clap::ArgAction::Set)]
    position: Option<Vec<f32>>,
    /// Draw the same variations on every run
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    capacities: CapacityArgs,
}

fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write NAME=VALUE".into())
}

fn parameter(text: &str) -> Result<(String, f32), String> {
    let (name, value) = pair(text)?;
    Ok((name, value.parse().map_err(|_| format!("`{value}` is not a number"))?))
}

impl Args {
    fn post<'a>(&'a self, engine: &'a Engine) -> PostBuilder<'a> {
        let mut post = engine.event(&self.event);
        post = self.parameter.iter().fold(post, |post, (name, value)| post.parameter(name, *value));
        post = self.switch.iter().fold(post, |post, (name, value)| post.switch(name, value));
        match self.position.as_deref() {
            Some(&[x, y, z]) => post.position([x, y, z]),
            _ => post,
        }
    }
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let bank = console.loading(|bank| bank.file(&args.bank).build())?;
    bank.warnings().iter().for_each(|warning| console.note(warning));
    // A misspelt name should not cost an earlier output file.
    args.post(&Engine::builder(bank.clone()).inert()?).post()?;

    let interrupt = Interrupt::watch()?;
    let capacities = args.capacities.choices().resolve(cuewire::Capacities::default().voices);
    let mut builder = Engine::builder(bank).capacities(capacities).output(args.output.output());
    if let Some(seed) = args.seed {
        builder = builder.seed(seed);
    }
    let engine = builder.start()?;
    if let Some(problem) = engine.output().and_then(|output| output.problem) {
        return Err(Failure::new(format_args!("{problem}; `--output out.wav` writes a file instead")));
    }
    for _ in (0..args.times).take_while(|_| !interrupt.is_raised()) {
        follow(&engine, args.post(&engine).post()?, args.seconds, &interrupt, console)?;
    }
    let give_up = engine.frame() + LONGEST_TAIL * u64::from(engine.rate_hz());
    while !interrupt.is_raised() && engine.frame() < give_up && engine.meter("master")?.peak > QUIET {
        sleep(POLL);
    }
    // What has been mixed has yet to leave the device.
    sleep(Duration::from_secs_f32(engine.output().map_or(0.0, |output| output.latency_ms.max(0.0) / 1000.0)));
    Ok(engine.close_output()?)
}

/// Reports what happens to a post until it is over.
fn follow(
    engine: &Engine,
    play: Play,
    seconds: Option<f64>,
    interrupt: &Interrupt,
    console: &Console,
) -> Outcome {
    let rate = f64::from(engine.rate_hz());
    let (mut started, mut is_stopping, mut gains) = (None::<Frame>, false, None::<cuewire::PlayGains>);
    // What its actions post is heard out too.
    let mut running = BTreeSet::from([play]);
    loop {
        if interrupt.is_raised() && !std::mem::replace(&mut is_stopping, true) {
            running.iter().try_for_each(|&play| engine.stop(play))?;
        }
        let Some(notice) = engine.next_notice() else {
            if running.is_empty() {
                return Ok(());
            }
            // The loudest reading is one from after any fade in.
            gains =
                engine.gains(play).into_iter().chain(gains).max_by(|a, b| a.total.0.total_cmp(&b.total.0));
            sleep(POLL);
            continue;
        };
        if let Notice::OutputLost { message, .. }
        | Notice::AudioPanicked { message, .. }
        | Notice::StreamFailed { message, .. } = &notice
        {
            return Err(Failure::new(message));
        }
        let (frame, text) = match &notice {
            Notice::Play { play: which, event, frame, what, .. } => {
                match (what, seconds) {
                    (Happened::Finished(_) | Happened::Refused(_), _) => _ = running.remove(which),
                    (Happened::Started, _) if is_stopping => engine.stop(*which)?,
                    (Happened::Started, Some(seconds)) => {
                        engine
                            .at(started.unwrap_or(*frame) + (seconds * rate).round() as u64)
                            .stop(*which)?;
                    }
                    _ => {}
                }
                running.extend((*what == Happened::Started).then_some(*which));
                let whose = if *which == play { String::new() } else { format!("`{}` ", Printable(event)) };
                (*frame, whose + &describe(what))
            }
            Notice::Music { frame, segment, what: MusicPoint::Segment, .. } if !segment.is_empty() => {
                (*frame, format!("segment `{}`", Printable(segment)))
            }
            Notice::Subtitle { frame, text, .. } => (*frame, format!("subtitle: {}", Printable(text))),
            _ => continue,
        };
        let elapsed = (frame - *started.get_or_insert(frame)) as f64 / rate;
        let (mut value, mut text) = (json!(notice), format!("{elapsed:8.3} s  {text}"));
        if let Some(gains) = gains.take_if(|_| !running.contains(&play)) {
            (value["gains"], value["total_db"]) = (json!(gains.gains), json!(gains.total));
            let lines = gains.gains.iter().map(|gain| (gain.volume, gain.name.as_str()));
            for (volume, name) in lines.chain([(gains.total, "in all")]) {
                text += &format!("\n{:+8.1} dB {}", volume.0, Printable(name));
            }
        }
        console.report(&value, text)?;
    }
}

fn describe(what: &Happened) -> String {
    let fields = json!(what);
    let word = |key: &str| fields[key].as_str().unwrap_or_default();
    match (what, word("detail")) {
        (Happened::Marker(name), _) => format!("marker `{}`", Printable(name)),
        (_, "") => word("what").to_owned(),
        (_, reason) => format!("{}: {}", word("what"), reason.replace('_', " ")),
    }
}
