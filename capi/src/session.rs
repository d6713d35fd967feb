//! Hosting and joining.

use std::ffi::{c_char, c_void};

use cuewire::transport::Transport;
use cuewire::{HostOptions, JoinOptions, Retry, SessionKey, SessionPhase};

use crate::border::{
    CuewireResult, Failure, Outcome, Text, User, array, array_mut, call, call_if_any, fill, lend_json, read,
    required, write,
};
use crate::create::{CuewireEngine, ENGINES, command};
use crate::hooks::{self, CuewireAdmission, CuewireValidator};
use crate::mailbox::{self, CuewireMailbox};
use crate::space::CuewireVector;
use crate::transport::{self, CuewireTransport};

/// The length of a session key.
pub const CUEWIRE_KEY_BYTES: usize = 32;

/// When a client tries again, with waits that grow from a quarter of a second to 8.
pub type CuewireRetry = u32;
/// When no server answers, it is full, or the connection is lost.
pub const CUEWIRE_RETRY_WHEN_LOST: CuewireRetry = 0;
/// Never: any failure ends the session.
pub const CUEWIRE_RETRY_NEVER: CuewireRetry = 1;
/// Also when the server ends the session, as it does to restart.
pub const CUEWIRE_RETRY_ALWAYS: CuewireRetry = 2;

/// How to be a server. It needs an `address`, a `transport` or a `mailbox`, and its other pointers may be null.
#[repr(C)]
pub struct CuewireHostOptions {
    /// Its sizeof.
    pub struct_size: u32,
    /// The most clients at once; 1,024 by default.
    pub max_peers: u32,
    /// "HOST:PORT" to listen on with ENet; port 0 takes any. Unless it is a loopback one, it needs a key or `open`.
    pub address: Text,
    /// The game's own transport, in place of `address`.
    pub transport: *const CuewireTransport,
    /// The secret that admits a peer, and encrypts and authenticates all traffic: CUEWIRE_KEY_BYTES long.
    pub key: *const u8,
    /// A long, random text to make the key from, in place of `key`.
    pub passphrase: Text,
    /// A one-shot that is older than this when it arrives is dropped; 1 by default.
    pub max_post_age: f64,
    /// How many more times each unreliable post is sent; 1 by default.
    pub repeats: *const u8,
    /// A name by which the server's own player can be addressed, besides "server".
    pub name: Text,
    /// Lets anyone join with no key, and leaves all traffic readable.
    pub open: bool,
    /// Sends a 3D sound, and its entity's moves and values, only to peers within its range.
    pub culling: bool,
    /// With culling, how far an entity's moves and values go at least. By default the shortest range in the bank.
    pub entity_range: f32,
    /// Two opposite corners of the box in which positions travel as centimetres; 10 km each way by default.
    pub bounds: *const CuewireVector,
    /// The payload that each peer is sent, at most; no limit by default.
    pub budget_bytes_per_second: u32,
    /// The loops and pending posts that one client may have; 64 by default.
    pub max_loops_per_peer: u32,
    /// The posts that one client may make a second; 250 by default.
    pub max_post_rate_hz: f64,
    /// The messages of any kind that one client may send a second; 4,000 by default.
    pub max_message_rate_hz: f64,
    /// The greatest distance from a client's listener to a sound that it posts; no limit by default.
    pub max_post_distance: f32,
    /// How many entities a client may claim; none by default.
    pub max_claims_per_peer: u32,
    /// The most by which a slow peer can push scheduled posts out; 1.5 by default.
    pub max_lead: f64,
    /// Decides who joins. Both hooks run on the network's thread, and hold up the session until they return.
    pub admission: CuewireAdmission,
    /// Decides what clients may post.
    pub validator: CuewireValidator,
    /// Given to the hooks.
    pub user: *mut c_void,
    /// Called once, when the hooks will not be called again, even if hosting fails.
    pub release: Option<extern "C" fn(user: *mut c_void)>,
    /// The most voices that one peer is sent at once; 4 by default.
    pub max_talkers: u32,
    /// It carries no voice chat.
    pub no_voice_chat: bool,
    /// It carries on the session that this machine is in or lingers in, if there is one, and lets clients do so later.
    pub migrate: bool,
    /// No client is sent what it would need to carry the session on. A listen server sends that by default.
    pub no_migration: bool,
    /// The game's own netcode with no callbacks, in place of `address`.
    pub mailbox: *const CuewireMailbox,
}

