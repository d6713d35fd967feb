//! The steps of an event.

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::bank::{Action, ActionKind, MAX_ACTIONS, NodeIndex, Selector, Selects};

use super::Compiler;
use super::bus::envelope;
use super::container::Body;
use crate::Place;
use crate::bank::format::{self, ActionKind as Written, Child, Scope, seconds_or};

fn is_local(scope: Option<Scope>) -> bool {
    scope == Some(Scope::Emitter)
}

pub(super) fn actions<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a [format::Action],
    fade_in: f32,
    place: Place<'a>,
) -> Vec<Action> {
    let mut actions = Vec::new();
    for (index, step) in written.iter().enumerate() {
        let delay = step.delay.map_or(0.0, |delay| delay.0);
        let kinds = action(compiler, &step.kind, fade_in, place.at(index));
        actions.extend(kinds.into_iter().flatten().map(|kind| Action { delay, kind }));
    }
    if actions.len() > MAX_ACTIONS {
        let problem = place.error(format!("there are {} actions, with each crossfade as two", actions.len()));
        compiler.resolver.report(problem.help(format!("the limit is {MAX_ACTIONS}")));
    }
    actions.sort_by(|a, b| a.delay.total_cmp(&b.delay));
    actions
}

fn action<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a Written,
    fade_in: f32,
    place: Place<'a>,
) -> Option<Vec<ActionKind>> {
    let stop = |aim, fade| ActionKind::Stop { aim, fade: seconds_or(fade, 0.0), equal_power: false };
    Some(vec![match written {
        Written::Play { play, fade, settings } => {
            let node = played(compiler, play, settings, "play", place)?;
            ActionKind::Play { node, fade: seconds_or(*fade, fade_in), equal_power: false }
        }
        Written::Crossfade { crossfade, from, from_bus, fade, scope, settings } => {
            let node = played(compiler, crossfade, settings, "crossfade", place);
            let aim = match (from, from_bus) {
                (Some(event), None) => at_event(compiler, event, *scope, place.get("from")),
                (None, Some(bus)) => at_bus(compiler, bus, *scope, place.get("from_bus")),
                _ if place.is_damaged() => None,
                _ => compiler.resolver.fail(
                    place
                        .error("a crossfade leaves one event or one bus")
                        .help("give it `from` or `from_bus`"),
                ),
            }?;
            let fade = seconds_or(*fade, 1.0);
            let play = ActionKind::Play { node: node?, fade, equal_power: true };
            return Some(vec![ActionKind::Stop { aim, fade, equal_power: true }, play]);
        }
        Written::Post { post } => ActionKind::Post(compiler.resolver.event_named(post, place.get("post"))?),
        Written::Stop { stop: event, fade, scope } => {
            stop(at_event(compiler, event, *scope, place.get("stop"))?, *fade)
        }
        Written::StopBus { stop_bus, fade, scope } => {
            stop(at_bus(compiler, stop_bus, *scope, place.get("stop_bus"))?, *fade)
        }
        Written::Pause { pause, scope } => {
            ActionKind::Pause(at_event(compiler, pause, *scope, place.get("pause"))?)
        }
        Written::PauseBus { pause_bus, scope } => {
            ActionKind::Pause(at_bus(compiler, pause_bus, *scope, place.get("pause_bus"))?)
        }
        Written::Resume { resume, scope } => {
            ActionKind::Resume(at_event(compiler, resume, *scope, place.get("resume"))?)
        }
        Written::ResumeBus { resume_bus, scope } => {
            ActionKind::Resume(at_bus(compiler, resume_bus, *scope, place.get("resume_bus"))?)
        }
        Written::SetParameter { set_parameter, value, scope } => {
            let parameter = compiler.resolver.parameter_named(set_parameter, place.get("set_parameter"))?;
            ActionKind::SetParameter { parameter, value: value.0, on_emitter: is_local(*scope) }
        }
        Written::SetSwitch { set_switch, value, scope } => {
            let group = compiler.resolver.switch_named(set_switch, place.get("set_switch"))?;
            if group == Id::PERSPECTIVE {
                let problem = place.error("`perspective` follows from who posts, and no action sets it");
                return compiler.resolver.fail(problem.help("declare a switch of your own"));
            }
            let value = compiler.switch_value(group, value, place.get("value"))?;
            ActionKind::SetSwitch { group, value, on_emitter: is_local(*scope) }
        }
        Written::SetState { set_state, value } => {
            let group = compiler.resolver.state_group_named(set_state, place.get("set_state"))?;
            ActionKind::SetState { group, state: compiler.state_value(group, value, place.get("value"))? }
        }
        Written::Duck { duck, shape } => ActionKind::Duck {
            bus: compiler.resolver.bus_named(duck, place.get("duck"))?,
            depth: Decibels(shape.volume_db.0),
            envelope: envelope(shape, 1.0),
        },
    }])
}

fn played<'a>(
    compiler: &mut Compiler<'a, '_>,
    child: &'a Child,
    settings: &'a format::Settings,
    key: &str,
    place: Place<'a>,
) -> Option<NodeIndex> {
    let id = compiler.next_id();
    let body = compiler.child(child, place.get(key)).map(Body::One);
    compiler.with_settings(id, body, settings, false, place)
}

fn at_event(
    compiler: &mut Compiler<'_, '_>,
    name: &str,
    scope: Option<Scope>,
    place: Place<'_>,
) -> Option<Selector> {
    Some(Selector {
        at: Selects::Event(compiler.resolver.event_named(name, place)?),
        this_emitter: is_local(scope),
    })
}

fn at_bus(
    compiler: &mut Compiler<'_, '_>,
    name: &str,
    scope: Option<Scope>,
    place: Place<'_>,
) -> Option<Selector> {
    Some(Selector {
        at: Selects::Bus(compiler.resolver.bus_named(name, place)?),
        this_emitter: is_local(scope),
    })
}
