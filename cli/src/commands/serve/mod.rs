//! `cuewire serve`.

mod session;
mod watch;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use cuewire::{Capacities, Decibels, Engine, Layout, Notice, OscListener, OscServer};
use serde_json::json;
use session::{Session, SessionArgs};

use crate::capacity::CapacityArgs;
use crate::console::{Console, counted};
use crate::daemon::udp_address;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::output::OutputArgs;

const POLL: Duration = Duration::from_millis(10);
const FADE_SECONDS: f32 = 0.1;
/// An output that has stalled is not waited for longer than this.
const LONGEST_FADE: Duration = Duration::from_millis(500);

/// Run the daemon, which takes OSC commands
#[derive(clap::Args)]
pub struct Args {
    /// The bank file. Files that clients name must be inside its folder
    bank: PathBuf,
    /// The Unix socket, or on Windows the named pipe [default: the one that `send` and `top` use]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Also listen on UDP: PORT or HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = udp_address)]
    osc: Option<SocketAddr>,
    /// Let --osc take an address that other machines can reach. OSC has no authentication
    #[arg(long, requires = "osc")]
    osc_allow_remote: bool,
    /// Reload the bank and its sounds when they change
    #[arg(long)]
    watch: bool,
    /// Record all that the engine is told, for `cuewire replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Put the voice chat that is heard into the recording and into kill-cams
    #[arg(long)]
    record_voice_chat: bool,
    /// Keep this many of the last seconds, for kill-cams
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    kill_cam_window: f64,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Frames a second [default: 48000, or the device's]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(8000..=384_000))]
    rate: Option<u32>,
    /// 1, 2, 4, 6 or 8 [default: 2, or the device's]
    #[arg(long, value_name = "N", value_parser = layout)]
    channels: Option<Layout>,
    /// Mix for headphones, in place of --channels
    #[arg(long, value_parser = ["binaural"], conflicts_with = "channels")]
    layout: Option<String>,
    /// A SOFA file, in place of the built-in head
    #[arg(long, value_name = "FILE", requires = "layout")]
    head: Option<PathBuf>,
    /// How many clips may be audible at once
    #[arg(long, value_name = "N", default_value_t = Capacities::default().voices)]
    voices: u32,
    #[command(flatten)]
    capacities: CapacityArgs,
    /// Draw the same variations on every run
    #[arg(long)]
    seed: Option<u64>,
}

fn layout(text: &str) -> Result<Layout, &'static str> {
    text.parse().ok().and_then(Layout::from_channels).ok_or("write 1, 2, 4, 6 or 8")
}

pub fn run(args: Args, console: &Console) -> Outcome {
    if let Some(record) = args.record.as_ref().filter(|record| args.output.is_file(record)) {
        Failure::if_same_file(record, record)?;
    }
    // The output comes last, so that a daemon that cannot start does not cost an earlier WAV file.
    let bank = console.loading(|bank| bank.file(&args.bank).build())?;
    bank.warnings().iter().for_each(|warning| console.note(warning));
    let interrupt = Interrupt::watch()?;
    let listener = args.listen(console)?;
    let mut session = Session::prepare(args.session)?;
    let mut builder = Engine::builder(bank).capacities(args.capacities.choices().resolve(args.voices));
    builder = args.rate.into_iter().fold(builder, |builder, rate| builder.rate_hz(rate));
    let layout = args.channels.or(args.layout.map(|_| Layout::Binaural));
    builder = layout.into_iter().fold(builder, |builder, layout| builder.layout(layout));
    builder = args.head.iter().fold(builder, |builder, path| builder.head(path));
    builder = args.seed.into_iter().fold(builder, |builder, seed| builder.seed(seed));
    builder = args.record.iter().fold(builder, |builder, path| builder.record(path));
    builder = builder.record_voice_chat(args.record_voice_chat).kill_cam_window(args.kill_cam_window);
    let engine = builder.output(args.output.output()).start()?;

    let hosting = session.start(&engine)?;
    let server = listener.serve(&engine)?;
    let _watcher = args.watch.then(|| watch::Watcher::start(engine.clone())).transpose()?;
    let mut outcome = announce(&engine, &server, hosting, console);
    let mut quiet_until = Instant::now();
    while outcome.is_ok() && !interrupt.is_raised() {
        match engine.next_notice() {
            Some(Notice::Session(notice)) => outcome = session.follow(&notice, console),
            Some(Notice::BankChanged { .. } | Notice::BankFailed { .. }) if !may_report(&mut quiet_until) => {
            }
            Some(notice) => tell(&notice, &engine, console),
            None => sleep(POLL),
        }
    }
    drop(server);
    fade_out(&engine)?;
    engine.leave();
    engine.close_output()?;
    engine.finish_recording()?;
    outcome
}

