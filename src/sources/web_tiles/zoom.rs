//! A rectangle of tiles of one zoom, as one grid of heights.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, IVec2, Vec4, dvec2};

/// A zoom, and a tile's column and row.
pub(super) type TileAddress = (u8, u32, u32);

/// Web Mercator, from 0 to 1 eastwards and southwards.
pub(super) fn world_from_degrees(degrees: DVec2) -> DVec2 {
    dvec2(degrees.x / 360.0 + 0.5, 0.5 - (PI / 4.0 + degrees.y.to_radians() / 2.0).tan().ln() / TAU)
}

pub(super) struct ZoomLevel {
    pub zoom: u8,
    /// The share of the map's radius out to which it serves.
    pub reach: f64,
    /// Columns may run on past the antimeridian.
    first: IVec2,
    tiles: IVec2,
    /// Samples along a tile.
    side: i32,
    /// Metres, or NaN.
    heights: Vec<f32>,
}

impl ZoomLevel {
    /// The tiles under some places of the world, with no heights yet.
    pub fn new(zoom: u8, reach: f64, places: impl Iterator<Item = DVec2>) -> Self {
        let (low, high) = places.fold((DVec2::MAX, DVec2::MIN), |(low, high), it| (low.min(it), high.max(it)));
        // The filter reads two samples to each side.
        let [first, last] = [(low, -2.0), (high, 2.0)].map(|(place, samples)| {
            let tile = (place * f64::from(1 << zoom) + samples / 256.0).floor().as_ivec2();
            tile.with_y(tile.y.clamp(0, (1 << zoom) - 1))
        });
        Self { zoom, reach, first, tiles: last - first + 1, side: 0, heights: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.tiles.x as usize * self.tiles.y as usize
    }

    /// Its tiles, row by row.
    pub fn addresses(&self) -> impl Iterator<Item = TileAddress> + use<> {
        let Self { zoom, first, tiles, .. } = *self;
        let address = move |x: i32, y: i32| (zoom, (first.x + x).rem_euclid(1 << zoom) as u32, (first.y + y) as u32);
        (0..tiles.y).flat_map(move |y| (0..tiles.x).map(move |x| address(x, y)))
    }

    /// Takes the heights of each of its tiles, which have `side` samples a side.
    pub fn set_heights(&mut self, side: usize, tiles: &[Vec<f32>]) {
        let rows = tiles.chunks(self.tiles.x as usize).flat_map(|band| {
            (0..side).flat_map(move |row| band.iter().flat_map(move |tile| &tile[row * side..][..side]))
        });
        (self.side, self.heights) = (side as i32, rows.copied().collect());
    }

    /// Interpolates by Catmull and Rom's cubic, kept within the four nearest samples so that no shore ripples.
    pub fn height(&self, place: DVec2) -> f64 {
        let at = (place * f64::from(1 << self.zoom) - self.first.as_dvec2()) * f64::from(self.side) - 0.5;
        let (size, corner, share) = (self.tiles * self.side, at.floor().as_ivec2(), (at - at.floor()).as_vec2());
        let rows = [-1, 0, 1, 2].map(|down| {
            let row = &self.heights[(corner.y + down).clamp(0, size.y - 1) as usize * size.x as usize..];
            Vec4::from([-1, 0, 1, 2].map(|across| row[(corner.x + across).clamp(0, size.x - 1) as usize]))
        });
        let [across, down] = share.to_array().map(|t| {
            Vec4::new(
                t * (t * (2.0 - t) - 1.0),
                t * t * (3.0 * t - 5.0) + 2.0,
                t * (t * (4.0 - 3.0 * t) + 1.0),
                t * t * (t - 1.0),
            ) / 2.0
        });
        let cubic = Vec4::from(rows.map(|row| row.dot(across))).dot(down);
        if cubic.is_nan() {
            let nearest = share.round().as_uvec2() + 1;
            return rows[nearest.y as usize][nearest.x as usize].into();
        }
        let inner = Vec4::new(rows[1].y, rows[1].z, rows[2].y, rows[2].z);
        cubic.clamp(inner.min_element(), inner.max_element()).into()
    }
}
