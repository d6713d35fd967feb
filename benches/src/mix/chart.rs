//! The speeds as SVG charts.

use std::fmt::{self, Write};

use super::VOICES;
use super::engines::{Contestant, Depth};
use super::speed::Race;

const LABELS: f64 = 260.0;
const BARS: f64 = 440.0;
const LINE: f64 = 19.0;

/// A panel for each workload, fastest first. A bar's length is its speed, so that the slowest engine sets no scale.
pub fn draw(races: &[Race]) -> Result<String, fmt::Error> {
    let mut body = String::new();
    let mut y = 26.0;
    let title = "Voices that one core mixes in real time at 48 kHz";
    writeln!(body, r#"<text x="12" y="{y}" font-size="15" font-weight="bold">{title}</text>"#)?;
    y += LINE;
    writeln!(
        body,
        r#"<text x="12" y="{y}">From the cost of {VOICES} voices. Medians and quartiles; each panel has its own scale.</text>"#
    )?;
    for race in races {
        y += 1.7 * LINE;
        writeln!(
            body,
            r#"<text x="12" y="{y:.0}" font-size="14" font-weight="bold">{}</text>"#,
            race.workload.name()
        )?;
        let voices = |nanoseconds: f64| 1e9 / 48_000.0 / nanoseconds;
        let shown =
            |contestant| !matches!(contestant, Contestant::Cuewire(ours) if ours.depth == Depth::Float);
        let mut bars: Vec<_> = race.costs.iter().filter(|(contestant, _)| shown(*contestant)).collect();
        bars.sort_by(|a, b| a.1.median().total_cmp(&b.1.median()));
        let scale = BARS / bars.iter().map(|(_, costs)| voices(costs.quantile(0.25))).fold(1.0, f64::max);
        for (contestant, costs) in bars {
            y += LINE;
            let [low, median, high] = [0.75, 0.5, 0.25].map(|part| voices(costs.quantile(part)));
            let colour = if contestant.is_ours() { "#2b7bba" } else { "#a9afb6" };
            let (top, middle, width) = (y - 11.0, y - 4.0, median * scale);
            let (left, right) = (LABELS + low * scale, LABELS + high * scale);
            writeln!(
                body,
                r#"<text x="{}" y="{y:.0}" text-anchor="end">{}</text>"#,
                LABELS - 8.0,
                contestant.name()
            )?;
            writeln!(
                body,
                r#"<rect x="{LABELS}" y="{top:.0}" width="{width:.0}" height="14" fill="{colour}"/>"#
            )?;
            writeln!(body, r#"<path d="M{left:.0} {middle:.0}H{right:.0}" stroke="black"/>"#)?;
            writeln!(
                body,
                r#"<text x="{:.0}" y="{y:.0}">{:.0}</text>"#,
                right + 6.0,
                (median / 10.0).round() * 10.0
            )?;
        }
    }
    Ok(page(title, [LABELS + BARS + 60.0, y + LINE], &body))
}

fn page(title: &str, [width, height]: [f64; 2], body: &str) -> String {
    let size = format!(r#"width="{width}" height="{height:.0}""#);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"sans-serif\" font-size=\"12\">\n\
         <title>{title}</title>\n<rect {size} fill=\"white\"/>\n{body}</svg>\n"
    )
}

/// One engine's nanoseconds per voice and frame, by cents.
pub struct Line {
    pub contestant: Contestant,
    pub points: Vec<(f64, f64)>,
}

/// On a logarithmic scale, since the engines lie thirty times apart.
pub fn draw_lines(lines: &[Line]) -> Result<String, fmt::Error> {
    const OURS: [&str; 3] = ["#0b4f8a", "#2b7bba", "#7fb8e0"];
    const PEERS: [&str; 9] =
        ["#555555", "#3a9a5b", "#8e6bbf", "#e0a040", "#d97a1e", "#a3472b", "#e58fa8", "#c94f7c", "#7d2448"];
    let x = |cents: f64| 60.0 + (cents + 2400.0) / 6000.0 * 480.0;
    let y = |nanoseconds: f64| 400.0 - (nanoseconds / 0.5).log2() * 48.0;
    let title = "Nanoseconds per voice and frame, by pitch";
    let mut body = format!("<text x=\"12\" y=\"26\" font-size=\"15\" font-weight=\"bold\">{title}</text>\n");
    for cost in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0] {
        writeln!(
            body,
            r##"<path d="M60 {0}H540" stroke="#ddd"/><text x="52" y="{0}" dy="4" text-anchor="end">{cost}</text>"##,
            y(cost)
        )?;
    }
    for octave in -2..=3 {
        let place = x(f64::from(octave) * 1200.0);
        writeln!(
            body,
            r##"<path d="M{place} 64V400" stroke="#ddd"/><text x="{place}" y="418" text-anchor="middle">{octave:+}</text>"##
        )?;
    }
    writeln!(
        body,
        r#"<text x="300" y="438" text-anchor="middle">Octaves, for {VOICES} mono voices of 48 kHz clips</text>"#
    )?;
    let (mut ours, mut peers) = (OURS.iter().cycle(), PEERS.iter().cycle());
    for (row, Line { contestant, points }) in (0..).zip(lines) {
        let (colour, width) = if contestant.is_ours() { (ours.next(), 3.0) } else { (peers.next(), 1.3) };
        let pen = format!(r#"fill="none" stroke="{}" stroke-width="{width}""#, colour.unwrap_or(&"black"));
        let points: Vec<_> =
            points.iter().map(|&(cents, cost)| format!("{:.0},{:.0}", x(cents), y(cost))).collect();
        writeln!(body, r#"<polyline points="{}" {pen}/>"#, points.join(" "))?;
        let top = 70.0 + f64::from(row) * LINE;
        writeln!(
            body,
            r#"<path d="M556 {top}h20" {pen}/><text x="582" y="{top}" dy="4">{}</text>"#,
            contestant.name()
        )?;
    }
    Ok(page(title, [830.0, 452.0], &body))
}
