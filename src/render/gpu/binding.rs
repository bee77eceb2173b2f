//! The layouts of bind groups as plain data, and what a binding can hold.

use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindingType, SamplerBindingType, ShaderStages, TextureSampleType};

/// The bindings of a group, numbered from 0.
pub type GroupLayout = &'static [(ShaderStages, BindingType)];

/// In place of a group that a pipeline does not use.
pub const NO_GROUP: GroupLayout = &[];

pub const VERTEX: ShaderStages = ShaderStages::VERTEX;
pub const FRAGMENT: ShaderStages = ShaderStages::FRAGMENT;
pub const BOTH_STAGES: ShaderStages = ShaderStages::VERTEX_FRAGMENT;

pub const UNIFORM: BindingType =
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: false, min_binding_size: None };
pub const SAMPLER: BindingType = BindingType::Sampler(SamplerBindingType::Filtering);
pub const COMPARISON_SAMPLER: BindingType = BindingType::Sampler(SamplerBindingType::Comparison);
pub const SINT_TEXTURE: BindingType = texture(TextureSampleType::Sint, D2);
pub const UINT_TEXTURE: BindingType = texture(TextureSampleType::Uint, D2);
pub const DEPTH_TEXTURE: BindingType = texture(TextureSampleType::Depth, D2);
pub const UNFILTERED_TEXTURE: BindingType = texture(TextureSampleType::Float { filterable: false }, D2);
pub const TEXTURE: BindingType = texture(TextureSampleType::Float { filterable: true }, D2);
pub const TEXTURE_ARRAY: BindingType = texture(TextureSampleType::Float { filterable: true }, D2Array);

/// One image that a full-screen pass reads texel by texel.
pub const IMAGE_GROUP: GroupLayout = &[(FRAGMENT, UNFILTERED_TEXTURE)];

const fn texture(sample_type: TextureSampleType, view_dimension: wgpu::TextureViewDimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

/// A handle to what one binding holds. Two are equal if they are handles to the same object.
#[derive(Debug, Clone, PartialEq)]
pub enum Binding {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Binding {
    pub fn resource(&self) -> wgpu::BindingResource<'_> {
        match self {
            Self::Buffer(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

pub trait Bindable {
    fn binding(&self) -> Binding;
}

impl Bindable for wgpu::Buffer {
    fn binding(&self) -> Binding {
        Binding::Buffer(self.clone())
    }
}

impl Bindable for wgpu::TextureView {
    fn binding(&self) -> Binding {
        Binding::Texture(self.clone())
    }
}

impl<T: Bindable> Bindable for super::memory::Counted<T> {
    fn binding(&self) -> Binding {
        T::binding(self)
    }
}

impl Bindable for wgpu::Sampler {
    fn binding(&self) -> Binding {
        Binding::Sampler(self.clone())
    }
}
