//! Lit pictures of small landscapes, and ways to measure them.

use std::sync::MutexGuard;

use hiz_terrain::{
    Camera, Cull, FrameStats, Landscape, Lens, Look, Material, Offscreen, Rule, Settings, Sun, Terrain, View,
};

use crate::rig::{offscreen, with_lens};

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn grey(&self, x: u32, y: u32) -> f64 {
        self.mean([x, x + 1], [y, y + 1]).iter().sum::<f64>() / 3.0
    }

    /// Red, green and blue over a rectangle.
    pub fn mean(&self, [left, right]: [u32; 2], [top, bottom]: [u32; 2]) -> [f64; 3] {
        let pixels = (top..bottom).flat_map(|y| (left..right).map(move |x| (y * self.size[0] + x) as usize));
        let count = f64::from((right - left) * (bottom - top));
        [0, 1, 2].map(|channel| pixels.clone().map(|at| f64::from(self.pixels[at][channel])).sum::<f64>() / count)
    }

    /// For each pixel, the mean difference of its channels, out of 255.
    pub fn differences(&self, other: &Self) -> Vec<f64> {
        let of = |(a, b): (&[u8; 4], &[u8; 4])| (0..3).map(|at| f64::from(a[at].abs_diff(b[at]))).sum::<f64>() / 3.0;
        self.pixels.iter().zip(&other.pixels).map(of).collect()
    }

    pub fn difference(&self, other: &Self) -> f64 {
        mean(self.differences(other))
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Straight down on `metres` from north to south, with north at the top.
pub fn from_above([x, z]: [f64; 2], metres: f64) -> Camera {
    with_lens(Camera::new([x, 500.0, z], 0.0, -90.0), Lens::Orthographic(metres))
}

pub fn all_of(material: Material) -> Look {
    let mut look = Look::default();
    look.rules = Some(vec![Rule::new(material)]);
    look
}

pub struct Stage {
    pub offscreen: MutexGuard<'static, Offscreen>,
    pub landscape: Landscape,
    pub view: View,
    pub settings: Settings,
}

impl Stage {
    pub fn new(terrain: Terrain, look: Look) -> Self {
        let (mut landscape, mut settings) = (Landscape::new(terrain), Settings::default());
        landscape.set_look(look).unwrap();
        (settings.cull, settings.sun, settings.pages_per_frame) = (Cull::Cpu, Sun::at(13.0), 0);
        Self { offscreen: offscreen(), landscape, view: View::default(), settings }
    }

    /// A frame that has waited for all that it needs.
    pub fn picture(&mut self, camera: &Camera, size: [u32; 2]) -> Picture {
        self.offscreen.wait_for(&mut self.landscape, camera, size, &self.settings).unwrap();
        self.frame(camera, size)
    }

    /// A frame as a host draws it, from whatever is there.
    pub fn frame(&mut self, camera: &Camera, size: [u32; 2]) -> Picture {
        self.landscape.update().unwrap();
        self.offscreen.draw(&mut self.view, &mut self.landscape, camera, size, &self.settings).unwrap();
        Picture { size, pixels: self.offscreen.color().unwrap() }
    }

    pub fn stats(&mut self) -> FrameStats {
        self.view.stats().clone()
    }
}
