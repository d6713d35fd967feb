//! Opening a game's engine to `cuewire top`, `cuewire send` and other OSC clients.

use cuewire::{OscListener, OscServer};

use crate::border::{CuewireResult, Failure, Handles, Text, call, fill, out, read};
use crate::create::{CuewireEngine, ENGINES};

/// Takes OSC commands for an engine, and keeps it alive.
pub struct CuewireOscServer;

static SERVERS: Handles<CuewireOscServer, OscServer> = Handles::new();

/// Where to take OSC. With neither address it is the socket that `cuewire top` looks for.
#[repr(C)]
pub struct CuewireOscOptions {
    /// Its sizeof.
    pub struct_size: u32,
    /// Clients may ask and subscribe, but change nothing.
    pub read_only: bool,
    /// Lets `udp` be an address that other machines can reach. OSC has no authentication.
    pub allow_remote: bool,
    /// The path of a Unix socket, or on Windows a named pipe, that only this user can open.
    pub socket: Text,
    /// "IP:PORT" for UDP; port 0 takes any.
    pub udp: Text,
}

/// Starts taking OSC, on threads of its own. `options` may be null, and so may `port`, which gets the UDP port or 0.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_osc_serve(
    engine: *const CuewireEngine,
    options: *const CuewireOscOptions,
    server: Option<&mut *mut CuewireOscServer>,
    port: Option<&mut u16>,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rules on pointers and structs.
        let (server, given) = (out(server, "server")?, unsafe { read(options, "options") }?);
        let engine = ENGINES.with(engine, |engine| Ok(engine.clone()))?;
        let mut listener = OscListener::new();
        if given.read_only {
            listener = listener.read_only();
        }
        if given.allow_remote {
            listener = listener.allow_remote();
        }
        let udp = given.udp.optional("options->udp")?;
        if let Some(address) = udp {
            let wrong = |_| Failure::invalid(format_args!("`udp` must be IP:PORT, not `{address}`"));
            listener = listener.udp(address.parse().map_err(wrong)?)?;
        }
        listener = match given.socket.optional("options->socket")? {
            Some(path) => listener.socket(path)?,
            None if udp.is_none() => listener.default_socket()?,
            None => listener,
        };
        let serving = listener.serve(&engine)?;
        fill(port, serving.udp().map_or(0, |address| address.port()));
        *server = SERVERS.insert(serving)?;
        Ok(())
    })
}

/// Stops taking OSC, and waits for its threads. Its clients' sounds play on.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_osc_destroy(server: *mut CuewireOscServer) -> CuewireResult {
    call(|| SERVERS.remove(server).map(drop))
}
