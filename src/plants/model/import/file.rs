//! Opens a glTF document and what it refers to.
//!
//! The gltf crate refuses some valid files and panics on some damaged ones, so the JSON is checked before the crate
//! sees it.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::{Path, PathBuf};

use gltf::buffer::{Data, Source, View};
use gltf::json::validation::{self, Validate};
use gltf::json::{Root, Value, deserialize};
use gltf::{Accessor, Document, Glb};
use os_display::Quotable;
use serde::Deserialize;

use crate::error::{Error, Result, require};
use crate::sources::input::Input;

/// The limit for one file, and for all buffers together.
const MAX_BYTES: u64 = 1 << 30;
/// The limit for the keys and values of the JSON. Parsed, one takes up to some hundred times the room of its text.
const MAX_JSON_ITEMS: usize = 1 << 21;
/// The limit for the elements of accessors, counted each time that one is read. Any number of nodes may share one.
const MAX_ELEMENTS: usize = 1 << 26;

pub(super) struct GltfFile {
    pub document: Document,
    /// The document's raw JSON, with the extensions that the gltf crate drops.
    pub json: Value,
    buffers: Vec<Vec<u8>>,
    /// `None` for a model that came as bytes, which may name no file.
    source: Option<Input>,
    elements_read: Cell<usize>,
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("damaged, or not glTF 2.0: {cause}"))
}

impl GltfFile {
    pub fn open(path: &Path) -> Result<Self> {
        let source = Input::at(path);
        Self::new(&read(&source)?, Some(source))
    }

    pub fn new(bytes: &[u8], source: Option<Input>) -> Result<Self> {
        let (mut json, mut blob) = parse(bytes)?;
        check_extensions(&json)?;
        simplify(&mut json)?;
        let document = validated(Root::deserialize(&json).map_err(damaged)?)?;
        let buffers = source.iter().flat_map(|source| files_in(&json["buffers"], source));
        let lengths = buffers.filter_map(|file| file.length().ok());
        require!(lengths.fold(0, u64::saturating_add) <= MAX_BYTES, "its buffers are past the limit of 1 GiB");
        let mut file = Self { document, json, buffers: Vec::new(), source, elements_read: Cell::new(0) };
        for buffer in file.document.buffers() {
            let bytes = match buffer.source() {
                Source::Bin => blob.take().ok_or_else(|| damaged("a buffer has no data"))?.into_owned(),
                Source::Uri(uri) => file.fetch(uri)?,
            };
            file.buffers.push(bytes);
        }
        Ok(file)
    }

    /// The accessor at an index that the gltf crate has not checked. Null names none.
    pub fn accessor(&self, index: &Value) -> Result<Option<Accessor<'_>>> {
        let found = index.as_u64().and_then(|index| self.document.accessors().nth(index.try_into().ok()?));
        require!(found.is_some() || index.is_null(), "it names accessor {index}, which it lacks");
        Ok(found)
    }

    /// Counts elements that are about to be read, and fails once they are past the limit.
    pub fn count_elements(&self, count: usize) -> Result<()> {
        self.elements_read.set(self.elements_read.get().saturating_add(count));
        let is_within = self.elements_read.get() <= MAX_ELEMENTS;
        require!(is_within, "its nodes use over {MAX_ELEMENTS} values of vertex attributes; join or decimate them");
        Ok(())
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
        let is_apart = || Error::Invalid(format!("it needs the file {}; export it as one .glb", uri.maybe_quote()));
        let file = locate(uri, self.source.as_ref().ok_or_else(is_apart)?)?;
        read(&file).map_err(|error| Error::Invalid(format!("{}: {error}", file.name.maybe_quote())))
    }
}

/// The buffers and images that a model keeps in other files.
pub(super) fn linked_files(path: &Path) -> Result<Vec<PathBuf>> {
    let source = Input::at(path);
    let json = parse(&read(&source)?)?.0;
    let files = files_in(&json["buffers"], &source).chain(files_in(&json["images"], &source));
    Ok(files.filter(Input::is_there).map(|file| file.name).collect())
}

