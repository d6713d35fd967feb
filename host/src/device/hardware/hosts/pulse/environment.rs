//! Where the server is, and what this program says to it about itself.

use std::env;
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

const COOKIE_BYTES: usize = 256;

fn under(variable: &str, rest: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|folder| !folder.is_empty()).map(|folder| PathBuf::from(folder).join(rest))
}

/// In the order in which to try them.
pub(super) fn sockets() -> Vec<PathBuf> {
    match env::var("PULSE_SERVER") {
        Ok(servers) if !servers.trim().is_empty() => listed_sockets(&servers),
        _ => [
            ("PULSE_RUNTIME_PATH", "native"),
            ("PULSE_RUNTIME_PATH", "pulse/native"),
            ("XDG_RUNTIME_DIR", "pulse/native"),
        ]
        .into_iter()
        .filter_map(|(variable, rest)| under(variable, rest))
        .collect(),
    }
}

/// An entry may begin with a machine's id in braces. One on the network is left to ALSA's plug-in.
fn listed_sockets(servers: &str) -> Vec<PathBuf> {
    let socket = |entry: &str| {
        let entry =
            entry.strip_prefix('{').and_then(|rest| rest.split_once('}')).map_or(entry, |parts| parts.1);
        entry.strip_prefix("unix:").or(entry.starts_with('/').then_some(entry)).map(PathBuf::from)
    };
    // The whole may be one path with a space in it.
    let whole = socket(servers).filter(|path| path.exists());
    whole.map_or_else(|| servers.split_whitespace().filter_map(socket).collect(), |path| vec![path])
}

/// A server that knows its user by the socket wants only one of the right length.
pub(super) fn cookie() -> Vec<u8> {
    let files = [
        env::var_os("PULSE_COOKIE").map(PathBuf::from),
        under("XDG_CONFIG_HOME", "pulse/cookie"),
        under("HOME", ".config/pulse/cookie"),
        under("HOME", ".pulse-cookie"),
    ];
    let mut cookie =
        files.into_iter().flatten().find_map(|file| std::fs::read(file).ok()).unwrap_or_default();
    cookie.resize(COOKIE_BYTES, 0);
    cookie
}

/// What a mixer shows, and remembers the volume under.
pub(super) fn application_name() -> CString {
    let program = || Some(env::current_exe().ok()?.file_name()?.to_owned());
    let name = env::var_os("PULSE_PROP_application.name").or_else(program);
    // The server refuses text that is not UTF-8.
    let name = name.filter(|name| name.to_str().is_some_and(|name| !name.is_empty()));
    name.and_then(|name| CString::new(name.into_vec()).ok()).unwrap_or_else(|| c"Cuewire".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_servers_gives_its_local_sockets() {
        assert_eq!(
            listed_sockets("/absent/a tcp:far:4713 {0123abcd}unix:/absent/b far unix:c"),
            ["/absent/a", "/absent/b", "c"].map(PathBuf::from)
        );
    }
}
