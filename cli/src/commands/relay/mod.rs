//! `cuewire relay`.

mod agones;
mod life;
mod log;
mod metrics;
mod probes;
mod websocket;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use cuewire::internal::{Draft, listen_with};
use cuewire::{Bank, Engine, HostOptions};
use serde_json::{Value, json};

use self::agones::Sidecar;
use self::life::{Lifetime, Vitals};
use self::log::Log;
use self::probes::Probes;
use self::websocket::WebSockets;
use crate::console::Console;
use crate::daemon::udp_address;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::key::KeyArgs;

const POLL: Duration = Duration::from_millis(50);

/// Run a dedicated server that plays nothing
#[derive(clap::Args)]
pub struct Args {
    /// The bank. Its sound files need not exist
    bank: PathBuf,
    /// Where to listen. Port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,
    /// Also take browsers, over WebSocket. For TLS, put a proxy in front
    #[arg(long, value_name = "HOST:PORT")]
    websocket: Option<String>,
    #[command(flatten)]
    key: KeyArgs,
    /// Let anyone who can reach a non-loopback address join, with no key
    #[arg(long, conflicts_with_all = ["key", "key_file"])]
    open: bool,
    /// Send 3D sounds only to peers within their range
    #[arg(long)]
    culling: bool,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value_t = 1024)]
    max_peers: usize,
    /// The loops and pending posts that one client may have
    #[arg(long, value_name = "N", default_value_t = 64)]
    max_loops_per_peer: usize,
    /// The entities that one client may claim
    #[arg(long, value_name = "N", default_value_t = 64)]
    max_claims_per_peer: usize,
    /// The posts that one client may make a second
    #[arg(long, value_name = "HZ", default_value_t = 250.0)]
    max_post_rate_hz: f64,
    /// The greatest distance from a client's listener to a sound that it posts
    #[arg(long, value_name = "METRES")]
    max_post_distance: Option<f32>,
    /// The most payload that each peer is sent a second
    #[arg(long, value_name = "BYTES")]
    budget_bytes_per_second: Option<u32>,
    /// Carry no voice chat
    #[arg(long)]
    no_voice_chat: bool,
    /// The most voices that one peer is sent at once
    #[arg(long, value_name = "N", default_value_t = 4)]
    max_talkers: usize,
    /// Start the session with this tempo, in beats a minute
    #[arg(long, value_name = "BPM")]
    tempo: Option<f64>,
    /// The metre of that tempo
    #[arg(long, value_name = "N", default_value_t = 4, requires = "tempo")]
    beats_per_bar: u32,
    /// Keep the status in this file, as JSON, for a health check. It is removed on a clean exit
    #[arg(long, value_name = "FILE")]
    status_file: Option<PathBuf>,
    /// Seconds between two statuses, in that file and, under --json, on standard output
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = crate::seconds::duration(0.05..=86_400.0))]
    status_interval: Duration,
    /// Serve /healthz, /readyz and /metrics: PORT on loopback, or HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = udp_address)]
    http: Option<SocketAddr>,
    /// Report ready, health and shutdown to the Agones sidecar
    #[arg(long)]
    agones: bool,
    #[command(flatten)]
    lifetime: Lifetime,
}

impl Args {
    /// With the address for browsers, if there is one.
    fn options(&self) -> Outcome<(HostOptions, Option<SocketAddr>)> {
        let mut options = HostOptions::listen(&self.listen)
            .culling(self.culling)
            .max_peers(self.max_peers)
            .max_loops_per_peer(self.max_loops_per_peer)
            .voice_chat(!self.no_voice_chat)
            .max_talkers(self.max_talkers)
            .max_claims_per_peer(self.max_claims_per_peer)
            .max_post_rate_hz(self.max_post_rate_hz);
        options = self.max_post_distance.into_iter().fold(options, HostOptions::max_post_distance);
        options =
            self.budget_bytes_per_second.into_iter().fold(options, HostOptions::budget_bytes_per_second);
        let key = if self.open { None } else { self.key.read()? };
        let is_guarded = self.open || key.is_some();
        options = key.into_iter().fold(if self.open { options.open() } else { options }, HostOptions::key);
        let Some(text) = &self.websocket else { return Ok((options, None)) };
        let (browsers, address) =
            listen_with(text, is_guarded, |address| WebSockets::listen(address, self.max_peers))?;
        Ok((options.also_over(Box::new(browsers)), Some(address)))
    }
}

