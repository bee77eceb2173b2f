mod damage;
mod poses;

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Affine3A, Vec2, Vec3};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::plants::model::mesh::MeshSet;
use crate::plants::model::raster::Rasteriser;
use crate::plants::model::tests::sample;

/// A square of 1 m in the XY plane, with its corners in order round it, and the files beside it.
struct Fixture {
    json: Value,
    bin: Vec<u8>,
    folder: tempfile::TempDir,
}

const PRIMITIVE: &str = "/meshes/0/primitives/0";

impl Fixture {
    fn new() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}]}],
            "materials": [{}], "accessors": [], "bufferViews": [], "buffers": [{"byteLength": 1}],
        });
        let mut fixture = Self { json, bin: Vec::new(), folder: tempfile::tempdir().unwrap() };
        fixture.floats("VEC3", &[[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]]);
        fixture.floats("VEC2", &[[0., 0.], [1., 0.], [1., 1.], [0., 1.]]);
        fixture.accessor(json!({"type": "SCALAR", "componentType": 5121, "count": 6}), &[0, 1, 2, 0, 2, 3]);
        fixture.set("/accessors/0/min", json!([0, 0, 0])).set("/accessors/0/max", json!([1, 1, 0]));
        fixture
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, mut accessor: Value, bytes: &[u8]) -> usize {
        accessor["bufferView"] = self.view(bytes).into();
        self.push("accessors", accessor)
    }

    fn floats<const N: usize>(&mut self, kind: &str, values: &[[f32; N]]) -> usize {
        let accessor = json!({"type": kind, "componentType": 5126, "count": values.len()});
        self.accessor(accessor, bytemuck::cast_slice(values.as_flattened()))
    }

    /// Sets the value at a JSON pointer. Null removes the key.
    fn set(&mut self, pointer: &str, value: Value) -> &mut Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let parent = self.json.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        parent.insert(key.into(), value);
        parent.retain(|_, value| !value.is_null());
        self
    }

    /// Adds a texture that is red on the left and transparent blue on the right.
    fn textured(&mut self) -> &mut Self {
        let image = RgbaImage::from_fn(8, 8, |x, _| Rgba(if x < 4 { [255, 0, 0, 255] } else { [0, 0, 255, 0] }));
        image.save(self.folder.path().join("a leaf.png")).unwrap();
        self.set("/images", json!([{"uri": "a%20leaf.png"}])).set("/textures", json!([{"source": 0}]));
        self.set("/materials/0/pbrMetallicRoughness", json!({"baseColorTexture": {"index": 0}}))
    }

    fn glb(&self) -> Vec<u8> {
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        gltf::Glb { header, json: self.json.to_string().into_bytes().into(), bin: Some((&self.bin).into()) }
            .to_vec()
            .unwrap()
    }

    fn open_bytes(&self, bytes: &[u8]) -> Result<MeshSet> {
        let path = self.folder.path().join("model.glb");
        std::fs::write(&path, bytes).unwrap();
        MeshSet::open(&path, 1.0)
    }

    fn open(&self) -> MeshSet {
        self.open_bytes(&self.glb()).unwrap()
    }

    #[track_caller]
    fn refused(&self, cause: &str) {
        let error = self.open_bytes(&self.glb()).map(drop).unwrap_err();
        assert!(matches!(error, Error::File { .. }) && error.to_string().contains(cause), "{error}");
    }
}

/// The strongest channel at eight points across the square, or a dot where nothing is drawn.
fn stripes(model: &MeshSet) -> String {
    let raster = Rasteriser::new(&model.meshes[0], &model.picture, Affine3A::from_scale(Vec3::splat(80.0)), [80; 2]);
    let letter =
        |i: usize| raster.surface(10 * i + 5, 33).map_or('.', |s| ['r', 'g', 'b'][s.color.truncate().max_position()]);
    (0..8).map(letter).collect()
}

