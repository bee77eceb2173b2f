use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::*;
use crate::render::gpu::capabilities::{MAX_WORKGROUP_THREADS, STORAGE_BUFFERS};
use crate::render::gpu::shader::Shader;
use crate::render::gpu::shared_struct::Shared;
use crate::render::layers::{models, shadow_map};
use crate::render::occlusion::two_phase;
use crate::render::shading::virtual_texture::page_table;
use crate::render::shading::{environment, packed_look};

fn parse(shader: Shader) -> (naga::Module, ModuleInfo) {
    let source = shader_library().link(shader).source;
    let parsed = naga::front::wgsl::parse_str(&source);
    let parsed = parsed.unwrap_or_else(|error| panic!("{shader:?}: {}", error.emit_to_string(&source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&parsed);
    let info = info.unwrap_or_else(|error| panic!("{shader:?}: {}", error.emit_to_string(&source)));
    (parsed, info)
}

/// Every file with its imports alone, in each of its variants. So a file that lacks an import fails.
fn all_shaders() -> impl Iterator<Item = (Shader, naga::Module, ModuleInfo)> {
    const VARIANTS: [&[&str]; 5] = [&[], &["FORWARD"], &["DIRECT"], &["SHOW_PAGES"], &["MULTISAMPLED"]];
    let library = shader_library();
    let shaders = FILES.iter().flat_map(|&(path, _)| VARIANTS.map(|defines| Shader { path, defines }));
    let differs = move |it: &Shader| {
        it.defines.is_empty() || library.link(*it).source != library.link(Shader::new(it.path)).source
    };
    shaders.filter(differs).map(|shader| {
        let (module, info) = parse(shader);
        (shader, module, info)
    })
}

fn has_compute(module: &naga::Module) -> bool {
    module.entry_points.iter().any(|entry| entry.stage == naga::ShaderStage::Compute)
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    for (_, module, info) in all_shaders().filter(|(_, module, _)| !module.entry_points.is_empty()) {
        spv::write_vec(&module, &info, &Default::default(), None).unwrap();
        let metal = msl::Options { lang_version: (2, 1), ..Default::default() };
        msl::write_string(&module, &info, &metal, &Default::default()).unwrap();
        hlsl::Writer::new(String::new(), &Default::default(), &Default::default()).write(&module, &info, None).unwrap();
    }
}

#[test]
fn every_draw_translates_to_glsl_es_3_0_and_has_uniforms_of_whole_vectors_as_webgl_needs() {
    let options =
        glsl::Options { version: glsl::Version::Embedded { version: 300, is_webgl: true }, ..Default::default() };
    for (shader, module, info) in all_shaders().filter(|(_, module, _)| !has_compute(module)) {
        for entry in &module.entry_points {
            let stage =
                glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
            let mut text = String::new();
            let written = glsl::Writer::new(&mut text, &module, &info, &options, &stage, Default::default())
                .and_then(|mut it| it.write());
            assert!(written.is_ok(), "{shader:?}, {}: {written:?}", entry.name);
        }
        for (_, global) in module.global_variables.iter().filter(|(_, it)| it.space == naga::AddressSpace::Uniform) {
            assert_eq!(module.types[global.ty].inner.size(module.to_ctx()) % 16, 0, "{:?}", global.name);
        }
    }
}

#[test]
fn every_kernel_is_within_the_limits_that_the_compute_tier_asks_for() {
    let mut kernels = 0;
    for (shader, module, info) in all_shaders().filter(|(_, module, _)| has_compute(module)) {
        for (index, entry) in module.entry_points.iter().enumerate() {
            let used = module.global_variables.iter().filter(|&(it, _)| !info.get_entry_point(index)[it].is_empty());
            let buffers = used.filter(|(_, it)| matches!(it.space, naga::AddressSpace::Storage { .. })).count() as u32;
            let threads: u32 = entry.workgroup_size.iter().product();
            assert!(threads <= MAX_WORKGROUP_THREADS && buffers <= STORAGE_BUFFERS, "{shader:?}, {}", entry.name);
            kernels += 1;
        }
    }
    assert!(kernels > 15);
}

/// DirectX 12 gives it as w, and all others as 1 / w.
#[test]
fn no_fragment_shader_reads_the_w_of_its_position() {
    let is_position = |binding: &Option<naga::Binding>| {
        matches!(binding, Some(naga::Binding::BuiltIn(naga::BuiltIn::Position { .. })))
    };
    for (shader, module, _) in all_shaders() {
        let entries = module.entry_points.iter().map(|entry| &entry.function);
        for function in module.functions.iter().map(|(_, function)| function).chain(entries) {
            let argument = |of| match function.expressions[of] {
                naga::Expression::FunctionArgument(index) => Some(&function.arguments[index as usize]),
                _ => None,
            };
            let is_position_member = |base, index: u32| match argument(base).map(|it| &module.types[it.ty].inner) {
                Some(naga::TypeInner::Struct { members, .. }) => is_position(&members[index as usize].binding),
                _ => false,
            };
            for (_, expression) in function.expressions.iter() {
                let naga::Expression::AccessIndex { base: vector, index: 3 } = *expression else { continue };
                let reads_w = match function.expressions[vector] {
                    naga::Expression::AccessIndex { base, index } => is_position_member(base, index),
                    _ => argument(vector).is_some_and(|it| is_position(&it.binding)),
                };
                assert!(!reads_w, "{shader:?}, {:?}", function.name);
            }
        }
    }
}

fn assert_same_layout<T: Shared>(path: &'static str) {
    let (module, _) = parse(Shader::new(path));
    let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(T::NAME));
    let Some((_, naga::Type { inner: naga::TypeInner::Struct { members, span }, .. })) = found else {
        panic!("{path} has no struct {}", T::NAME)
    };
    let in_shader: Vec<_> =
        members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).collect();
    let in_rust: Vec<_> = T::FIELDS.iter().copied().filter(|(name, _)| !name.starts_with('_')).collect();
    assert_eq!((in_shader, *span as usize), (in_rust, size_of::<T>()), "{}", T::NAME);
}

