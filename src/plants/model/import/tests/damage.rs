//! A damaged model is refused or read, and one past a limit is refused before its memory is taken.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::fuzzing::{config, overwritten};
use crate::plants::model::mesh::Mesh;

/// The JSON pointer of every value inside `value`.
fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(map) => map.iter().map(|(key, value)| (format!("{path}/{key}"), value)).collect(),
        Value::Array(list) => list.iter().enumerate().map(|(i, value)| (format!("{path}/{i}"), value)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(path, value)| pointers(value, &path).into_iter().chain([path])).collect()
}

fn with_everything() -> Fixture {
    let mut fixture = Fixture::new();
    let colors = fixture.floats("VEC4", &[[1.; 4], [1.; 4], [0.; 4], [1.; 4]]);
    fixture.skinned().instanced().morphed().textured().set("/materials/0/alphaMode", "MASK".into());
    RgbaImage::from_pixel(1, 1, Rgba([255; 4])).save(fixture.folder.path().join("a leaf.png")).unwrap();
    fixture.set(&format!("{PRIMITIVE}/attributes/COLOR_0"), colors.into()).open();
    fixture
}

fn is_sound(outcome: Result<MeshSet>) -> bool {
    let is_drawable = |mesh: &Mesh| {
        mesh.vertices.iter().all(|vertex| Vec3::from(vertex.position).is_finite() && Vec2::from(vertex.uv).is_finite())
            && mesh.indices.iter().all(|&index| (index as usize) < mesh.vertices.len())
    };
    outcome.map_or_else(|error| error.to_string().lines().count() == 1, |model| model.meshes.iter().all(is_drawable))
}

fn any_value() -> impl Strategy<Value = Value> {
    let odd =
        json!([-1, 1e30, 1e-30, 0.5, 1_500_000, u32::MAX, u64::MAX, 5120, 5125, "MAT4", "VEC2", [], {}, null, true]);
    prop_oneof![(0..14).prop_map(Value::from), select(odd.as_array().unwrap().clone())]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn changed_json_gives_a_model_that_can_be_drawn_or_one_line(
        changes in prop::collection::vec((any::<Index>(), any_value()), 1..4),
    ) {
        let mut fixture = with_everything();
        for (place, value) in changes {
            let pointer = place.get(&pointers(&fixture.json, "")).clone();
            *fixture.json.pointer_mut(&pointer).unwrap() = value;
        }
        prop_assert!(is_sound(fixture.open_bytes(&fixture.glb())));
    }

    #[test]
    fn changed_bytes_give_a_model_that_can_be_drawn_or_one_line(changes in any::<[(Index, u8); 3]>(), in_buffer: bool) {
        let mut fixture = with_everything();
        fixture.bin = overwritten(&fixture.bin, &changes);
        let bytes = if in_buffer { fixture.glb() } else { overwritten(&fixture.glb(), &changes[..1]) };
        prop_assert!(is_sound(fixture.open_bytes(&bytes)));
    }
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let fixture = Fixture::new();
    let whole = fixture.glb();
    assert!((0..whole.len()).step_by(5).all(|length| fixture.open_bytes(&whole[..length]).is_err()));
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_unpacked() {
    let refused = |fixture: &Fixture, cause: &str, most_bytes: u64| {
        let taken = allocation_counter::measure(|| fixture.refused(cause)).bytes_max;
        assert!(taken < most_bytes, "{cause}: {taken} bytes");
    };
    let mut fixture = Fixture::new();
    let many = fixture.push("accessors", json!({"type": "VEC3", "componentType": 5126, "count": 250_001}));
    fixture.set("/nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": many}}}));
    refused(&fixture, "limit of 500000 triangles", 1 << 20);

    let mut fixture = Fixture::new();
    std::fs::File::create(fixture.folder.path().join("large.bin")).unwrap().set_len(16 << 20).unwrap();
    fixture.set("/buffers", vec![json!({"byteLength": 1, "uri": "large.bin"}); 65].into());
    refused(&fixture, "limit of 1 GiB", 1 << 20);

    refused(Fixture::new().set("/extras", vec![0; 1 << 21].into()), "keys and values", 32 << 20);
}