#[test]
fn glb_external_buffers_and_data_uris_give_the_same_model() {
    let mut fixture = Fixture::new();
    let expected = fixture.textured().open();
    let view = fixture.view(&std::fs::read(fixture.folder.path().join("a leaf.png")).unwrap());
    assert!(fixture.set("/images", json!([{"bufferView": view}])).open() == expected);
    std::fs::write(fixture.folder.path().join("bäume 100%.bin"), &fixture.bin).unwrap();
    let digits: Vec<_> = ('A'..='Z').chain('a'..='z').chain('0'..='9').chain(['+', '/']).collect();
    let bit = |i: usize| usize::from(fixture.bin.get(i / 8).unwrap_or(&0) >> (7 - i % 8) & 1);
    let base64: String =
        (0..fixture.bin.len().div_ceil(3) * 4).map(|i| digits[(0..6).fold(0, |d, b| d * 2 + bit(6 * i + b))]).collect();
    for uri in ["b%C3%A4ume%20100%25.bin", "bäume 100%.bin", &format!("data:application/octet-stream;base64,{base64}")]
    {
        fixture.set("/buffers/0/uri", uri.into());
        assert!(fixture.open_bytes(format!("\u{feff}{}", fixture.json).as_bytes()).unwrap() == expected, "{uri}");
    }
}

#[test]
fn nested_and_mirrored_nodes_move_positions_and_keep_normals_outwards() {
    for with_normals in [false, true] {
        let mut fixture = Fixture::new();
        if with_normals {
            let normals = fixture.floats("VEC3", &[[0., 0., 1.]; 4]);
            fixture.set(&format!("{PRIMITIVE}/attributes/NORMAL"), normals.into());
        }
        let turn = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
        fixture.set("/nodes", json!([{"rotation": turn, "children": [1]}, {"mesh": 0, "scale": [-2, 3, 1]}]));
        let vertices = &fixture.open().meshes[0].vertices;
        assert!(Vec3::from(vertices[2].position).abs_diff_eq(Vec3::new(0.0, 3.0, 2.0), 1e-5));
        assert!(vertices.iter().all(|vertex| vertex.normal[..3] == [127, 0, 0]));
    }
}

#[test]
fn a_model_far_from_its_origin_is_brought_back() {
    let model = Fixture::new().set("/nodes/0/translation", json!([40, 7, -3])).open();
    assert_eq!([model.radius, model.low, model.high], [0.5, 0.0, 1.0]);
}

#[test]
fn strips_fans_and_sparse_accessors_give_the_same_square() {
    let expected = Fixture::new().open();
    let mut fixture = Fixture::new();
    assert!(
        fixture.set(&format!("{PRIMITIVE}/indices"), Value::Null).set(&format!("{PRIMITIVE}/mode"), 6.into()).open()
            == expected
    );
    let strip = fixture.accessor(json!({"type": "SCALAR", "componentType": 5121, "count": 4}), &[0, 1, 3, 2]);
    let model =
        fixture.set(&format!("{PRIMITIVE}/indices"), strip.into()).set(&format!("{PRIMITIVE}/mode"), 5.into()).open();
    assert!(!stripes(&model).contains('.') && model.meshes[0].vertices.iter().all(|vertex| vertex.normal[2] == 127));

    let mut fixture = Fixture::new();
    let indices = json!({"bufferView": fixture.view(&[1, 2, 3]), "componentType": 5121});
    fixture.set("/accessors/0/bufferView", Value::Null);
    fixture.set(
        "/accessors/0/sparse",
        json!({"count": 3, "indices": indices, "values": {"bufferView": 0, "byteOffset": 12}}),
    );
    assert!(fixture.open() == expected);
}

