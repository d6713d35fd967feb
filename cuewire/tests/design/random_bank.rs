//! Seeded banks that nest every kind of container.

use cuewire::{Bank, BankBuilder};

use crate::support::{bank_builder, sine};

/// How many events a random bank has: `e0`, `e1` and so on.
pub const EVENTS: u64 = 4;

/// A small linear congruential generator, apart from the engine's own.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

fn sound(dice: &mut Random, depth: u32) -> String {
    let kind = if depth == 0 { 0 } else { dice.below(9) };
    let [one, two] = [(); 2].map(|()| if kind == 0 { String::new() } else { sound(dice, depth - 1) });
    let body = match kind {
        0 => format!("play = '{}'", dice.one_of(&["low", "mid", "high"])),
        1 => format!("random = [{{{one}}}, {{{two}}}, 'mid'], avoid_repeat = {}", dice.below(2)),
        2 => format!("shuffle = [{{{one}}}, {{{two}}}, 'low']"),
        3 | 4 => format!(
            "sequence = [{{{one}}}, {{{two}}}], continuous = true, order = '{}'{}",
            dice.one_of(&["forward", "reverse", "ping_pong", "random"]),
            dice.one_of(&["", "", ", delay = 0.013", ", crossfade = 0.017"]),
        ),
        5 => format!("layers = [{{{one}}}, {{{two}}}]"),
        6 => format!("repeat = {{{one}}}, rate_hz = {}, count = 5", 9 + dice.below(30)),
        7 => format!("by = 'p', blend = [{{ at = 0, {one} }}, {{ at = 1, {two} }}]"),
        _ => format!(
            "by = 's', switch = {{ one = {{{one}}}, two = {{{two}}} }}, on_change = '{}'",
            dice.one_of(&["next_post", "crossfade", "restart"])
        ),
    };
    let settings = [
        "",
        "",
        ", vary_cents = 300, vary_db = 3",
        ", vary_offset = 0.02",
        ", low_pass_hz = 3000",
        ", loop = true",
        ", curves = [{ by = 'p', pitch_cents = [[0, -200], [1, 500]], volume_db = [[0, -6], [1, 0]] }]",
    ];
    format!("{body}{}", dice.one_of(&settings))
}

/// The bank for a seed, and its text. `limits` adds what makes one play depend on another.
pub fn random_bank(seed: u64, limits: bool) -> (Bank, String) {
    let text = random_text(seed, limits);
    (with_clips(bank_builder(&text)).build().unwrap_or_else(|error| panic!("{error}\n{text}")), text)
}

pub fn random_text(seed: u64, limits: bool) -> String {
    let dice = &mut Random(seed);
    let mut text =
        "buses.sfx = {}\nparameters.p = { default = 0.4, rise = 0.05 }\nswitches.s.values = ['one', 'two']\n"
            .to_owned();
    for event in 0..EVENTS {
        let mut keys = dice.one_of(&["", ", range = [1, 30]", ", bus = 'sfx', quality = 'fast'"]).to_owned();
        let mut actions = format!(
            "{{ play = {{{}}} }}, {{ play = {{{}}}, delay = 0.07, fade = 0.03 }}",
            sound(dice, 3),
            sound(dice, 1)
        );
        if limits {
            keys += dice.one_of(&[
                "",
                ", instances = 2",
                ", cooldown = 0.02",
                ", when_virtual = 'end'",
                ", release = 'low'",
                ", sync = 'locked'",
            ]);
            actions += dice.one_of(&[
                "",
                ", { stop = 'e0', fade = 0.05 }",
                ", { pause_bus = 'sfx' }",
                ", { set_switch = 's', value = 'two' }",
            ]);
        }
        text += &format!("events.e{event} = {{ actions = [{actions}]{keys} }}\n");
    }
    text
}

/// Adds the clips that such a text plays.
pub fn with_clips(bank: BankBuilder) -> BankBuilder {
    let clips = [("low", 44_100, 220.0, 3001), ("mid", 48_000, 1000.0, 1777), ("high", 22_050, 3000.0, 523)];
    clips
        .iter()
        .fold(bank, |bank, &(name, rate, hz, frames)| bank.clip(name, rate, 1, &sine(hz, 0.1, frames)))
}
