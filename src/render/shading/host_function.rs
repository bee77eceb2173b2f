//! A host's own surface function, checked before any pipeline is made from it.

use wgpu::naga;

use crate::error::{Error, Result, require};

/// The shader file whose place it takes.
pub const HOST_FUNCTION_PATH: &str = "shading/host_function";
const HOST_PRELUDE: &str = include_str!("../../../shaders/shading/host_interface.wgsl");
const MAX_BYTES: usize = 1 << 20;

fn checked(source: &str) -> Result<naga::Module> {
    let refusal = |place: Option<naga::SourceLocation>, cause: String| {
        let line = place.map_or(String::new(), |place| format!(", line {}", place.line_number));
        Error::Invalid(format!("the surface function{line}: {cause}"))
    };
    let module =
        naga::front::wgsl::parse_str(source).map_err(|error| refusal(error.location(source), error.to_string()))?;
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::default());
    validator.validate(&module).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |error| error.source());
        // The last span is the innermost. The first is the whole function.
        refusal(
            error.spans().last().map(|(span, _)| span.location(source)),
            causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
        )
    })?;
    Ok(module)
}

pub fn validate(source: &str) -> Result<()> {
    require!(source.len() <= MAX_BYTES, "a surface function may have {MAX_BYTES} bytes, not {}", source.len());
    // It is compiled on its own, so that it can name nothing of ours that a later version may change.
    let module = checked(&format!("{source}\n{HOST_PRELUDE}"))?;
    let has_more = module.global_variables.len() + module.overrides.len() + module.entry_points.len() > 0;
    require!(!has_more, "a surface function's source may declare only functions, constants and types");
    let functions = module.functions.iter().map(|(_, function)| &function.name);
    let constants = module.constants.iter().map(|(_, constant)| &constant.name);
    let types = module.types.iter().map(|(_, declared)| &declared.name);
    for name in
        functions.chain(constants).chain(types).flatten().filter(|name| !name.starts_with("__") && !name.contains('<'))
    {
        let is_the_hosts = name.to_lowercase().starts_with("host");
        require!(is_the_hosts, "the surface function declares `{name}`; its own names must begin with `host`");
    }
    let shape = "fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface";
    let call =
        "fn call(point: HostPoint, surface: HostSurface) -> HostSurface { return host_surface(point, surface); }";
    require!(checked(&format!("{source}\n{HOST_PRELUDE}\n{call}")).is_ok(), "the source must declare `{shape}`");
    let code = source.lines().map(|line| line.split("//").next().unwrap_or(line));
    let discards =
        code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_')).any(|it| it == "discard");
    require!(!discards, "a surface function cannot discard: the depth is written by then; cut a hole instead");
    // A fragment shader must be able to call it.
    let entry = "@fragment fn entry() { let surface = host_surface(HostPoint(), HostSurface()); }";
    checked(&format!("{source}\n{HOST_PRELUDE}\n{entry}")).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_would_not_compile_or_could_clash_is_refused_with_its_cause() {
        let function = |body: &str| {
            format!("fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface {{\n{body}\n}}")
        };
        assert!(validate(&function("let parts = modf(point.seconds); return surface;")).is_ok());
        for (source, cause) in [
            (function("return surface"), "line 3"),
            (
                function("let size = frame.size; return surface;"),
                "line 2: no definition in scope for identifier: `frame`",
            ),
            (function("return point;"), "does not match the declared return type"),
            (function("var out = surface;\nout.albedo = 1.0;\nreturn out;"), "line 3"),
            (function("discard;\nreturn surface;"), "cannot discard"),
            (function("return surface;") + "fn wobble() {}", "`wobble`; its own names must begin with `host`"),
            (function("return surface;") + "@group(0) @binding(9) var host_map: texture_2d<f32>;", "only functions"),
            ("fn host_surface() {}".into(), "must declare `fn host_surface(point"),
        ] {
            let error = validate(&source).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
