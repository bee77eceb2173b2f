//! The outline of a box, looked up from which of its faces the viewer sees.
//!
//! Corner `c` is at the box's maximum on each axis whose bit is set. Face `2 × axis` is at the minimum on that axis,
//! and face `2 × axis + 1` at the maximum.

/// Each face's corners, anticlockwise from outside.
const FACES: [[u8; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// Up to six edges as pairs of corners, each running anticlockwise round the outline.
#[derive(Debug, Clone, Copy)]
pub(super) struct Silhouette {
    edges: [[u8; 2]; 6],
    count: usize,
}

impl Silhouette {
    /// `seen` has a bit for each face that the viewer is outside of.
    #[inline(always)]
    pub fn edges(seen: u32) -> &'static [[u8; 2]] {
        static TABLE: [Silhouette; 64] = {
            let mut table = [Silhouette { edges: [[0; 2]; 6], count: 0 }; 64];
            let mut seen = 0;
            while seen < table.len() {
                // Opposite faces are never both seen.
                if seen & (seen >> 1) & 0b010101 == 0 {
                    table[seen] = Silhouette::new(seen);
                }
                seen += 1;
            }
            table
        };
        let silhouette = &TABLE[seen as usize];
        &silhouette.edges[..silhouette.count]
    }

    /// The edges between a seen face and an unseen one.
    const fn new(seen: usize) -> Self {
        let mut outline = Self { edges: [[0; 2]; 6], count: 0 };
        let mut edge = 0;
        while edge < 24 {
            let face = edge / 4;
            let (from, to) = (FACES[face][edge % 4], FACES[face][(edge + 1) % 4]);
            // The edge runs along one axis and the face is square to another; the face beyond is square to the third.
            let axis = (7 ^ (from ^ to) ^ (1 << (face / 2))).trailing_zeros() as usize;
            let beyond = 2 * axis + (from as usize >> axis & 1);
            if seen >> face & 1 == 1 && seen >> beyond & 1 == 0 {
                outline.edges[outline.count] = [from, to];
                outline.count += 1;
            }
            edge += 1;
        }
        outline
    }
}
