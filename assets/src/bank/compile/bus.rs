//! Buses, put in an order in which each comes after those that it feeds.

use std::collections::VecDeque;

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Bus, Curve, Ducking, Envelope, Input, Target};
use rustc_hash::FxHashMap;

use super::curve::curves;
use super::resolver::Resolver;
use super::{Compiler, effect};
use crate::Place;
use crate::bank::format::{self, seconds_or};

/// The master of a bank that says nothing about it.
pub(in crate::bank) fn plain_master() -> Bus {
    Bus {
        name: "master".into(),
        id: Id::MASTER,
        parent: None,
        volume: Decibels(0.0),
        mute: false,
        voices: None,
        effects: Vec::new(),
        sends: Vec::new(),
        ducked_by: Vec::new(),
        ducked_over: Vec::new(),
        curves: Vec::new(),
    }
}

pub(super) fn envelope(duck: &format::Duck, default_hold: f32) -> Envelope {
    Envelope {
        attack: seconds_or(duck.attack, 0.05),
        hold: seconds_or(duck.hold, default_hold),
        release: seconds_or(duck.release, 0.5),
    }
}

fn fed_by(bus: &Bus) -> impl Iterator<Item = Id> {
    bus.parent.into_iter().chain(super::shape::send_targets(&bus.sends, &bus.curves))
}

pub(super) fn buses(compiler: &mut Compiler<'_, '_>) {
    let mut buses = vec![plain_master()];
    for (name, defined) in &compiler.resolver.names().buses {
        let effects = defined.item.effects.iter().enumerate();
        let effects = effects
            .filter_map(|(index, it)| effect::insert(compiler, it, defined.place.get("effects").at(index)))
            .collect();
        let resolver = &mut compiler.resolver;
        let mut bus = Bus { effects, ..bus(resolver, name, defined.item, defined.place) };
        if bus.id != Id::MASTER {
            buses.push(bus);
            continue;
        }
        bus.parent = None;
        if *name != "master" || defined.item.parent.is_some() || fed_by(&bus).next().is_some() {
            let problem = defined.place.error("the master feeds only the output");
            resolver.report(problem.help("remove its `parent` and its sends"));
        } else {
            buses[0] = bus;
        }
    }
    add_in_order(&mut compiler.resolver, &buses, &mut compiler.bank);
    warn_of_self_ducking(&mut compiler.resolver, &compiler.bank);
}

/// Whether the nearest bus that says so drops what is posted in a pause.
pub(super) fn drops_when_paused(compiler: &Compiler<'_, '_>, bus: Id) -> bool {
    let (buses, names) = (&compiler.bank.buses, compiler.resolver.names());
    let mut above = std::iter::successors(buses.get(bus), |bus| buses.get(bus.parent?));
    above.find_map(|bus| names.buses.get(bus.name.as_str())?.item.when_paused)
        == Some(format::WhenPaused::Drop)
}

