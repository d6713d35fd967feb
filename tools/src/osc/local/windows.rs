//! Named pipes.

use std::io::{self, ErrorKind};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::{Path, PathBuf};

use interprocess::os::windows::named_pipe::pipe_mode::Bytes;
use interprocess::os::windows::named_pipe::{DuplexPipeStream, PipeListener, PipeListenerOptions};
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use windows_sys::Win32::System::IO::CancelIoEx;
use windows_sys::Win32::System::Pipes::DisconnectNamedPipe;

const PIPES: &str = r"\\.\pipe\";
const BUFFER_BYTES: u32 = 1 << 16;

pub type Stream = DuplexPipeStream<Bytes>;

pub struct Listener {
    listener: PipeListener<Bytes, Bytes>,
    path: PathBuf,
}

/// A plain name stands for the pipe of that name.
fn pipe_path(path: &Path) -> PathBuf {
    let name = path.to_string_lossy();
    format!("{PIPES}{}", name.strip_prefix(PIPES).unwrap_or(&name).replace('\\', "/")).into()
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let path = pipe_path(path);
        // Wine would let a second server share the name.
        if connect(&path).is_ok() {
            return Err(ErrorKind::AddrInUse.into());
        }
        let only_its_owner = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
        let created = PipeListenerOptions::new()
            .path(path.as_path())
            .security_descriptor(Some(only_its_owner))
            .input_buffer_size_hint(BUFFER_BYTES)
            .output_buffer_size_hint(BUFFER_BYTES)
            .create_duplex::<Bytes>();
        match created {
            Ok(listener) => Ok(Self { listener, path }),
            // This is how a second first instance of a pipe fails.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(ErrorKind::AddrInUse.into()),
            Err(error) => Err(error),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn accept(&self) -> io::Result<Stream> {
        self.listener.accept()
    }

    /// Wakes a thread that is in `accept`. The pipe goes with its last handle.
    pub fn close(&self) {
        let _ = connect(&self.path);
    }
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect_by_path(pipe_path(path).as_path())
}

/// Ends the reads and writes that other threads are waiting in, and on a server's end all later ones.
#[allow(unsafe_code)]
pub fn hang_up(stream: &Stream) {
    let handle = stream.as_handle().as_raw_handle();
    // SAFETY: the handle is open. Each call fails harmlessly: on a client's end, or with nothing under way.
    unsafe {
        DisconnectNamedPipe(handle);
        CancelIoEx(handle, std::ptr::null());
    }
}

pub fn default_path() -> io::Result<PathBuf> {
    Ok(format!("{PIPES}cuewire-{}", std::env::var("USERNAME").unwrap_or_default()).into())
}
