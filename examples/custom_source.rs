//! A terrain of the host's own: 65 km of dunes, made on demand, with a surface function that draws contour lines.

mod common;

use std::f64::consts::TAU;

use hiz_terrain::{
    Camera, Landscape, Layout, Look, Material, Rule, Settings, Target, Terrain, Threaded, Tile, TileDetail, TileKey,
    TileMaker, View, wgpu,
};

const SIZE: [u32; 2] = [448, 252];
const STEPS_PER_METRE: f64 = 100.0;
/// Each wave's height and length in metres, and its direction in radians.
const WAVES: [[f64; 3]; 4] = [[60.0, 2300.0, 0.3], [22.0, 610.0, 1.1], [9.0, 170.0, 0.7], [1.5, 47.0, 2.0]];

const CONTOURS: &str = "
fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface {
    let metres = abs(fract(point.position.y / 10.0) - 0.5) * 10.0;
    let line = 1.0 - saturate(metres / (length(surface.normal.xz) * point.pixel_width + 0.01));
    var out = surface;
    out.albedo = mix(surface.albedo, point.values[0].rgb, line);
    return out;
}";

struct Dunes;

impl TileMaker for Dunes {
    fn layout(&self) -> Layout {
        let most = (WAVES.iter().map(|[height, ..]| height).sum::<f64>() * STEPS_PER_METRE).ceil() as i32;
        Layout::new(32_769, 32_769, [2.0; 2], 1.0 / STEPS_PER_METRE, [-most, most])
    }

    /// A sample's height depends on its place alone, so it has the same bits in every tile and no crack opens.
    fn make(&self, key: TileKey) -> hiz_terrain::Result<Tile> {
        let layout = self.layout();
        let steps = |[column, row]: [u32; 2]| {
            let [x, z] = [f64::from(column) * layout.spacing[0], f64::from(row) * layout.spacing[1]];
            let wave =
                |&[height, length, turn]: &[f64; 3]| height * (TAU * (x * turn.cos() + z * turn.sin()) / length).sin();
            (WAVES.iter().map(wave).sum::<f64>() * STEPS_PER_METRE).round() as i32
        };
        let vertices = (-1..=129).flat_map(|j| (-1..=129).map(move |i| (i, j)));
        let heights: Vec<i32> = vertices.map(|(i, j)| steps(layout.sample_of(key, i, j))).collect();

        // A wave strays from a quad by at most its curvature × the quad's diagonal² ÷ 8, and by twice its height.
        let diagonal = layout.spacing[0].hypot(layout.spacing[1]) * f64::from(1 << key.level);
        let stray = |&[height, length, _]: &[f64; 3]| height * ((TAU * diagonal / length).powi(2) / 8.0).min(2.0);
        let error =
            if key.level == 0 { 0 } else { (WAVES.iter().map(stray).sum::<f64>() * STEPS_PER_METRE) as u32 + 2 };
        Tile::new(&layout, key, &heights, TileDetail::new(error, layout.height_range))
    }
}

fn main() -> common::Result {
    let (device, queue, mut renderer) = common::open()?;
    renderer.set_surface_function(Some(CONTOURS))?;
    // A source that waits for a network implements `TileSource` itself, in place of `Threaded`.
    let (mut landscape, mut look) = (Landscape::new(Terrain::new(Threaded::new(Dunes))?), Look::default());
    look.rules = Some(vec![Rule::new(Material::Sand)]);
    landscape.set_look(look)?;

    let (mut view, mut settings) = (View::default(), Settings::default());
    (settings.surface_values[0], settings.sun) = ([0.2, 0.05, 0.02, 0.0], "17:00".parse()?);
    let camera = Camera::new([30_000.0, 260.0, 30_000.0], 20.0, -18.0);
    let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
    while !view.stats().is_settled {
        landscape.update()?;
        renderer.prepare(&mut view, &mut landscape, &camera, SIZE, &settings)?;
        let mut encoder = device.create_command_encoder(&Default::default());
        renderer.draw(&mut view, &mut encoder, Target::new(&color, &depth))?;
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    common::save(&device, &queue, &color, "custom_source.png")
}
