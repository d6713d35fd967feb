//! Messages after the handshake: from two admitted peers to a live server, and from a server to a live client.
//! In between, the games on both make calls of their own.

use super::Target;
use super::game::{self, BANK, CUES};
use super::packets::{self, UNRELIABLY, about};
use super::world::{
    self, CLIENTS_GAME, CY_RETURNS, FROM_BO, FROM_CY, IS_DEDICATED, IS_SETTLED, IS_VERSION_2, SERVERS_GAME,
    TO_CLIENT, WAIT, World,
};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "session", run, seeds };

fn run(input: &[u8]) -> bool {
    let Some((&flags, input)) = input.split_first() else { return false };
    packets::split(input)
        .fold(World::new(flags), |world, (action, packet)| world.act(action, packet))
        .finish()
}

/// A tempo, some posts, and an entity.
fn opening(game: u8) -> (u8, Vec<u8>) {
    (game | WAIT, (0..9).collect())
}

fn seeds() -> Vec<Vec<u8>> {
    let is_greeting =
        |name: &str| ["hello", "goodbye", "welcome", "farewell"].iter().any(|it| name.starts_with(it));
    let fixtures = packets::fixtures().filter(|fixture| !is_greeting(fixture.name));
    let (up, down): (Vec<_>, Vec<_>) = fixtures.partition(|fixture| fixture.is_from_client);
    let mut seeds = Vec::new();
    for (number, event) in (0..).zip(BANK.events()) {
        let flags = number | IS_VERSION_2;
        let with = |action| move |fixture: &packets::Fixture| (action, about(event, fixture.bytes.clone()));
        let claim = [(SERVERS_GAME, vec![0]), (FROM_CY, packets::fixture("claim"))];
        seeds.push(packets::join(flags, claim.into_iter().chain(up.iter().map(with(FROM_CY)))));
        let posts = down.iter().filter(|fixture| number % 4 == 0 || !fixture.name.contains("pick"));
        seeds.push(packets::join(
            (flags ^ IS_SETTLED) | IS_DEDICATED,
            [opening(CLIENTS_GAME)].into_iter().chain(posts.map(with(TO_CLIENT))),
        ));
    }
    for game in [SERVERS_GAME, CLIENTS_GAME] {
        let calls: Vec<u8> = (0..CUES.len() as u8 - 1).collect();
        let others = [(FROM_BO | UNRELIABLY, packets::fixture("repeated")), (CY_RETURNS, Vec::new())];
        seeds.push(packets::join(
            IS_SETTLED | IS_VERSION_2,
            calls.chunks(8).map(|calls| (game, calls.to_vec())).chain(others),
        ));
    }
    for (action, fixtures) in [(FROM_CY, up), (TO_CLIENT, down)] {
        seeds.extend(fixtures.into_iter().map(|fixture| {
            let flags = IS_DEDICATED | if fixture.version == 1 { 0 } else { IS_VERSION_2 };
            packets::join(flags, [opening(SERVERS_GAME), (action, fixture.bytes)])
        }));
    }
    seeds.push(music_under_way());
    seeds
}

/// What a peer that comes back is sent of a score, which no fixture has.
fn music_under_way() -> Vec<u8> {
    let world = World::new(IS_VERSION_2).act(SERVERS_GAME | (2 * WAIT), &game::cues_with(&["score"]));
    let mut world = world.act(SERVERS_GAME | (3 * WAIT), &game::cues_with(&["mood"]));
    world.bo_returns();
    let messages = world.overhear(&[], 3).into_iter().skip(1);
    let forged = messages.map(|message| (TO_CLIENT, packets::holding(&message, &world::bounds())));
    packets::join(IS_SETTLED | IS_VERSION_2 | IS_DEDICATED, forged)
}