#[test]
fn host_and_shader_structs_have_the_same_offsets() {
    assert_same_layout::<uniforms::PackedEye>("gpu/frame");
    assert_same_layout::<uniforms::FrameUniform>("gpu/frame");
    assert_same_layout::<crate::render::post::uniform::PostUniform>("post/inputs");
    assert_same_layout::<crate::render::ground_overlays::OverlayUniform>("overlay/ground");
    assert_same_layout::<depth_pyramid::PyramidStep>("occlusion/depth_pyramid");
    assert_same_layout::<depth_pyramid::PyramidLevels>("occlusion/two_phase");
    assert_same_layout::<two_phase::CullPhaseUniform>("occlusion/two_phase");
    assert_same_layout::<two_phase::CullState>("occlusion/two_phase");
    assert_same_layout::<terrain::cull::TerrainCullUniform>("layers/terrain/cull");
    assert_same_layout::<terrain::cull::TerrainArguments>("layers/terrain/cull");
    assert_same_layout::<terrain::select::SelectQuery>("layers/terrain/select");
    assert_same_layout::<terrain::select::SelectNode>("layers/terrain/select");
    assert_same_layout::<caves::BlockEye>("layers/caves/draw");
    assert_same_layout::<caves::cull::ChunkCandidate>("layers/caves/cull");
    assert_same_layout::<plants::plant_frame::PlantFrame>("layers/plants/vertex");
    assert_same_layout::<plants::models::PlantDraw>("layers/plants/vertex");
    assert_same_layout::<plants::cull::PlantCullUniform>("layers/plants/cull");
    assert_same_layout::<plants::cull::PlantArguments>("layers/plants/cull");
    assert_same_layout::<plants::cull::HorizonFrame>("layers/plants/cull");
    assert_same_layout::<plants::candidates::CellEntry>("layers/plants/cull");
    assert_same_layout::<plants::candidates::ModelEntry>("layers/plants/cull");
    assert_same_layout::<environment::Cascade>("shading/shadows");
    assert_same_layout::<environment::LightUniform>("shading/shadows");
    assert_same_layout::<shadow_map::ModelCascade>("shading/shadow_map");
    assert_same_layout::<shadow_map::ShadowMapUniform>("shading/shadow_map");
    assert_same_layout::<models::ModelFrame>("layers/models/draw");
    assert_same_layout::<models::cull::ModelDraw>("layers/models/cull");
    assert_same_layout::<packed_look::PackedRule>("shading/materials/look");
    assert_same_layout::<packed_look::PackedMaterial>("shading/materials/look");
    assert_same_layout::<packed_look::PackedLook>("shading/materials/look");
    assert_same_layout::<page_table::PageMap>("shading/virtual_texture/lookup");
}
