//! The compiled bank in a pack, with its checksum put right, opened and then played.

use std::sync::LazyLock;

use cuewire::Bank;
use cuewire_assets::bank::{BankInputs, open_precompiled};

use super::game::{self, BANK_TEXT};
use super::pack::{self, Bare};
use super::{Target, bank};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "compiled", run, seeds };

/// An input's first byte picks the pack that the rest goes into.
static PACKS: LazyLock<[Bare; 6]> = LazyLock::new(|| {
    let others = bank::EVERY_OTHER_KEY.replace("clips.own.from_game = true", "").replace(", \"own\"", "");
    [BANK_TEXT, bank::KIT, bank::EVERY_ACTION, bank::PLAYLIST, &others, pack::EVERY_STORAGE]
        .map(|text| pack::packed(text, true))
});

fn run(input: &[u8]) -> bool {
    let Some((&number, input)) = input.split_first() else { return false };
    let mut bare = PACKS[usize::from(number) % PACKS.len()].clone();
    *bare.parts.last_mut().unwrap() = input.into();
    let inputs = BankInputs {
        roots: vec![("game.cwb".into(), Some(bare.sealed(true).into()))],
        ..BankInputs::default()
    };
    // With none, the pack's text would be compiled in its place.
    let Ok(Some(built)) = open_precompiled(&inputs).map_err(game::assert_printable) else { return false };
    bank::play(&Bank::from_built(built));
    true
}

fn seeds() -> Vec<Vec<u8>> {
    (0..).zip(&*PACKS).map(|(number, bare)| [&[number], &bare.parts.last().unwrap()[..]].concat()).collect()
}
