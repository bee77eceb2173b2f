//! Packs a model's textures into the cells of one atlas.
//!
//! A cell cannot repeat, so triangles are cut where their UVs cross a whole number. Each cell has a gutter that goes
//! on as its sampler would, which hides the cuts from the filter. A lone repeating texture needs neither.

use std::io::Cursor;

use glam::{Vec2, Vec4};
use gltf::texture::WrappingMode;
use image::{ImageReader, RgbaImage};
use os_display::Quotable;

use super::clip::clip;
use super::file::{GltfFile, damaged};
use super::limits::{MAX_TRIANGLES, within_limit};
use super::material::{GltfMaterial, Texture};
use crate::error::{Error, Result, require};
use crate::plants::model::ModelTexture;
use crate::plants::model::mesh_builder::{MeshBuilder, Point};
use crate::plants::model::texture::{encode, floats};

const MAX_TEXTURES: usize = 64;
const MAX_TEXTURE_SIDE: u32 = 8192;
const MAX_CELL_SIDE: usize = 1024;
/// The largest texture side that every device can sample.
const MAX_PICTURE_SIDE: usize = 2048;
/// UVs that overshoot a whole number by less than this stay uncut, and reach into the gutter.
const SLACK: f32 = 0.01;

pub(super) struct TextureAtlas {
    pub picture: ModelTexture,
    /// The texture in each cell. A cell without one is white.
    cells: Vec<Option<Texture>>,
    columns: usize,
    /// The gutter's width, as a share of a cell's side. It is 0 when the whole atlas repeats.
    gutter: f32,
}

impl TextureAtlas {
    pub fn new<'a>(file: &GltfFile, materials: impl Iterator<Item = &'a GltfMaterial>) -> Result<Self> {
        let mut cells = Vec::new();
        for texture in materials.map(GltfMaterial::texture) {
            if !cells.contains(&texture) {
                cells.push(texture);
                require!(cells.len() <= MAX_TEXTURES, "it is past the limit of {MAX_TEXTURES} textures");
            }
        }
        let columns = ((cells.len() as f32).sqrt().ceil() as usize).next_power_of_two();
        let repeats = matches!(cells[..], [Some(Texture { wrap: [WrappingMode::Repeat, WrappingMode::Repeat], .. })]);
        let gutter = if repeats { 0.0 } else { 1.0 / 32.0 };
        let textures = || cells.iter().enumerate().filter_map(|(i, cell)| Some((i, (*cell)?)));
        let mut largest = 16;
        for (_, texture) in textures() {
            let (width, height) = with_image(file, texture.image, |reader| reader.into_dimensions())?;
            require!(
                width.max(height) <= MAX_TEXTURE_SIDE,
                "a texture of {width}×{height} is past the limit of {MAX_TEXTURE_SIDE} texels a side; scale it down"
            );
            // Enlarged, the swatches of a small palette keep their colours under the filter.
            largest = largest.max(width.max(height).max(256) as usize);
        }
        let cell = largest.next_power_of_two().min(MAX_CELL_SIDE).min(MAX_PICTURE_SIDE / columns);
        let side = cell * columns;
        let mut texels = vec![[255; 4]; side * side];
        for (i, texture) in textures() {
            let image = with_image(file, texture.image, |reader| reader.decode())?.into_rgba8();
            let corner = (i / columns * side + i % columns) * cell;
            resample(&image, texture, cell, gutter, |x, y, texel| texels[corner + y * side + x] = texel);
        }
        Ok(Self { picture: ModelTexture::albedo(side, texels, [cell; 2]), cells, columns, gutter })
    }

    /// Adds a part to a model, with its UVs moved into its material's cell.
    pub fn add(&self, model: &mut MeshBuilder, part: &MeshBuilder, material: &GltfMaterial) -> Result<()> {
        let cell = self.cells.iter().position(|cell| *cell == material.texture()).unwrap_or(0);
        let corner = Vec2::new((cell % self.columns) as f32, (cell / self.columns) as f32);
        for triangle in part.corners() {
            let mut pieces = vec![triangle.map(|point| *point).to_vec()];
            match material.texture() {
                None => pieces[0].iter_mut().for_each(|point| point.uv = Vec2::splat(0.5)),
                Some(texture) if self.gutter > 0.0 => {
                    for axis in 0..2 {
                        for piece in std::mem::take(&mut pieces) {
                            cut(piece, axis, texture.wrap[axis], &mut pieces)?;
                        }
                    }
                }
                Some(_) => {}
            }
            for mut piece in pieces {
                for point in &mut piece {
                    point.uv = (corner + self.gutter + point.uv * (1.0 - 2.0 * self.gutter)) / self.columns as f32;
                }
                model.fan(&piece);
            }
            within_limit(model.triangles.len())?;
        }
        Ok(())
    }
}

