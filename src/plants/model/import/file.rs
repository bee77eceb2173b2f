//! Opens a glTF document and what it refers to.
//!
//! The gltf crate refuses some valid files and panics on some damaged ones, so the JSON is looked at before it is.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gltf::buffer::{Data, Source, View};
use gltf::json::{Value, deserialize};
use gltf::{Document, Glb};

use crate::error::{Error, Result, require};

/// The limit for one file, and for all buffers together.
const MAX_BYTES: usize = 1 << 30;

pub(super) struct File {
    pub document: Document,
    /// The same, with the extensions that the gltf crate drops.
    pub json: Value,
    buffers: Vec<Vec<u8>>,
    folder: PathBuf,
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("damaged, or not glTF 2.0: {cause}"))
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = read(path)?;
        let (text, mut blob) = if bytes.starts_with(b"glTF") {
            let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word));
            require!((12..=bytes.len()).contains(&(length as usize)), "the file is cut off; copy or download it again");
            let glb = Glb::from_slice(&bytes[..length as usize]).map_err(damaged)?;
            (glb.json, glb.bin)
        } else {
            (bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).into(), None)
        };
        // Some writers pad the chunk with zeros.
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let mut json: Value = deserialize::from_slice(&text[..end]).map_err(damaged)?;
        check_extensions(&json)?;
        simplify(&mut json)?;
        let document = Document::from_json(deserialize::from_value(json.clone()).map_err(damaged)?).map_err(damaged)?;
        let mut file = Self { document, json, buffers: Vec::new(), folder: path.with_file_name("") };
        let mut total = 0;
        for buffer in file.document.buffers() {
            let bytes = match buffer.source() {
                Source::Bin => blob.take().ok_or_else(|| damaged("a buffer has no data"))?.into_owned(),
                Source::Uri(uri) => file.fetch(uri)?,
            };
            total += bytes.len();
            require!(total <= MAX_BYTES, "its buffers are past the limit of 1 GiB");
            file.buffers.push(bytes);
        }
        Ok(file)
    }

    pub fn view(&self, view: &View) -> Result<&[u8]> {
        let rest = self.buffers[view.buffer().index()].get(view.offset()..);
        let bytes = rest.and_then(|rest| rest.get(..view.length()));
        bytes.ok_or_else(|| damaged(format!("buffer view {} runs past the end of its buffer", view.index())))
    }

    /// The bytes of a data URI, or of a file that is named from the model's folder.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if uri.starts_with("data:") {
            return Ok(Data::from_source(Source::Uri(uri), None).map_err(damaged)?.0);
        }
        let name = unescape(uri).replace('\\', "/");
        require!(!name.contains("://") && !name.starts_with("//"), "{uri} is not a local path; export it as .glb");
        // Some exporters leave a per cent sign in a name as it is.
        let path = Some(self.folder.join(uri)).filter(|path| uri == name || path.exists());
        read(&path.unwrap_or_else(|| self.folder.join(&name)))
            .map_err(|error| Error::Invalid(format!("{name}: {error}")))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => Error::Invalid("no such file or folder".into()),
        _ => Error::Invalid(error.to_string()),
    };
    let metadata = path.metadata().map_err(explain)?;
    require!(metadata.is_file(), "it is not a file");
    require!(metadata.len() <= MAX_BYTES as u64, "it is past the limit of 1 GiB");
    std::fs::read(path).map_err(explain)
}

fn unescape(uri: &str) -> String {
    let mut pieces = uri.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn check_extensions(json: &Value) -> Result<()> {
    for name in json["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        // These are read here, or change neither shape nor base colour.
        let known = ["KHR_materials_", "KHR_texture_transform", "KHR_mesh_quantization", "KHR_lights_punctual"];
        require!(
            known.iter().any(|start| name.starts_with(start)),
            "it needs the extension {name}; export it without that, with plain meshes and PNG or JPEG textures"
        );
    }
    Ok(())
}

fn items<'a>(parent: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    parent.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Removes what a plant has no use for and the gltf crate might refuse.
fn simplify(json: &mut Value) -> Result<()> {
    let remove = |object: &mut Value, keys: &[&str]| {
        object.as_object_mut().into_iter().for_each(|object| object.retain(|key, _| !keys.contains(&key.as_str())));
    };
    remove(json, &["extensionsRequired", "animations", "skins", "cameras"]);
    items(json, "nodes").for_each(|node| remove(node, &["skin", "camera"]));
    for scene in items(json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    let accessors = items(json, "accessors").count() as u64;
    for primitive in items(json, "meshes").flat_map(|mesh| items(mesh, "primitives")) {
        remove(primitive, &["targets"]);
        let attributes = primitive.get_mut("attributes").and_then(Value::as_object_mut);
        let attributes = attributes.ok_or_else(|| damaged("a mesh has no attributes"))?;
        attributes.retain(|name, _| !name.starts_with('_'));
        let positions = attributes.get("POSITION").and_then(Value::as_u64);
        require!(positions.is_some_and(|index| index < accessors), "a mesh has no accessor for its positions");
    }
    Ok(())
}
