//! Links a shader from its file and the files that it imports.
//!
//! A line `#import folder/name` adds that file, once; the order of declarations means nothing in WGSL. `#ifdef NAME`,
//! `#else` and `#endif` choose between variants.

use std::collections::HashMap;

/// A file of `shaders/`, without its extension, and the names that are defined for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shader {
    pub path: &'static str,
    pub defines: &'static [&'static str],
}

impl Shader {
    pub const fn new(path: &'static str) -> Self {
        Self { path, defines: &[] }
    }
}

#[derive(Debug)]
pub struct ShaderLibrary {
    /// Each file's path and text.
    pub files: &'static [(&'static str, &'static str)],
    /// Plain WGSL that is made at run time. It takes the place of a file with the same path.
    pub generated: HashMap<&'static str, String>,
}

#[derive(Debug, Default)]
pub struct LinkedShader {
    pub source: String,
    pub paths: Vec<&'static str>,
}

impl ShaderLibrary {
    pub fn link(&self, shader: Shader) -> LinkedShader {
        let mut linked = LinkedShader::default();
        self.append(shader.path, shader.defines, &mut linked);
        linked
    }

    fn append(&self, path: &'static str, defines: &[&str], linked: &mut LinkedShader) {
        if linked.paths.contains(&path) {
            return;
        }
        linked.paths.push(path);
        if let Some(text) = self.generated.get(path) {
            return linked.source.extend([text, "\n"]);
        }
        let Some((_, text)) = self.files.iter().find(|(name, _)| *name == path) else {
            // The compiler then reports this line.
            return linked.source.extend(["#import ", path, "\n"]);
        };
        let mut conditions = Vec::new();
        for line in text.lines() {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("#ifdef", name) => conditions.push(defines.contains(&name)),
                ("#else", _) => conditions.last_mut().into_iter().for_each(|holds| *holds = !*holds),
                ("#endif", _) => _ = conditions.pop(),
                _ if conditions.contains(&false) => {}
                ("#import", other) => self.append(other, defines, linked),
                _ => linked.source.extend([line, "\n"]),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_import_comes_once_and_only_from_the_branch_that_holds() {
        let files = &[
            ("main", "#import a\r\n#ifdef X\n#import b\n#ifdef Y\nxy\n#endif\n#else\n#import lost\n#endif\nmain"),
            ("a", "a"),
            ("b", "#import a\n#import main\nb"),
        ];
        let library = ShaderLibrary { files, generated: HashMap::new() };
        let link = |defines| library.link(Shader { path: "main", defines }).source;
        assert_eq!(link(&["X"]), "a\nb\nmain\n");
        assert_eq!(link(&["Y"]), "a\n#import lost\nmain\n");
    }
}
