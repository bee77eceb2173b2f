//! Adds the overlays' labels to a picture that has been read back, by rasterising egui's triangles.

use egui::epaint::{ImageData, Primitive, Vertex};
use glam::{UVec2, Vec2, Vec4};
use hiz_terrain::{Camera, Landscape};

use crate::labels::{context, input, paint_labels};

/// Labels grow with a picture of more rows than this.
const USUAL_ROWS: f32 = 900.0;

#[derive(Default)]
pub struct LabelBurner {
    /// It is made when it is first needed.
    context: Option<egui::Context>,
    /// The font's glyphs.
    atlas: egui::ColorImage,
}

impl LabelBurner {
    pub fn add_to(
        &mut self,
        mut pixels: Vec<[u8; 4]>,
        landscape: &Landscape,
        camera: &Camera,
        size: [u32; 2],
    ) -> Vec<[u8; 4]> {
        if landscape.overlays.is_empty() {
            return pixels;
        }
        let (context, zoom) =
            (self.context.get_or_insert_with(context).clone(), (size[1] as f32 / USUAL_ROWS).max(1.0));
        let mut output = context.run_ui(input(size, zoom), |ui| paint_labels(ui.painter(), landscape, camera, size));
        for delta in output.textures_delta.set.drain().flat_map(|(_, deltas)| deltas) {
            let (ImageData::Color(part), width) = (&delta.image, self.atlas.width());
            let Some([x, y]) = delta.pos else {
                self.atlas = (**part).clone();
                continue;
            };
            let rows = self.atlas.pixels_mut().chunks_mut(width).skip(y).zip(part.pixels().chunks(part.width().max(1)));
            rows.for_each(|(to, from)| to[x..][..from.len()].copy_from_slice(from));
        }
        output.textures_delta.clear();
        for clipped in context.tessellate(output.shapes, zoom) {
            let Primitive::Mesh(mesh) = clipped.primitive else { continue };
            for corners in mesh.indices.as_chunks::<3>().0 {
                self.fill(corners.map(|index| mesh.vertices[index as usize]), zoom, &mut pixels, size.into());
            }
        }
        pixels
    }

    fn fill(&self, corners: [Vertex; 3], zoom: f32, pixels: &mut [[u8; 4]], size: UVec2) {
        let [a, b, c] = corners.map(|vertex| Vec2::new(vertex.pos.x, vertex.pos.y) * zoom);
        let (first, end) = (a.min(b).min(c).as_uvec2(), a.max(b).max(c).ceil().as_uvec2().min(size));
        let channels = |color: egui::Color32| Vec4::from(color.to_array().map(f32::from)) / 255.0;
        for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
            // The sample is a little off the centre, so that it never lies on the edge between two triangles.
            let at = UVec2::new(x, y).as_vec2() + Vec2::new(0.503, 0.5071);
            let weights =
                [(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).perp_dot(at - from) / (b - a).perp_dot(c - a));
            if !weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
                continue;
            }
            let mix = |of: &dyn Fn(&Vertex) -> Vec4| {
                corners.iter().zip(weights).map(|(it, weight)| of(it) * weight).sum::<Vec4>()
            };
            let uv = mix(&|vertex| Vec4::new(vertex.uv.x, vertex.uv.y, 0.0, 0.0));
            let texel = [0, 1].map(|axis| (uv[axis] * self.atlas.resolution()[axis] as f32) as usize);
            let Some(&glyph) = self.atlas.pixels().get(texel[1] * self.atlas.width() + texel[0]) else { continue };
            let (color, pixel) =
                (mix(&|vertex| channels(vertex.color)) * channels(glyph), &mut pixels[(y * size.x + x) as usize]);
            *pixel = (255.0 * color + Vec4::from(pixel.map(f32::from)) * (1.0 - color.w) + 0.5)
                .to_array()
                .map(|it| it as u8);
        }
    }
}
