//! Turns the lighting shader into WGSL that a host can put beside its own.

use std::collections::HashSet;

use super::groups::ENVIRONMENT_GROUP;
use crate::render::gpu::shader::{Shader, ShaderLibrary};

/// What is put before each name that is not the host's to use.
const PREFIX: &str = "hiz_";

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The name that a line declares at the top level of a shader.
fn declared(line: &str) -> Option<&str> {
    let variable = || line.strip_prefix("@group")?.split_once(" var")?.1.split_once(' ').map(|(_, rest)| rest);
    let rest =
        ["fn ", "struct ", "const ", "alias "].iter().find_map(|word| line.strip_prefix(word)).or_else(variable)?;
    rest.split(|letter| !is_in_name(letter)).next()
}

/// The source of `shaders/shading/host_light.wgsl`, with all its bindings in one group.
pub fn host_light_source(library: &ShaderLibrary, group: u32) -> String {
    let linked = library.link(Shader { path: "shading/host_light", defines: &["FORWARD"] }).source;
    let code = || linked.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("//"));
    let is_public = |name: &str| name.starts_with("terrain_light") || name.starts_with("TerrainLight");
    let names: HashSet<_> = code().filter_map(declared).filter(|name| !is_public(name)).collect();
    let mut source = String::new();
    for line in code() {
        let line = line.replace("@group(0) @binding(0)", &format!("@group(2) @binding({})", ENVIRONMENT_GROUP.len()));
        for word in line.replace("@group(2)", &format!("@group({group})")).split_inclusive(|letter| !is_in_name(letter))
        {
            let is_ours = names.contains(word.trim_end_matches(|letter| !is_in_name(letter)));
            source.extend([if is_ours { PREFIX } else { "" }, word]);
        }
        source.push('\n');
    }
    source
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    use super::*;
    use crate::render::shader_library::shader_library;

    #[test]
    fn it_leaves_a_host_every_usual_name_and_every_other_group() {
        let module = naga::front::wgsl::parse_str(&host_light_source(&shader_library(), 1)).unwrap();
        let functions = module.functions.iter().map(|(_, it)| &it.name);
        let types = module.types.iter().map(|(_, it)| &it.name);
        let values = module
            .constants
            .iter()
            .map(|(_, it)| &it.name)
            .chain(module.global_variables.iter().map(|(_, it)| &it.name));
        let names = functions.chain(types).chain(values).flatten();
        let public: Vec<_> = names.filter(|name| !name.starts_with(PREFIX) && !name.contains('<')).collect();
        assert_eq!(public, ["terrain_light", "TerrainLightInput"]);
        assert!(
            module.global_variables.iter().all(|(_, it)| it.binding.unwrap().group == 1)
                && module.entry_points.is_empty()
        );
    }
}
