//! Long runs that fail on a leak, a drift or a stuck voice.

pub mod device;
mod memory;
mod phase;
mod process;
pub mod simulated;

use crate::Result;

/// Fails with the text of each check that does not hold.
fn judge<const N: usize>(checks: [(bool, String); N]) -> Result<()> {
    let faults: Vec<_> = checks.into_iter().filter(|check| !check.0).map(|check| check.1).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ").into()) }
}