#[test]
fn albedo_is_the_product_of_factor_vertex_colour_and_srgb_texture() {
    let mut fixture = Fixture::new();
    RgbaImage::from_pixel(2, 2, Rgba([188; 4])).save(fixture.textured().folder.path().join("a leaf.png")).unwrap();
    let colors = json!({"type": "VEC4", "componentType": 5121, "normalized": true, "count": 4});
    let colors = fixture.accessor(colors, &[[255, 51, 255, 255]; 4].concat());
    fixture.set(&format!("{PRIMITIVE}/attributes/COLOR_0"), colors.into());
    let model = fixture.set("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0.5, 1, 1, 1])).open();
    let vertex = model.meshes[0].vertices[0];
    let root = sample(&model.picture, 0, Vec2::from(vertex.uv)) * super::super::texture::floats(vertex.color) / 255.0;
    assert!((root * root).truncate().abs_diff_eq(Vec3::new(0.25, 0.1, 0.5), 0.01), "{root}");
}

#[test]
fn only_mask_and_blend_use_alpha() {
    for (mode, expected) in [("OPAQUE", "rrrrbbbb"), ("MASK", "rrrr...."), ("BLEND", "rrrr....")] {
        let model = Fixture::new().textured().set("/materials/0/alphaMode", mode.into()).open();
        assert_eq!((stripes(&model).as_str(), model.sway > 0.0), (expected, mode != "OPAQUE"));
    }
}

#[test]
fn vertex_alpha_counts_in_the_alpha_test() {
    let with = |mode: &str, [left, right]: [f32; 2]| {
        let mut fixture = Fixture::new();
        let colors = fixture.floats("VEC4", &[left, right, right, left].map(|alpha| [1.0, 0.5, 0.5, alpha]));
        fixture.set(&format!("{PRIMITIVE}/attributes/COLOR_0"), colors.into());
        fixture.set("/materials/0/alphaMode", mode.into());
        fixture
    };
    for (mode, expected) in [("OPAQUE", "rrrrrrrr"), ("MASK", "rrrr...."), ("BLEND", "rrrr....")] {
        assert_eq!(stripes(&with(mode, [1.0, 0.0]).open()), expected, "{mode}");
    }
    assert_eq!(stripes(&with("MASK", [1.0, 0.0]).set("/materials/0/alphaCutoff", 0.25.into()).open()), "rrrrrr..");
    with("BLEND", [0.0; 2]).refused("no visible triangles");

    // Each of 0.6 and 0.7 passes alone, and their product does not.
    let mut fixture = with("MASK", [0.6; 2]);
    let image = RgbaImage::from_fn(8, 8, |x, _| Rgba([255, 0, 0, if x < 6 { 255 } else { 178 }]));
    image.save(fixture.textured().folder.path().join("a leaf.png")).unwrap();
    assert_eq!(stripes(&fixture.open()), "rrrrrr..");
}

#[test]
fn a_primitive_with_no_positions_is_skipped() {
    let mut fixture = Fixture::new();
    let (expected, square) = (fixture.open(), fixture.json.pointer(PRIMITIVE).unwrap().clone());
    let primitives = json!([{"attributes": {"TEXCOORD_0": 1}, "indices": 2}, square, {"attributes": {}}]);
    assert!(fixture.set("/meshes/0/primitives", primitives).open() == expected);
}

#[test]
fn a_texture_with_no_source_leaves_the_factor_as_the_colour() {
    let mut fixture = Fixture::new();
    fixture.textured().set("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0.1, 1, 0.1, 1]));
    assert_eq!(stripes(&fixture.set("/textures/0/source", Value::Null).open()), "gggggggg");
}

#[test]
fn a_model_in_centimetres_opens_with_its_scale_as_if_it_were_in_metres() {
    let open = |size: f64, scale: &str| {
        let mut fixture = Fixture::new();
        fixture
            .textured()
            .set("/materials/0/alphaMode", "MASK".into())
            .set("/nodes/0/scale", json!([size, size, size]));
        let path = fixture.folder.path().join("oak.glb");
        std::fs::write(&path, fixture.glb()).unwrap();
        let options: crate::PlantOptions = format!("{},density=0.01,scale={scale}", path.display()).parse().unwrap();
        let kind = options.open(crate::Layout::new(2, 2, [1.0; 2], 1.0, [0; 2])).unwrap().remove(0);
        let model = crate::plants::LodModel::new(&kind.models[0].0, &kind).model;
        let [small, large] = kind.scale.map(|scale| scale as f32 * model.high);
        Vec3::new(small, large, model.sway)
    };
    assert!(open(2000.0, "0.01").abs_diff_eq(open(20.0, "1"), 1e-3));
    assert!(open(20_000.0, "0.0008..0.0012").abs_diff_eq(open(20.0, "0.8..1.2"), 0.01));
    for wrong in ["oak.glb,density=1,scale=0", "oak.glb,density=1,scale=0.001..1", "pine,density=1,scale=0.01"] {
        assert!(wrong.parse::<crate::PlantOptions>().unwrap_err().to_string().contains("scale"), "{wrong}");
    }
}

#[test]
fn textures_wrap_as_their_samplers_say_alone_or_in_an_atlas() {
    for shared in [false, true] {
        for (wrap, expected) in [(10497, "rrbbrrbb"), (33648, "bbrrrrbb"), (33071, "rrrrrrbb")] {
            let mut fixture = Fixture::new();
            fixture.textured().set("/samplers", json!([{"wrapS": wrap}])).set("/textures/0/sampler", 0.into());
            let transform = json!({"KHR_texture_transform": {"scale": [2, 3], "offset": [-1, 0]}});
            fixture.set("/materials/0/pbrMetallicRoughness/baseColorTexture/extensions", transform);
            if shared {
                fixture.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}, "indices": 2}]}));
                fixture.push("nodes", json!({"mesh": 1, "translation": [0, 0, -1]}));
                fixture.set("/scenes/0/nodes", json!([0, 1]));
            }
            assert_eq!(stripes(&fixture.open()), expected);
        }
    }
}

