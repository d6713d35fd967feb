//! The records of a standby copy, with which their holder then becomes the host, and serves others.

use cuewire_net_bridge::wire::{Down, Optional, Record};

use super::game::{self, BANK};
use super::world::{
    self, FROM_CY, IS_DEDICATED, IS_VERSION_2, MIGRATES, SERVERS_GAME, TO_CLIENT, WAIT, World,
};
use super::{Target, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "migration", run, seeds };

/// Packets before the first with this byte are records, whose byte is their number. The rest are as in `session`.
const NO_MORE_RECORDS: u8 = 0xff;

fn run(input: &[u8]) -> bool {
    let Some((&flags, input)) = input.split_first() else { return false };
    let (mut parts, mut copy, mut is_readable) = (packets::split(input), Vec::new(), false);
    for (number, record) in parts.by_ref().take_while(|part| part.0 != NO_MORE_RECORDS) {
        is_readable |= Record::from_bytes(record).is_ok();
        let message = Down::Optional(Optional::Standby(number.into(), record.into()));
        copy.extend(packets::holding(&message, &world::bounds()));
    }
    if !is_readable {
        return false;
    }
    let world =
        World::new(flags | IS_VERSION_2 | IS_DEDICATED).act(TO_CLIENT, &copy).act(MIGRATES | WAIT, &[]);
    parts.fold(world, |world, (action, packet)| world.act(action, packet)).finish()
}

fn seed(flags: u8, records: impl Iterator<Item = Vec<u8>>, event: &str) -> Vec<u8> {
    let later = [
        (NO_MORE_RECORDS, Vec::new()),
        (FROM_CY, packets::about(event, packets::fixture("loop again for all but one"))),
        (SERVERS_GAME | (2 * WAIT), game::cues_with(&["mood", "stop_bus"])),
    ];
    packets::join(flags, (1..).zip(records).chain(later))
}

fn seeds() -> Vec<Vec<u8>> {
    let fixtures = || packets::fixtures().filter(|fixture| fixture.name.starts_with("record of"));
    // After the message's tag and length, and the record's number and length.
    let about = |event| fixtures().map(move |fixture| packets::about(event, fixture.bytes[4..].into()));
    let mut seeds: Vec<_> =
        (0..).zip(BANK.events()).map(|(number, event)| seed(number % 4, about(event), event)).collect();
    let games: [&[&str]; 3] = [
        &["tempo", "lasting"],
        &["score", "mood", "parameter", "state", "pause_bus"],
        &["hum", "publish", "owner", "hide", "add_to_group", "silence_peer", "volume", "pitch"],
    ];
    for (flags, words) in [0, world::IS_SETTLED, 1].into_iter().zip(games) {
        let messages = World::new(IS_VERSION_2).overhear(&game::cues_with(words), 40).into_iter();
        let records = messages.filter_map(|message| match message {
            Down::Optional(Optional::Standby(_, record)) => Some(record),
            _ => None,
        });
        seeds.push(seed(flags, records, "hum"));
    }
    seeds
}
