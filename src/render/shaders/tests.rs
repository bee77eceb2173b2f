use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::*;
use crate::render::surface::{look, view};
use crate::render::uniforms::{self, Shared};

const CPU_PATH: [Module; 23] = [
    Module::CavePlain,
    Module::CaveLit,
    Module::Plants(PlantStyle::Lit),
    Module::Plants(PlantStyle::Flat),
    Module::Plants(PlantStyle::Cast),
    Module::Terrain(Style::Ground),
    Module::Terrain(Style::Flat),
    Module::Terrain(Style::Debug),
    Module::Terrain(Style::Id),
    Module::Bake,
    Module::Shade(Shade::Full),
    Module::Shade(Shade::Direct),
    Module::Shade(Shade::Pages),
    Module::Feedback,
    Module::Sky,
    Module::Water(false),
    Module::Water(true),
    Module::Terrain(Style::Lit(Shade::Full)),
    Module::Terrain(Style::Lit(Shade::Direct)),
    Module::Terrain(Style::Lit(Shade::Pages)),
    Module::Boxes,
    Module::DepthView,
    Module::CopyDepth,
];
const GPU_PATH: [Module; 8] = [
    Module::PlantCull,
    Module::CaveCull,
    Module::Probe,
    Module::Pyramid(false),
    Module::Pyramid(true),
    Module::HostCull,
    Module::Cull,
    Module::Select,
];

fn parse(module: Module) -> (naga::Module, naga::valid::ModuleInfo) {
    let source = module.source_with(None);
    let parsed =
        naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&parsed);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    (parsed, info)
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    for module in CPU_PATH.into_iter().chain(GPU_PATH) {
        let (parsed, info) = parse(module);
        spv::write_vec(&parsed, &info, &Default::default(), None).unwrap();
        let metal = msl::Options { lang_version: (2, 1), ..Default::default() };
        msl::write_string(&parsed, &info, &metal, &Default::default()).unwrap();
        hlsl::Writer::new(String::new(), &Default::default(), &Default::default()).write(&parsed, &info, None).unwrap();
    }
}

#[test]
fn the_cpu_paths_shaders_translate_to_glsl_es_3_0() {
    for module in CPU_PATH {
        let (parsed, info) = parse(module);
        let options =
            glsl::Options { version: glsl::Version::Embedded { version: 300, is_webgl: true }, ..Default::default() };
        for entry in &parsed.entry_points {
            let stage =
                glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
            let mut text = String::new();
            glsl::Writer::new(&mut text, &parsed, &info, &options, &stage, Default::default())
                .unwrap()
                .write()
                .unwrap();
        }
    }
}

#[test]
fn the_cpu_paths_uniforms_are_multiples_of_16_bytes_as_webgl_needs() {
    for module in CPU_PATH {
        let (parsed, _) = parse(module);
        for (_, global) in parsed.global_variables.iter().filter(|(_, it)| it.space == naga::AddressSpace::Uniform) {
            assert_eq!(parsed.types[global.ty].inner.size(parsed.to_ctx()) % 16, 0, "{:?}", global.name);
        }
    }
}

/// The offset of each member of a WGSL struct, and its size.
fn wgsl_layout(module: Module, name: &str) -> (Vec<(String, usize)>, usize) {
    let (parsed, _) = parse(module);
    let found = parsed.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name));
    let Some((_, naga::Type { inner: naga::TypeInner::Struct { members, span }, .. })) = found else {
        panic!("{module:?} has no struct {name}")
    };
    (members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect(), *span as usize)
}

fn assert_same_layout<T: Shared>(module: Module) {
    let fields = T::FIELDS.iter().filter(|(name, _)| !name.starts_with('_'));
    let fields = fields.map(|&(name, offset)| (name.to_owned(), offset)).collect();
    assert_eq!(wgsl_layout(module, T::NAME), (fields, size_of::<T>()), "{}", T::NAME);
}

#[test]
fn host_and_shader_structs_have_the_same_offsets() {
    assert_same_layout::<uniforms::Eye>(Module::Sky);
    assert_same_layout::<uniforms::Frame>(Module::Sky);
    assert_same_layout::<light::Cascade>(Module::Sky);
    assert_same_layout::<light::Light>(Module::Sky);
    assert_same_layout::<look::PackedRule>(Module::Bake);
    assert_same_layout::<look::PackedMaterial>(Module::Bake);
    assert_same_layout::<look::Look>(Module::Bake);
    assert_same_layout::<view::PageMap>(Module::Feedback);
    assert_same_layout::<depth_pyramid::Step>(Module::Pyramid(false));
    assert_same_layout::<depth_pyramid::PyramidLevels>(Module::Cull);
    assert_same_layout::<crate::render::caves::BlockEye>(Module::CavePlain);
    assert_same_layout::<hi_z::Candidate>(Module::CaveCull);
    assert_same_layout::<gpu_cull::Phase>(Module::Cull);
    assert_same_layout::<gpu_cull::Arguments>(Module::Cull);
    assert_same_layout::<plants::PlantFrame>(Module::Plants(PlantStyle::Lit));
    assert_same_layout::<plants::models::PlantDraw>(Module::Plants(PlantStyle::Lit));
    assert_same_layout::<plants::shadow::PlantShadow>(Module::Plants(PlantStyle::Lit));
    assert_same_layout::<plants::gpu_cull::PlantPhase>(Module::PlantCull);
    assert_same_layout::<plants::stock::PlotEntry>(Module::PlantCull);
    assert_same_layout::<plants::stock::ModelEntry>(Module::PlantCull);
    assert_same_layout::<plants::gpu_cull::PlantArguments>(Module::PlantCull);
    assert_same_layout::<plants::gpu_cull::FanFrame>(Module::PlantCull);
    assert_same_layout::<gpu_select::Query>(Module::Select);
    assert_same_layout::<gpu_select::Node>(Module::Select);
}