#[test]
fn a_specular_glossiness_material_keeps_its_texture() {
    let mut fixture = Fixture::new();
    let name = "KHR_materials_pbrSpecularGlossiness";
    fixture.textured().set("/materials", json!([{"extensions": {name: {"diffuseTexture": {"index": 0}}}}]));
    assert_eq!(stripes(&fixture.set("/extensionsRequired", json!([name])).open()), "rrrrbbbb");
}

#[test]
fn nodes_named_for_levels_of_detail_are_not_drawn_together() {
    let nodes =
        [2, 0, 1].map(|level| json!({"mesh": 0, "name": format!("Fir_LOD{level}"), "scale": [1, 3 - level, 1]}));
    let model = Fixture::new().set("/nodes", json!(nodes)).set("/scenes/0/nodes", json!([0, 1, 2])).open();
    let summary: Vec<_> = model.meshes.iter().map(|mesh| (mesh.indices.len(), mesh.vertices[2].position[1])).collect();
    assert_eq!(summary, [(6, 3.0), (6, 2.0)]);
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for name in ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_texture_basisu"] {
        Fixture::new().set("/extensionsRequired", json!([name])).refused(name);
    }
    for (pointer, value, cause) in [
        ("/nodes/0/children", json!([0]), "cycle"),
        ("/textures/0/source", json!(1), "textures[0].source"),
        ("/scenes/0/nodes", Value::Null, "no visible triangles"),
        ("/meshes/0/primitives/0/mode", json!(1), "no visible triangles"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "no accessor for its positions"),
        ("/meshes/0/primitives/0/attributes/TEXCOORD_0", Value::Null, "no TEXCOORD_0"),
        ("/accessors/2/count", json!(3_000_000), "limit of 500000 triangles"),
        ("/accessors/2/count", json!(9), "accessor 2 runs past"),
        ("/accessors/0/count", json!(3), "index past"),
        ("/bufferViews/0/byteLength", json!(4000), "buffer view 0 runs past"),
        ("/nodes/0/scale", json!([1e6, 1, 1]), "outside the limits"),
        ("/images/0/uri", json!("gone.png"), "gone.png: no such file"),
        ("/images/0/uri", json!("a\u{1b}[2J.png"), r"a\x1B[2J.png': no such file"),
        ("/extensionsRequired", json!(["a\u{1b}[2J"]), r"a\x1B[2J"),
        ("/images/0/uri", json!("model.glb"), "not a whole PNG or JPEG"),
        ("/images/0/uri", json!("scheme://leaf.png"), "not a local path"),
    ] {
        Fixture::new().textured().set(pointer, value).refused(cause);
    }
    let mut fixture = Fixture::new();
    RgbaImage::new(8193, 1).save(fixture.textured().folder.path().join("a leaf.png")).unwrap();
    fixture.refused("8193×1 is past the limit");
    fixture.textured().bin[..4].copy_from_slice(&f32::NAN.to_le_bytes());
    fixture.refused("not finite");
}
