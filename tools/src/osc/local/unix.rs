//! Unix sockets.

use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use cuewire_error::lock;
use socket2::{Domain, SockAddr, Socket, Type};

/// How often a write that is not being read looks up, to see whether it is still wanted.
const WRITE_PATIENCE: Duration = Duration::from_secs(1);
const BACKLOG: i32 = 128;

pub type Stream = UnixStream;

pub struct Listener {
    listener: UnixListener,
    path: PathBuf,
    /// The device and inode of its file, until that is removed. Another daemon may have replaced the file.
    file: Mutex<Option<(u64, u64)>>,
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let address = address_of(path)?;
        remove_if_stale(path)?;
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        socket.bind(&address)?;
        // Nobody can connect before `listen`, so there is no moment at which it is open to others.
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        socket.listen(BACKLOG)?;
        let file = Mutex::new(Some(identity(&fs::symlink_metadata(path)?)));
        Ok(Self { listener: OwnedFd::from(socket).into(), path: path.to_owned(), file })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn accept(&self) -> io::Result<Stream> {
        let (stream, _) = self.listener.accept()?;
        stream.set_write_timeout(Some(WRITE_PATIENCE))?;
        Ok(stream)
    }

    /// Wakes a thread that is in `accept`, and removes the file.
    pub fn close(&self) {
        let ours = lock(&self.file).take();
        if fs::symlink_metadata(&self.path).is_ok_and(|metadata| Some(identity(&metadata)) == ours) {
            let _ = knock(&self.path);
            // One that is left is replaced as stale.
            let _ = fs::remove_file(&self.path);
        }
        // On Linux this wakes it even if the file has been removed.
        let _ = socket2::SockRef::from(&self.listener).shutdown(Shutdown::Both);
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.close();
    }
}

fn address_of(path: &Path) -> io::Result<SockAddr> {
    SockAddr::unix(path)
        .map_err(|_| io::Error::other("the path is too long for a socket; keep it under 100 bytes"))
}

/// Connects without waiting, which a stopped process with a full backlog would make it do for ever.
fn knock(path: &Path) -> io::Result<()> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    socket.connect(&address_of(path)?)
}

fn remove_if_stale(path: &Path) -> io::Result<()> {
    let Ok(metadata) = fs::symlink_metadata(path) else { return Ok(()) };
    if !metadata.file_type().is_socket() {
        return Err(io::Error::other("a file that is not a socket is there"));
    }
    match knock(path) {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(error),
        _ => Err(ErrorKind::AddrInUse.into()),
    }
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    // It also bounds the wait for room in the backlog.
    socket.set_write_timeout(Some(5 * WRITE_PATIENCE))?;
    socket.connect(&address_of(path)?)?;
    Ok(OwnedFd::from(socket).into())
}

/// Ends a connection, and wakes the threads that are reading or writing it.
pub fn hang_up(stream: &Stream) {
    // It fails only if the other end has hung up first.
    let _ = stream.shutdown(Shutdown::Both);
}

pub fn default_path() -> io::Result<PathBuf> {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|folder| folder.is_dir());
    Ok(runtime.map_or_else(private_folder, Ok)?.join("cuewire.sock"))
}

/// In a shared temporary folder another user could have made it first, so its owner is checked.
fn private_folder() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("cuewire-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let metadata = fs::symlink_metadata(&folder)?;
    if !metadata.is_dir() || metadata.uid() != user || metadata.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not a private folder of this user", folder.display())));
    }
    Ok(folder)
}
