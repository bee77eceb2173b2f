//! Pipelines as plain data, which is their key in the cache.

use wgpu::{BlendState, CompareFunction, PrimitiveTopology, TextureFormat, VertexAttribute, VertexStepMode};

use super::binding::{GroupLayout, NO_GROUP};
use super::shader::Shader;

/// Z is reversed: 0 is far, and the nearer fragment has the greater value.
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// The formats of a render pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attachments {
    pub colors: [Option<TextureFormat>; 2],
    pub depth: Option<TextureFormat>,
    pub samples: u32,
}

impl Attachments {
    pub const fn color(format: TextureFormat) -> Self {
        Self { colors: [Some(format), None], depth: None, samples: 1 }
    }

    pub const fn with_depth(format: TextureFormat, samples: u32) -> Self {
        Self { colors: [Some(format), None], depth: Some(DEPTH_FORMAT), samples }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub shader: Shader,
    /// The vertex entry point, then the fragment's.
    pub entries: [&'static str; 2],
    pub attachments: Attachments,
    pub groups: [GroupLayout; 4],
    /// One vertex buffer, which holds these attributes and nothing else.
    pub vertices: Option<(VertexStepMode, &'static [VertexAttribute])>,
    /// A second one, which steps by instances.
    pub instances: Option<&'static [VertexAttribute]>,
    pub topology: PrimitiveTopology,
    pub culls_back_faces: bool,
    pub depth_test: CompareFunction,
    pub writes_depth: bool,
    pub writes_color: bool,
    pub blend: Option<BlendState>,
}

impl Pipeline {
    /// Triangles with no vertex buffer, no depth test and no blending.
    pub fn new(shader: Shader, entries: [&'static str; 2], attachments: Attachments, groups: &[GroupLayout]) -> Self {
        Self {
            shader,
            entries,
            attachments,
            groups: std::array::from_fn(|index| groups.get(index).copied().unwrap_or(NO_GROUP)),
            vertices: None,
            instances: None,
            topology: PrimitiveTopology::TriangleList,
            culls_back_faces: false,
            depth_test: CompareFunction::Always,
            writes_depth: false,
            writes_color: true,
            blend: None,
        }
    }

    /// One triangle over the picture, for a shader whose entry point is `fragment`.
    pub fn fullscreen(shader: Shader, attachments: Attachments, groups: &[GroupLayout]) -> Self {
        Self::new(shader, ["fullscreen_vertex", "fragment"], attachments, groups)
    }
}

/// An entry point of a compute shader. Its layout is the one that the shader implies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ComputePipeline {
    pub shader: Shader,
    pub entry: &'static str,
}

impl ComputePipeline {
    pub const fn new(path: &'static str, entry: &'static str) -> Self {
        Self { shader: Shader::new(path), entry }
    }
}
