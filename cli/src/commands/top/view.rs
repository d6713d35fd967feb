//! From a daemon's answers to the lines of the picture.

use indicatif::HumanBytes;
use serde_json::Value;

use super::text::{Style, StyledText};

/// From this many columns on, panels stand side by side.
const WIDE: usize = 80;
/// What the right-hand panels need besides their names.
const RIGHT_COLUMNS: usize = 30;
const METER_FLOOR_DB: f64 = -60.0;
const MAX_WARNINGS: usize = 6;
const MAX_BUS_DEPTH: usize = 64;

/// Counts that should stay at zero, and what each means when it does not.
const FAULTS: [(&str, &str); 2] = [
    ("stream_underruns", "stream underruns: the disk was too slow, or too many played"),
    ("bus_faults", "blocks were silenced for not being finite"),
];

const CLIENT_FAULTS: [(&str, &str); 5] = [
    ("connections_refused", "OSC connections were refused, since there were too many"),
    ("oversized_packets", "OSC packets were too long"),
    ("unfinished_packets", "OSC packets were never finished"),
    ("malformed_packets", "OSC packets were malformed"),
    ("messages_dropped", "OSC messages were dropped for clients that did not read"),
];

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn graded(value: f64, warning: f64, bad: f64) -> Style {
    [(bad, Style::Bad), (warning, Style::Warning)]
        .into_iter()
        .find(|step| value >= step.0)
        .map_or(Style::Good, |step| step.1)
}

/// `trouble` says why the answers are no longer fresh.
pub fn draw(
    answers: &Value,
    title: &str,
    trouble: Option<&str>,
    (columns, rows): (usize, usize),
) -> Vec<StyledText> {
    let mut lines = vec![
        StyledText::of(Style::Heading, "cuewire top  ")
            .add(if trouble.is_some() { Style::Bad } else { Style::Faint }, trouble.unwrap_or(title)),
    ];
    lines.extend([output(answers), engine(answers), session(answers)]);
    let warnings = panel(StyledText::of(Style::Heading, "Warnings"), warnings(answers), MAX_WARNINGS + 2);

    let names = (columns * 2 / 13).clamp(12, 32);
    let width = if columns >= WIDE { (columns / 2).min(columns - names - RIGHT_COLUMNS) } else { columns };
    let left = [buses(answers, names, width), peers(answers, names)];
    let right = [loops(answers, names), recent_posts(answers, names)];
    let room = rows.saturating_sub(lines.len() + warnings.len());
    if columns >= WIDE {
        let (left, right) = (stacked(left.into(), room), stacked(right.into(), room));
        let row = |index: usize| {
            let [left, right] = [&left, &right].map(|side| side.get(index).cloned().unwrap_or_default());
            left.fitted(width).beside(right)
        };
        lines.extend((0..left.len().max(right.len())).map(row));
    } else {
        lines.extend(stacked(left.into_iter().chain(right).collect(), room));
    }
    lines.into_iter().chain(warnings).collect()
}

/// A heading and its rows.
type Panel = (StyledText, Vec<StyledText>);

/// In at most `room` lines, with a blank one above. One with no rows is left out.
fn panel(heading: StyledText, mut rows: Vec<StyledText>, room: usize) -> Vec<StyledText> {
    if rows.is_empty() || room < 3 {
        return Vec::new();
    }
    if rows.len() > room - 2 {
        let hidden = rows.drain(room - 3..).len();
        rows.push(StyledText::of(Style::Faint, format_args!("and {hidden} more")));
    }
    [StyledText::default(), heading].into_iter().chain(rows).collect()
}

/// Shares `room` evenly, and gives what a short panel does not need to the others.
fn stacked(panels: Vec<Panel>, room: usize) -> Vec<StyledText> {
    let needed = |most: usize| {
        panels
            .iter()
            .filter(|(_, rows)| !rows.is_empty())
            .map(|(_, rows)| most.min(rows.len() + 2))
            .sum::<usize>()
    };
    let most = (0..=room).rev().find(|&most| needed(most) <= room).unwrap_or(0);
    panels.into_iter().flat_map(|(heading, rows)| panel(heading, rows, most)).collect()
}

