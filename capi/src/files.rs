//! The game's own source of files.

use std::ffi::{CString, c_char, c_void};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use cuewire::{FileSource, OpenFile};

use crate::bank::{CuewireBankBuilder, change};
use crate::border::{CuewireResult, User, call, read, required};

/// Opens the files that banks name, from an archive or from memory. Its callbacks come from loading and streaming
/// threads, several at once, and never from the audio thread, so they may block.
#[repr(C)]
pub struct CuewireFileSource {
    /// Its sizeof.
    pub struct_size: u32,
    /// Given to `open` and `release`.
    pub user: *mut c_void,
    /// Returns an open file and sets its size in bytes, or returns null if there is none. Paths have forward slashes.
    pub open: Option<extern "C" fn(user: *mut c_void, path: *const c_char, size: *mut u64) -> *mut c_void>,
    /// Copies `count` bytes from `offset`, all of which lie inside the file. False is a failure.
    pub read: Option<extern "C" fn(file: *mut c_void, offset: u64, bytes: *mut u8, count: usize) -> bool>,
    /// Closes a file. It may be null.
    pub close: Option<extern "C" fn(file: *mut c_void)>,
    /// Called once, when no bank needs the source any more. It may be null.
    pub release: Option<extern "C" fn(user: *mut c_void)>,
}

struct Source {
    user: Arc<User>,
    open: extern "C" fn(*mut c_void, *const c_char, *mut u64) -> *mut c_void,
    read: extern "C" fn(*mut c_void, u64, *mut u8, usize) -> bool,
    close: Option<extern "C" fn(*mut c_void)>,
}

struct File {
    /// Before `_source`, so that it is closed before that is released.
    file: User,
    _source: Arc<User>,
    read: extern "C" fn(*mut c_void, u64, *mut u8, usize) -> bool,
    size: u64,
    offset: u64,
}

impl FileSource for Source {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let path = CString::new(path.to_string_lossy().replace('\\', "/"))?;
        let mut size = 0;
        let file = (self.open)(self.user.pointer(), path.as_ptr(), &raw mut size);
        if file.is_null() {
            return Err(ErrorKind::NotFound.into());
        }
        let file = User::new(file, self.close);
        Ok(Box::new(File { file, _source: Arc::clone(&self.user), read: self.read, size, offset: 0 }))
    }
}

impl Read for File {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.size.saturating_sub(self.offset).min(bytes.len() as u64);
        if count > 0 && !(self.read)(self.file.pointer(), self.offset, bytes.as_mut_ptr(), count as usize) {
            return Err(io::Error::other("the game's file source failed to read it"));
        }
        self.offset += count;
        Ok(count as usize)
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.offset.checked_add_signed(step),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
        };
        self.offset = offset.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

/// Reads every file from `source` instead of the disk. If the call fails, the source is released at once.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_bank_builder_source(
    builder: *mut CuewireBankBuilder,
    source: *const CuewireFileSource,
) -> CuewireResult {
    call(|| {
        // SAFETY: the header's rules on pointers and structs.
        let given = unsafe { read(source, "source") }?;
        let source = Source {
            user: Arc::new(User::new(given.user, given.release)),
            open: required(given.open, "source->open")?,
            read: required(given.read, "source->read")?,
            close: given.close,
        };
        change(builder, |builder| builder.source(source))
    })
}
