//! A square raster of one quantity.

use glam::Vec2;

/// Samples in rows from north to south. The first and last of each row lie on the map's edges.
#[derive(Clone)]
pub struct Grid {
    pub side: usize,
    pub spacing_m: f32,
    pub values: Vec<f32>,
}

impl Grid {
    /// `value` takes a position in metres.
    pub fn from_fn(side: usize, spacing_m: f32, value: impl Fn(Vec2) -> f32) -> Self {
        let mut grid = Self { side, spacing_m, values: Vec::new() };
        grid.values = (0..side * side).map(|cell| value(grid.position(cell))).collect();
        grid
    }

    /// A grid of the same shape. `value` takes a cell's index.
    pub fn like(&self, value: impl Fn(usize) -> f32) -> Self {
        Self { values: (0..self.values.len()).map(value).collect(), ..*self }
    }

    pub fn position(&self, cell: usize) -> Vec2 {
        Vec2::new((cell % self.side) as f32, (cell / self.side) as f32) * self.spacing_m
    }

    /// The cell `dx` east and `dz` south of another, if it is on the map.
    pub fn offset(&self, cell: usize, dx: i32, dz: i32) -> Option<usize> {
        let side = self.side as u32;
        let (x, z) = ((cell as u32 % side).wrapping_add_signed(dx), (cell as u32 / side).wrapping_add_signed(dz));
        (x < side && z < side).then(|| (z * side + x) as usize)
    }

    /// Up to eight neighbours, each with its distance in cells.
    pub fn neighbours(&self, cell: usize) -> impl Iterator<Item = (usize, f32)> + use<> {
        const ROOT_2: f32 = std::f32::consts::SQRT_2;
        let axes = [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(dx, dz)| self.offset(cell, dx, dz).map(|n| (n, 1.0)));
        let corners =
            [(1, 1), (-1, 1), (1, -1), (-1, -1)].map(|(dx, dz)| self.offset(cell, dx, dz).map(|n| (n, ROOT_2)));
        axes.into_iter().chain(corners).flatten()
    }

    /// The cells within a disc, each with its distance from the centre in metres.
    pub fn disc(&self, centre: Vec2, radius_m: f32) -> impl Iterator<Item = (usize, f32)> + use<> {
        let Self { side, spacing_m, .. } = *self;
        let span =
            |at: f32| ((at - radius_m) / spacing_m) as usize..(((at + radius_m) / spacing_m) as usize + 1).min(side);
        let (columns, rows) = (span(centre.x), span(centre.y));
        rows.flat_map(move |z| columns.clone().map(move |x| (x, z)))
            .map(move |(x, z)| (z * side + x, centre.distance(Vec2::new(x as f32, z as f32) * spacing_m)))
            .filter(move |&(_, distance_m)| distance_m < radius_m)
    }

    /// The four cells round a position, with their bilinear weights.
    pub fn corners(&self, at: Vec2) -> [(usize, f32); 4] {
        let at = (at / self.spacing_m).clamp(Vec2::ZERO, Vec2::splat(self.side as f32 - 1.001));
        let (x, z) = (at.x as usize, at.y as usize);
        let (u, v, cell) = (at.x - x as f32, at.y - z as f32, z * self.side + x);
        let below = cell + self.side;
        [(cell, (1.0 - u) * (1.0 - v)), (cell + 1, u * (1.0 - v)), (below, (1.0 - u) * v), (below + 1, u * v)]
    }

    pub fn sample(&self, at: Vec2) -> f32 {
        self.corners(at).iter().map(|&(cell, weight)| self.values[cell] * weight).sum()
    }

    /// Catmull-Rom interpolation, which keeps crests that [`Grid::sample`] would blunt.
    pub fn sample_cubic(&self, at: Vec2) -> f32 {
        let at = at / self.spacing_m;
        let (corner, within) = (at.floor(), at - at.floor());
        let cubic = |[a, b, c, d]: [f32; 4], t: f32| {
            b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
        };
        let taps = |first: f32| [-1.0, 0.0, 1.0, 2.0].map(|tap| ((first + tap) as usize).min(self.side - 1));
        let row = |z: usize| cubic(taps(corner.x).map(|x| self.values[z * self.side + x]), within.x);
        cubic(taps(corner.y).map(row), within.y)
    }

    /// The steepest slope from each cell to a neighbour, up or down.
    pub fn steepness(&self) -> Self {
        self.like(|cell| {
            let rises = self.neighbours(cell).map(|(next, far)| (self.values[next] - self.values[cell]).abs() / far);
            rises.fold(0.0, f32::max) / self.spacing_m
        })
    }

    /// Each pass is a 1-2-1 filter along both axes.
    pub fn blurred(&self, passes: usize) -> Self {
        let along = |grid: &Self, dx: i32, dz: i32| {
            grid.like(|cell| {
                let beside = |sign: i32| grid.values[grid.offset(cell, sign * dx, sign * dz).unwrap_or(cell)];
                0.5 * grid.values[cell] + 0.25 * (beside(-1) + beside(1))
            })
        };
        (0..passes).fold(self.clone(), |grid, _| along(&along(&grid, 1, 0), 0, 1))
    }
}
