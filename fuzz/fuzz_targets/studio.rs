#![no_main]

use cuewire_fuzz::targets::Target;
use cuewire_fuzz::{Caught, prepare, run, studio};

const TARGET: Target = Target { name: "studio", run: studio::run, seeds: studio::seeds };

libfuzzer_sys::fuzz_target!(init: prepare(&TARGET, Caught::Nowhere), |input: &[u8]| run(&TARGET, input));
