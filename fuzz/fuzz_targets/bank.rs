#![no_main]

use cuewire_fuzz::targets::bank::TARGET;

libfuzzer_sys::fuzz_target!(init: cuewire_fuzz::prepare(&TARGET), |input: &[u8]| cuewire_fuzz::run(&TARGET, input));