/// How to be a client. It needs an `address`, a `transport` or a `mailbox`, and its other pointers may be null.
#[repr(C)]
pub struct CuewireJoinOptions {
    /// Its sizeof.
    pub struct_size: u32,
    /// When to try again.
    pub retry: CuewireRetry,
    /// The "HOST:PORT" of an ENet server.
    pub address: Text,
    /// The game's own transport, in place of `address`.
    pub transport: *const CuewireTransport,
    /// The server's key: CUEWIRE_KEY_BYTES long.
    pub key: *const u8,
    /// The text that the server's key was made from, in place of `key`.
    pub passphrase: Text,
    /// A one-shot that is older than this when it arrives is dropped; 1 by default.
    pub max_post_age: f64,
    /// How many more times each unreliable post is sent; 1 by default.
    pub repeats: *const u8,
    /// What this machine calls itself, in up to 64 bytes.
    pub name: Text,
    /// The game's own proof of who this is, for the server's admission hook.
    pub ticket: *const u8,
    /// Its length; 4,096 at most.
    pub ticket_size: usize,
    /// A predicted loop that the server has not answered in this long stops; 3 by default.
    pub confirm_time: f64,
    /// It follows the session that it is in, lingers in or hosts to a new host, with no break in its sound.
    pub migrate: bool,
    /// The game's own netcode with no callbacks, in place of `address`.
    pub mailbox: *const CuewireMailbox,
    /// For this long after the server is lost, others' loops play on and this machine can become the host.
    pub linger: f64,
}

/// Where a machine stands. Later releases may add phases.
#[repr(u32)]
pub enum CuewirePhase {
    /// In no session.
    Offline = 0,
    /// Trying to join for the first time.
    Connecting = 1,
    /// A client in a session.
    Joined = 2,
    /// Trying to join again.
    Reconnecting = 3,
    /// The server.
    Hosting = 4,
}

/// A session as it was at most a tenth of a second ago.
#[repr(C)]
pub struct CuewireSessionStatus {
    /// Its sizeof.
    pub struct_size: u32,
    /// Where this machine stands.
    pub phase: CuewirePhase,
    /// This machine's id, once it has joined.
    pub peer: u32,
    /// How many machines this one is connected to.
    pub peers: u32,
    /// All of this and more as a JSON object: each peer's round trip and loss, the clock, counts and warnings.
    pub json: *const c_char,
}

/// Calls a setter for each field that is not zero.
macro_rules! set_given {
    ($options:ident, $given:ident: $($field:ident),*) => {
        $(if f64::from($given.$field) != 0.0 {
            $options = $options.$field($given.$field as _);
        })*
    };
}

/// # Safety
/// `bytes` is null or leads a whole key.
unsafe fn session_key(bytes: *const u8, passphrase: &Text) -> Outcome<Option<SessionKey>> {
    // SAFETY: as the caller has promised.
    match (unsafe { bytes.cast::<[u8; CUEWIRE_KEY_BYTES]>().as_ref() }, passphrase.optional("passphrase")?) {
        (Some(_), Some(_)) => Err(Failure::invalid("give a `key` or a `passphrase`, not both")),
        (None, Some("")) => Err(Failure::invalid("the `passphrase` is empty")),
        (bytes, passphrase) => {
            Ok(bytes.copied().map(SessionKey::from_bytes).or(passphrase.map(SessionKey::from_passphrase)))
        }
    }
}

/// # Safety
/// `callbacks` keeps the header's rules on pointers and structs.
unsafe fn own_transport(
    callbacks: *const CuewireTransport,
    mailbox: *const CuewireMailbox,
) -> Outcome<Option<Box<dyn Transport>>> {
    // SAFETY: as the caller has promised.
    match unsafe { transport::adopt(callbacks) }? {
        None => mailbox::take_transport(mailbox),
        transport if mailbox.is_null() => Ok(transport),
        Some(_) => Err(Failure::invalid("give a `transport` or a `mailbox`, not both")),
    }
}

/// # Safety
/// `options` keeps the header's rules on pointers and structs.
unsafe fn host_options(options: *const CuewireHostOptions) -> Outcome<HostOptions> {
    // SAFETY: as the caller has promised, for the struct and for each pointer in it.
    unsafe {
        let given = read(options, "options")?;
        let user = User::new(given.user, given.release);
        let mut options = match own_transport(given.transport, given.mailbox)? {
            Some(transport) => HostOptions::over(transport),
            None => HostOptions::listen(given.address.get("options->address")?),
        };
        options = hooks::install(options, user, given.admission, given.validator).culling(given.culling);
        set_given!(options, given: max_peers, max_post_age, entity_range, budget_bytes_per_second, max_loops_per_peer);
        set_given!(options, given: max_post_rate_hz, max_message_rate_hz, max_post_distance, max_claims_per_peer, max_lead);
        set_given!(options, given: max_talkers);
        options = match (given.migrate, given.no_migration) {
            (true, true) => return Err(Failure::invalid("give `migrate` or `no_migration`, not both")),
            (false, false) => options,
            (migrate, _) => options.migrate(migrate),
        }
        .voice_chat(!given.no_voice_chat);
        if let Some(key) = session_key(given.key, &given.passphrase)? {
            options = options.key(key);
        }
        if let Some(&repeats) = given.repeats.as_ref() {
            options = options.repeats(repeats);
        }
        if let Some(name) = given.name.optional("options->name")? {
            options = options.name(name);
        }
        if let Some([low, high]) = given.bounds.cast::<[CuewireVector; 2]>().as_ref() {
            options = options.bounds(low.get(), high.get());
        }
        Ok(if given.open { options.open() } else { options })
    }
}

