//! The textures of a look: the materials, the splat maps and the drape. Jobs make them, and a frame only uploads.

use std::sync::Arc;

use glam::{UVec2, UVec3, Vec4};

use crate::render::gpu::device::{Gpu, bytes_of};
use crate::render::gpu::memory::GpuTexture;
use crate::surface::generate::{self, Maps, SIDE};
use crate::surface::images::MapImage;
use crate::surface::look::Look;
use crate::surface::material::{MATERIALS, Material};
use crate::surface::mips::{Channels, Mip};
use crate::terrain::job::Job;

pub const MATERIAL_SIDE: u32 = SIDE as u32;

/// A result that a job makes again whenever its source is replaced.
struct Derived<S, T> {
    /// The outer option is `None` before the first job.
    source: Option<Option<Arc<S>>>,
    job: Option<Job<T>>,
}

impl<S: Send + Sync + 'static, T: Send + 'static> Derived<S, T> {
    const NEW: Self = Self { source: None, job: None };

    /// The result for `source`, when it has just arrived.
    fn poll(&mut self, source: Option<&Arc<S>>, make: impl FnOnce(Option<Arc<S>>) -> T + Send + 'static) -> Option<T> {
        if self.source.as_ref().map(|old| old.as_ref().map(Arc::as_ptr)) != Some(source.map(Arc::as_ptr)) {
            let source = self.source.insert(source.cloned()).clone();
            self.job = Some(Job::start(move || make(source)));
        }
        Job::take_finished(&mut self.job)
    }
}

fn generated(material: Material) -> Maps {
    match material {
        Material::Grass => generate::grass(),
        Material::ForestFloor => generate::forest_floor(),
        Material::Dirt => generate::dirt(),
        Material::Sand => generate::sand(),
        Material::Gravel => generate::gravel(),
        Material::Rock => generate::rock(),
        Material::Cliff => generate::cliff(),
        Material::Snow => generate::snow(),
    }
}

/// An image and its mips, as size and texels.
fn levels<'a>(size: UVec2, texels: &'a [[u8; 4]], mips: &'a [Mip]) -> impl Iterator<Item = (UVec2, &'a [[u8; 4]])> {
    std::iter::once((size, texels)).chain(mips.iter().map(|mip| (mip.size, &*mip.texels)))
}

fn create(gpu: &Gpu, label: &str, size: UVec2, layers: u32) -> GpuTexture {
    gpu.image_array(label, size, layers, size.max_element().ilog2() + 1)
}

fn upload<'a>(gpu: &Gpu, view: &wgpu::TextureView, layer: u32, levels: impl Iterator<Item = (UVec2, &'a [[u8; 4]])>) {
    (0..).zip(levels).for_each(|(mip, (size, texels))| gpu.write_layer(view, UVec3::Z * layer, mip, size, texels));
}

/// A texture of map images of one size, from the first level that the device can hold. With none, it is transparent.
fn map_image_texture(gpu: &Gpu, label: &str, layers: u32, map_images: &[MapImage], mips: &[Vec<Mip>]) -> GpuTexture {
    let most = gpu.device.limits().max_texture_dimension_2d;
    let chains = map_images.iter().zip(mips).map(|(map_image, mips)| {
        levels(map_image.size, &map_image.texels, mips).filter(move |(size, _)| size.max_element() <= most)
    });
    let size = chains.clone().flatten().next().map_or(UVec2::ONE, |(size, _)| size);
    let texture = create(gpu, label, size, layers);
    (0..).zip(chains).for_each(|(layer, chain)| upload(gpu, &texture, layer, chain));
    texture
}

fn map_image_mips(map_images: &[MapImage]) -> Vec<Vec<Mip>> {
    map_images.iter().map(|map_image| Channels::Linear.mips(map_image.size, &map_image.texels)).collect()
}

/// A material's maps, and the mips of its colour and of its relief.
type MaterialMips = (Arc<Maps>, [Vec<Mip>; 2]);

pub struct MaterialTextures {
    /// A layer for each material's colour, and then one for each one's relief.
    pub images: GpuTexture,
    pub splat: GpuTexture,
    pub drape: GpuTexture,
    /// Each material's mean albedo, and in `w` its mean roughness.
    pub means: [Vec4; MATERIALS as usize],
    materials: [Derived<Maps, MaterialMips>; MATERIALS as usize],
    splat_mips: Derived<[MapImage; 2], Vec<Vec<Mip>>>,
    drape_mips: Derived<MapImage, Vec<Vec<Mip>>>,
}

impl MaterialTextures {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            images: create(gpu, "materials", UVec2::splat(MATERIAL_SIDE), 2 * MATERIALS),
            splat: map_image_texture(gpu, "splat", 2, &[], &[]),
            drape: map_image_texture(gpu, "drape", 1, &[], &[]),
            means: Default::default(),
            materials: [Derived::NEW; MATERIALS as usize],
            splat_mips: Derived::NEW,
            drape_mips: Derived::NEW,
        }
    }

    pub fn material_bytes(&self) -> u64 {
        bytes_of(&self.images)
    }

    /// Uploads what has arrived. Returns whether the textures now hold all of `look`.
    pub fn update(&mut self, gpu: &Gpu, look: &Look) -> bool {
        let size = UVec2::splat(MATERIAL_SIDE);
        for (material, derived) in Material::ALL.into_iter().zip(&mut self.materials) {
            let own = look.materials[material as usize].images.as_ref().map(|images| &images.maps);
            let make = move |own: Option<Arc<Maps>>| {
                let maps = own.unwrap_or_else(|| Arc::new(generated(material)));
                let mips = [Channels::Color.mips(size, &maps.color), Channels::Linear.mips(size, &maps.relief)];
                (maps, mips)
            };
            if let Some((maps, [colors, reliefs])) = derived.poll(own, make) {
                upload(gpu, &self.images, material as u32, levels(size, &maps.color, &colors));
                upload(gpu, &self.images, MATERIALS + material as u32, levels(size, &maps.relief, &reliefs));
                let [color, relief] = [colors, reliefs].map(|mips| mips.last().map_or([0; 4], |mip| mip.texels[0]));
                let roughness = Channels::Linear.decode(relief).z;
                self.means[material as usize] = Channels::Color.decode(color).max(Vec4::splat(1e-4)).with_w(roughness);
            }
        }

        let splat = look.splat.as_ref().map(|splat| &splat.layers);
        if let Some(mips) = self.splat_mips.poll(splat, |own| map_image_mips(own.as_deref().map_or(&[], |it| it))) {
            self.splat = map_image_texture(gpu, "splat", 2, splat.map_or(&[], |layers| &**layers), &mips);
        }
        let drape = look.drape.as_ref().map(|drape| &drape.image);
        if let Some(mips) =
            self.drape_mips.poll(drape, |own| map_image_mips(own.as_deref().map_or(&[], std::slice::from_ref)))
        {
            self.drape = map_image_texture(gpu, "drape", 1, drape.map_or(&[], |it| std::slice::from_ref(&**it)), &mips);
        }
        self.materials.iter().all(|derived| derived.job.is_none())
            && self.splat_mips.job.is_none()
            && self.drape_mips.job.is_none()
    }
}