fn output(answers: &Value) -> StyledText {
    let (output, line) = (&answers["output"], StyledText::default().cell(Style::Heading, "Output", 8));
    if output.is_null() {
        return line.add(Style::Faint, "the game's own callback");
    }
    let format = format!("{} Hz × {}   ", output["rate_hz"], output["channels"]);
    line.add(if output["playing"] == true { Style::Plain } else { Style::Bad }, text(&output["name"]) + "   ")
        .add(Style::Plain, format)
        .field("buffer", Style::Plain, &output["buffer_frames"])
        .field("latency", Style::Plain, format_args!("{:.1} ms", number(&output["latency_ms"])))
        .field("xruns", graded(number(&output["xruns"]), 1.0, 10.0), &output["xruns"])
}

fn engine(answers: &Value) -> StyledText {
    let (status, music) = (&answers["status"], &answers["time"]["musical_time"]);
    let load = number(&status["load"]);
    let line = StyledText::default()
        .cell(Style::Heading, "Engine", 8)
        .field("load", graded(load, 0.5, 0.8), format_args!("{:.1}%", load * 100.0))
        .field("voices", Style::Plain, &status["voices"])
        .field("virtual", Style::Plain, &status["virtual_plays"])
        .field("scheduled", Style::Plain, &status["scheduled"]);
    if music.is_null() {
        return line;
    }
    let (bar, beat) = (number(&music["bar"]) + 1.0, number(&music["beat"]).floor() + 1.0);
    line.field("tempo", Style::Plain, number(&music["tempo"])).field(
        "bar",
        Style::Plain,
        format_args!("{bar}.{beat}"),
    )
}

fn session(answers: &Value) -> StyledText {
    let (session, line) =
        (&answers["session_status"], StyledText::default().cell(Style::Heading, "Session", 8));
    let Some(phase) = session["phase"].as_str().filter(|phase| *phase != "offline") else {
        return line.add(Style::Faint, "none");
    };
    let line = line
        .add(
            if matches!(phase, "joined" | "hosting") { Style::Good } else { Style::Warning },
            format_args!("{phase}   "),
        )
        .field("peers", Style::Plain, list(&session["peers"]).len())
        .field("loops", Style::Plain, &session["loops"])
        .field("posts received", Style::Plain, &session["posts_received"]);
    match session["clock_error"].as_f64().map(|seconds| seconds * 1e3) {
        Some(error_ms) => {
            line.field("clock error", graded(error_ms, 1.0, 3.0), format_args!("{error_ms:.2} ms"))
        }
        None => line,
    }
}

fn buses(answers: &Value, names: usize, width: usize) -> Panel {
    let (all, cells) = (list(&answers["meters"]), width.saturating_sub(names + 10).min(60));
    let (mut rows, mut stack) = (Vec::new(), Vec::from_iter(all.first().map(|master| (master, 0))));
    while let Some((bus, depth)) = stack.pop().filter(|_| rows.len() < all.len()) {
        let name = format!("{}{}", " ".repeat(depth.min(MAX_BUS_DEPTH)), text(&bus["bus"]));
        rows.push(StyledText::default().cell(Style::Plain, name, names).beside(meter(bus, cells)));
        stack.extend(
            all.iter().rev().filter(|other| other["parent"] == bus["bus"]).map(|child| (child, depth + 1)),
        );
    }
    (StyledText::default().cell(Style::Heading, "Buses", names + cells).add(Style::Faint, "peak dB"), rows)
}

/// Solid up to the mean level, and shaded up to the peak.
fn meter(bus: &Value, cells: usize) -> StyledText {
    let peak_db = number(&bus["peak_db"]);
    let reach = |level: f64| ((1.0 - level / METER_FLOOR_DB).clamp(0.0, 1.0) * cells as f64).round() as usize;
    let solid = reach(number(&bus["rms_db"]));
    let (lit, style) = (reach(peak_db).max(solid), graded(peak_db, -6.0, 0.0));
    let reading = if peak_db > METER_FLOOR_DB { format!("{peak_db:7.1}") } else { String::new() };
    StyledText::of(style, "█".repeat(solid) + &"▒".repeat(lit - solid))
        .add(Style::Faint, "·".repeat(cells - lit))
        .add(style, reading)
}

fn peer_name(id: &Value, answers: &Value) -> String {
    let session = &answers["session_status"];
    match list(&session["peers"]).iter().find(|peer| peer["peer"] == *id && peer["name"] != "") {
        _ if session["peer"] == *id => "this machine".into(),
        Some(peer) => text(&peer["name"]),
        None if id == 0 => "server".into(),
        None => format!("peer {id}"),
    }
}

