//! Copies data back from the GPU. Frames never wait for it, and tools do. No frame needs it in order to be drawn.

use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::sync::{Mutex, PoisonError};

use wgpu::BufferUsages;

use super::device::{Gpu, extent};
use super::memory::GpuBuffer;
use crate::error::{Error, Result};

/// One copy in flight at a time, and the last that arrived. A `Tag` says which frame a copy is of.
#[derive(Debug)]
pub struct Readback<Tag = ()> {
    staging: GpuBuffer,
    /// The lock is never taken: it only makes the receiver `Sync`.
    in_flight: Option<(Mutex<Receiver<bool>>, u64, Tag)>,
    pub latest: Vec<u32>,
    pub latest_tag: Option<Tag>,
}

impl<Tag: Copy> Readback<Tag> {
    pub fn new(gpu: &Gpu, bytes: u64) -> Self {
        Self {
            staging: gpu.buffer("readback", bytes as usize, BufferUsages::MAP_READ),
            in_flight: None,
            latest: Vec::new(),
            latest_tag: None,
        }
    }

    /// Records a copy of a buffer's first bytes, unless the last is still on its way.
    pub fn request(&mut self, encoder: &mut wgpu::CommandEncoder, source: &wgpu::Buffer, bytes: u64, tag: Tag) {
        self.collect();
        if self.in_flight.is_none() {
            let (done, mapped) = sync_channel(1);
            encoder.copy_buffer_to_buffer(source, 0, &self.staging, 0, bytes);
            encoder.map_buffer_on_submit(&self.staging, wgpu::MapMode::Read, ..bytes, move |result| {
                done.send(result.is_ok()).ok();
            });
            self.in_flight = Some((mapped.into(), bytes, tag));
        }
    }

    /// Brings `latest` up to date.
    pub fn collect(&mut self) {
        let Some((mapped, bytes, tag)) = &mut self.in_flight else { return };
        match mapped.get_mut().unwrap_or_else(PoisonError::into_inner).try_recv() {
            Err(TryRecvError::Empty) => return,
            Ok(true) => {
                if let Ok(view) = self.staging.get_mapped_range(..*bytes) {
                    self.latest_tag = Some(*tag);
                    self.latest.clear();
                    self.latest.extend(view.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
                }
                self.staging.unmap();
            }
            // The device was lost, or the host dropped the encoder.
            Ok(false) | Err(TryRecvError::Disconnected) => {}
        }
        self.in_flight = None;
    }
}

pub fn wait(gpu: &Gpu) -> Result<()> {
    gpu.device.poll(wgpu::PollType::wait_indefinitely()).map(drop).map_err(|error| Error::Driver(error.to_string()))
}

/// Submits the encoder, and waits for the texels of a texture as 32-bit words, top row first.
pub fn read_texture(gpu: &Gpu, mut encoder: wgpu::CommandEncoder, texture: &wgpu::Texture) -> Result<Vec<u32>> {
    let (width, height) = (texture.width(), texture.height());
    let words = width * texture.format().block_copy_size(None).unwrap_or(4) / 4;
    let row_bytes = (4 * words).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    // It is read in bands, as the largest texture is more than the largest buffer.
    let band_rows = ((64 << 20) / row_bytes).min(height);
    let staging = gpu.buffer("readback", (row_bytes * band_rows) as usize, BufferUsages::MAP_READ);
    let mut texels = Vec::with_capacity(words as usize * height as usize);
    for top in (0..height).step_by(band_rows as usize) {
        let rows = band_rows.min(height - top);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes), ..Default::default() };
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: 0, y: top, z: 0 }, ..texture.as_image_copy() },
            wgpu::TexelCopyBufferInfo { buffer: &staging, layout },
            extent(glam::UVec2::new(width, rows)),
        );
        gpu.queue.submit([std::mem::replace(&mut encoder, gpu.encoder()).finish()]);
        staging.map_async(wgpu::MapMode::Read, .., drop);
        wait(gpu)?;
        let view = staging.get_mapped_range(..).map_err(|error| Error::Driver(error.to_string()))?;
        for row in view.chunks(row_bytes as usize).take(rows as usize) {
            texels.extend(row.as_chunks().0[..words as usize].iter().copied().map(u32::from_ne_bytes));
        }
        drop(view);
        staging.unmap();
    }
    Ok(texels)
}
