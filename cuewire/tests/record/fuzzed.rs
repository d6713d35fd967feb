//! The fuzz targets on their seeds, so that they go on building and reaching past their parsers.

#[path = "../../../fuzz/src/targets/mod.rs"]
pub mod targets;

use targets::Target;

/// All but `refused` of its seeds must be taken.
fn try_seeds(target: &Target, refused: usize) {
    let seeds = (target.seeds)();
    let failed: Vec<_> = (0..seeds.len()).filter(|&number| !(target.run)(&seeds[number])).collect();
    assert!(failed.len() <= refused, "{} refuses its seeds {failed:?}", target.name);
}

#[test]
fn handshake() {
    // Those in which only one end has the key, or the exchange is made up.
    try_seeds(&targets::handshake::TARGET, 7);
}

#[test]
fn session() {
    try_seeds(&targets::session::TARGET, 0);
}

#[test]
fn osc() {
    try_seeds(&targets::osc::TARGET, 0);
}

#[test]
fn bank() {
    // The manual's loop points lie outside the target's short sound.
    try_seeds(&targets::bank::TARGET, 1);
}

#[test]
fn scene() {
    try_seeds(&targets::scene::TARGET, 0);
}

#[test]
fn sound() {
    try_seeds(&targets::sound::TARGET, 0);
}

#[test]
fn recording() {
    try_seeds(&targets::recording::TARGET, 0);
}

#[test]
fn voice() {
    try_seeds(&targets::voice::TARGET, 0);
}

#[test]
fn migration() {
    try_seeds(&targets::migration::TARGET, 0);
}

#[test]
fn pack() {
    try_seeds(&targets::pack::TARGET, 0);
}

#[test]
fn compiled() {
    try_seeds(&targets::compiled::TARGET, 0);
}

#[test]
#[cfg(feature = "geometry")]
fn mesh() {
    try_seeds(&targets::mesh::TARGET, 0);
}

#[test]
#[cfg(feature = "sofa")]
fn sofa() {
    try_seeds(&targets::sofa::TARGET, 0);
}

#[test]
fn the_osc_server_outlives_a_rollback_to_a_tick_that_is_still_ahead() {
    for [first, back_to, again, confirmed] in
        [[i64::MAX, 1 << 30, 65_536, i64::MAX], [0, 1000, 2, 2], [2, 4, 2, 2]]
    {
        let lines = format!(
            "\x02/post door tick {first} to all\n/roll_back {back_to}\n/post step tick {again}\n\
             /confirm_tick {confirmed}\n/post hum reply_id 1"
        );
        // Each thread has a server of its own, and only the last line asks for a reply.
        assert!(std::thread::spawn(move || (targets::osc::TARGET.run)(lines.as_bytes())).join().unwrap());
    }
}
