//! A saved output as an SVG bar chart: the ratio to the best peer, on a log scale.
//!
//! The background is transparent and every colour is a mid-tone, to suit light and dark pages.

use std::fmt::Write;

use anyhow::{Result, ensure};

use crate::rows::three_figures;
use crate::standing::Standing;

const INK: &str = "#757e89";
const AHEAD: &str = "#3b86d9";
const BEHIND: &str = "#d9772b";

const WIDTH: f64 = 820.0;
const LEFT: f64 = 140.0;
const RIGHT: f64 = 640.0;
const TOP: f64 = 40.0;
const ROW_HEIGHT: f64 = 28.0;

/// Powers of two from `2^least` at the left to `2^most` at the right.
struct Axis {
    least: i32,
    most: i32,
}

impl Axis {
    fn covering(ratios: impl Iterator<Item = f64>) -> Self {
        ratios.fold(Self { least: -1, most: 1 }, |axis, ratio| Self {
            least: axis.least.min(ratio.log2().floor() as i32),
            most: axis.most.max(ratio.log2().ceil() as i32),
        })
    }

    fn x(&self, ratio: f64) -> f64 {
        let share = (ratio.log2() - f64::from(self.least)) / f64::from(self.most - self.least);
        (LEFT + share * (RIGHT - LEFT)).round()
    }
}

pub(crate) fn draw(standings: &[Standing]) -> Result<String> {
    let bars: Vec<_> =
        standings.iter().filter_map(|bar| Some((bar, bar.best_peer?, bar.ratio()?))).collect();
    ensure!(!bars.is_empty(), "no workload has figures for both Mass and a peer");
    let axis = Axis::covering(bars.iter().map(|&(.., ratio)| ratio));
    let bottom = TOP + ROW_HEIGHT * bars.len() as f64;
    let height = bottom + 32.0;

    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#
    )?;
    writeln!(
        svg,
        r#" role="img" font-family="system-ui, sans-serif" font-size="13" fill="{INK}">"#
    )?;
    heading(&mut svg)?;
    for power in axis.least..=axis.most {
        let ratio = 2f64.powi(power);
        let (x, opacity) = (axis.x(ratio), if power == 0 { 1.0 } else { 0.25 });
        writeln!(svg, r#"<path d="M{x} {TOP}V{bottom}" stroke="{INK}" opacity="{opacity}"/>"#)?;
        text(&mut svg, x, bottom + 14.0, "middle", &format!("{ratio}x"))?;
    }
    for (place, (bar, peer, ratio)) in bars.into_iter().enumerate() {
        let y = TOP + ROW_HEIGHT * (place as f64 + 0.5);
        let colour = if ratio < 1.0 { BEHIND } else { AHEAD };
        text(&mut svg, LEFT - 12.0, y, "end", bar.mass.workload.name())?;
        span(&mut svg, axis.x(1.0), axis.x(ratio), y, colour)?;
        text(&mut svg, RIGHT + 60.0, y, "end", &format!("{}x", three_figures(ratio)))?;
        text(&mut svg, RIGHT + 72.0, y, "start", &format!("vs {}", peer.library))?;
    }
    svg += "</svg>\n";
    Ok(svg)
}

fn heading(svg: &mut String) -> std::fmt::Result {
    let title = "The best peer's time (or memory) divided by Mass's; right of 1x, Mass is ahead";
    writeln!(svg, "<title>{title}</title>")?;
    writeln!(svg, r#"<text x="{LEFT}" y="20" font-size="14" font-weight="600">{title}</text>"#)
}

fn text(svg: &mut String, x: f64, middle: f64, anchor: &str, words: &str) -> std::fmt::Result {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    writeln!(svg, r#"<text x="{x}" y="{}" text-anchor="{anchor}">{words}</text>"#, middle + 4.5)
}

fn span(svg: &mut String, from: f64, to: f64, y: f64, colour: &str) -> std::fmt::Result {
    writeln!(svg, r#"<path d="M{from} {y}H{to}" stroke="{colour}" stroke-width="16"/>"#)
}
