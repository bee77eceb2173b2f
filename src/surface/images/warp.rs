//! Reprojection: for each point of the map, the pixel of an image that lies there. Exact answers on a grid are
//! interpolated between, as GDAL's approximate transformer does.

use glam::{BVec2, DVec2, UVec2, dvec2};

use crate::sources::crs::Georeference;
use crate::sources::map_frame::{Locator, MapFrame, longitude_near};

/// Cells along each side of the grid. On a map of 300 km, interpolation is then good to a tenth of a metre.
const CELLS: u32 = 128;

#[derive(Debug, Clone)]
pub(super) struct Warp {
    /// The north-west and south-east corner of the part of the map that the image may cover.
    pub corners: [DVec2; 2],
    /// The image's size in pixels.
    pub size: UVec2,
    cells: u32,
    /// The place in the image of each node, in pixels from its outer corner. It is NaN outside the projection.
    nodes: Vec<DVec2>,
}

fn lattice([first, last]: [DVec2; 2], cells: u32) -> impl Iterator<Item = DVec2> {
    let share = move |index: u32| UVec2::new(index % (cells + 1), index / (cells + 1)).as_dvec2() / f64::from(cells);
    (0..(cells + 1).pow(2)).map(move |index| first + (last - first) * share(index))
}

impl Warp {
    /// An image that fills a rectangle. `flips` reverse its columns and its rows.
    pub fn rectangle(corners: [DVec2; 2], size: UVec2, flips: BVec2) -> Self {
        let ends =
            [DVec2::select(flips, size.as_dvec2(), DVec2::ZERO), DVec2::select(flips, DVec2::ZERO, size.as_dvec2())];
        Self { corners, size, cells: 1, nodes: lattice(ends, 1).collect() }
    }

    /// An image in the system of `locator`. `None` if it misses the map.
    pub fn new(map: &MapFrame, locator: &Locator, image: &Georeference, size: UVec2) -> Option<Self> {
        let (middle, system) = (image.centre(size), &image.crs.system);
        let is_in_degrees = system.is_geographic() && system.unit == 1.0;
        let pixel_at = |metres| {
            let point = locator.to_system(metres).unwrap_or(DVec2::NAN);
            image.pixel_at(if is_in_degrees { point.with_x(longitude_near(point.x, middle.x)) } else { point })
        };
        let is_in_image = |metres: &DVec2| {
            let pixel = pixel_at(*metres);
            pixel.cmpge(DVec2::splat(-1.0)).all() && pixel.cmple(size.as_dvec2() + 1.0).all()
        };
        // Either may be far larger than the other, so points of both are tried.
        let half_cell = DVec2::from(map.layout.spacing) / 2.0;
        let whole = [-half_cell, map.extent() + half_cell];
        let of_image = lattice([DVec2::ZERO, size.as_dvec2()], CELLS / 2)
            .filter_map(|pixel| locator.to_map(image.point_at(pixel)))
            .filter(|&metres| map.holds(metres));
        let shared = lattice(whole, CELLS / 2).chain(of_image).filter(is_in_image);
        let [low, high] = shared.map(|it| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;

        let per_metre = |step: DVec2| (pixel_at(low + step) - pixel_at(low)).length();
        let image_metres = size.as_dvec2().length() / per_metre(DVec2::X).min(per_metre(DVec2::Y));
        let margin = 2.0 * image_metres.min(map.extent().length()) / f64::from(CELLS);
        let corners = [(low - margin).max(whole[0]), (high + margin).min(whole[1])];
        Some(Self { corners, size, cells: CELLS, nodes: lattice(corners, CELLS).map(pixel_at).collect() })
    }

    /// The place in the image's plane of a point of the map, which may be outside the image.
    pub fn extended_at(&self, metres: DVec2) -> DVec2 {
        let [first, last] = self.corners;
        let at = (metres - first) / (last - first) * f64::from(self.cells);
        let cell = at.as_uvec2().min(UVec2::splat(self.cells - 1));
        let (share, index) = (at - cell.as_dvec2(), (cell.y * (self.cells + 1) + cell.x) as usize);
        let row = |index: usize| self.nodes[index].lerp(self.nodes[index + 1], share.x);
        row(index).lerp(row(index + self.cells as usize + 1), share.y)
    }

    /// The place in the image of a point of the map, in pixels from its outer corner, if the image covers it.
    pub fn at(&self, metres: DVec2) -> Option<DVec2> {
        let is_within = |point: DVec2, [low, high]: [DVec2; 2]| point.cmpge(low).all() && point.cmplt(high).all();
        Some(self.extended_at(metres))
            .filter(|&pixel| is_within(metres, self.corners) && is_within(pixel, [DVec2::ZERO, self.size.as_dvec2()]))
    }

    /// Pixels per metre east and per metre south, in the middle.
    pub fn density(&self) -> DVec2 {
        let [first, last] = self.corners;
        let (middle, step) = ((first + last) / 2.0, (last - first) / f64::from(4 * CELLS));
        let pixels = |step| self.extended_at(middle + step).distance(self.extended_at(middle));
        (dvec2(pixels(step.with_y(0.0)), pixels(step.with_x(0.0))) / step).max(DVec2::splat(1e-12))
    }

    /// The size of a grid over its corners that keeps the image's detail, up to `most` a side.
    pub fn grid_size(&self, most: u32) -> UVec2 {
        ((self.corners[1] - self.corners[0]) * self.density()).ceil().as_uvec2().clamp(UVec2::ONE, UVec2::splat(most))
    }

    /// West, north, east and south.
    pub fn bounds(&self) -> [f64; 4] {
        let [first, last] = self.corners;
        [first.x, first.y, last.x, last.y]
    }
}
