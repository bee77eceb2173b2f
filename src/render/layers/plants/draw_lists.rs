//! Lists of plants that the CPU has made, in one texture. Its first row has the start and the length of each.

use wgpu::{TextureFormat, TextureUsages};

use super::instance_table::reserve_plants;
use crate::cull::plants::lists::Lists;
use crate::error::Result;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::list::{LIST_WIDTH, ListTexture};

pub struct UploadedLists {
    pub list: ListTexture,
    words: Vec<u32>,
}

impl UploadedLists {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            list: ListTexture::new(gpu, "plants", 1, TextureFormat::R32Uint, TextureUsages::empty()),
            words: Vec::new(),
        }
    }

    pub fn upload(&mut self, gpu: &Gpu, lists: &Lists) -> Result<()> {
        self.words.clear();
        self.words.resize(LIST_WIDTH as usize, 0);
        for (number, list) in lists.0.iter().enumerate() {
            [self.words[2 * number], self.words[2 * number + 1]] = [self.words.len() as u32, list.len() as u32];
            self.words.extend_from_slice(list);
        }
        reserve_plants(gpu, &mut self.list, self.words.len())?;
        self.list.write(gpu, 0, &self.words);
        Ok(())
    }

    /// The plants in the list of one draw.
    pub fn count(&self, number: usize) -> u32 {
        self.words[2 * number + 1]
    }
}
