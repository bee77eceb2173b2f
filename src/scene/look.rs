//! A look as flags and scene files describe it, before any image is read.

use std::path::{Path, PathBuf};

use super::file::SceneFile;
use super::rule::{self, metres};
use super::settings::{Head, KeyValues, numbers, share};
use super::text::SceneText;
use crate::error::{Error, Result, require};
use crate::sources::fault::Outcome;
use crate::surface::images::{
    Drape, DrapeAlpha, ImageBounds, MapFrame, MaterialFiles, MaterialImages, Splat, SplatFile, check_bounds,
};
use crate::surface::look::{Look, MaterialLook, check_water_level};
use crate::surface::material::Material;
use crate::surface::rules::Rule;
use crate::water::Rivers;

const MATERIAL_HEAD: Head = Head::One("albedo");
const SPLAT_HEAD: Head = Head::Two("materials", "file");
const DRAPE_HEAD: Head = Head::One("file");

/// A [`Look`] whose images are still files. Its setters take the syntax of the command line's flags.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LookOptions {
    materials: [MaterialOptions; 8],
    /// As in [`Look::rules`].
    pub rules: Option<Vec<Rule>>,
    /// The splat maps, whose weights are added up.
    pub splats: Vec<SplatFile>,
    drape: Option<DrapeOptions>,
    /// As in [`Look::water_level`].
    pub water_level: Option<f64>,
    rivers: Rivers,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct MaterialOptions {
    files: Option<MaterialFiles>,
    size: Option<f64>,
    tint: Option<[f32; 3]>,
    is_tiled: bool,
}

#[derive(Debug, Clone, PartialEq)]
struct DrapeOptions {
    path: PathBuf,
    placement: ImageBounds,
    opacity: f32,
    alpha: DrapeAlpha,
}

/// Reads the syntax of `--splat`: `grass=mask.png` or `grass,rock,-,snow=map.png`, and then perhaps `,bounds=…`.
impl std::str::FromStr for SplatFile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        require!(text.contains('='), "name its materials first, as in grass=mask.png or grass,rock,snow=map.png");
        splat(KeyValues::from_flag(text, SPLAT_HEAD))
    }
}

impl LookOptions {
    /// Changes a material, in the syntax of `--material`: `rock=albedo.jpg,normal=normal.png,size=3`, or
    /// `grass,tint=1.2,1,0.7`. What is not named stays, except that a new albedo drops the other images.
    pub fn set_material(&mut self, text: &str) -> Result<()> {
        let (name, rest) = text.split_once(['=', ',']).unwrap_or((text, ""));
        let material: Material = name.parse()?;
        require!(!rest.trim().is_empty(), "give an image or a setting, as in {name}=albedo.jpg or {name},size=4");
        self.materials[material as usize].change(KeyValues::from_flag(rest, MATERIAL_HEAD))
    }

    /// Changes the drape, in the syntax of `--drape`: `photo.jpg,opacity=0.8,bounds=0,0,500,400`. A new file replaces
    /// the whole drape; without one, what is not named stays.
    pub fn set_drape(&mut self, text: &str) -> Result<()> {
        self.change_drape(KeyValues::from_flag(text, DRAPE_HEAD))
    }

    /// Every image file that the look names.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let of_materials = self.materials.iter().flat_map(|material| &material.files).flat_map(|files| {
            let others = [&files.normal, &files.roughness, &files.height, &files.occlusion];
            others.into_iter().flatten().chain([&files.albedo])
        });
        let on_map = self.splats.iter().map(|splat| &splat.path).chain(self.drape.iter().map(|drape| &drape.path));
        of_materials.chain(on_map).map(PathBuf::as_path)
    }

    /// Reads the images, and lays them on a map: a [`Heightmap`](crate::Heightmap) or a [`Layout`](crate::Layout).
    pub fn open(&self, map: impl Into<MapFrame>) -> Result<Look> {
        let mut look =
            Look { rules: self.rules.clone(), water_level: self.water_level, rivers: self.rivers, ..Look::default() };
        look.validate()?;
        for (material, options) in look.materials.iter_mut().zip(&self.materials) {
            let images = options.files.as_ref().map(MaterialImages::open).transpose()?;
            *material = MaterialLook { images, ..options.without_images() };
        }
        let map = map.into();
        look.splat = (!self.splats.is_empty()).then(|| Splat::open(&self.splats, map)).transpose()?;
        if let Some(DrapeOptions { path, placement, opacity, alpha }) = &self.drape {
            look.drape = Some(Drape { opacity: *opacity, ..Drape::open_with_alpha(path, *placement, *alpha, map)? });
        }
        Ok(look)
    }

    pub(super) fn from_scene(file: &SceneFile, scene: SceneText) -> Outcome<Self> {
        let mut look = Self::default();
        for (name, entry) in &file.materials {
            let material: Material = scene.at(name.span(), name.get_ref().parse())?;
            look.materials[material as usize].change(KeyValues::from_scene(entry, MATERIAL_HEAD, scene)?)?;
        }
        if let Some(entries) = &file.rules {
            if let Some(extra) = entries.get(Rule::MAX) {
                return Err(scene.fault(extra.span(), format_args!("this rule is past the limit of {}", Rule::MAX)));
            }
            let read = |entry| Ok(rule::rule(KeyValues::from_scene(entry, rule::HEAD, scene)?)?);
            look.rules = Some(entries.iter().map(read).collect::<Outcome<_>>()?);
        }
        for entry in &file.splats {
            look.splats.push(splat(KeyValues::from_scene(entry, SPLAT_HEAD, scene)?)?);
        }
        if let Some(entry) = &file.drape {
            look.change_drape(KeyValues::from_scene(entry, DRAPE_HEAD, scene)?)?;
        }
        let level = |text: &str| metres(text).and_then(|level| check_water_level(level).map(|()| level));
        look.rivers = file.rivers.as_ref().map_or(Ok(Rivers::Own), |value| KeyValues::one(value, scene, str::parse))?;
        look.water_level = file.water_level.as_ref().map(|value| KeyValues::one(value, scene, level)).transpose()?;
        Ok(look)
    }

    fn change_drape(&mut self, mut settings: KeyValues) -> Result<()> {
        let (path, placement) = (settings.take_path("file")?, settings.take("bounds", placement)?);
        let opacity = settings.take("opacity", |text| {
            let opacity = share(text)? as f32;
            Drape::check_opacity(opacity).map(|()| opacity)
        })?;
        let alpha = settings.take("alpha", |text| match text.to_lowercase().as_str() {
            "auto" => Ok(DrapeAlpha::Auto),
            "opacity" => Ok(DrapeAlpha::Opacity),
            "ignore" => Ok(DrapeAlpha::Ignore),
            _ => Err(Error::Invalid(format!("expected auto, opacity or ignore, not {text:?}"))),
        })?;
        settings.finish(|| {
            let new = path.map(|path| DrapeOptions {
                path,
                placement: ImageBounds::Auto,
                opacity: 1.0,
                alpha: DrapeAlpha::Auto,
            });
            let old = new.or(self.drape.clone()).ok_or_else(|| Error::Invalid("a drape needs a file".into()))?;
            let (placement, opacity) = (placement.unwrap_or(old.placement), opacity.unwrap_or(old.opacity));
            self.drape = Some(DrapeOptions { placement, opacity, alpha: alpha.unwrap_or(old.alpha), ..old });
            Ok(())
        })
    }
}

