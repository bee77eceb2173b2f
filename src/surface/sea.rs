//! The real sea on a map of the Earth. Elevation files give it as a plain at 0 m, as nodata, or with its bed.

use glam::UVec2;

use super::climate::is_near_ocean;
use super::probes::{PROBES, Probe, share};
use crate::geometry::lat_lon::LatLon;
use crate::sources::map_frame::MapFrame;
use crate::terrain::patch::Patch;

/// The surface lies so many metres above 0, and so covers a plain at 0.
const SEA_LEVEL: f64 = 0.4;
/// The Caspian's level, and the latitudes and longitudes that hold it.
const CASPIAN: (f64, [std::ops::Range<f64>; 2]) = (-27.5, [36.0..48.0, 46.0..55.0]);
/// Polders lie between so many metres under the sea. What is deeper is a sea's bed, or a dry basin.
const POLDERS: std::ops::Range<f64> = -12.0..-1.5;
/// The sea is taken to be deep from this far out, in metres, and from at least so many nodes.
const SHELF: (f32, f32) = (350.0, 3.0);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sea {
    pub level: f64,
    /// Whether it goes on past the map's edge, as it does round an island. Otherwise it ends with the map.
    pub is_open: bool,
}

pub(crate) enum Coast {
    None,
    /// Its level is in real metres.
    Sea(Sea),
    /// A sea would flood dry land that lies under its level.
    WithLowLand,
}

/// Each connected piece of the ground under `level`: its lowest height, and its share of the map at a polder's depth.
fn basins(probes: &[Probe], level: f64) -> Vec<(f64, f64)> {
    let mut depths =
        Vec::from_iter(probes.iter().map(|probe| probe.height.map(|it| it - level).filter(|&it| it < 0.0)));
    let mut basins = Vec::new();
    for seed in 0..depths.len() {
        let (mut waiting, mut lowest, mut low) = (vec![seed], 0.0_f64, 0.0);
        while let Some(index) = waiting.pop() {
            let Some(depth) = depths.get_mut(index).and_then(Option::take) else { continue };
            (lowest, low) = (lowest.min(depth), low + f64::from(u8::from(POLDERS.contains(&depth))));
            let beside =
                [index.wrapping_sub(1), index + 1].into_iter().filter(|other| other / PROBES == index / PROBES);
            waiting.extend(beside.chain([index.wrapping_sub(PROBES), index + PROBES]));
        }
        basins.extend((lowest < 0.0).then_some((lowest, low / probes.len() as f64)));
    }
    basins
}

pub(crate) fn find_coast(map: &MapFrame, probes: &[Probe]) -> Coast {
    let Some((earth, centre)) = map.earth_locator().zip(map.centre()) else { return Coast::None };
    let is_caspian = CASPIAN.1[0].contains(&centre.latitude) && CASPIAN.1[1].contains(&centre.longitude);
    let zero = if is_caspian { CASPIAN.0 } else { 0.0 };
    let level = zero + SEA_LEVEL;
    let has_ocean = |probe: &Probe, degrees| {
        earth.to_system(probe.at).is_some_and(|it| is_near_ocean(LatLon::new(it.y, it.x), degrees))
    };
    let is_under = |probe: &Probe, metres: f64| probe.height.is_some_and(|height| height < zero + metres);
    let under = |metres: f64| share(probes, |probe| is_under(probe, metres));
    let is_wet_edge = |probe: &Probe| probe.is_on_edge && probe.height.is_none_or(|height| height < level);
    // A plain at 0 m may be a fjord, far from the open ocean. Nodata counts only beside low ground.
    let is_plain = under(0.01) - under(-0.01) > 0.003;
    let reach = if is_plain { 3.0 } else { 0.5 };
    if under(30.0) == 0.0 || !probes.iter().any(|probe| is_wet_edge(probe) && has_ocean(probe, reach)) {
        return Coast::None;
    }

    // Beside a sea that is a plain, all that is lower is land. Beside one with a bed, the shallower basins are.
    let mut basins = basins(probes, level);
    basins.sort_by(|a, b| a.0.total_cmp(&b.0));
    let shallow = basins.iter().skip(usize::from(!is_plain)).filter(|basin| basin.0 > POLDERS.start);
    let has_polders = shallow.map(|basin| basin.1).sum::<f64>() > 0.01;
    let inland = share(probes, |probe| is_under(probe, POLDERS.start) && !has_ocean(probe, 0.75));
    if has_polders || inland > 0.5 * under(POLDERS.start) {
        return Coast::WithLowLand;
    }
    Coast::Sea(Sea { level, is_open: share(probes, is_wet_edge) > 0.85 * share(probes, |probe| probe.is_on_edge) })
}

/// For each node of a grid whose heights are under `level`: from 0 at the shore to 255 in deep water.
pub(super) fn offshore(roots: &Patch, level: f32) -> Vec<u8> {
    let (UVec2 { x: width, .. }, spacing) = (roots.size, roots.spacing);
    let (width, shelf) = (width as usize, SHELF.0.max(SHELF.1 * spacing.max_element()));
    let mut metres: Vec<_> = roots.metres.iter().map(|&height| if height < level { shelf } else { 0.0 }).collect();
    // A chamfer distance transform. Its second sweep is the first on the grid turned by half.
    for _ in 0..2 {
        for index in 0..metres.len() {
            let (has_west, has_east, has_north) = (index % width > 0, index % width + 1 < width, index >= width);
            let before = [
                (has_west, 1, spacing.x),
                (has_north, width, spacing.y),
                (has_north && has_west, width + 1, spacing.length()),
                (has_north && has_east, width - 1, spacing.length()),
            ];
            let through = before.into_iter().filter(|it| it.0).map(|(_, back, step)| metres[index - back] + step);
            metres[index] = through.fold(metres[index], f32::min);
        }
        metres.reverse();
    }
    metres.into_iter().map(|metres| (255.0 * metres / shelf) as u8).collect()
}
