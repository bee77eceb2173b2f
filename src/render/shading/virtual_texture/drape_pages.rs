//! Streams a drape that is finer than its own texture. A job paints it for each page, before that page is baked.

use std::collections::HashMap;

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, IMAGE_GROUP};
use crate::render::gpu::device::{Gpu, bytes_of, size_of_view};
use crate::render::gpu::memory::GpuTexture;
use crate::surface::images::Canvas;
use crate::surface::pages::{PAGE_BORDER, PAGE_SIDE, Page};
use crate::surface::placement::Placement;
use crate::terrain::job::Job;

/// The most pages that are being painted, or wait to be baked.
const MAX_REQUESTS: usize = 64;

struct Request {
    job: Option<Job<Vec<[u8; 4]>>>,
    texels: Vec<[u8; 4]>,
    /// The last round in which it was wanted.
    round: u64,
}

pub struct DrapePages {
    /// It has the page cache's slots, or one texel until a page needs it.
    atlas: GpuTexture,
    columns: u32,
    group: CachedBindGroup,
    requests: HashMap<Page, Request>,
}

fn atlas(gpu: &Gpu, side: u32) -> GpuTexture {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    gpu.texture("drape pages", UVec2::splat(side), TextureFormat::Rgba8Unorm, usage)
}

impl DrapePages {
    pub fn new(gpu: &Gpu, columns: u32) -> Self {
        Self { atlas: atlas(gpu, 1), columns, group: CachedBindGroup::default(), requests: HashMap::new() }
    }

    pub fn bytes(&self) -> u64 {
        bytes_of(&self.atlas)
    }

    pub fn clear(&mut self) {
        self.requests.clear();
    }

    /// Has the drape painted for a page if it has detail there. Returns whether the page can now be baked.
    pub fn want(&mut self, placement: &Placement, page: Page, round: u64) -> bool {
        let texel = page.texel_metres();
        let corner = page.corner() - f64::from(PAGE_BORDER) * texel;
        let canvas = Canvas { corner, texel: glam::DVec2::splat(texel), size: UVec2::splat(PAGE_SIDE) };
        let Some(drape) = placement.look.drape.as_ref().filter(|drape| drape.has_detail_for(&canvas)) else {
            return true;
        };
        if !self.requests.contains_key(&page) {
            self.requests.retain(|_, request| request.round + 2 >= round);
            if self.requests.len() >= MAX_REQUESTS {
                return false;
            }
        }
        let request = self.requests.entry(page).or_insert_with(|| {
            let (drape, extent) = (drape.clone(), placement.layout.extent().into());
            Request { job: Some(Job::start(move || drape.paint(&canvas, extent))), texels: Vec::new(), round }
        });
        request.round = round;
        if let Some(texels) = Job::take_finished(&mut request.job) {
            request.texels = texels;
        }
        request.job.is_none()
    }

    /// Puts what has been painted for a page into its slot. Returns false if it needed nothing.
    pub fn upload(&mut self, gpu: &Gpu, page: Page, slot: UVec2) -> bool {
        let Some(Request { texels, .. }) = self.requests.remove(&page) else { return false };
        if size_of_view(&self.atlas).x == 1 {
            self.atlas = atlas(gpu, self.columns * PAGE_SIDE);
        }
        gpu.write_texels(&self.atlas, slot * PAGE_SIDE, UVec2::splat(PAGE_SIDE), PAGE_SIDE as usize, &texels);
        true
    }

    pub fn bind(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        pass.set_bind_group(1, self.group.get(gpu, IMAGE_GROUP, &[self.atlas.binding()]), &[]);
    }
}
