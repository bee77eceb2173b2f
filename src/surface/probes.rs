//! A coarse survey of a map's ground, by which its look and its sea are chosen.

use glam::{DVec2, dvec2};

use crate::error::Result;
use crate::sources::map_frame::MapFrame;
use crate::terrain::stream::Terrain;

/// The ground is probed so many times along each side of the map.
pub(super) const PROBES: usize = 256;

/// The ground at one point, in real metres.
pub(crate) struct Probe {
    pub at: DVec2,
    /// `None` in a hole.
    pub height: Option<f64>,
    pub slope: f64,
    pub is_on_edge: bool,
}

/// The share of the probes that pass a test.
pub(crate) fn share(probes: &[Probe], test: impl Fn(&Probe) -> bool) -> f64 {
    probes.iter().filter(|probe| test(probe)).count() as f64 / probes.len() as f64
}

/// Waits for the roots, and probes them row by row.
pub(crate) fn probe(terrain: &mut Terrain, map: &MapFrame) -> Result<Vec<Probe>> {
    terrain.settle(|_| ())?;
    let layout = terrain.layout();
    let quad = DVec2::from(layout.spacing) * f64::from(1 << (layout.levels() - 1));
    let height = |at: DVec2| {
        let drawn = terrain.coarse_ground_height(at.x - terrain.origin.x, at.y - terrain.origin.z)?;
        Some((drawn + terrain.origin.y) / map.exaggeration)
    };
    let probe = |index: usize| {
        let (x, z) = (index % PROBES, index / PROBES);
        let at = (dvec2(x as f64, z as f64) + 0.5) / PROBES as f64 * map.extent();
        let own = height(at);
        let rise = |step: DVec2| height(at + step).zip(own).map_or(0.0, |(to, from)| to - from);
        let slope = (dvec2(rise(quad.with_y(0.0)), rise(quad.with_x(0.0))) / quad).length();
        Probe { at, height: own, slope, is_on_edge: x.min(z) == 0 || x.max(z) == PROBES - 1 }
    };
    Ok((0..PROBES * PROBES).map(probe).collect())
}
