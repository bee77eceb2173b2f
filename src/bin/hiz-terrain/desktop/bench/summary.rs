//! A benchmark's percentiles, and its table.

use std::io::{self, Write};

use serde::Serialize;

use crate::desktop::report::{FrameReport, as_map};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Distribution {
    mean: f64,
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

impl Distribution {
    /// Computes nearest-rank percentiles. Returns `None` if there are no values.
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        let &max = values.last()?;
        let rank = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1];
        Some(Self {
            mean: values.iter().sum::<f64>() / values.len() as f64,
            p50: rank(50),
            p90: rank(90),
            p99: rank(99),
            max,
        })
    }
}

#[derive(Debug, Serialize)]
pub struct Summary {
    frames: Vec<FrameReport>,
    /// The distribution of each measure, by its key in a frame's report.
    #[serde(serialize_with = "as_map")]
    percentiles: Vec<(String, Distribution)>,
    /// The distribution of each pass's GPU time. The list is empty if the adapter has no timestamps.
    #[serde(serialize_with = "as_map")]
    passes_ms: Vec<(String, Distribution)>,
}

type Measure = fn(&FrameReport) -> Option<f64>;

const MEASURES: [(&str, Measure); 10] = [
    ("frame_ms", |frame| Some(frame.frame_ms)),
    ("render_cpu_ms", |frame| Some(frame.render_cpu_ms)),
    ("select_cpu_ms", |frame| Some(frame.select_cpu_ms)),
    ("cull_cpu_ms", |frame| Some(frame.cull_cpu_ms)),
    ("tiles_in_frustum", |frame| Some(frame.tiles_in_frustum.into())),
    ("clusters_in_frustum", |frame| Some(frame.clusters_in_frustum.into())),
    ("clusters_drawn", |frame| Some(frame.clusters_drawn.into())),
    ("triangles_drawn", |frame| Some(frame.triangles_drawn.into())),
    ("clusters_visible", |frame| frame.clusters_visible.map(f64::from)),
    ("drawn_over_visible", |frame| {
        Some(f64::from(frame.clusters_drawn) / f64::from(frame.clusters_visible.filter(|&count| count > 0)?))
    }),
];

fn find<'a, T>(pairs: &'a [(String, T)], key: &str) -> Option<&'a T> {
    pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}

impl Summary {
    pub fn new(frames: Vec<FrameReport>) -> Self {
        let percentiles = MEASURES
            .iter()
            .filter_map(|(key, measure)| Some((key.to_string(), Distribution::of(frames.iter().filter_map(measure))?)));
        let passes = frames.last().into_iter().flat_map(|frame| &frame.passes_ms).filter_map(|(pass, _)| {
            Some((
                pass.clone(),
                Distribution::of(frames.iter().filter_map(|frame| find(&frame.passes_ms, pass).copied()))?,
            ))
        });
        Self { percentiles: percentiles.collect(), passes_ms: passes.collect(), frames }
    }
}

#[derive(Debug, Serialize)]
pub struct Results<'a> {
    pub adapter: &'a str,
    pub terrain: &'a str,
    pub size: [u32; 2],
    #[serde(serialize_with = "as_map")]
    pub modes: Vec<(String, Summary)>,
}

impl Results<'_> {
    pub fn print_table(&self, out: &mut impl Write) -> io::Result<()> {
        let (frames, [width, height]) = (self.modes.first().map_or(0, |(_, mode)| mode.frames.len()), self.size);
        writeln!(out, "{} at {width}x{height} on {}: {frames} frames in each mode\n", self.terrain, self.adapter)?;
        writeln!(out, "{:<30}{}", "", self.modes.iter().map(|(name, _)| format!("{name:>11}")).collect::<String>())?;
        let mut row = |label: &str, decimals: usize, value: &dyn Fn(&Summary) -> Option<f64>| {
            let values: Vec<_> = self.modes.iter().map(|(_, mode)| value(mode)).collect();
            let cells = values
                .iter()
                .map(|value| value.map_or(format!("{:>11}", "-"), |value| format!("{value:>11.decimals$}")));
            if values.iter().any(Option::is_some) {
                writeln!(out, "{label:<30}{}", cells.collect::<String>())
            } else {
                Ok(())
            }
        };
        type Pick = fn(&Distribution) -> f64;
        let rows: [(&str, usize, &str, Pick); 14] = [
            ("frame ms, median", 2, "frame_ms", |spread| spread.p50),
            ("frame ms, 90th percentile", 2, "frame_ms", |spread| spread.p90),
            ("frame ms, 99th percentile", 2, "frame_ms", |spread| spread.p99),
            ("render thread ms, median", 3, "render_cpu_ms", |spread| spread.p50),
            ("render thread ms, 99th", 3, "render_cpu_ms", |spread| spread.p99),
            ("select CPU ms, median", 3, "select_cpu_ms", |spread| spread.p50),
            ("cull CPU ms, median", 3, "cull_cpu_ms", |spread| spread.p50),
            ("tiles in frustum, mean", 0, "tiles_in_frustum", |spread| spread.mean),
            ("clusters in frustum, mean", 0, "clusters_in_frustum", |spread| spread.mean),
            ("clusters drawn, mean", 0, "clusters_drawn", |spread| spread.mean),
            ("triangles drawn, mean", 0, "triangles_drawn", |spread| spread.mean),
            ("clusters visible, mean", 0, "clusters_visible", |spread| spread.mean),
            ("drawn / visible, mean", 3, "drawn_over_visible", |spread| spread.mean),
            ("drawn / visible, worst", 3, "drawn_over_visible", |spread| spread.max),
        ];
        for (label, decimals, key, pick) in rows {
            row(label, decimals, &|mode| find(&mode.percentiles, key).map(pick))?;
        }
        let mean_ms = |mode: &Summary| Some(find(&mode.percentiles, "frame_ms")?.mean);
        row("frame rate over frustum", 2, &|mode| Some(mean_ms(find(&self.modes, "frustum")?)? / mean_ms(mode)?))?;

        let mut passes: Vec<&str> =
            self.modes.iter().flat_map(|(_, mode)| &mode.passes_ms).map(|(pass, _)| pass.as_str()).collect();
        passes.dedup();
        for pass in &passes {
            row(&format!("GPU ms, median: {pass}"), 3, &|mode| Some(find(&mode.passes_ms, pass)?.p50))?;
        }
        if passes.is_empty() { writeln!(out, "GPU pass times are unavailable on this adapter") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        assert_eq!(
            Distribution::of((1..=200).rev().map(f64::from)),
            Some(Distribution { mean: 100.5, p50: 100.0, p90: 180.0, p99: 198.0, max: 200.0 })
        );
        assert_eq!(Distribution::of([7.0].into_iter()).map(|spread| spread.p50), Some(7.0));
        assert_eq!(Distribution::of(std::iter::empty()), None);
    }
}