pub fn run(mut args: Args, console: &Console) -> Outcome {
    let interrupt = Interrupt::watch()?;
    let engine = Engine::builder(Bank::builder().file(&args.bank).without_audio().build()?).inert()?;
    if let Some(bpm) = args.tempo {
        engine.set_tempo(bpm, args.beats_per_bar)?;
    }
    let (vitals, sidecar_port) = (Arc::<Vitals>::default(), args.agones.then(Sidecar::port).transpose()?);
    let listen = |address| {
        let unusable = |cause| Failure::new(format_args!("cannot listen on {address}: {cause}"));
        Probes::listen(address, engine.clone(), Arc::clone(&vitals)).map_err(unusable)
    };
    let (mut probes, http) = args.http.map(listen).transpose()?.unzip();
    let ((options, websocket), gate) = (args.options()?, Arc::clone(&vitals));
    let address = engine.host(options.admission(move |applicant| {
        match gate.is_draining() && !applicant.is_returning() {
            true => Err("the relay is shutting down".into()),
            false => Ok(()),
        }
    }))?;
    let began = Instant::now();
    let status = || status(&engine, [address, websocket, http], began, &vitals);
    if let Some(file) = &args.status_file {
        write_status(file, &status()).map_err(|cause| Failure::new(unwritable(file, &cause)))?;
    }
    let listening = address.map_or(args.listen.clone(), |address| address.to_string());
    let browsers = websocket.map(|address| format!(" and ws://{address}")).unwrap_or_default();
    console.report(&status(), format_args!("relaying {} on {listening}{browsers}", args.bank.display()))?;

    let (mut log, mut reported, mut file_failed) = (Log::new(), Instant::now(), false);
    let sidecar =
        sidecar_port.map(|port| Sidecar::start(port, engine.clone(), Arc::clone(&vitals))).transpose()?;
    let (mut someone_came, mut was_draining) = (false, false);
    while !args.lifetime.is_over(interrupt.is_raised(), someone_came || !log.present.is_empty(), &vitals) {
        if vitals.is_draining() && !std::mem::replace(&mut was_draining, true) {
            console.note("draining: new players are refused");
        }
        std::thread::sleep(POLL);
        someone_came = log.follow(&engine, console);
        probes.iter_mut().for_each(Probes::serve);
        if reported.elapsed() < args.status_interval || !console.json && args.status_file.is_none() {
            continue;
        }
        reported = Instant::now();
        // A health check has to see a stale status if the session is stuck.
        if vitals.still_for(&engine.session_status()) >= args.status_interval {
            continue;
        }
        let status = status();
        if console.json {
            console.print(&status)?;
        }
        if let Some(file) = &args.status_file {
            // A full disk fails the health check, and must not end the match.
            let fault = write_status(file, &status).err();
            fault.iter().filter(|_| !file_failed).for_each(|cause| console.note(unwritable(file, cause)));
            file_failed = fault.is_some();
        }
    }
    if let Some(file) = args.status_file.as_ref().filter(|file| file.is_file()) {
        std::fs::remove_file(file).map_err(|cause| Failure::new(unwritable(file, &cause)))?;
    }
    let (posts, last) = (engine.session_status().counts.posts_received, status());
    // Agones may end the process as soon as it is told, so the peers are told first.
    engine.leave();
    drop(sidecar);
    console.report(&last, format_args!("stopped, after {posts} posts from clients"))
}

fn status(
    engine: &Engine,
    [address, websocket, http]: [Option<SocketAddr>; 3],
    began: Instant,
    vitals: &Vitals,
) -> Value {
    let mut status = json!(engine.session_status());
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    status["format"] = json!(1);
    status["address"] = json!(address);
    status["websocket"] = json!(websocket);
    status["http"] = json!(http);
    status["draining"] = json!(vitals.is_draining());
    status["uptime"] = json!(began.elapsed().as_secs_f64());
    status["unix_time"] = json!(now.as_secs_f64());
    status
}

fn write_status(file: &Path, status: &Value) -> io::Result<()> {
    let mut draft = Draft::beside(file)?;
    draft.file.write_all(format!("{status}\n").as_bytes())?;
    draft.publish()
}

fn unwritable(file: &Path, cause: &io::Error) -> String {
    format!("cannot write {}: {cause}", file.display())
}
