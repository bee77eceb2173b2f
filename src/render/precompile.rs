//! Compiles every pipeline ahead of the frames, so that no change of settings and no new layer waits for a compiler.

use super::debug::Overlays;
use super::gpu::capabilities::Capabilities;
use super::gpu::device::Gpu;
use super::ground_overlays;
use super::layers::layer::{Layer, Output};
use super::occlusion::depth_pyramid::pyramid_kernels;
use super::occlusion::host_draws::CULL_HOST_DRAWS;
use super::occlusion::two_phase::END_PHASE;
use super::opaque_layers::DrawStyle;
use super::post::pipelines::{hdr_pipelines, stretch_pipeline};
use super::settings::GroundSource;
use super::shading::images::{FEEDBACK_GBUFFER_FORMAT, GBUFFER_FORMAT};
use super::shading::lighting::{classify_pipeline, deferred_pipelines};
use super::shading::sky_and_water;
use super::shading::virtual_texture::feedback::feedback_pipeline;
use super::shading::virtual_texture::page_cache::bake_pipeline;
use super::target::FrameFormat;

pub fn precompile(gpu: &Gpu, capabilities: &Capabilities, format: FrameFormat, layers: &[&mut dyn Layer]) {
    let sources = [GroundSource::VirtualTexture, GroundSource::Direct, GroundSource::PageColors];
    let (target, gbuffer) =
        (format.attachments(), if format.is_forward { FEEDBACK_GBUFFER_FORMAT } else { GBUFFER_FORMAT });
    let mut styles = vec![
        DrawStyle::GBuffer(gbuffer),
        DrawStyle::Unlit(Output::Flat, target),
        DrawStyle::Unlit(Output::Debug, target),
    ];
    let mut draws = vec![bake_pipeline(), feedback_pipeline()];
    draws.extend(sky_and_water::pipelines(format));
    draws.extend(ground_overlays::pipelines(format));
    draws.extend(Overlays::pipelines(target));
    draws.push(stretch_pipeline(format.color));
    if format.is_forward {
        styles.extend(sources.map(|source| DrawStyle::Forward(source, target)));
    } else {
        draws.extend(hdr_pipelines(format.color).chain([classify_pipeline()]));
        draws.extend(
            layers
                .iter()
                .flat_map(|layer| sources.map(|source| deferred_pipelines(layer.lit_shader(), source)))
                .flatten(),
        );
    }
    for layer in layers {
        draws.extend(styles.iter().flat_map(|style| layer.pipelines(&style.target_for(*layer))));
    }

    let mut cache = gpu.pipelines();
    draws.iter().for_each(|pipeline| _ = cache.render(pipeline));
    if capabilities.obstacle_to_gpu_culling(format.samples).is_none() {
        let common = pyramid_kernels(format.samples > 1).into_iter().chain([END_PHASE, CULL_HOST_DRAWS]);
        common.chain(layers.iter().flat_map(|layer| layer.kernels())).for_each(|kernel| _ = cache.compute(kernel));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{
        Antialias, Caves, Cull, DebugView, Demo, Landscape, Offscreen, PlantKind, Quality, Select, Settings, Shading,
        Terrain, Threaded, View,
    };

    #[test]
    fn no_setting_or_layer_compiles_a_pipeline_after_the_first_frame() {
        let mut offscreen = Offscreen::with_backends(wgpu::Backends::PRIMARY).expect("this test needs an adapter");
        let demo = Arc::new(Demo::new().unwrap());
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(demo.clone())).unwrap());
        let (camera, size, mut view) = (Caves::demo_flight()[10], [32, 18], View::default());
        offscreen.renderer.to_precompile = vec![1, 4];
        for samples in [1, 4] {
            let bare = Settings { samples, shading: Shading::Flat, cull: Cull::None, ..Settings::default() };
            offscreen.draw(&mut view, &mut landscape, &camera, size, &bare).unwrap();
        }

        let compiled = offscreen.renderer.gpu.pipelines().count();

        landscape.caves.insert(Caves::new(demo)).add_demo().unwrap();
        landscape.set_plants(PlantKind::natural()).unwrap();
        offscreen.wait_for(&mut landscape, &camera, size, &Settings::default()).unwrap();
        let changes: [fn(&mut Settings); 13] = [
            |it| (it.antialias, it.adapts_exposure) = (Antialias::Temporal, true),
            |it| it.set_quality(Quality::Low),
            |it| it.set_quality(Quality::High),
            |it| (it.select, it.outline_hidden_plants) = (Select::Gpu, true),
            |it| it.keeps_target = true,
            |it| it.shading = Shading::Direct,
            |it| it.cull_from = Some(Caves::demo_viewpoint()),
            |it| (it.cull, it.debug) = (Cull::Cpu, Some(DebugView::CpuBuffer)),
            |it| it.debug = Some(DebugView::Pyramid(1)),
            |it| it.debug = Some(DebugView::Pages),
            |it| it.debug = Some(DebugView::Wireframe),
            |it| it.debug = Some(DebugView::CaveSearch),
            |it| it.debug = Some(DebugView::CaveBoxes(2)),
        ];
        for (samples, change) in [1, 4].into_iter().flat_map(|samples| changes.map(|change| (samples, change))) {
            let mut settings = Settings { samples, ..Settings::default() };
            change(&mut settings);
            offscreen.draw(&mut view, &mut landscape, &camera, size, &settings).unwrap();
            assert_eq!(offscreen.renderer.gpu.pipelines().count(), compiled, "{settings:?}");
        }
    }
}
