//! Skins, instances and morph targets put vertices where the specification says.

use super::*;

/// Asserts where the vertices are, in the order in which the triangles first use them.
#[track_caller]
fn assert_at(model: &MeshSet, expected: &[[f32; 3]]) {
    let mut positions = Vec::new();
    for position in model.meshes[0].vertices.iter().map(|vertex| Vec3::from(vertex.position)) {
        // Triangles whose normals are rounded differently do not share their vertices.
        if !positions.contains(&position) {
            positions.push(position);
        }
    }
    let is_near = positions.iter().zip(expected).all(|(found, &expected)| found.abs_diff_eq(expected.into(), 0.01));
    assert!(is_near && positions.len() == expected.len(), "{positions:?}");
}

impl Fixture {
    fn attribute(&mut self, name: &str, accessor: usize) -> &mut Self {
        self.set(&format!("{PRIMITIVE}/attributes/{name}"), accessor.into())
    }

    /// The lower edge follows a joint at rest. The upper follows one that was bound at a height of 1 and is now at 3.
    pub(super) fn skinned(&mut self) -> &mut Self {
        let joints = json!({"type": "VEC4", "componentType": 5121, "count": 4});
        let joints = self.accessor(joints, &[[0; 4], [0; 4], [1, 0, 0, 0], [1, 0, 0, 0]].concat());
        let weights = self.floats("VEC4", &[[1., 0., 0., 0.]; 4]);
        let binds = [Vec3::ZERO, Vec3::NEG_Y].map(|shift| glam::Mat4::from_translation(shift).to_cols_array());
        let binds = self.floats("MAT4", &binds);
        let nodes = json!([{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"children": [2]}, {"translation": [0, 3, 0]}]);
        self.set("/nodes", nodes).set("/scenes/0/nodes", json!([0, 1]));
        self.set("/skins", json!([{"joints": [1, 2], "inverseBindMatrices": binds}]));
        self.attribute("JOINTS_0", joints).attribute("WEIGHTS_0", weights)
    }

    /// One instance as it is, and one twice as tall, turned a quarter and moved east.
    pub(super) fn instanced(&mut self) -> &mut Self {
        let rotations = json!({"type": "VEC4", "componentType": 5120, "normalized": true, "count": 2});
        let attributes = json!({
            "TRANSLATION": self.floats("VEC3", &[[0., 0., 0.], [5., 0., 0.]]),
            "ROTATION": self.accessor(rotations, &[0, 0, 0, 127, 0, 90, 0, 90]),
            "SCALE": self.floats("VEC3", &[[1., 1., 1.], [1., 2., 1.]]),
        });
        self.set("/extensionsRequired", json!(["EXT_mesh_gpu_instancing"]));
        self.set("/nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}}))
    }

    /// Three targets: the upper edge rises by 2, the east edge moves by 4, and nothing moves.
    pub(super) fn morphed(&mut self) -> &mut Self {
        let up = self.floats("VEC3", &[[0.; 3], [0.; 3], [0., 2., 0.], [0., 2., 0.]]);
        let east = self.floats("VEC3", &[[0.; 3], [4., 0., 0.], [4., 0., 0.], [0.; 3]]);
        let zeros = self.push("accessors", json!({"type": "VEC3", "componentType": 5126, "count": 4}));
        self.set(&format!("{PRIMITIVE}/targets"), json!([{"POSITION": up}, {"POSITION": east}, {"POSITION": zeros}]));
        self.set("/meshes/0/weights", json!([0.5, 0, 1]))
    }
}

fn rectangle(width: f32, height: f32) -> [[f32; 3]; 4] {
    [[0., 0., 0.], [width, 0., 0.], [width, height, 0.], [0., height, 0.]]
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node() {
    let mut fixture = Fixture::new();
    assert_at(&fixture.skinned().open(), &rectangle(1.0, 3.0));
    assert_at(&fixture.set("/nodes/1/scale", json!([2, 2, 2])).open(), &rectangle(2.0, 6.0));
    assert_at(&fixture.set("/scenes/0/nodes", json!([0])).open(), &rectangle(2.0, 6.0));
    assert_at(&fixture.set("/skins/0/inverseBindMatrices", Value::Null).open(), &rectangle(2.0, 8.0));
    fixture.set("/skins/0/joints", json!([1])).refused("a joint that its skin lacks");
    assert_at(&fixture.set("/nodes/0/skin", Value::Null).open(), &rectangle(9.0, 9.0));
}

#[test]
fn every_set_of_joints_counts_and_normals_turn_with_them() {
    let mut fixture = Fixture::new();
    let at_rest = fixture.skinned().accessor(json!({"type": "VEC4", "componentType": 5121, "count": 4}), &[0; 16]);
    let halves = json!({"type": "VEC4", "componentType": 5121, "normalized": true, "count": 4});
    let (halves, normals) =
        (fixture.accessor(halves, &[128, 0, 0, 0].repeat(4)), fixture.floats("VEC3", &[[0., 0., 1.]; 4]));
    fixture.attribute("JOINTS_1", at_rest).attribute("WEIGHTS_0", halves).attribute("WEIGHTS_1", halves);
    assert_at(&fixture.attribute("NORMAL", normals).open(), &rectangle(1.0, 2.0));
    let turned = fixture.set("/nodes/1/rotation", json!([0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2])).open();
    assert!(turned.meshes[0].vertices.iter().all(|vertex| vertex.normal[..3] == [127, 0, 0]));
}

#[test]
fn instances_are_scaled_turned_and_moved_before_their_node_is() {
    let model = Fixture::new().instanced().set("/nodes/0/scale", json!([2, 1, 1])).open();
    let second = [[10., 0., 0.], [10., 0., -1.], [10., 2., -1.], [10., 2., 0.]];
    assert_at(&model, &[rectangle(2.0, 1.0), second].concat());
    Fixture::new().instanced().set("/accessors/3/count", 1.into()).refused("differ in length");
}

#[test]
fn morph_targets_take_the_nodes_weights_or_else_the_meshes_and_come_before_the_skin() {
    let mut fixture = Fixture::new();
    assert_at(&fixture.morphed().open(), &rectangle(1.0, 2.0));
    assert_at(&fixture.set("/nodes/0/weights", json!([0, 0.25, 0])).open(), &rectangle(2.0, 1.0));
    assert_at(&fixture.skinned().set("/nodes/2/scale", json!([1, 2, 1])).open(), &rectangle(1.0, 5.0));
    assert_at(&Fixture::new().morphed().set("/meshes/0/weights", Value::Null).open(), &rectangle(1.0, 1.0));
}
