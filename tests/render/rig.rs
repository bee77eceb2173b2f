//! Small terrains, and a renderer that checks each frame in every mode against `Cull::None`.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use hiz_terrain::{
    Camera, Cull, Heightmap, Landscape, Lens, Lod, Model, Offscreen, Pose, Select, Settings, Shading, Terrain,
    Threaded, View,
};

pub const SIZE: [u32; 2] = [320, 180];

/// One device for all tests, so that shaders compile once.
pub fn offscreen() -> MutexGuard<'static, Offscreen> {
    static SHARED: OnceLock<Mutex<Offscreen>> = OnceLock::new();
    let open = || Offscreen::new().expect("these tests need an adapter; scripts/test installs software drivers").into();
    SHARED.get_or_init(open).lock().unwrap_or_else(PoisonError::into_inner)
}

/// `metres` gives the height of each (column, row).
pub fn heightmap([width, height]: [u32; 2], spacing: f64, metres: impl Fn(f64, f64) -> f64) -> Heightmap {
    let samples: Vec<f32> =
        (0..width * height).map(|at| metres((at % width).into(), (at / width).into()) as f32).collect();
    Heightmap::from_metres(width, height, [spacing; 2], &samples).unwrap()
}

pub fn terrain(samples: [u32; 2], spacing: f64, metres: impl Fn(f64, f64) -> f64) -> Terrain {
    Terrain::new(Threaded::new(heightmap(samples, spacing, metres))).unwrap()
}

/// Rough hills of 0 to 100 m.
pub fn hills(x: f64, z: f64) -> f64 {
    let ridges = 1.0 - (x / 61.0 + (z / 47.0).sin()).sin().abs();
    45.0 * ridges + 25.0 * (1.0 + (z / 39.0 + x / 113.0).cos()) + 2.5 * (1.0 + (x / 3.1).sin() * (z / 2.3).cos())
}

/// Brown, and a metre wide round its origin.
pub fn cube() -> Model {
    Model::from_bytes(include_bytes!("../../data/crate.gltf")).unwrap()
}

pub fn scaled(position: [f64; 3], yaw: f64, scale: [f32; 3]) -> Pose {
    let mut pose = Pose::new(position, yaw);
    pose.scale = scale;
    pose
}

pub fn with_lens(mut camera: Camera, lens: Lens) -> Camera {
    camera.lens = lens;
    camera
}

pub fn flat(cull: Cull, lod: Lod) -> Settings {
    let mut settings = Settings::default();
    (settings.cull, settings.lod, settings.shading) = (cull, lod, Shading::Flat);
    settings
}

pub struct Mode {
    pub settings: Settings,
    pub view: View,
}

pub struct Rig {
    pub offscreen: MutexGuard<'static, Offscreen>,
    pub landscape: Landscape,
    pub reference: Mode,
    /// The modes with occlusion culling that run here.
    pub modes: Vec<Mode>,
}

impl Rig {
    pub fn new(terrain: Terrain, lod: Lod) -> Self {
        let offscreen = offscreen();
        let mut gpu_select = flat(Cull::Gpu, lod);
        gpu_select.select = Select::Gpu;
        let mut boxes = flat(Cull::Cpu, lod);
        boxes.occluder_boxes = true;
        let mode = |settings| Mode { settings, view: View::default() };
        let all = [flat(Cull::Cpu, lod), boxes, flat(Cull::Gpu, lod), gpu_select];
        let modes =
            all.into_iter().filter(|settings| offscreen.renderer().resolve(settings).is_ok()).map(mode).collect();
        Self { offscreen, landscape: Landscape::new(terrain), reference: mode(flat(Cull::None, lod)), modes }
    }

    /// Draws one frame in each mode, and returns how many pixels differ from the reference in each.
    pub fn differences(&mut self, camera: &Camera, size: [u32; 2]) -> Vec<usize> {
        let mut depth = |mode: &mut Mode| {
            self.offscreen.draw(&mut mode.view, &mut self.landscape, camera, size, &mode.settings).unwrap();
            self.offscreen.depth_buffer().unwrap()
        };
        let culled: Vec<_> = self.modes.iter_mut().map(&mut depth).collect();
        let truth = depth(&mut self.reference);
        culled
            .iter()
            .map(|depths| depths.iter().zip(&truth).filter(|(a, b)| a.to_bits() != b.to_bits()).count())
            .collect()
    }

    /// Asserts that a frame is lossless just after the camera got there, and again once it has held still.
    /// Returns the reference's depths in metres.
    #[track_caller]
    pub fn check(&mut self, camera: &Camera, size: [u32; 2]) -> Vec<f32> {
        self.landscape.wait_for_plants(camera, size, self.reference.settings.lod).unwrap();
        for frame in 0..2 {
            let differences = self.differences(camera, size);
            assert_eq!(differences, vec![0; differences.len()], "frame {frame} at {size:?} from {camera:?}");
        }
        self.offscreen.depth().unwrap()
    }

    /// Clusters that each mode drew last.
    pub fn drawn(&mut self) -> Vec<u32> {
        self.modes.iter_mut().map(|mode| mode.view.stats().clusters_drawn).collect()
    }

    pub fn in_frustum(&mut self) -> u32 {
        self.reference.view.selection(&self.landscape.terrain).census().clusters_in_frustum
    }

    pub fn visible(&mut self, camera: &Camera, size: [u32; 2]) -> u32 {
        self.offscreen.count_visible(&mut self.landscape, camera, size, &self.reference.settings).unwrap()
    }
}

pub fn ground_pixels(depths: &[f32]) -> usize {
    depths.iter().filter(|depth| depth.is_finite()).count()
}
