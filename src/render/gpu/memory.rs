//! Buffers and textures that count towards a total for as long as they are held.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub type GpuBuffer = Counted<wgpu::Buffer>;
pub type GpuTexture = Counted<wgpu::TextureView>;

/// The bytes of all that has been counted and not yet dropped.
#[derive(Debug, Default)]
pub struct MemoryCounter(Arc<AtomicU64>);

/// A handle to a resource. Its bytes leave the total when the last clone is dropped.
#[derive(Debug, Clone)]
pub struct Counted<T> {
    resource: T,
    _allocation: Arc<Allocation>,
}

#[derive(Debug)]
struct Allocation {
    bytes: u64,
    total: Arc<AtomicU64>,
}

impl MemoryCounter {
    pub fn count<T>(&self, bytes: u64, resource: T) -> Counted<T> {
        self.0.fetch_add(bytes, Ordering::Relaxed);
        Counted { resource, _allocation: Arc::new(Allocation { bytes, total: self.0.clone() }) }
    }

    pub fn bytes(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl<T> Counted<T> {
    /// The resource for a host to hold. It no longer counts.
    pub fn hand_over(self) -> T {
        self.resource
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource
    }
}
