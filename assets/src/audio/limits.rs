//! Limits on sound files, far above real use.

use std::ops::RangeInclusive;

/// The largest file.
pub const FILE_BYTES: u64 = 64 << 30;
/// The most memory that one loaded clip may take. A stream has no such limit.
pub const DECODED_BYTES: u64 = 2 << 30;
/// The rates that a clip may have, in hertz.
pub const RATES: RangeInclusive<u32> = 1..=768_000;
/// The most markers read from one file.
pub const MARKERS: usize = 10_000;
/// The most parts, each with its own headers, that are read of one file.
pub const PARTS: usize = 1000;
/// The most that is read of one header, tag block or table, and the largest packet.
pub const TABLE_BYTES: u64 = 32 << 20;
