//! Error over time, a panel for each link, on a logarithmic scale.

use std::fmt::{Error, Write};

use super::pair::JOINS;
use super::{Leads, SETTLED, percentile, within};

const PANEL: (f64, f64) = (205.0, 250.0);
const GAP: f64 = 24.0;
const CORNER: (f64, f64) = (76.0, 92.0);
/// The powers of ten of the scale's ends, in ms.
const DECADES: (i32, i32) = (-3, 2);
const STEP_SECONDS: f64 = 4.0;
const OURS: &str = "#0072b2";
const BASELINE: &str = "#d55e00";

pub struct Panel {
    name: &'static str,
    /// Ours and the baseline's: the 99th percentile in each step.
    curves: [Leads; 2],
}

impl Panel {
    pub fn new(name: &'static str, ours: &[&Leads], baseline: &[&Leads]) -> Self {
        let curve = |runs: &[&Leads]| {
            let starts =
                (0..((SETTLED.1 - JOINS) / STEP_SECONDS) as u32).map(|step| f64::from(step) * STEP_SECONDS);
            let point = |age: f64| {
                let leads =
                    runs.iter().flat_map(|leads| within(leads, JOINS + age, JOINS + age + STEP_SECONDS));
                (age + STEP_SECONDS / 2.0, percentile(leads, 0.99))
            };
            starts.map(point).collect()
        };
        Self { name, curves: [curve(ours), curve(baseline)] }
    }
}

pub fn draw(panels: &[Panel], seeds: u64) -> Result<String, Error> {
    let (width, bottom) = (CORNER.0 + panels.len() as f64 * (PANEL.0 + GAP), CORNER.1 + PANEL.1);
    let (height, end) = (bottom + 52.0, SETTLED.1 - JOINS);
    let y = |ms: f64| {
        bottom
            - ((ms.log10() - f64::from(DECADES.0)) / f64::from(DECADES.1 - DECADES.0)).clamp(0.0, 1.0)
                * PANEL.1
    };
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#111827">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">How far apart two simulated peers play (99th percentile over {seeds} seeds)</text>
<path d="M16 46h24" stroke="{OURS}" stroke-width="2"/><text x="46" y="50">Cuewire, a locked loop as rendered</text>
<path d="M290 46h24" stroke="{BASELINE}" stroke-width="2"/><text x="320" y="50">smoothed half round trip, clock error alone</text>
<text x="{}" y="{}" text-anchor="middle">seconds since the second peer began to connect</text>
"##,
        width / 2.0,
        height - 12.0
    );
    let decades = (DECADES.0..=DECADES.1).map(|power| 10_f64.powi(power));
    for ms in decades.clone() {
        writeln!(
            svg,
            r#"<text x="{}" y="{}" text-anchor="end">{ms} ms</text>"#,
            CORNER.0 - 8.0,
            y(ms) + 4.0
        )?;
    }
    for (index, panel) in panels.iter().enumerate() {
        let left = CORNER.0 + index as f64 * (PANEL.0 + GAP);
        let x = |seconds: f64| left + seconds / end * PANEL.0;
        writeln!(svg, r#"<text x="{left}" y="{}" font-weight="bold">{}</text>"#, CORNER.1 - 8.0, panel.name)?;
        for ms in decades.clone() {
            writeln!(svg, r##"<path d="M{left} {}h{}" stroke="#dfe3e8"/>"##, y(ms), PANEL.0)?;
        }
        for seconds in [0.0, 60.0, 120.0, 180.0] {
            writeln!(
                svg,
                r#"<text x="{}" y="{}" text-anchor="middle">{seconds}</text>"#,
                x(seconds),
                bottom + 18.0
            )?;
        }
        for (curve, colour) in panel.curves.iter().zip([OURS, BASELINE]) {
            let points: Vec<_> =
                curve.iter().map(|point| format!("{:.1},{:.1}", x(point.0), y(point.1))).collect();
            writeln!(
                svg,
                r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
                points.join(" ")
            )?;
        }
    }
    Ok(svg + "</svg>\n")
}
