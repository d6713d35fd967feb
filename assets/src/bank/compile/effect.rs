//! A bus's effects: their curves, side chains and impulses.

use std::ops::RangeInclusive;

use cuewire_model::bank::{BusInsert, Effect, EffectCurve, NodeKind};

use super::Compiler;
use super::curve::{checked_points, in_octaves};
use crate::bank::format;
use crate::problem::either;
use crate::{Place, Schema};

pub(super) fn insert<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a format::BusEffect,
    place: Place<'a>,
) -> Option<BusInsert> {
    let mut insert =
        BusInsert { effect: written.effect.clone(), curves: Vec::new(), side_chain: None, impulse: None };
    for (index, curve) in written.curves.iter().enumerate() {
        add_curves(compiler, &mut insert, curve, place, place.get("curves").at(index));
    }
    for (key, _) in insert.effect.numbers().into_iter().filter(|(_, number)| number.is_nan()) {
        let is_news = !place.is_damaged() && written.curves.iter().all(|curve| !curve.keys.contains_key(key));
        let problem =
            place.error(format!("an item of `effects` has no `{key}`")).help(format!("add `{key} = …`"));
        is_news.then(|| compiler.resolver.report(problem));
    }
    match &written.effect {
        Effect::Compressor { side_chain: Some(bus), .. } => {
            insert.side_chain = Some(compiler.resolver.bus_named(bus, place.get("side_chain"))?);
        }
        Effect::Convolution { impulse, .. } => {
            let node = compiler.clip_node(impulse.into(), place.get("impulse"))?;
            if let NodeKind::Clip(clip) = compiler.bank.node(node).kind {
                compiler.impulses.push((clip, place.get("impulse")));
                insert.impulse = Some(clip);
            }
        }
        _ => {}
    }
    Some(insert)
}

fn add_curves(
    compiler: &mut Compiler<'_, '_>,
    insert: &mut BusInsert,
    written: &format::EffectCurve,
    effect: Place<'_>,
    place: Place<'_>,
) {
    let resolver = &mut compiler.resolver;
    let parameter = resolver.parameter_named(&written.by, place.get("by"));
    if written.keys.is_empty() && !place.is_damaged() {
        resolver
            .report(place.error("the curve sets nothing").help("add points, as `mix = [[0, 0], [1, 1]]`"));
    }
    let mut numbers = insert.effect.numbers();
    let keys: Vec<&str> = numbers.iter().map(|number| number.0).collect();
    for (key, points) in &written.keys {
        let at = place.get(key);
        let Some(index) = keys.iter().position(|known| known == key) else {
            let help = match keys.is_empty() {
                true => "the game sets its own effects".into(),
                false => format!("this effect has curves on {}", either(&keys)),
            };
            resolver.report(
                at.error(format!("no curve can set `{key}` here"))
                    .suggest(key, keys.iter().copied())
                    .help(help),
            );
            continue;
        };
        if insert.curves.iter().any(|curve| usize::from(curve.key) == index) {
            resolver.report(at.error(format!("two curves set `{key}`")).help("give each its own effect"));
        }
        let Some((points, parameter)) =
            checked_points(resolver, points, range_of(effect, key), at).zip(parameter)
        else {
            continue;
        };
        *numbers[index].1 = points.0[0][1];
        let is_frequency = key.ends_with("_hz");
        let points = if is_frequency { in_octaves(&points) } else { points };
        insert.curves.push(EffectCurve { parameter, key: index as u8, points, in_octaves: is_frequency });
    }
}

/// What the schema allows the key itself.
fn range_of(effect: Place<'_>, key: &str) -> RangeInclusive<f32> {
    let (schema, kind) = (Schema::of::<Effect>(), effect.get("type").to_json());
    let mut kinds = schema.alternatives(schema.json()).into_iter().flatten().map(|rule| &rule["properties"]);
    let rule = kinds.find(|keys| keys["type"]["const"] == kind).map(|keys| &keys[key]);
    let bound = |name: &str| Some(rule?[name].as_f64()? as f32);
    bound("minimum").unwrap_or(f32::MIN)..=bound("maximum").unwrap_or(f32::MAX)
}
