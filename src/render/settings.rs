//! What a host chooses for a frame.

use super::quality::{Antialias, Quality};
use crate::cull::caves::CaveCulling;
use crate::cull::plants::PlantCull;
use crate::error::{Result, require};
use crate::geometry::camera::Camera;
use crate::landscape::layers::Layers;
use crate::surface::sun::Sun;
use crate::terrain::lod::Lod;

/// Where and how far to cull. Every mode gives the same picture.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cull {
    /// [`Cull::Gpu`] where it works, else [`Cull::Cpu`].
    #[default]
    Auto,
    /// Frustum, back-facing and two-phase Hi-Z tests in compute shaders, drawn indirectly.
    Gpu,
    /// Frustum and back-facing tests, and occlusion in software on a thread of its own.
    Cpu,
    /// Frustum and back-facing tests only.
    Frustum,
    /// Draws every selected cluster: the reference for the others.
    None,
}

/// Where tiles are selected. Both places select the same ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Select {
    /// On the calling thread.
    #[default]
    Cpu,
    /// In compute shaders. It needs [`Cull::Gpu`].
    Gpu,
}

/// How the ground is coloured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shading {
    /// Materials from the virtual texture, under sun and sky.
    #[default]
    Full,
    /// The same picture with the materials blended for every pixel: slower, and the reference for [`Shading::Full`].
    Direct,
    /// One lit colour on a plain background.
    Flat,
}

/// A view of the renderer's workings, in place of the shading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugView {
    /// A colour for each level, and the tiles' edges.
    Lod,
    /// A colour for each cluster.
    Clusters,
    /// The triangles' edges.
    Wireframe,
    /// One level of the depth pyramid, from 0; the last if there are fewer. It shows under [`Cull::Gpu`] only.
    Pyramid(u32),
    /// The software depth buffer. It shows under [`Cull::Cpu`] only, and implies [`Settings::occluder_boxes`].
    CpuBuffer,
    /// The virtual texture: a colour for each mip, the edges of pages and sectors, and the cache in a corner.
    Pages,
    /// The outlines of the chunks that the search through caves keeps, in a colour for each distance.
    CaveSearch,
    /// The caves' occluder boxes of one level, where they count: 0 for single blocks, up to 4 for 16 blocks.
    CaveBoxes(u32),
}

/// How to draw a frame. Any of it may change from one frame to the next.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Where and how far to cull.
    pub cull: Cull,
    /// Makes [`Cull::Cpu`] rasterise occluder boxes even where its faster horizon sweep is valid.
    pub occluder_boxes: bool,
    /// The last stage for plants on the CPU. Under [`Cull::Gpu`], any but the default takes the GPU's place.
    pub plant_cull: PlantCull,
    /// A factor on every plant's range and on the distances of its levels of detail, from 0.01 to 1.
    pub plant_reach: f64,
    /// Outlines in red the cells of plants that the ground hides whole.
    pub outline_hidden_plants: bool,
    /// The stages that cull chunks under [`Cull::Gpu`] and [`Cull::Cpu`].
    pub cave_culling: CaveCulling,
    /// Where tiles are selected.
    pub select: Select,
    /// When tiles split.
    pub lod: Lod,
    /// How the ground is coloured.
    pub shading: Shading,
    /// What is drawn.
    pub layers: Layers,
    /// How much is spent on clouds and reflections.
    pub quality: Quality,
    /// How edges are smoothed from frame to frame.
    pub antialias: Antialias,
    /// Draws at this share of the picture's width and height, from 0.3 to 1, and upscales: through the view's history
    /// under [`Antialias::Temporal`], and else by stretching. See [`Settings::drawn_size`].
    pub render_scale: f64,
    /// Brightens the picture as an eye would in a forest or a cave, at the pace of [`Settings::seconds`]. It does
    /// nothing under multisampling.
    pub adapts_exposure: bool,
    /// Samples per pixel: 1 or 4, as the targets have.
    pub samples: u32,
    /// Draws over the colour and depth that the host has left in the targets, instead of clearing them. Under
    /// [`Cull::Gpu`] that depth hides terrain, plants and caves as their own does.
    pub keeps_target: bool,
    /// Maps light to the display's range. Without it a float target gets linear light, exposed so that 1 is about
    /// white, for the host's own tone mapping.
    pub maps_tones: bool,
    /// For the function of [`Renderer::set_surface_function`](crate::Renderer::set_surface_function).
    pub surface_values: [[f32; 4]; 4],
    /// Where the sun stands. Views of one landscape that have the same sun share the terrain's shadows.
    pub sun: Sun,
    /// How much dust is in the air: 1 on a clear day in the mountains, and 0 to 100.
    pub haze: f64,
    /// How much of the sky has cloud, from 0 to 1.
    pub clouds: f64,
    /// Draws a contour line every so many metres of height, from 0.001 to 1,000,000. [`Shading::Flat`] has none.
    pub contours: Option<f64>,
    /// The clock that moves ripples, clouds and plants.
    pub seconds: f64,
    /// How many pages of the virtual texture a frame may bake. With fewer, the ground takes longer to sharpen.
    pub pages_per_frame: u32,
    /// Replaces the shading.
    pub debug: Option<DebugView>,
    /// Freezes culling: selects and culls for this camera, shows the result to the frame's own, and outlines the
    /// culled boxes in red. It clears the targets.
    pub cull_from: Option<Camera>,
    /// Times each pass with GPU timestamps, if the device has them.
    pub time_passes: bool,
    /// Breaks the depth pyramid and the CPU's occluders on purpose, to prove that a check of the picture can fail.
    #[doc(hidden)]
    pub sabotage: bool,
    /// Set while a still picture converges. It gets the detail of one that is so many times as wide as it is drawn.
    pub(crate) held_detail: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cull: Cull::Auto,
            occluder_boxes: false,
            plant_cull: PlantCull::default(),
            plant_reach: 1.0,
            outline_hidden_plants: false,
            cave_culling: CaveCulling::default(),
            select: Select::Cpu,
            lod: Lod::default(),
            shading: Shading::Full,
            layers: Layers::default(),
            quality: Quality::default(),
            antialias: Antialias::None,
            render_scale: 1.0,
            adapts_exposure: false,
            samples: 1,
            keeps_target: false,
            maps_tones: true,
            surface_values: [[0.0; 4]; 4],
            sun: Sun::default(),
            haze: 1.0,
            clouds: 0.3,
            contours: None,
            seconds: 0.0,
            pages_per_frame: 24,
            debug: None,
            cull_from: None,
            time_passes: false,
            sabotage: false,
            held_detail: None,
        }
    }
}