impl Args {
    fn listen(&self, console: &Console) -> Outcome<OscListener> {
        let mut listener = match (&self.socket, self.osc) {
            (Some(path), _) => OscListener::new().socket(path)?,
            (None, None) => OscListener::new().default_socket()?,
            // Daemons on several ports need not each be given a socket too.
            (None, Some(_)) => OscListener::new().default_socket().unwrap_or_else(|error| {
                console.note(format_args!("warning: only UDP is served: {error}"));
                OscListener::new()
            }),
        };
        if self.osc_allow_remote {
            listener = listener.allow_remote();
        }
        Ok(self.osc.into_iter().try_fold(listener, OscListener::udp)?)
    }
}

/// The one line on standard output, which tells a parent process that commands can be sent, and where.
fn announce(engine: &Engine, server: &OscServer, hosting: Option<SocketAddr>, console: &Console) -> Outcome {
    let (socket, udp) = (server.socket().map(|path| path.to_string_lossy()), server.udp());
    let places: Vec<String> =
        socket.iter().map(ToString::to_string).chain(udp.map(|udp| format!("UDP {udp}"))).collect();
    let output = engine.output().unwrap_or_default();
    let text = format!(
        "Serving {} at {}{}; output: {}",
        counted(engine.bank().events().len(), "event"),
        places.join(" and "),
        hosting.map(|address| format!("; hosting at {address}")).unwrap_or_default(),
        if output.playing { &output.name } else { "none yet" },
    );
    console.report(&json!({ "socket": socket, "osc": udp, "host": hosting, "output": output }), text)
}

/// Clients can ask for changes of bank without end, so after ten in a row one a second is reported.
fn may_report(quiet_until: &mut Instant) -> bool {
    let (now, second) = (Instant::now(), Duration::from_secs(1));
    let has_turn = *quiet_until < now + 10 * second;
    if has_turn {
        *quiet_until = now.max(*quiet_until) + second;
    }
    has_turn
}

fn tell(notice: &Notice, engine: &Engine, console: &Console) {
    match notice {
        Notice::BankChanged { .. } => {
            let bank = engine.bank();
            bank.warnings().iter().for_each(|warning| console.note(warning));
            console.note(format_args!("The bank now has {}.", counted(bank.events().len(), "event")));
        }
        Notice::BankFailed { message, .. } => console.note(format_args!("{message}\nThe old bank plays on.")),
        Notice::OutputFound { name, .. } => console.note(format_args!("Playing on {name}.")),
        _ => {}
    }
}

/// On the master's fader, since stopping the plays would stop networked loops for everyone.
pub(super) fn fade_out(engine: &Engine) -> Outcome {
    engine.set_bus_volume("master", Decibels::SILENCE, FADE_SECONDS)?;
    let output = engine.output().unwrap_or_default();
    let seconds = FADE_SECONDS + output.latency_ms.max(0.0) / 1000.0;
    let end =
        engine.frame() + (seconds * engine.rate_hz() as f32) as u64 + 2 * u64::from(output.buffer_frames);
    let begun = Instant::now();
    while engine.frame() < end && begun.elapsed() < LONGEST_FADE {
        sleep(POLL);
    }
    Ok(())
}
