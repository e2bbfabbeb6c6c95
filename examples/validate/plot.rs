//! The speed-density curve as an SVG picture.

use crate::figures::WEIDMANN;

fn x(density: f32) -> f32 {
    60.0 + 160.0 * density
}

fn y(speed: f32) -> f32 {
    340.0 - 200.0 * speed
}

/// Weidmann's formula, for people to the square metre.
fn weidmann(density: f32) -> f32 {
    1.34 * (1.0 - (-1.913 * (1.0 / density - 1.0 / 5.4)).exp())
}

fn line(points: impl IntoIterator<Item = (f32, f32)>, style: &str) -> String {
    let points: Vec<_> =
        points.into_iter().map(|(a, b)| format!("{:.1},{:.1}", x(a), y(b))).collect();
    format!("<polyline points='{}' fill='none' {style}/>", points.join(" "))
}

fn label(x: f32, y: f32, text: &str) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' text-anchor='middle'>{text}</text>")
}

/// `speeds` has one list for each seed, with a speed for each of Weidmann's densities.
pub fn svg(speeds: &[Vec<f32>]) -> String {
    let mut parts = vec![
        "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='390' font-family='sans-serif' \
         font-size='13'><rect width='640' height='390' fill='white'/>"
            .to_owned(),
        line([(0.0, 1.5), (0.0, 0.0), (3.5, 0.0)], "stroke='black'"),
        line((1..=70).map(|i| i as f32 / 20.0).map(|it| (it, weidmann(it))), "stroke='gray'"),
        label(x(1.75), y(0.0) + 40.0, "people per square metre"),
        label(x(0.0), y(1.5) - 14.0, "metres a second"),
        label(x(2.3), y(1.4), "grey: Weidmann, with the tolerance; blue: each seed"),
    ];
    for half in (0..=7).map(|i| i as f32 / 2.0) {
        parts.push(label(x(half), y(0.0) + 18.0, &half.to_string()));
        parts.extend((half <= 1.5).then(|| label(x(0.0) - 20.0, y(half) + 4.0, &half.to_string())));
    }
    for (density, speed) in WEIDMANN {
        let ends = [(density, speed - 0.15), (density, speed + 0.15)];
        parts.push(line(ends, "stroke='gray' stroke-width='10' opacity='0.3'"));
    }
    for seed in speeds {
        let points = WEIDMANN.iter().zip(seed).map(|((density, _), speed)| (*density, *speed));
        parts.push(line(points, "stroke='#1565c0'"));
    }
    parts.join("\n") + "\n</svg>\n"
}