/// The files that a list of buffers or images names.
fn files_in(list: &Value, source: &Input) -> impl Iterator<Item = Input> {
    let uris = list.as_array().into_iter().flatten().filter_map(|item| item["uri"].as_str());
    uris.filter(|uri| !uri.starts_with("data:")).filter_map(|uri| locate(uri, source).ok())
}

fn locate(uri: &str, source: &Input) -> Result<Input> {
    let name = unescape(uri).replace('\\', "/");
    let is_local = !name.contains("://") && !name.starts_with("//");
    require!(is_local, "{} is not a local path; export it as .glb", uri.maybe_quote());
    let folder = source.name.with_file_name("");
    // Some exporters leave a per cent sign in a name as it is.
    Ok(source.beside(folder.join(uri)).unwrap_or_else(|| Input { name: folder.join(name), ..source.clone() }))
}

/// The JSON of a `.gltf` or `.glb` file, and the binary chunk of a `.glb`.
fn parse(bytes: &[u8]) -> Result<(Value, Option<Cow<'_, [u8]>>)> {
    let (text, blob) = if bytes.starts_with(b"glTF") {
        let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word));
        require!((12..=bytes.len()).contains(&(length as usize)), "the file is cut off; copy or download it again");
        let glb = Glb::from_slice(&bytes[..length as usize]).map_err(damaged)?;
        (glb.json, glb.bin)
    } else {
        (bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).into(), None)
    };
    let items = text.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',' | b':')).count();
    require!(items <= MAX_JSON_ITEMS, "its JSON is past the limit of {MAX_JSON_ITEMS} keys and values");
    // Some writers pad the chunk with zeros.
    let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((deserialize::from_slice(&text[..end]).map_err(damaged)?, blob))
}

/// The gltf crate's own checks, without two that go beyond the specification: a texture need have no source, and an
/// accessor with no buffer view holds zeros.
fn validated(root: Root) -> Result<Document> {
    let mut first = None;
    root.validate(&root, gltf::json::Path::new, &mut |path, error| {
        let path = path();
        let is_optional = [".source", ".bufferView"].iter().any(|key| path.as_str().ends_with(key));
        if !(error == validation::Error::Missing && is_optional) {
            first.get_or_insert_with(|| damaged(format!("{path}: {error}")));
        }
    });
    first.map_or_else(|| Ok(Document::from_json_without_validation(root)), Err)
}

fn read(file: &Input) -> Result<Vec<u8>> {
    file.bytes_within(MAX_BYTES >> 20).map_err(|fault| Error::Invalid(fault.into_cause()))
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
        let known = [
            "KHR_materials_",
            "KHR_texture_transform",
            "KHR_mesh_quantization",
            "KHR_lights_punctual",
            "EXT_mesh_gpu_instancing",
        ];
        require!(
            known.iter().any(|start| name.starts_with(start)),
            "it needs the extension {}; export it without that, with plain meshes and PNG or JPEG textures",
            name.maybe_quote()
        );
    }
    Ok(())
}

fn items<'a>(parent: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    parent.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Removes what is not drawn and the gltf crate might refuse.
fn simplify(json: &mut Value) -> Result<()> {
    let remove = |object: &mut Value, keys: &[&str]| {
        object.as_object_mut().into_iter().for_each(|object| object.retain(|key, _| !keys.contains(&key.as_str())));
    };
    remove(json, &["extensionsRequired", "animations", "cameras"]);
    items(json, "nodes").for_each(|node| remove(node, &["camera"]));
    for scene in items(json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    let accessors = items(json, "accessors").count() as u64;
    let meshes = items(json, "meshes").filter_map(|mesh| mesh.get_mut("primitives")?.as_array_mut());
    for primitives in meshes {
        // The specification has a primitive with no positions skipped.
        primitives.retain(|primitive| !primitive["attributes"]["POSITION"].is_null());
        for attributes in primitives.iter_mut().filter_map(|it| it.get_mut("attributes")?.as_object_mut()) {
            attributes.retain(|name, _| !name.starts_with('_'));
            let positions = attributes.get("POSITION").and_then(Value::as_u64);
            require!(positions.is_some_and(|index| index < accessors), "a mesh has no accessor for its positions");
        }
    }
    Ok(())
}
