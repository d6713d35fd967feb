//! A picture of who heard what: a lane for each peer, and in it a row for each event.

use std::fmt::{self, Write};

use cuewire_assets::Printable;
use cuewire_model::notice::Origin;

use super::{Hearing, PostReport, Report, SegmentReport, WhyNot};

const WIDTH: f64 = 1100.0;
const RIGHT_MARGIN: f64 = 24.0;
const TOP: f64 = 78.0;
const ROW: f64 = 22.0;
const LANE_PADDING: f64 = 6.0;
/// A generous mean for 12 px type.
const LETTER: f64 = 7.0;
const LONGEST_LABEL: usize = 28;

const HERE: &str = "#0072b2";
const NETWORK: &str = "#009e73";
const SNAPSHOT: &str = "#e69f00";
const MISSED: &str = "#c2410c";
const TRANSITION: &str = "#7c3aed";
const AWAY: &str = "#e9ecef";
const FAINT: &str = "#6b7280";

impl Report {
    /// A timeline of who heard what, as an SVG document.
    pub fn timeline_svg(&self) -> String {
        let mut picture = Chart::new(self);
        // Writing to a `String` cannot fail.
        let _ = picture.draw();
        picture.out
    }
}

struct Chart<'a> {
    report: &'a Report,
    /// Each peer, with the events that it posted or was meant to hear.
    lanes: Vec<(&'a str, Vec<&'a str>)>,
    left: f64,
    out: String,
}

impl<'a> Chart<'a> {
    fn new(report: &'a Report) -> Self {
        let events_of = |peer: &str| {
            let mut events: Vec<&str> = report
                .posts
                .iter()
                .filter(|post| shown(post, peer).is_some())
                .map(|post| &*post.event)
                .chain(report.peers[peer].music.iter().map(|pass| &*pass.event))
                .collect();
            events.sort_unstable();
            events.dedup();
            events
        };
        let lanes: Vec<_> = report.peers.keys().map(|peer| (&**peer, events_of(peer))).collect();
        let widest = |names: &mut dyn Iterator<Item = &str>| {
            names.map(|name| name.chars().count().min(LONGEST_LABEL)).max().unwrap_or(0) as f64 * LETTER
        };
        let peers = widest(&mut lanes.iter().map(|lane| lane.0)) * 1.2;
        let events = widest(&mut lanes.iter().flat_map(|lane| lane.1.iter().copied()));
        Self { report, lanes, left: 44.0 + peers + events, out: String::new() }
    }

    fn x(&self, seconds: f64) -> f64 {
        let share = if self.report.seconds > 0.0 { seconds / self.report.seconds } else { 0.0 };
        self.left + share.clamp(0.0, 1.0) * (WIDTH - RIGHT_MARGIN - self.left)
    }

    fn draw(&mut self) -> fmt::Result {
        let lane_height = |events: &[&str]| events.len().max(1) as f64 * ROW + 2.0 * LANE_PADDING;
        let bottom = TOP + self.lanes.iter().map(|lane| lane_height(&lane.1)).sum::<f64>();
        let height = bottom + 16.0;
        writeln!(
            self.out,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#111827">
<title>Who heard what</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="28" font-size="16" font-weight="bold">Who heard what</text>"##
        )?;
        self.legend()?;
        let (lanes, mut top) = (std::mem::take(&mut self.lanes), TOP);
        for (peer, events) in &lanes {
            self.lane(peer, top, lane_height(events))?;
            top += lane_height(events);
        }
        self.axis(bottom)?;
        top = TOP;
        for (peer, events) in &lanes {
            for (row, event) in events.iter().enumerate() {
                self.row(peer, event, top + LANE_PADDING + (row as f64 + 0.5) * ROW)?;
            }
            top += lane_height(events);
        }
        writeln!(self.out, "</svg>")
    }

