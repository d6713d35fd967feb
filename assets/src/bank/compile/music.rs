//! An event's music: its cases, its transitions, and the stingers over it.

use cuewire_model::Id;
use cuewire_model::bank::{
    Action, ActionKind, Choice, Enter, Line, MAX_CHILDREN, Music, NodeIndex, NodeKind, Stinger, Transition,
};

use super::Compiler;
use crate::Place;
use crate::bank::format::{self, Child, Exit, seconds_or};

fn line(written: Exit) -> Line {
    match written {
        Exit::Now => Line::Now,
        Exit::Beat => Line::Beats(1.0),
        Exit::Bar => Line::Bar,
        Exit::Marker => Line::Marker,
        Exit::End => Line::End,
    }
}

/// The `music` of an event that has that key.
pub(super) fn container<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a format::Event,
    place: Place<'a>,
) -> Option<NodeIndex> {
    let (given, at) = (written.music.as_ref()?, place.get("music"));
    let by = match &written.container.by {
        Some(name) => compiler.group_named(name, place.get("by")),
        None if place.is_damaged() => None,
        None => compiler.resolver.fail(at.error("the `music` has no `by`").help("add `by = \"SWITCH\"`")),
    };
    let cases: Vec<_> = (given.iter())
        .map(|(value, child)| {
            let node = piece(compiler, child, at.get(value));
            Some((compiler.value_of(by.as_ref()?, value, at.get(value))?, node?))
        })
        .collect();
    let rules: Vec<_> = (written.transitions.iter().enumerate())
        .map(|(index, rule)| transition(compiler, rule, by.as_ref(), place.get("transitions").at(index)))
        .collect();
    let mut cases: Vec<_> = cases.into_iter().collect::<Option<_>>()?;
    cases.retain(|case| compiler.bank.node(case.1).kind.is_piece());
    if !(1..=MAX_CHILDREN).contains(&cases.len()) {
        let problem = at.error(format!("`music` has {} segments or playlists", cases.len()));
        let problem = problem.help(format!("give it from 1 to {MAX_CHILDREN}, as `music.VALUE = \"SOUND\"`"));
        return if at.is_damaged() { None } else { compiler.resolver.fail(problem) };
    }
    let music = Music { by: Some(by?), cases, transitions: rules.into_iter().collect::<Option<_>>()? };
    warn_of_idle_rules(compiler, &music, place.get("transitions"));
    let id = compiler.next_id();
    compiler.add_plain_node(id, NodeKind::Music(music), place)
}

/// A segment, a playlist or silence.
fn piece<'a>(compiler: &mut Compiler<'a, '_>, written: &'a Child, place: Place<'a>) -> Option<NodeIndex> {
    let node = compiler.child(written, place)?;
    match &compiler.bank.node(node).kind {
        NodeKind::Segment(_) | NodeKind::Playlist(_) | NodeKind::Silence => Some(node),
        _ => {
            let problem = place.error("this is neither a segment nor a list of segments");
            compiler.resolver.fail(problem.help("give its sound a `tempo` and `bars`"))
        }
    }
}

fn transition<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a format::Transition,
    by: Option<&Choice>,
    place: Place<'a>,
) -> Option<Transition> {
    let [from, to] = [(&written.from, "from"), (&written.to, "to")]
        .map(|(value, key)| value.as_ref().map(|value| compiler.value_of(by?, value, place.get(key))));
    let bridge = written.bridge.as_ref().map(|bridge| piece(compiler, bridge, place.get("bridge")));
    if bridge.flatten().is_some_and(|bridge| compiler.shape(bridge).is_endless(false)) {
        let problem = place.get("bridge").error("the bridge is endless, so it would lead nowhere");
        return compiler.resolver.fail(problem.help("remove its `loop`"));
    }
    if from == Some(None) || to == Some(None) || bridge == Some(None) {
        return None;
    }
    Some(Transition {
        from: from.flatten(),
        to: to.flatten(),
        exit: written.exit.map_or(Line::Bar, line),
        enter: match written.enter {
            None | Some(format::Enter::Start) => Enter::Start,
            Some(format::Enter::SameTime) => Enter::SameTime,
            Some(format::Enter::LastExit) => Enter::LastExit,
        },
        fade_out: seconds_or(written.fade_out, 0.0),
        fade_in: seconds_or(written.fade_in, 0.0),
        bridge: bridge.flatten().filter(|&bridge| compiler.bank.node(bridge).kind.is_piece()),
    })
}

