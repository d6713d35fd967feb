//! A player with no mixer that works through the log behind the live one.

use cuewire_dsp::{CELL, Frame};
use cuewire_voices::player::{Outlets, Player};

use super::log::{Link, Log};

/// What a cell costs beside its plays and commands, in units of one voice for one cell.
const WORK_OF_A_CELL: u32 = 4;

/// A slot that the live player took a new bank in, just before a cell.
pub(super) type Adoption = (Frame, u8);

pub(super) struct TrailingPlayer {
    player: Player,
    /// The last entry that it has taken, unless that has left the log.
    taken: Option<Link>,
    is_active: bool,
}

impl TrailingPlayer {
    /// An idle one, with the memory of this player.
    pub fn new(player: Player) -> Self {
        Self { player, taken: None, is_active: false }
    }

    /// None while it is idle.
    pub fn player(&self) -> Option<&Player> {
        self.is_active.then_some(&self.player)
    }

    /// The next cell that it runs; none while it is idle.
    pub fn cell(&self) -> Option<Frame> {
        self.player().map(Player::cell)
    }

    /// Goes on from where a player stands, whose last entry was `taken`.
    pub fn start(&mut self, player: &Player, taken: Option<Link>) {
        self.player.copy_from(player);
        (self.taken, self.is_active) = (taken, true);
    }

    pub fn start_from(&mut self, other: &Self) {
        self.start(&other.player, other.taken);
    }

    pub fn stop(&mut self) {
        self.is_active = false;
    }

    /// Makes it idle, and lends its state for the live player to take over.
    pub fn finish(&mut self) -> &mut Player {
        self.stop();
        &mut self.player
    }

    /// Call it before the cells ahead of this one leave the log. One that has not got beyond it has no more use.
    pub fn let_go_before(&mut self, cell: Frame, log: &Log) {
        self.is_active &= self.player.cell() >= cell;
        self.taken = self.taken.filter(|&taken| self.is_active && log.get(taken).cell >= cell);
    }

    /// Runs one cell, and tells how much work that was.
    pub fn run(&mut self, log: &Log, adoptions: &[Adoption], out: &mut Outlets<'_>) -> u32 {
        let (player, mut work) = (&mut self.player, WORK_OF_A_CELL);
        let cell = player.cell();
        for &(_, slot) in adoptions.iter().filter(|adoption| adoption.0 == cell) {
            player.adopt_bank(slot, out.banks);
        }
        player.begin_cell(out);
        for (link, entry) in log.after(self.taken).take_while(|(_, entry)| entry.cell <= cell) {
            player.take(&entry.timed, out);
            (self.taken, work) = (Some(link), work + 1);
        }
        player.end_cell(out);
        let counts = player.counts();
        if player.is_stuck() {
            u32::MAX
        } else {
            work + counts.voices + counts.virtual_plays.min(CELL as u32)
        }
    }
}