fn with_image<T>(
    file: &GltfFile,
    index: usize,
    read: impl Fn(ImageReader<Cursor<&[u8]>>) -> image::ImageResult<T>,
) -> Result<T> {
    let json = &file.document.as_json().images[index];
    let fetched = json.uri.as_deref().map(|uri| file.fetch(uri)).transpose()?;
    let bytes = match (&fetched, json.buffer_view.and_then(|view| file.document.views().nth(view.value()))) {
        (Some(bytes), _) => bytes,
        (None, Some(view)) => file.view(&view)?,
        (None, None) => return Err(damaged(format!("image {index} has no data"))),
    };
    let name = json.uri.clone().filter(|uri| !uri.starts_with("data:")).unwrap_or(index.to_string());
    let name = name.maybe_quote();
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(Into::into);
    reader.and_then(read).map_err(|error| Error::Invalid(format!("image {name} is not a whole PNG or JPEG: {error}")))
}

/// Where a coordinate lands from 0 to 1, given the repeat that it lies in.
fn wrap(value: f32, repeat: f32, mode: WrappingMode) -> f32 {
    match mode {
        WrappingMode::ClampToEdge => value.clamp(0.0, 1.0),
        WrappingMode::MirroredRepeat if repeat % 2.0 != 0.0 => 1.0 - (value - repeat),
        _ => value - repeat,
    }
}

/// Box-filters an image into a cell and its gutter, in linear light, after the material's alpha test.
fn resample(image: &RgbaImage, texture: Texture, cell: usize, gutter: f32, mut put: impl FnMut(usize, usize, [u8; 4])) {
    let linear: [f32; 256] = std::array::from_fn(|byte| match byte as f32 / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    });
    let spans = |size: u32, mode| -> Vec<_> {
        let inner = cell as f32 * (1.0 - 2.0 * gutter);
        let span = |i| {
            let at = (i as f32 + 0.5 - gutter * cell as f32) / inner;
            let (centre, reach) = (wrap(at, at.floor(), mode) * size as f32, (size as f32 / inner / 2.0).max(0.5));
            let first = ((centre - reach + 0.5) as u32).min(size - 1);
            first..((centre + reach + 0.5) as u32).clamp(first + 1, size)
        };
        (0..cell).map(span).collect()
    };
    let columns = spans(image.width(), texture.wrap[0]);
    for (y, rows) in spans(image.height(), texture.wrap[1]).into_iter().enumerate() {
        for (x, columns) in columns.iter().enumerate() {
            let texels = rows.clone().flat_map(|y| columns.clone().map(move |x| image.get_pixel(x, y).0));
            let drawn = texels.filter(|&texel| texture.cutoff.is_none_or(|cutoff| floats(texel).w >= cutoff * 255.0));
            let sum: Vec4 =
                drawn.map(|texel| Vec4::from(texel.map(|byte| linear[usize::from(byte)])).with_w(1.0)).sum();
            put(x, y, encode(sum.truncate() / sum.w.max(1.0), sum.w / (rows.len() * columns.len()) as f32));
        }
    }
}

/// Cuts a convex polygon wherever its texture starts again along one axis, and wraps each piece's UVs.
fn cut(mut rest: Vec<Point>, axis: usize, mode: WrappingMode, pieces: &mut Vec<Vec<Point>>) -> Result<()> {
    let (min, max) = rest.iter().fold((f32::MAX, f32::MIN), |(min, max), p| (min.min(p.uv[axis]), max.max(p.uv[axis])));
    let (mut first, mut last) = ((min + SLACK).floor(), (max - SLACK).floor());
    if mode == WrappingMode::ClampToEdge {
        [first, last] = [first, last].map(|repeat| repeat.clamp(-1.0, 1.0));
    } else if last < first {
        // The polygon lies within the slack of a whole number, as a palette's swatch may.
        first = min.midpoint(max).floor();
        last = first;
    }
    let cuts = (last - first) as usize;
    require!(cuts.saturating_add(pieces.len()) <= MAX_TRIANGLES, "a texture repeats too often; scale its UVs down");
    for i in 0..=cuts {
        let repeat = first + i as f32;
        let mut piece = std::mem::take(&mut rest);
        if i < cuts {
            [piece, rest] = [-1.0, 1.0].map(|side| clip(&piece, |nth| (piece[nth].uv[axis] - repeat - 1.0) * side));
        }
        piece.iter_mut().for_each(|point| point.uv[axis] = wrap(point.uv[axis], repeat, mode));
        pieces.extend((!piece.is_empty()).then_some(piece));
    }
    Ok(())
}