/// Where lit ground takes its material from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GroundSource {
    VirtualTexture,
    Direct,
    /// The virtual texture's debug view.
    PageColors,
}

impl Settings {
    /// Sets [`Settings::quality`], and the [`Settings::render_scale`] that goes with it: a half at [`Quality::Low`].
    pub fn set_quality(&mut self, quality: Quality) {
        (self.quality, self.render_scale) = (quality, quality.render_scale());
    }

    /// The size at which a picture of `size` is drawn, before it is upscaled. The depth target has this size, and so
    /// has a multisampled colour target.
    pub fn drawn_size(&self, size: [u32; 2]) -> [u32; 2] {
        size.map(|side| (f64::from(side) * self.render_scale).ceil() as u32)
    }

    /// The width in drawn pixels to which textures are filtered. Jittered frames filter each other, so they take less.
    pub(super) fn filter_pixels(&self) -> f64 {
        if self.antialias == Antialias::None { 1.0 } else { self.held_detail.unwrap_or(1.0).max(2.0).recip() }
    }

    /// Whether anything is drawn over the finished picture.
    pub(super) fn has_overlays(&self) -> bool {
        self.debug.is_some() || self.cull_from.is_some() || self.outline_hidden_plants
    }

    /// Whether the frame is drawn over what the targets hold. Frozen culling draws twice, so it must clear them.
    pub(super) fn draws_over_target(&self) -> bool {
        self.keeps_target && self.cull_from.is_none()
    }

    /// `None` if the frame is not lit.
    pub(super) fn ground_source(&self) -> Option<GroundSource> {
        match (self.debug, self.shading) {
            (Some(DebugView::Pages), _) => Some(GroundSource::PageColors),
            (None, Shading::Full) => Some(GroundSource::VirtualTexture),
            (None, Shading::Direct) => Some(GroundSource::Direct),
            _ => None,
        }
    }

    /// What the CPU may do to chunks. Both stages count on the terrain to cover the caves.
    pub(super) fn cave_stages(&self) -> CaveCulling {
        if self.layers.terrain { self.cave_culling } else { CaveCulling::FRUSTUM }
    }

    pub(super) fn validate(&self) -> Result<()> {
        require!((0.0..=100.0).contains(&self.haze), "the haze is 0 to 100, not {}", self.haze);
        require!((0.0..=1.0).contains(&self.clouds), "the clouds cover 0 to 1 of the sky, not {}", self.clouds);
        require!((0.01..=1.0).contains(&self.plant_reach), "the plants' reach is 0.01 to 1, not {}", self.plant_reach);
        require!(matches!(self.samples, 1 | 4), "a pixel has 1 or 4 samples, not {}", self.samples);
        require!((0.3..=1.0).contains(&self.render_scale), "the render scale is 0.3 to 1, not {}", self.render_scale);
        require!(
            self.render_scale == 1.0 || !self.keeps_target,
            "a frame that keeps the target needs a render scale of 1; draw into smaller targets instead"
        );
        require!(self.contours.is_none_or(|it| (1e-3..=1e6).contains(&it)), "contours lie 0.001 to 1000000 m apart");
        require!(self.seconds.is_finite(), "the clock must be finite");
        self.sun.validate()
    }
}
