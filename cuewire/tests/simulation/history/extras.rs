//! What is added to a finished case: walls, headphones, talk, a kill-cam and a change of host.

use serde_json::{Value as Json, json};

use super::case::{Case, EACH, Kind, Plan, Trouble};
use super::draw::{Draw, hundredths, merged};
use super::script::SPAN;

pub fn add(draw: &Draw, plan: Plan, case: &mut Case) {
    let moment = || hundredths(plan.first_cue() + draw.number(0.0, SPAN));
    let by = |name: &str| if plan.kind == Kind::Session { json!({ "by": name }) } else { json!({}) };
    let (walls, has_walls) = (walls(draw, moment()), draw.chance(0.1));
    if has_walls && cfg!(feature = "geometry") {
        case.cues.extend(walls.into_iter().map(|cue| merged(cue, by(EACH))));
        for event in events(case).filter(|event| event.get("range").is_some()) {
            draw.sprinkle(event, 0.5, json!({ "radius": draw.number(0.2, 2.0) }));
        }
    }
    if case.setup["channels"] == 2 && draw.chance(0.3) {
        case.setup.as_object_mut().unwrap().remove("channels");
        case.setup["layout"] = json!("binaural");
        case.cues
            .extend(draw.chance(0.3).then(|| merged(json!({ "at": moment(), "binaural": false }), by(EACH))));
    }
    if plan.kind == Kind::Session && plan.poster.is_none() && case.setup["peers"][0].get("host").is_none() {
        let (at, is_chosen) = (moment(), draw.chance(0.3));
        if is_chosen {
            migrate(draw, plan, case, at);
        }
    }
    // A loop that is posted and stopped while its poster is cut off is heard by that machine alone.
    if plan.poster == Some("ben") && case.troubles.iter().any(is_long_partition) {
        let long_fades =
            case.cues.iter_mut().filter(|cue| cue["by"] == "ben" && cue["fade"].as_f64() > Some(1.0));
        long_fades.for_each(|cue| cue["fade"] = json!(0.5));
    }
    // These two must leave no trace in what is heard afterwards.
    let at = moment();
    if plan.kind == Kind::Session && draw.chance(0.1) {
        case.bank["events"]["chat"] = json!({ "play": "@live", "bus": "sfx" });
        case.troubles.push(Trouble::Cues { cues: talk(draw, at), over: at + 1.5 });
    // It is a post like any other: it moves on the draws of later ones that have no key, and no recording has its samples.
    } else if draw.chance(0.08) && matches!(plan.kind, Kind::Session | Kind::Rollback) {
        (case.bank["events"]["cam"], case.setup["kill_cam_window"]) = (json!({ "play": "@live" }), json!(2));
        let cam = json!({ "at": at, "post_kill_cam": "cam", "last": 0.3 });
        let options = json!({
            "name": "replay", "length": 0.2, "speed": 0.5, "listener": draw.position(), "solo": "sfx", "volume_db": -6,
        });
        case.troubles.push(Trouble::Cues {
            cues: vec![merged(draw.with_some(cam, options), by("ben"))],
            over: at + 0.6,
        });
    }
}

fn is_long_partition(trouble: &Trouble) -> bool {
    matches!(trouble, Trouble::Incident { incident, .. } if incident["partition"].as_f64() > Some(5.0))
}

fn events(case: &mut Case) -> impl Iterator<Item = &mut Json> {
    case.bank["events"].as_object_mut().unwrap().values_mut()
}

/// A wall too wide to go round, which may then move or go.
fn walls(draw: &Draw, at: f64) -> Vec<Json> {
    let wall = json!({
        "at": 0, "mesh": "wall", "position": [draw.number(0.3, 1.0), 0, 0],
        "vertices": [[0, -900, -900], [0, -900, 900], [0, 900, 0]], "triangles": [[0, 1, 2]],
    });
    let change = [
        json!({ "at": at, "mesh": "wall", "position": [0, 0, -0.7], "forward": [1, 0, 0], "up": [0, 1, 0] }),
        json!({ "at": at, "mesh": "wall", "position": [-0.7, 0, 0], "rotation": [0, 0.1, 0, 1] }),
        json!({ "at": at, "remove_mesh": "wall" }),
    ];
    let material = json!({ "transmission_db": -6, "transmission_low_pass_hz": 900 });
    [draw.with_some(wall, material)].into_iter().chain(draw.chance(0.5).then(|| draw.pick(&change))).collect()
}

fn talk(draw: &Draw, at: f64) -> Vec<Json> {
    let setting = [
        json!({ "by": "ana", "voice_activation": -30 }),
        json!({ "by": "ben", "peer_volume": "ana", "volume_db": -6 }),
        draw.with_some(json!({ "by": "ben", "mute_peer": "ana" }), json!({ "on": false })),
        draw.with_some(json!({ "silence_peer": "ana" }), json!({ "on": false })),
    ];
    let voice = json!({ "at": at, "by": "ana", "post_live": "chat", "to": "all", "file": "d.wav" });
    vec![voice, merged(draw.pick(&setting), json!({ "at": 1 }))]
}

/// The server goes. `ben` takes over, or else follows a third machine or joins it afterwards.
fn migrate(draw: &Draw, plan: Plan, case: &mut Case, at: f64) {
    // An action that still waits for its delay is not carried on.
    let at =
        if case.bank.to_string().contains("\"actions\"") { hundredths(case.last_cue() + 1.2) } else { at };
    let hosted = hundredths(at + draw.number(0.1, 1.0));
    for event in events(case) {
        draw.sprinkle(event, 0.85, json!({ "on_owner_leave": "pass_to_server" }));
    }
    let listener = if plan.is_spatial { [0, 0, 200] } else { [0, 0, 0] };
    case.setup["peers"].as_array_mut().unwrap().push(json!({ "name": "cy", "listener": listener }));
    let (is_crash, is_late) = (draw.chance(0.5), draw.chance(0.5));
    let heir = if is_late || draw.chance(0.3) { "cy" } else { "ben" };
    case.troubles = vec![Trouble::Migration { at, hosted, is_crash, heir }];
    case.troubles.extend(is_late.then(|| Trouble::Join(hundredths(hosted + draw.number(0.1, 1.0)))));
}