fn peers(answers: &Value, names: usize) -> Panel {
    let row = |peer: &Value| {
        let (round_trip_ms, loss) = (number(&peer["round_trip"]) * 1e3, number(&peer["loss"]) * 100.0);
        StyledText::default()
            .cell(Style::Plain, peer_name(&peer["peer"], answers), names - 4)
            .add(graded(round_trip_ms, 100.0, 250.0), format_args!("{round_trip_ms:7.1} ms"))
            .add(graded(loss, 2.0, 10.0), format_args!("{loss:6.1}%"))
            .add(
                Style::Plain,
                format_args!("{:>11}", HumanBytes(number(&peer["bytes_sent"]) as u64).to_string()),
            )
    };
    let heading = StyledText::default()
        .cell(Style::Heading, "Peers", names - 4)
        .add(Style::Faint, "round trip   loss       sent");
    (heading, list(&answers["session_status"]["peers"]).iter().map(row).collect())
}

fn loops(answers: &Value, names: usize) -> Panel {
    let row = |record: &Value| {
        let owner = peer_name(&record["owner"], answers);
        StyledText::default().cell(Style::Plain, text(&record["event"]), names).add(Style::Plain, owner)
    };
    let heading = StyledText::default().cell(Style::Heading, "Net loops", names).add(Style::Faint, "owner");
    (heading, list(&answers["session_loops"]["loops"]).iter().map(row).collect())
}

fn recent_posts(answers: &Value, names: usize) -> Panel {
    let row = |post: &Value| {
        let reason = post["reason"].as_str().map(|reason| reason.replace('_', " "));
        let (style, fate) = match (reason, post["heard"] == true, post["over"] == true) {
            (None, _, false) => (Style::Good, "playing".into()),
            (None, _, true) => (Style::Faint, "finished".into()),
            (Some(reason), true, true) => (Style::Faint, reason),
            (Some(reason), ..) => (Style::Warning, format!("silent: {reason}")),
        };
        StyledText::default()
            .cell(Style::Plain, text(&post["event"]), names)
            .cell(Style::Faint, text(&post["origin"]), 8)
            .add(style, fate)
    };
    let heading = StyledText::default().cell(Style::Heading, "Recent posts", names).add(Style::Faint, "from");
    (heading, list(&answers["status"]["recent_posts"]).iter().rev().map(row).collect())
}

fn warnings(answers: &Value) -> Vec<StyledText> {
    let output = answers["output"]["problem"].as_str().map(str::to_owned);
    let session = list(&answers["session_status"]["warnings"]).iter().map(text);
    let faults = FAULTS.map(|(key, meaning)| (&answers["status"][key], meaning)).into_iter();
    let faults = faults.chain(CLIENT_FAULTS.map(|(key, meaning)| (&answers["clients"][key], meaning)));
    let faults =
        faults.filter(|(count, _)| number(count) > 0.0).map(|(count, meaning)| format!("{count} {meaning}"));
    let overflows = list(&answers["status"]["overflows"]).iter();
    let faults = faults.chain(overflows.map(|overflow| {
        format!("`{}`: {} {}", text(&overflow["limit"]), overflow["count"], text(&overflow["outcome"]))
    }));
    let bank = list(&answers["bank"]["problems"]).iter().map(|problem| {
        let line = problem["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", text(&problem["file"]), text(&problem["message"]))
    });
    output
        .into_iter()
        .chain(session)
        .chain(faults)
        .chain(bank)
        .map(|warning| StyledText::of(Style::Warning, warning))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_crowded_picture_fits_any_terminal() {
        let post = json!({ "event": "door", "origin": "local", "heard": false, "reason": "out_of_range" });
        let answers = json!({
            "status": { "recent_posts": vec![post; 64], "bus_faults": 1 },
            "meters": [{ "bus": "master", "peak_db": 9.0, "rms_db": -30.0 }],
            "session_status": { "phase": "hosting", "peers": vec![json!({ "name": "ana" }); 1000] },
        });
        for size in [(0, 7), (20, 8), (80, 24), (200, 60)] {
            assert!(draw(&answers, "", None, size).len() <= size.1, "{size:?}");
        }
        let lines: Vec<String> = draw(&answers, "", None, (46, 24)).iter().map(StyledText::plain).collect();
        assert!(
            lines.contains(&format!("{:13}{}{}    9.0", "master", "█".repeat(12), "▒".repeat(12))),
            "{lines:#?}"
        );
        assert!(lines.iter().any(|line| line.ends_with("silent: out of range")));
    }
}
