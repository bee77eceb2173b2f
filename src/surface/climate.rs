//! The climate of a place on Earth, from a small Köppen–Geiger map. `data/climate.LICENSE` has its credit.

use std::sync::LazyLock;

use glam::{IVec2, ivec2};

use crate::geometry::lat_lon::LatLon;

const CELLS_PER_DEGREE: f64 = 4.0;
const SIZE: IVec2 = ivec2(1440, 720);

/// Groups of Köppen's classes, by their numbers in the map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Climate {
    Ocean = 0,
    /// A.
    Tropical = 1,
    /// BW.
    Desert = 2,
    /// BS.
    Steppe = 3,
    /// Csa.
    Mediterranean = 4,
    /// The other C and D with a warm summer.
    Temperate = 5,
    /// C and D with a cool summer.
    Boreal = 6,
    /// ET.
    Tundra = 7,
    /// EF.
    Ice = 8,
}

const CLIMATES: usize = 9;

fn cell_of(point: LatLon) -> IVec2 {
    (glam::dvec2(point.longitude + 180.0, 90.0 - point.latitude) * CELLS_PER_DEGREE).floor().as_ivec2()
}

fn number_at(cell: IVec2) -> usize {
    static MAP: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let map =
            image::load_from_memory_with_format(include_bytes!("../../data/climate.png"), image::ImageFormat::Png);
        map.map(|map| map.into_bytes()).unwrap_or_default()
    });
    let index = cell.y.clamp(0, SIZE.y - 1) * SIZE.x + cell.x.rem_euclid(SIZE.x);
    MAP.get(index as usize).map_or(0, |&number| usize::from(number) % CLIMATES)
}

/// Whether there is open ocean within so many degrees of latitude and of longitude.
pub(crate) fn is_near_ocean(point: LatLon, degrees: f64) -> bool {
    let (middle, reach) = (cell_of(point), (degrees * CELLS_PER_DEGREE) as i32);
    (-reach..=reach).any(|y| (-reach..=reach).any(|x| number_at(middle + ivec2(x, y)) == Climate::Ocean as usize))
}

/// The share of each climate among the land of an area.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ClimateShares([f64; CLIMATES]);

impl ClimateShares {
    /// `bounds` are west, south, east and north. The cells round them count too, since each cell holds only its commonest
    /// climate; and more of them for an island that the map lacks.
    pub fn within([west, south, east, north]: [f64; 4]) -> Self {
        let (east, mut counts) = (if east < west { east + 360.0 } else { east }, [0.0; CLIMATES]);
        for margin in [0.15, 2.0, 8.0, 30.0] {
            let first = cell_of(LatLon::new(north + margin, west - margin));
            let last = cell_of(LatLon::new(south - margin, east + margin));
            (first.y..=last.y).for_each(|y| (first.x..=last.x).for_each(|x| counts[number_at(ivec2(x, y))] += 1.0));
            if counts[1..].iter().any(|&count| count > 0.0) {
                break;
            }
        }
        let land = counts[1..].iter().sum::<f64>().max(1.0);
        Self(counts.map(|count| count / land))
    }

    pub fn of(&self, climates: &[Climate]) -> f64 {
        climates.iter().map(|&climate| self.0[climate as usize]).sum()
    }
}

/// The altitude of the tree line, in metres. It follows the latitude, as Körner (1998) has it, and lies higher far from
/// the ocean.
pub(crate) fn tree_line(point: LatLon) -> f64 {
    const LINE: [(f64, f64); 13] = [
        (-90.0, -1500.0),
        (-58.0, 0.0),
        (-45.0, 1400.0),
        (-35.0, 2400.0),
        (-20.0, 4000.0),
        (28.0, 4000.0),
        (38.0, 3200.0),
        (43.0, 2450.0),
        (47.0, 2100.0),
        (60.0, 1050.0),
        (68.0, 600.0),
        (73.0, 0.0),
        (90.0, -900.0),
    ];
    let after = LINE.partition_point(|&(latitude, _)| latitude < point.latitude).clamp(1, LINE.len() - 1);
    let [(from, low), (to, high)] = [LINE[after - 1], LINE[after]];
    let inland = [(0.75, -200.0), (2.0, -100.0), (6.0, 0.0)].into_iter().find(|it| is_near_ocean(point, it.0));
    low + (high - low) * (point.latitude - from) / (to - from) + inland.map_or(350.0, |(_, metres)| metres)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tree_lines_are_near_the_real_ones() {
        let ranges = [(46.8, 9.8, 2200.0), (40.1, -105.6, 3450.0), (61.5, 8.3, 1050.0), (-43.6, 170.1, 1200.0)];
        for (latitude, longitude, metres) in ranges {
            let found = tree_line(LatLon::new(latitude, longitude));
            assert!((found - metres).abs() < 300.0, "{found} m at {latitude}, {longitude}");
        }
    }

    #[test]
    fn the_map_has_the_sahara_the_amazon_and_the_pacific_across_the_antimeridian() {
        assert_eq!(ClimateShares::within([10.0, 24.0, 11.0, 25.0]).of(&[Climate::Desert]), 1.0);
        assert_eq!(ClimateShares::within([-65.0, -4.0, -64.0, -3.0]).of(&[Climate::Tropical]), 1.0);
        assert_eq!(ClimateShares::within([179.0, -17.0, -179.5, -16.0]).of(&[Climate::Tropical]), 1.0);
        assert!(is_near_ocean(LatLon::new(-8.0, -34.87), 0.5) && !is_near_ocean(LatLon::new(36.2, -116.8), 2.0));
    }
}