fn warn_of_idle_rules(compiler: &mut Compiler<'_, '_>, music: &Music, place: Place<'_>) {
    let bank = &compiler.bank;
    let all: Vec<Id> = match music.by {
        Some(Choice::Switch(group)) => {
            bank.switches.get(group).iter().flat_map(|it| &it.values).map(|it| it.0).collect()
        }
        Some(Choice::State(group)) => bank
            .states
            .get(group)
            .iter()
            .flat_map(|it| &it.states)
            .map(|it| it.id)
            .chain([Id::default()])
            .collect(),
        _ => return,
    };
    // One value stands for all that nothing names.
    let is_named = |value: &Id| {
        music.child(*value).is_some()
            || music.transitions.iter().any(|rule| [rule.from, rule.to].contains(&Some(*value)))
    };
    let (mut values, others): (Vec<Id>, Vec<Id>) = all.into_iter().partition(is_named);
    values.extend(others.first());
    let mut is_used = vec![false; music.transitions.len()];
    for (from, source) in values.iter().map(|&from| (from, music.child(from))) {
        for &to in values.iter().filter(|&&to| music.child(to) != source) {
            music.rule(from, to).0.inspect(|&rule| is_used[usize::from(rule)] = true);
        }
    }
    for index in (0..is_used.len()).filter(|&index| !is_used[index] && !place.is_damaged()) {
        let problem = place.at(index).warning("this rule can never match");
        let help = "the first match counts, and nothing happens between values with the same music";
        compiler.resolver.report(problem.help(help));
    }
}

/// The event's music: its `music`, or else the first segment or playlist that it plays at once.
pub(super) fn of_event<'a>(
    compiler: &mut Compiler<'a, '_>,
    actions: &mut [Action],
    is_stinger: bool,
    place: Place<'a>,
) -> Option<NodeIndex> {
    for action in actions.iter_mut().take_while(|action| action.delay == 0.0) {
        let ActionKind::Play { node, .. } = &mut action.kind else { continue };
        match &compiler.bank.node(*node).kind {
            NodeKind::Music(_) => return Some(*node),
            kind if kind.is_piece() && !is_stinger => {
                let music = Music { by: None, cases: vec![(Id::default(), *node)], transitions: Vec::new() };
                *node = compiler.add_plain_node(Id::default(), NodeKind::Music(music), place)?;
                return Some(*node);
            }
            _ => {}
        }
    }
    None
}

pub(super) fn stinger(
    compiler: &mut Compiler<'_, '_>,
    written: &format::Stinger,
    place: Place<'_>,
) -> Option<Stinger> {
    let over = compiler.resolver.event_named(&written.over, place.get("over"))?;
    Some(Stinger { over, on: line(written.on.unwrap_or(Exit::Beat)) })
}

/// `places` has one for each of the bank's events.
pub(super) fn check_stingers(compiler: &mut Compiler<'_, '_>, places: &[Place<'_>]) {
    let events = &compiler.bank.events;
    for (event, place) in events.iter().zip(places) {
        let over = event.stinger.and_then(|stinger| events.get(stinger.over));
        // One with no action has a mistake of its own.
        if let Some(over) = over.filter(|over| over.music.is_none() && !over.actions.is_empty()) {
            let problem = place.get("stinger").error(format!("`{}` has no music to land on", over.name));
            compiler.resolver.report(problem.help("name an event that has `music`, or that plays a segment"));
        }
    }
}
