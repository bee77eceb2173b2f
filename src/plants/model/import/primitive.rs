//! Turns one glTF primitive into triangles in model space: morphed, then skinned or instanced, then alpha-tested.

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use gltf::Semantic;
use gltf::mesh::Mode;

use super::super::mesh_builder::{MeshBuilder, Point};
use super::accessor;
use super::clip::clip;
use super::file::{GltfFile, damaged};
use super::material::GltfMaterial;
use super::nodes::{GltfPrimitive, GltfScene, Instances};
use crate::error::{Result, require};

impl GltfPrimitive<'_> {
    /// Counts the triangles of all instances. It reads no buffer, so a limit can be checked first.
    pub fn triangle_count(&self, file: &GltfFile) -> Result<usize> {
        Ok(self.triangles_per_instance().saturating_mul(Instances::of(file, &self.node)?.count))
    }

    /// Reads the primitive's material and visible triangles, with the UVs of its own texture.
    pub fn read(&self, file: &GltfFile, scene: &GltfScene) -> Result<(GltfMaterial, MeshBuilder)> {
        let (mut material, mut shape) = (GltfMaterial::new(file, &self.primitive.material()), MeshBuilder::default());
        if self.triangle_count(file)? == 0 {
            return Ok((material, shape));
        }
        let triangles = self.triangles(file)?;
        let positions = self.attribute(file, Semantic::Positions)?.unwrap_or_default();
        let normals = self.attribute(file, Semantic::Normals)?;
        let colors = self.attribute(file, Semantic::Colors(0))?;
        let color = |i: usize| colors.as_ref().map_or(Vec4::ONE, |colors| colors[i].max(Vec4::ZERO).min(Vec4::ONE));
        let is_textured = material.texture().is_some();
        let uvs = if is_textured { self.attribute(file, Semantic::TexCoords(material.uv_set))? } else { None };
        require!(!is_textured || uvs.is_some(), "a textured mesh has no TEXCOORD_{}", material.uv_set);

        // A packed vertex has no alpha. So the greatest goes into the material, where it counts in the texture's alpha
        // test, and triangles are cut off where the vertices' alpha alone fails the test.
        let own_alpha = material.factor.w;
        material.factor.w *= triangles.as_flattened().iter().map(|&i| color(i).w).fold(0.0, f32::max);
        let cutoff = material.cutoff();

        // The specification has the transform of a skinned mesh's own node ignored.
        let skinning = self.skinning(file, scene)?;
        let model_from_node = if skinning.is_some() { Mat4::IDENTITY } else { self.model_from_node };
        for node_from_instance in Instances::of(file, &self.node)?.matrices(file)? {
            let model_from_instance = model_from_node * node_from_instance;
            let matrix = |i: usize| skinning.as_ref().map_or(model_from_instance, |it| model_from_instance * it[i]);
            let point = |i: usize| Point {
                tint: material.factor.xyz() * color(i).xyz(),
                open: material.roughness,
                leafy: cutoff.is_some() && is_textured,
                ..Point::new(
                    matrix(i).transform_point3(positions[i].xyz()),
                    normals.as_ref().map_or(Vec3::ZERO, |normals| turn_normal(matrix(i), normals[i].xyz())),
                    material.uv_transform.transform_point2(uvs.as_ref().map_or(Vec2::ZERO, |uvs| uvs[i].xy())),
                )
            };
            for triangle in &triangles {
                let corners = triangle.map(point);
                let [a, b, c] = corners.map(|corner| corner.position);
                let area = (b - a).cross(c - a) * handedness(matrix(triangle[0]));
                require!(area.is_finite(), "a mesh has positions that are not finite");
                require!(corners.iter().all(|corner| corner.uv.is_finite()), "a mesh has UVs that are not finite");
                let Some(flat) = area.try_normalize() else { continue };
                let corners = corners.map(|corner| Point { normal: corner.normal.normalize_or(flat), ..corner });
                let margin = |nth: usize| cutoff.map_or(0.0, |cutoff| own_alpha * color(triangle[nth]).w - cutoff);
                shape.fan(&clip(&corners, margin));
            }
        }
        Ok((material, shape))
    }

    fn vertex_count(&self) -> usize {
        self.primitive.get(&Semantic::Positions).map_or(0, |positions| positions.count())
    }

    fn triangles_per_instance(&self) -> usize {
        let corners = self.primitive.indices().map_or(self.vertex_count(), |indices| indices.count());
        if self.primitive.mode() == Mode::Triangles { corners / 3 } else { corners.saturating_sub(2) }
    }

    fn triangles(&self, file: &GltfFile) -> Result<Vec<[usize; 3]>> {
        let (mode, source, vertices) = (self.primitive.mode(), self.primitive.indices(), self.vertex_count());
        let indices = source.map_or_else(|| Ok((0..vertices).collect()), |source| accessor::indices(file, &source))?;
        require!(indices.iter().all(|&i| i < vertices), "a mesh has an index past its {vertices} vertices");
        let corners = |i: usize| match mode {
            Mode::TriangleStrip => [i, i + 1 + i % 2, i + 2 - i % 2],
            Mode::TriangleFan => [0, i + 1, i + 2],
            _ => [3 * i, 3 * i + 1, 3 * i + 2],
        };
        Ok((0..self.triangles_per_instance()).map(|i| corners(i).map(|corner| indices[corner])).collect())
    }

    /// One value for each vertex, with the morph targets added by the node's weights, or else by the mesh's.
    fn attribute(&self, file: &GltfFile, semantic: Semantic) -> Result<Option<Vec<Vec4>>> {
        let read = |source: gltf::Accessor, padding: f32| {
            let is_whole = source.count() == self.vertex_count();
            require!(is_whole, "accessor {} is not as long as its mesh's positions", source.index());
            accessor::vectors(file, &source, padding)
        };
        let Some(source) = self.primitive.get(&semantic) else { return Ok(None) };
        let mut values = read(source, if matches!(semantic, Semantic::Colors(_)) { 1.0 } else { 0.0 })?;

        let weights = self.node.weights().or(file.document.as_json().meshes[self.mesh].weights.as_deref());
        let targets = &file.json["meshes"][self.mesh]["primitives"][self.primitive.index()]["targets"];
        let (weights, name) = (weights.unwrap_or_default(), semantic.to_string());
        file.count_elements(weights.len())?;
        for (nth, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0) {
            if let Some(source) = file.accessor(&targets[nth][&name])? {
                values.iter_mut().zip(read(source, 0.0)?).for_each(|(value, delta)| *value += weight * delta);
            }
        }
        Ok(Some(values))
    }

    /// For each vertex of a skinned mesh, the weighted mean of its joints' matrices.
    fn skinning(&self, file: &GltfFile, scene: &GltfScene) -> Result<Option<Vec<Mat4>>> {
        let Some(skin) = self.node.skin() else { return Ok(None) };
        let (matrices, mut sums) = (scene.joint_matrices(file, &skin)?, Vec::new());
        for set in 0.. {
            let Some(joints) = self.attribute(file, Semantic::Joints(set))? else { break };
            let weights = self.attribute(file, Semantic::Weights(set))?;
            let weights = weights.ok_or_else(|| damaged(format!("a mesh has JOINTS_{set} and no WEIGHTS_{set}")))?;
            sums.resize(joints.len(), (Mat4::ZERO, 0.0));
            for ((sum, total), (joints, weights)) in sums.iter_mut().zip(joints.iter().zip(weights)) {
                for nth in (0..4).filter(|&nth| weights[nth] > 0.0) {
                    let matrix = matrices.get(joints[nth] as usize);
                    *sum +=
                        *matrix.ok_or_else(|| damaged("a vertex names a joint that its skin lacks"))? * weights[nth];
                    *total += weights[nth];
                }
            }
        }
        // Rounded weights do not quite add up to 1, and a vertex with none moves with its node.
        let mean = |(sum, total): (Mat4, f32)| if total > 0.0 { sum / total } else { self.model_from_node };
        Ok((!sums.is_empty()).then(|| sums.into_iter().map(mean).collect()))
    }
}

/// −1 for a matrix that mirrors, and otherwise 1.
fn handedness(matrix: Mat4) -> f32 {
    Mat3::from_mat4(matrix).determinant().signum()
}

/// The cofactors turn a normal as the inverse transpose does, and exist for a flattened node too.
fn turn_normal(matrix: Mat4, normal: Vec3) -> Vec3 {
    let [x, y, z] = Mat3::from_mat4(matrix).to_cols_array_2d().map(Vec3::from);
    (Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * normal * handedness(matrix)).normalize_or_zero()
}
