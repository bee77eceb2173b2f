//! A small relief map of the whole terrain, which shows where the camera is and takes it elsewhere.

use egui::{Color32, ColorImage, Id, Rect, Sense, Shape, Stroke, TextureHandle, Ui, Vec2, pos2, vec2};
use glam::{DVec2, DVec3, Vec3};

use super::theme;
use super::widgets::named;
use crate::window::viewer::Viewer;
use crate::world::World;

/// The longer side, in points and in texels.
const SIDE: f32 = 220.0;
/// The tints from the lowest ground to the highest, and that of water.
const TINTS: [[f32; 3]; 4] = [[96.0, 140.0, 88.0], [170.0, 174.0, 116.0], [166.0, 142.0, 116.0], [240.0, 240.0, 242.0]];
const WATER: Color32 = Color32::from_rgb(62, 104, 148);
const MARKER: Color32 = Color32::from_rgb(255, 210, 60);

/// Tints by height, lit from the north-west.
fn relief(world: &World, size: [usize; 2]) -> ColorImage {
    let (terrain, water) = (&world.landscape.terrain, world.water_level());
    let cell = DVec2::from(terrain.layout().extent()) / DVec2::from(size.map(|side| side as f64));
    let centre = |index: usize| (DVec2::new((index % size[0]) as f64, (index / size[0]) as f64) + 0.5) * cell;
    let heights = Vec::from_iter((0..size[0] * size[1]).map(centre).map(|at| terrain.coarse_ground_height(at.x, at.y)));
    let (low, high) =
        heights.iter().flatten().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
    let color = |index: usize| {
        let Some(height) = heights[index] else { return Color32::TRANSPARENT };
        if water.is_some_and(|level| height < level) {
            return WATER;
        }
        let rise = |before: Option<usize>| height - before.and_then(|it| heights[it]).unwrap_or(height);
        let (east, south) =
            (rise((!index.is_multiple_of(size[0])).then(|| index - 1)), rise(index.checked_sub(size[0])));
        let normal = DVec3::new(-east / cell.x, 1.0, -south / cell.y).normalize();
        let light = 0.45 + 0.65 * normal.dot(DVec3::new(-0.5, 0.707, -0.5)).max(0.0) as f32;
        let step = (2.999 * (height - low) / (high - low).max(1e-9)) as f32;
        let tint = Vec3::from(TINTS[step as usize]).lerp(TINTS[step as usize + 1].into(), step.fract()) * light;
        Color32::from_rgb(tint.x as u8, tint.y as u8, tint.z as u8)
    };
    ColorImage::new(size, (0..heights.len()).map(color).collect())
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let (pilot, world) = (&mut viewer.session.pilot, &viewer.session.world);
    let extent = DVec2::from(world.landscape.terrain.layout().extent());
    let size = (vec2(extent.x as f32, extent.y as f32) * SIDE / extent.max_element() as f32).max(Vec2::splat(24.0));
    // The texture lives in the context, so that it goes with the device.
    let (id, version) = (Id::unique("overview map"), (viewer.generation, viewer.session.brush.revision()));
    let kept = ui.data(|data| data.get_temp::<((u64, Option<u64>), TextureHandle)>(id));
    let texture =
        kept.filter(|it| it.0 == version || viewer.session.brush.is_held()).map(|it| it.1).unwrap_or_else(|| {
            let image = relief(world, [size.x as usize, size.y as usize]);
            let texture = ui.ctx().load_texture("overview map", image, Default::default());
            ui.data_mut(|data| data.insert_temp(id, (version, texture.clone())));
            texture
        });
    theme::bar().show(ui, |ui| {
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let response = named(ui, "Map picture", response);
        if let Some(at) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            let share = (at - rect.min) / size;
            pilot.travel_to(DVec2::new(share.x.into(), share.y.into()) * extent, &world.landscape.terrain);
        }
        let (painter, [x, _, z]) = (ui.painter_at(rect), pilot.camera.position);
        painter.image(texture.id(), rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        let eye = rect.shrink(4.0).clamp(rect.min + size * vec2((x / extent.x) as f32, (z / extent.y) as f32));
        let [left, right] =
            [-120.0, -60.0].map(|turn| eye + 38.0 * Vec2::angled((pilot.camera.yaw + turn).to_radians() as f32));
        painter.add(Shape::convex_polygon(vec![eye, left, right], MARKER.gamma_multiply(0.45), Stroke::NONE));
        painter.circle(eye, 4.0, MARKER, (1.0, Color32::BLACK));
    });
}
