//! The real sea on a map of the Earth. Elevation files give it as a plain at 0 m, as nodata, or with its bed.

use glam::UVec2;

use crate::terrain::patch::Patch;

/// The surface lies so many metres above 0, and so covers a plain at 0.
pub(crate) const SEA_LEVEL: f64 = 0.4;
/// The sea is taken to be deep from this far out, in metres, and from at least so many nodes.
const SHELF: (f32, f32) = (350.0, 3.0);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sea {
    pub level: f64,
    /// Whether it goes on past the map's edge, as it does round an island. Otherwise it ends with the map.
    pub is_open: bool,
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
