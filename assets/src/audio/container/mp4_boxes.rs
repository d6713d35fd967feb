//! The nested boxes of an MP4 file.

use crate::audio::Fault;
use crate::audio::bytes::{Bytes, big};

/// The content of a box, which lies inside its parent and the file.
#[derive(Clone, Copy)]
pub(super) struct Mp4Box {
    pub kind: [u8; 4],
    /// Where its header starts.
    pub header: u64,
    pub start: u64,
    pub end: u64,
}

impl Mp4Box {
    pub fn whole_file(file: &Bytes, start: u64) -> Self {
        Self { kind: [0; 4], header: start, start, end: file.len() }
    }

    /// The same box without the fields that come before its children.
    pub fn skip(self, bytes: u64) -> Self {
        Self { start: self.end.min(self.start + bytes), ..self }
    }

    /// The children of one kind.
    pub fn all(self, file: &mut Bytes, kind: &[u8; 4]) -> Result<Vec<Self>, Fault> {
        let (mut found, mut rest) = (Vec::new(), self);
        while let Some(child) = rest.first_child(file)? {
            if &child.kind == kind {
                found.push(child);
            }
            rest.start = child.end;
        }
        Ok(found)
    }

    pub fn first_child(self, file: &mut Bytes) -> Result<Option<Self>, Fault> {
        let header: [u8; 16] = file.array(self.start)?;
        let (header_len, len) = match big(&header, 0, 4) {
            0 => (8, u64::MAX),
            1 => (16, big(&header, 8, 8)),
            len => (8, len),
        };
        let (start, end) = (self.start + header_len, self.start.saturating_add(len).min(self.end));
        let kind = [header[4], header[5], header[6], header[7]];
        Ok((start <= end && kind != [0; 4]).then_some(Self { kind, header: self.start, start, end }))
    }

    /// The first descendant along a path such as `"mdia/minf"`.
    pub fn find(self, file: &mut Bytes, path: &str) -> Result<Option<Self>, Fault> {
        let mut inside = self;
        for kind in path.split('/') {
            inside = loop {
                match inside.first_child(file)? {
                    Some(child) if child.kind == kind.as_bytes() => break child,
                    Some(child) => inside.start = child.end,
                    None => return Ok(None),
                }
            };
        }
        Ok(Some(inside))
    }

    pub fn content(self, file: &mut Bytes) -> Result<Vec<u8>, Fault> {
        file.table(self.start, self.end - self.start)
    }

    /// The content of a descendant; empty if there is none.
    pub fn read(self, file: &mut Bytes, path: &str) -> Result<Vec<u8>, Fault> {
        self.find(file, path)?.map_or(Ok(Vec::new()), |found| found.content(file))
    }
}

/// The 32-bit field that follows a box's two dates, whose width depends on its version.
pub(super) fn field_after_dates(content: &[u8]) -> u64 {
    big(content, if big(content, 0, 1) == 1 { 20 } else { 12 }, 4)
}