fn add_in_order(resolver: &mut Resolver<'_, '_>, buses: &[Bus], bank: &mut Bank) {
    let index_of: FxHashMap<Id, usize> =
        buses.iter().enumerate().map(|(index, bus)| (bus.id, index)).collect();
    let mut fed: Vec<Vec<usize>> =
        buses.iter().map(|bus| fed_by(bus).map(|it| index_of[&it]).collect()).collect();
    for (index, bus) in buses.iter().enumerate() {
        bus.effects
            .iter()
            .filter_map(|effect| effect.side_chain)
            .for_each(|source| fed[index_of[&source]].push(index));
    }
    let mut waits: Vec<usize> = fed.iter().map(Vec::len).collect();
    let mut feeders = vec![Vec::new(); buses.len()];
    for (index, targets) in fed.iter().enumerate() {
        targets.iter().for_each(|&target| feeders[target].push(index));
    }
    let mut ready = VecDeque::from_iter((waits[0] == 0).then_some(0));
    while let Some(index) = ready.pop_front() {
        bank.buses.push(buses[index].id, buses[index].clone());
        for &feeder in &feeders[index] {
            waits[feeder] -= 1;
            ready.extend((waits[feeder] == 0).then_some(feeder));
        }
    }

    // A bus that still waits feeds another that does, so following them comes round to a cycle.
    let mut walked = vec![false; buses.len()];
    for start in (0..buses.len()).filter(|&index| waits[index] > 0) {
        let (mut path, mut next) = (Vec::new(), Some(start));
        while let Some(index) = next.filter(|&index| !std::mem::replace(&mut walked[index], true)) {
            path.push(index);
            next = fed[index].iter().copied().find(|&target| waits[target] > 0);
        }
        if let Some(from) = path.iter().position(|&index| Some(index) == next) {
            let cycle: Vec<&str> =
                path[from..].iter().chain(&next).map(|&at| buses[at].name.as_str()).collect();
            let Some(defined) = cycle.iter().find_map(|name| resolver.names().buses.get(name)) else {
                continue;
            };
            let problem = defined.place.error(format!("buses form a cycle: {}", cycle.join(" → ")));
            resolver.report(problem.help("change a `parent`, or remove a send or a `side_chain`"));
        }
    }
}

fn warn_of_self_ducking(resolver: &mut Resolver<'_, '_>, bank: &Bank) {
    let (buses, names) = (&bank.buses, resolver.names());
    for (bus, defined) in buses.iter().filter_map(|bus| Some((bus, names.buses.get(bus.name.as_str())?))) {
        let above = || std::iter::successors(Some(bus), |bus| buses.get(bus.parent?));
        if let Some(index) =
            defined.item.ducked_by.iter().position(|duck| above().any(|bus| bus.name == duck.bus))
        {
            let message = format!("`{}` is ducked by its own sound", bus.name);
            let problem = defined.place.get("ducked_by").at(index).warning(message);
            resolver.report(problem.help("name a bus that it is not under"));
        }
    }
}

fn bus(resolver: &mut Resolver<'_, '_>, name: &str, written: &format::Bus, place: Place<'_>) -> Bus {
    let parent = written.parent.as_ref().and_then(|parent| resolver.bus_named(parent, place.get("parent")));
    let (mut ducked_by, mut ducked_over) = (Vec::new(), Vec::new());
    for (index, duck) in written.ducked_by.iter().enumerate() {
        let Some(bus) = resolver.bus_named(&duck.bus, place.get("ducked_by").at(index).get("bus")) else {
            continue;
        };
        let ducking =
            Ducking { bus, depth: Decibels(duck.shape.volume_db.0), envelope: envelope(&duck.shape, 0.0) };
        match duck.threshold_db {
            Some(threshold) => ducked_over.push((ducking, Decibels(threshold.0))),
            None => ducked_by.push(ducking),
        }
    }
    let curves = (written.curves.iter().enumerate())
        .flat_map(|(index, curve)| bus_curves(resolver, curve, place.get("curves").at(index)))
        .collect();
    Bus {
        name: name.into(),
        id: Id::of(name),
        parent: Some(parent.unwrap_or(Id::MASTER)),
        volume: Decibels(written.volume_db.map_or(0.0, |level| level.0)),
        mute: written.mute,
        voices: written.voices,
        effects: Vec::new(),
        sends: resolver.bus_levels(&written.sends_db, place.get("sends_db")),
        ducked_by,
        ducked_over,
        curves,
    }
}

fn bus_curves(resolver: &mut Resolver<'_, '_>, written: &format::BusCurve, place: Place<'_>) -> Vec<Curve> {
    let input = match written.by.as_str() {
        "distance" => {
            resolver.fail(place.error("a bus has no distance").help("put the curve on an event or a sound"))
        }
        name => resolver.parameter_named(name, place.get("by")).map(Input::Parameter),
    };
    curves(resolver, input, &[("volume_db", Target::Volume, &written.volume_db)], &written.sends_db, place)
}
