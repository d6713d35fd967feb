//! Which instruction set the mixer uses.

use cuewire_dsp::mix::Simd;

use crate::{Error, Result};

const SIMD_VARIABLE: &str = "CUEWIRE_SIMD";

/// The one of this name, or else the one that the environment names, or else the best.
pub(crate) fn choose(name: Option<&str>) -> Result<Simd> {
    if let Some(name) = name {
        return name.parse().map_err(Error::setup);
    }
    let Some(name) = std::env::var_os(SIMD_VARIABLE).filter(|name| !name.is_empty()) else {
        return Ok(Simd::best());
    };
    name.to_string_lossy().parse().map_err(|cause| Error::setup(format_args!("{SIMD_VARIABLE}: {cause}")))
}
