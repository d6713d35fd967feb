#![no_main]

use cuewire_fuzz::targets::session::TARGET;
use cuewire_fuzz::{Caught, prepare, run};

libfuzzer_sys::fuzz_target!(init: prepare(&TARGET, Caught::InDependencies), |input: &[u8]| run(&TARGET, input));
