//! The player, saved whole. A checkpoint only speeds a seek up: one that cannot be used is passed over.

use std::sync::Arc;

use arrayvec::ArrayVec;
use cuewire_audio_core::{Setup, SilentRenderer};
use cuewire_dsp::Frame;
use cuewire_model::Capacities;
use cuewire_model::bank::Bank;
use cuewire_model::record::Field;
use cuewire_voices::player::{BANK_SLOTS, Banks, Player};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;

/// The quickest level; pools are mostly zeros and repeats.
const COMPRESSION: u8 = 1;

/// Each slot in use, with its bank's hash.
type Slots = ArrayVec<(u8, u64), BANK_SLOTS>;

/// More than a player with these capacities can take.
fn largest(capacities: &Capacities) -> usize {
    let Capacities { plays, scheduled, nodes, emitters, buses, values, rooms, position_sets, .. } =
        *capacities;
    let items = [plays, plays, scheduled, scheduled, nodes, emitters, buses, values, rooms, position_sets];
    ((1 << 20) + 512 * items.iter().map(|&count| count as usize).sum::<usize>()).min(1 << 27)
}

pub(super) fn write(silent: &SilentRenderer, capacities: &Capacities, out: &mut Vec<u8>) {
    let player = silent.player();
    Player::LAYOUT.to_owned().write(out);
    let slots: Slots =
        silent.bank_slots().map(|slot| (slot, silent.banks().get(slot).content_hash)).collect();
    slots.write(out);
    let saved = (player, silent.saved_rollback());
    if let Some(bytes) = postcard::to_stdvec(&saved).ok().filter(|bytes| bytes.len() <= largest(capacities)) {
        out.extend(compress_to_vec(&bytes, COMPRESSION));
    }
}

/// Whether this build wrote it. The first few dozen bytes tell.
pub(super) fn is_ours(mut input: &[u8]) -> bool {
    String::read(&mut input).is_some_and(|layout| layout == Player::LAYOUT)
}

/// `bank_with` finds the bank that has a hash. The player is full of indices into it, so no other will do.
pub(super) fn read(
    mut input: &[u8],
    setup: &Setup,
    cell: Frame,
    bank_with: &mut dyn FnMut(u64) -> Option<Arc<Bank>>,
) -> Option<SilentRenderer> {
    String::read(&mut input).filter(|layout| layout == Player::LAYOUT)?;
    let slots = Slots::read(&mut input)?;
    let mut banks = Banks::new(&bank_with(slots.first()?.1)?);
    for &(slot, hash) in &slots {
        banks.replace(Some(slot).filter(|&slot| usize::from(slot) < BANK_SLOTS)?, bank_with(hash)?);
    }
    let bytes = decompress_to_vec_with_limit(input, largest(&setup.capacities)).ok()?;
    let (player, rollback): (Player, _) = postcard::from_bytes(&bytes).ok()?;
    SilentRenderer::restored(setup, player.restored(setup.rate, &setup.capacities, cell)?, banks)
        .with_rollback(rollback)
}
