//! The studio's server, through HTTP on loopback.

mod attaching;
mod editing;
#[path = "../../../fuzz/src/studio.rs"]
mod fuzzed;
mod guards;
mod rig;

#[test]
fn the_fuzz_target_takes_its_seeds() {
    for seed in fuzzed::seeds() {
        assert!(fuzzed::run(&seed), "{}", String::from_utf8_lossy(&seed));
    }
}