    fn legend(&mut self) -> fmt::Result {
        let mut x = 190.0;
        for (colour, label) in [
            (HERE, "its own"),
            (NETWORK, "from the network"),
            (SNAPSHOT, "from a snapshot"),
            (AWAY, "not in the session"),
            (FAINT, "posted, then on its way"),
            (MISSED, "not heard"),
        ] {
            match colour {
                FAINT => self.posted(x + 2.0, x + 18.0, 24.0)?,
                MISSED => self.cross(x + 12.0, 24.0)?,
                _ => writeln!(self.out, r#"<rect x="{x}" y="18" width="18" height="12" fill="{colour}"/>"#)?,
            }
            writeln!(self.out, r#"<text x="{}" y="28">{label}</text>"#, x + 24.0)?;
            x += 40.0 + label.len() as f64 * LETTER;
        }
        Ok(())
    }

    fn axis(&mut self, bottom: f64) -> fmt::Result {
        let rough = self.report.seconds.max(1e-3) / 12.0;
        let power =
            (-4..8).map(|exponent| 10_f64.powi(exponent)).rfind(|power| *power <= rough).unwrap_or(1e-4);
        let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| *step >= rough);
        let step = step.unwrap_or(10.0 * power);
        for seconds in (0..=(self.report.seconds / step + 1e-6) as u32).map(|tick| f64::from(tick) * step) {
            let (x, label) = (self.x(seconds), (seconds * 1e4).round() / 1e4);
            writeln!(
                self.out,
                r##"<path d="M{x:.1} {}V{bottom}" stroke="#000" stroke-opacity=".1"/><text x="{x:.1}" y="{}" text-anchor="middle" fill="{FAINT}">{label} s</text>"##,
                TOP - 4.0,
                TOP - 10.0
            )?;
        }
        Ok(())
    }

    fn lane(&mut self, peer: &str, top: f64, height: f64) -> fmt::Result {
        let mut away_from = 0.0;
        for [from, until] in
            self.report.peers[peer].connected.iter().copied().chain([[self.report.seconds; 2]])
        {
            let (x, width) = (self.x(away_from), self.x(from) - self.x(away_from));
            if width > 0.0 {
                writeln!(
                    self.out,
                    r#"<rect x="{x:.1}" y="{top}" width="{width:.1}" height="{height}" fill="{AWAY}"/>"#
                )?;
            }
            away_from = until;
        }
        writeln!(
            self.out,
            r##"<path d="M16 {top}H{0}M16 {1}H{0}" stroke="#cbd0d8"/><text x="16" y="{2}" font-size="13" font-weight="bold">{3}</text>"##,
            WIDTH - RIGHT_MARGIN,
            top + height,
            top + LANE_PADDING + ROW / 2.0 + 4.0,
            Label(peer)
        )
    }

    fn row(&mut self, peer: &str, event: &str, y: f64) -> fmt::Result {
        writeln!(
            self.out,
            r#"<text x="{}" y="{}" text-anchor="end">{}</text>"#,
            self.left - 10.0,
            y + 4.0,
            Label(event)
        )?;
        let posts = self.report.posts.iter().filter(|post| post.event == event);
        let marks: Vec<_> = posts.filter_map(|post| Some((post, shown(post, peer)?))).collect();
        let mut clear_from = 0.0_f64;
        for (index, &(post, hearing)) in marks.iter().enumerate() {
            let x = self.x(post.at);
            write!(self.out, "<g><title>{} by {} at {:.3} s: ", Label(event), Label(&post.by), post.at)?;
            if let Some(why) = hearing.why_not {
                write!(self.out, "{why}</title>")?;
                self.cross(x, y)?;
                // A reason is written out where it covers nothing, and is always in the tooltip.
                let width = why.to_string().len() as f64 * LETTER + 10.0;
                let next = marks.get(index + 1).map_or(WIDTH, |(next, _)| self.x(next.at));
                let place = [
                    (x + width < next && x > clear_from, x + 8.0, "start"),
                    (x - width > clear_from.max(self.left), x - 8.0, "end"),
                ];
                if let Some((_, at, anchor)) = place.into_iter().find(|place| place.0) {
                    let y = y + 4.0;
                    write!(
                        self.out,
                        r#"<text x="{at:.1}" y="{y}" text-anchor="{anchor}" fill="{MISSED}">{why}</text>"#
                    )?;
                }
                clear_from = clear_from.max(if place[0].0 { x + width } else { x + 4.0 });
            } else {
                clear_from = clear_from.max(self.heard(post, hearing, y)?);
            }
            writeln!(self.out, "</g>")?;
        }
        let mut music = self.report.peers[peer].music.iter().filter(|pass| pass.event == event);
        music.try_for_each(|pass| self.segment(pass, y))
    }

    /// Draws a pass over its play's bar, and a transition as an arrow on it.
    fn segment(&mut self, pass: &SegmentReport, y: f64) -> fmt::Result {
        let (x, width) = (self.x(pass.from), self.x(pass.until) - self.x(pass.from));
        let name = if pass.segment.is_empty() { "silence" } else { &pass.segment };
        write!(
            self.out,
            r##"<g><title>{} from {:.3} s</title><rect x="{x:.1}" y="{}" width="{width:.1}" height="14" fill="#fff" fill-opacity=".78" stroke="{FAINT}" stroke-width=".7"/>"##,
            Label(name),
            pass.from,
            y - 7.0
        )?;
        let room = ((width - 8.0) / (0.85 * LETTER)) as usize;
        let shown: String = name.chars().take(room).collect();
        if room >= 3 {
            write!(
                self.out,
                r#"<text x="{:.1}" y="{}" font-size="10">{}</text>"#,
                x + 6.0,
                y + 3.5,
                Label(&shown)
            )?;
        }
        if let Some(value) = &pass.transition {
            write!(
                self.out,
                r#"<path d="M{:.1} {}h10l-5 8z" fill="{TRANSITION}"><title>to {} at {:.3} s</title></path>"#,
                x - 5.0,
                y - 12.0,
                Label(value),
                pass.from
            )?;
        }
        writeln!(self.out, "</g>")
    }

    /// Gives the x at which it ends.
    fn heard(&mut self, post: &PostReport, hearing: &Hearing, y: f64) -> Result<f64, fmt::Error> {
        let first = hearing.heard.unwrap_or(post.at);
        write!(self.out, "heard at {first:.4} s, {:.1} ms later</title>", (first - post.at) * 1e3)?;
        let colour = match hearing.origin {
            Some(Origin::Network) => NETWORK,
            Some(Origin::Snapshot) => SNAPSHOT,
            _ => HERE,
        };
        let mut end = 0.0;
        for &[from, until] in &hearing.spans {
            let (x, width) = (self.x(from), (self.x(until) - self.x(from)).max(3.0));
            let y = y - 6.0;
            write!(
                self.out,
                r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="12" fill="{colour}" fill-opacity=".85"/>"#
            )?;
            end = x + width;
        }
        self.posted(self.x(post.at), self.x(first), y).map(|()| end)
    }

    fn posted(&mut self, x: f64, until: f64, y: f64) -> fmt::Result {
        write!(self.out, r#"<path d="M{x:.1} {}v16m0 -8H{until:.1}" fill="none" stroke="{FAINT}"/>"#, y - 8.0)
    }

    fn cross(&mut self, x: f64, y: f64) -> fmt::Result {
        write!(
            self.out,
            r#"<path d="M{:.1} {}l8 8m0 -8l-8 8" stroke="{MISSED}" stroke-width="2"/>"#,
            x - 4.0,
            y - 4.0
        )
    }
}

/// A post that was never meant for a peer is left out of its lane.
fn shown<'a>(post: &'a PostReport, peer: &str) -> Option<&'a Hearing> {
    post.peers.get(peer).filter(|hearing| hearing.why_not != Some(WhyNot::NotAddressed))
}

/// A name as XML text, shortened if it is long.
struct Label<'a>(&'a str);

impl fmt::Display for Label<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_long = self.0.chars().count() > LONGEST_LABEL;
        for letter in self.0.chars().take(LONGEST_LABEL - usize::from(is_long)) {
            match letter {
                '&' => out.write_str("&amp;")?,
                '<' => out.write_str("&lt;")?,
                '>' => out.write_str("&gt;")?,
                _ if Printable::escapes(letter) || matches!(letter, '\u{fffe}' | '\u{ffff}') => {
                    out.write_char(char::REPLACEMENT_CHARACTER)?
                }
                _ => out.write_char(letter)?,
            }
        }
        out.write_str(if is_long { "…" } else { "" })
    }
}
