//! The speeds as an SVG bar chart.

use std::fmt::{self, Write};

use super::VOICES;
use super::engines::{Contestant, Depth};
use super::speed::Race;

const LABELS: f64 = 230.0;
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
    let size = format!(r#"width="{}" height="{:.0}""#, LABELS + BARS + 60.0, y + LINE);
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"sans-serif\" font-size=\"12\">\n\
         <title>{title}</title>\n<rect {size} fill=\"white\"/>\n{body}</svg>\n"
    ))
}