/// # Safety
/// `options` keeps the header's rules on pointers and structs.
unsafe fn join_options(options: *const CuewireJoinOptions) -> Outcome<JoinOptions> {
    // SAFETY: as the caller has promised, for the struct and for each pointer in it.
    unsafe {
        let given = read(options, "options")?;
        let mut options = match own_transport(given.transport, given.mailbox)? {
            Some(transport) => JoinOptions::over(transport),
            None => JoinOptions::connect(given.address.get("options->address")?),
        };
        set_given!(options, given: max_post_age, confirm_time, linger);
        options = options.migrate(given.migrate);
        if let Some(key) = session_key(given.key, &given.passphrase)? {
            options = options.key(key);
        }
        if let Some(&repeats) = given.repeats.as_ref() {
            options = options.repeats(repeats);
        }
        let retry = match given.retry {
            CUEWIRE_RETRY_WHEN_LOST => Retry::WhenLost,
            CUEWIRE_RETRY_NEVER => Retry::Never,
            CUEWIRE_RETRY_ALWAYS => Retry::Always,
            other => return Err(Failure::no_constant("retry", other)),
        };
        let name = given.name.optional("options->name")?.unwrap_or_default();
        Ok(options.retry(retry).name(name).ticket(array(given.ticket, given.ticket_size, "options->ticket")?))
    }
}

/// Fills CUEWIRE_KEY_BYTES with a new key from the system's randomness.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_generate_key(key: *mut u8) -> CuewireResult {
    call(|| {
        let made = SessionKey::generate().map_err(|cause| Failure::new(CuewireResult::Failed, cause))?;
        // SAFETY: the header's rule on pointers.
        unsafe { array_mut(key, CUEWIRE_KEY_BYTES, "key") }?.copy_from_slice(&made.to_bytes());
        Ok(())
    })
}

/// Becomes the server of a new session: a listen server, or a dedicated one if the engine is inert. `port`, which
/// may be null, gets the port that it listens on, or 0 over the game's own transport.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_host(
    engine: *const CuewireEngine,
    options: *const CuewireHostOptions,
    port: Option<&mut u16>,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rules on pointers and structs.
        let options = unsafe { host_options(options) }?;
        let address = ENGINES.with(engine, |engine| Ok(engine.host(options)?))?;
        fill(port, address.map_or(0, |address| address.port()));
        Ok(())
    })
}

/// Starts to join a session, and returns at once. A JOINED notice follows, or within 5 seconds one that says why not.
/// Until it has joined, its posts are local.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_join(
    engine: *const CuewireEngine,
    options: *const CuewireJoinOptions,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rules on pointers and structs.
        let options = unsafe { join_options(options) }?;
        ENGINES.with(engine, |engine| Ok(engine.join(options)?))
    })
}

/// Leaves the session, or ends it if this is the server. Other machines' loops fade, and this one's play on.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_leave(engine: *const CuewireEngine) -> CuewireResult {
    command(engine, |engine| {
        engine.leave();
        Ok(())
    })
}

/// Peers, round trips, bytes, counts and warnings.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_session_status(
    engine: *const CuewireEngine,
    status: *mut CuewireSessionStatus,
) -> CuewireResult {
    let describe = || {
        let now = ENGINES.with(engine, |engine| Ok(engine.session_status()))?;
        let phase = match now.phase {
            SessionPhase::Offline => CuewirePhase::Offline,
            SessionPhase::Joined => CuewirePhase::Joined,
            SessionPhase::Reconnecting => CuewirePhase::Reconnecting,
            SessionPhase::Hosting => CuewirePhase::Hosting,
            _ => CuewirePhase::Connecting,
        };
        let (peer, peers) = (now.peer.map_or(0, |peer| peer.0), now.peers.len() as u32);
        Ok(Some(CuewireSessionStatus { struct_size: 0, phase, peer, peers, json: lend_json(&now) }))
    };
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe { write(status, "status", describe) })
}

/// The networked loops, as a JSON array of objects with `play`, `event`, `owner` and `entity`: on the server all of
/// them, and on a client those that it owns or is sent.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_session_loops(
    engine: *const CuewireEngine,
    json: Option<&mut *const c_char>,
) -> CuewireResult {
    command(engine, |engine| {
        *required(json, "json")? = lend_json(&engine.session_loops());
        Ok(())
    })
}