impl MaterialOptions {
    fn without_images(&self) -> MaterialLook {
        let usual = MaterialLook::default();
        let (size, tint) = (self.size.unwrap_or(usual.size), self.tint.unwrap_or(usual.tint));
        MaterialLook { size, tint, is_tiled: self.is_tiled, ..usual }
    }

    fn change(&mut self, mut settings: KeyValues) -> Result<()> {
        let albedo = settings.take_path("albedo")?;
        let mut normals = Vec::new();
        for (key, directx) in [("normal", None), ("normal-gl", Some(false)), ("normal-dx", Some(true))] {
            normals.extend(settings.take_path(key)?.map(|path| (Some(path), directx)));
        }
        let (roughness, height) = (settings.take_path("roughness")?, settings.take_path("height")?);
        let occlusion = settings.take_path("occlusion")?;
        let checked = |options: Self| options.without_images().validate().map(|()| options);
        let size =
            settings.take("size", |text| Ok(checked(Self { size: Some(metres(text)?), ..Self::default() })?.size))?;
        let is_tiled = settings.take("tiled", |text| {
            text.to_lowercase().parse().map_err(|_| Error::Invalid(format!("expected true or false, not {text:?}")))
        })?;
        let tint =
            settings.take("tint", |text| Ok(checked(Self { tint: Some(tint(text)?), ..Self::default() })?.tint))?;
        settings.finish(|| {
            require!(normals.len() <= 1, "a material has one normal map");
            let has_others = !normals.is_empty() || roughness.is_some() || height.is_some() || occlusion.is_some();
            require!(
                albedo.is_some() || self.files.is_some() || !has_others,
                "a material's other images need an albedo"
            );
            self.files = albedo.map(MaterialFiles::new).or(self.files.take()).map(|old| {
                let (normal, directx) = normals.pop().unwrap_or((old.normal, old.directx));
                let (roughness, height) = (roughness.or(old.roughness), height.or(old.height));
                MaterialFiles { normal, directx, roughness, height, occlusion: occlusion.or(old.occlusion), ..old }
            });
            self.is_tiled = is_tiled.unwrap_or(self.is_tiled);
            (self.size, self.tint) = (size.unwrap_or(self.size), tint.unwrap_or(self.tint));
            Ok(())
        })
    }
}

fn splat(mut settings: KeyValues) -> Result<SplatFile> {
    let channel = |name: &str| if matches!(name.trim(), "-" | "") { Ok(None) } else { name.parse().map(Some) };
    let materials = settings.take("materials", |text| text.split(',').map(channel).collect())?;
    let (path, placement) = (settings.take_path("file")?, settings.take("bounds", placement)?);
    settings.finish(|| {
        let path = path.ok_or_else(|| Error::Invalid("a splat map needs a file".into()))?;
        let splat =
            SplatFile { path, materials: materials.unwrap_or_default(), placement: placement.unwrap_or_default() };
        splat.validate().map(|()| splat)
    })
}

pub(super) fn placement(text: &str) -> Result<ImageBounds> {
    if text.eq_ignore_ascii_case("map") {
        return Ok(ImageBounds::Map);
    }
    let bounds = numbers(text).ok().and_then(|numbers| numbers.try_into().ok());
    let bounds =
        bounds.ok_or_else(|| Error::Invalid(format!("expected WEST,NORTH,EAST,SOUTH or map, not {text:?}")))?;
    check_bounds(bounds).map(|()| ImageBounds::Bounds(bounds))
}

fn tint(text: &str) -> Result<[f32; 3]> {
    match numbers(text).as_deref() {
        Ok(&[all]) => Ok([all as f32; 3]),
        Ok(&[red, green, blue]) => Ok([red, green, blue].map(|factor| factor as f32)),
        _ => Err(Error::Invalid(format!("expected one factor or three, as in 1.2,1,0.7, not {text:?}"))),
    }
}
