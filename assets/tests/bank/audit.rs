//! The check of a bank that was read ready-made, as from a pack.

use cuewire_assets::bank::{BankInputs, build, keeps_the_rules};
use cuewire_model::Id;
use cuewire_model::bank::{ActionKind, Bank, NodeKind, Order};

const KIT: &str = include_str!("../../../cuewire/tests/engine/version_1/kit.toml");

fn compiled(text: &str) -> Bank {
    let roots = vec![("bank.toml".into(), Some(text.as_bytes().into()))];
    let built =
        build(&BankInputs { roots, with_audio: false, ..BankInputs::default() }, None, false, &|_, _| {});
    Bank::clone(&built.unwrap_or_else(|problems| panic!("{problems}")).bank)
}

#[test]
fn what_the_compiler_makes_keeps_the_rules() {
    let examples = [
        KIT,
        include_str!("../../../cli/src/commands/demo/bank.toml"),
        include_str!("../../../examples/game-mix/bank.toml"),
        include_str!("../../../examples/score/bank.toml"),
    ];
    for text in examples {
        assert!(keeps_the_rules(&compiled(text)), "{text}");
    }
}

fn change_sounds(bank: &mut Bank, change: fn(&mut NodeKind)) {
    bank.nodes.iter_mut().for_each(|node| change(&mut node.kind));
}

#[test]
fn a_forged_bank_does_not() {
    let forgeries: [fn(&mut Bank); 9] = [
        |bank| bank.nodes[0].settings.volume.0 = f32::NAN,
        |bank| bank.events.update(|event| event.endless = !event.endless),
        |bank| bank.events.update(|event| event.bus = Id::of("gone")),
        |bank| bank.events.update(|event| event.actions[0].kind = ActionKind::Post(event.id)),
        |bank| bank.buses.update(|bus| bus.parent = bus.parent.and(Some(bus.id))),
        |bank| bank.buses.update(|bus| bus.effects.iter_mut().for_each(|insert| insert.impulse = None)),
        |bank| bank.parameters.update(|parameter| parameter.range.reverse()),
        |bank| {
            change_sounds(bank, |kind| {
                if let NodeKind::Segment(segment) = kind {
                    segment.beats_per_bar = 0;
                }
            })
        },
        |bank| {
            change_sounds(bank, |kind| {
                if let NodeKind::Pick(pick) = kind {
                    pick.order = Order::Random { weights: vec![0], avoid_repeat: 0 };
                }
            })
        },
    ];
    let honest = compiled(KIT);
    for (number, forge) in forgeries.into_iter().enumerate() {
        let mut bank = honest.clone();
        forge(&mut bank);
        assert!(!keeps_the_rules(&bank), "forgery {number}");
    }
}
