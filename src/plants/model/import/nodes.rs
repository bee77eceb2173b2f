//! Walks a glTF scene's nodes, and finds where each puts its mesh: by its transform, its instances or its skin.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat4, Quat, Vec3, Vec4, Vec4Swizzles};
use gltf::mesh::Mode;
use gltf::{Accessor, Node, Primitive, Skin};

use super::accessor;
use super::file::{GltfFile, damaged};
use super::limits::within_limit;
use crate::error::{Result, require};

/// A primitive of triangles, with the node that shows it.
pub(super) struct GltfPrimitive<'a> {
    pub node: Node<'a>,
    pub primitive: Primitive<'a>,
    /// The index of the node's mesh.
    pub mesh: usize,
    pub model_from_node: Mat4,
    /// The level of detail that its node, or one above, is named for.
    pub level: Option<u32>,
}

pub(super) struct GltfScene<'a> {
    pub parts: Vec<GltfPrimitive<'a>>,
    /// The transform of each node that may be a joint, by node index.
    model_from_joint: BTreeMap<usize, Mat4>,
}

impl<'a> GltfScene<'a> {
    /// Collects the primitives of the default scene, or else of the first scene, or else of all nodes.
    pub fn new(file: &'a GltfFile, model_from_file: Mat4) -> Result<Self> {
        let document = &file.document;
        let children: BTreeSet<_> = document.nodes().flat_map(|node| node.children()).map(|n| n.index()).collect();
        let parentless = || document.nodes().filter(|node| !children.contains(&node.index())).collect();
        let scene = document.default_scene().or_else(|| document.scenes().next());
        let roots = scene.map_or_else(parentless, |scene| scene.nodes().collect());

        let mut parts = Vec::new();
        for (node, model_from_node, level) in walk(roots, model_from_file)? {
            let Some(mesh) = node.mesh() else { continue };
            let surfaces = mesh
                .primitives()
                .filter(|it| matches!(it.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan));
            let part =
                |primitive| GltfPrimitive { node: node.clone(), primitive, mesh: mesh.index(), model_from_node, level };
            parts.extend(surfaces.map(part));
            within_limit(parts.len())?;
        }
        // Some exporters leave a skin's joints out of the scene.
        let joints = if document.skins().len() > 0 { walk(parentless(), model_from_file)? } else { Vec::new() };
        let model_from_joint = joints.into_iter().map(|(node, matrix, _)| (node.index(), matrix)).collect();
        Ok(Self { parts, model_from_joint })
    }

    /// For each joint of a skin, the matrix that takes a vertex from the bind pose to the model.
    pub fn joint_matrices(&self, file: &GltfFile, skin: &Skin) -> Result<Vec<Mat4>> {
        let count = skin.joints().count();
        file.count_elements(count)?;
        let inverse_binds = skin.inverse_bind_matrices().map(|it| accessor::matrices(file, &it)).transpose()?;
        let inverse_binds = inverse_binds.unwrap_or_else(|| vec![Mat4::IDENTITY; count]);
        require!(inverse_binds.len() >= count, "skin {} has fewer inverse bind matrices than joints", skin.index());
        let matrix = |(joint, joint_from_mesh): (Node, Mat4)| {
            let model_from_joint = self.model_from_joint.get(&joint.index());
            Ok(*model_from_joint.ok_or_else(|| damaged("a joint is in a cycle"))? * joint_from_mesh)
        };
        skin.joints().zip(inverse_binds).map(matrix).collect()
    }
}

/// Some nodes and all under them, each with the matrix that takes it to the model, and its level of detail.
fn walk(roots: Vec<Node>, model_from_file: Mat4) -> Result<Vec<(Node, Mat4, Option<u32>)>> {
    let mut stack: Vec<_> = roots.into_iter().map(|node| (node, model_from_file, None)).collect();
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some((node, model_from_parent, level)) = stack.pop() {
        require!(seen.insert(node.index()), "node {} is in a cycle or has two parents", node.index());
        let model_from_node = model_from_parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        let level = node.name().and_then(level_in_name).or(level);
        stack.extend(node.children().map(|child| (child, model_from_node, level)));
        found.push((node, model_from_node, level));
    }
    Ok(found)
}

fn level_in_name(name: &str) -> Option<u32> {
    name.to_ascii_lowercase().rsplit_once("lod")?.1.trim_start_matches('_').parse().ok()
}

/// A node's `EXT_mesh_gpu_instancing`. A node without it has one instance.
pub(super) struct Instances<'a> {
    pub count: usize,
    /// Translation, rotation and scale.
    attributes: [Option<Accessor<'a>>; 3],
}

impl<'a> Instances<'a> {
    pub fn of(file: &'a GltfFile, node: &Node) -> Result<Self> {
        let json = &file.json["nodes"][node.index()]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
        let [translation, rotation, scale] =
            ["TRANSLATION", "ROTATION", "SCALE"].map(|name| file.accessor(&json[name]));
        let attributes = [translation?, rotation?, scale?];
        let counts: BTreeSet<_> = attributes.iter().flatten().map(Accessor::count).collect();
        require!(counts.len() <= 1, "the instance attributes of node {} differ in length", node.index());
        Ok(Self { count: counts.first().copied().unwrap_or(1), attributes })
    }

    /// The transform from each instance to its node.
    pub fn matrices(&self, file: &GltfFile) -> Result<Vec<Mat4>> {
        let read = |source: &Option<Accessor>| source.as_ref().map(|it| accessor::vectors(file, it, 0.0)).transpose();
        let [translations, rotations, scales] = self.attributes.each_ref().map(read);
        let (translations, rotations, scales) = (translations?, rotations?, scales?);
        let matrix = |i: usize| {
            Mat4::from_scale_rotation_translation(
                scales.as_ref().map_or(Vec3::ONE, |scales| scales[i].xyz()),
                Quat::from_vec4(rotations.as_ref().map_or(Vec4::W, |rotations| rotations[i].normalize_or(Vec4::W))),
                translations.as_ref().map_or(Vec3::ZERO, |translations| translations[i].xyz()),
            )
        };
        Ok((0..self.count).map(matrix).collect())
    }
}
