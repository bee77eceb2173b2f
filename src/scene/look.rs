//! A look as flags and scene files describe it, before any image is read.

use std::path::PathBuf;

use super::file::SceneFile;
use super::rule::{self, metres};
use super::settings::{Entry, Head, KeyValues, numbers, share};
use super::text::SceneText;
use crate::error::{Error, Result, require};
use crate::sources::fault::Outcome;
use crate::sources::map_frame::MapFrame;
use crate::surface::images::{
    Drape, DrapeAlpha, DrapeFile, ImageBounds, LandCoverFile, MaterialFiles, MaterialImages, Splat, SplatFile,
    check_bounds,
};
use crate::surface::look::{Look, MaterialLook, check_water_level};
use crate::surface::material::Material;
use crate::surface::rules::Rule;
use crate::water::Rivers;

const MATERIAL_HEAD: Head = Head::One("albedo");
const SPLAT_HEAD: Head = Head::Two("materials", "file");
pub(super) const FILE_HEAD: Head = Head::One("file");
const MAX_DRAPES: usize = 64;

/// A [`Look`] whose images are still files. Its setters take the syntax of the command line's flags.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LookOptions {
    pub(super) materials: [MaterialOptions; 8],
    /// As in [`Look::rules`].
    pub rules: Option<Vec<Rule>>,
    /// The splat maps, whose weights are added up.
    pub splats: Vec<SplatFile>,
    /// Later ones lie on top.
    #[doc(hidden)]
    pub drapes: Vec<DrapeFile>,
    #[doc(hidden)]
    pub land_cover: Option<LandCoverFile>,
    /// As in [`Look::water_level`].
    pub water_level: Option<f64>,
    /// As in [`Look::rivers`].
    pub rivers: Rivers,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct MaterialOptions {
    pub files: Option<MaterialFiles>,
    pub size: Option<f64>,
    pub tint: Option<[f32; 3]>,
    pub is_tiled: bool,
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
    /// all drapes; without one, the top drape keeps what is not named.
    pub fn set_drape(&mut self, text: &str) -> Result<()> {
        self.change_drape(KeyValues::from_flag(text, FILE_HEAD), true)
    }

    /// As [`set_drape`](Self::set_drape), except that a new file lies on top of the others.
    pub fn add_drape(&mut self, text: &str) -> Result<()> {
        self.change_drape(KeyValues::from_flag(text, FILE_HEAD), false)
    }

    /// Sets the land cover, in the syntax of `--land-cover`: `cover.tif`, or `cover.tif,classes=corine`.
    pub fn set_land_cover(&mut self, text: &str) -> Result<()> {
        self.land_cover = Some(land_cover(KeyValues::from_flag(text, FILE_HEAD))?);
        Ok(())
    }

    /// Every image file that the look names.
    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_materials = self.materials.iter_mut().flat_map(|material| &mut material.files).flat_map(|files| {
            let others = [&mut files.normal, &mut files.roughness, &mut files.height, &mut files.occlusion];
            others.into_iter().flatten().chain([&mut files.albedo])
        });
        let on_map = self.splats.iter_mut().map(|it| &mut it.path).chain(self.drapes.iter_mut().map(|it| &mut it.path));
        of_materials.chain(on_map).chain(self.land_cover.iter_mut().map(|cover| &mut cover.path))
    }

    /// Reads the images, and lays them on a map: a [`Heightmap`](crate::Heightmap) or a [`Layout`](crate::Layout).
    pub fn open(&self, map: impl Into<MapFrame>) -> Result<Look> {
        self.open_with_progress(map, |_| ())
    }

    /// Like [`open`](Self::open). While a large drape is cut into tiles, `progress` is called with the fraction done.
    #[doc(hidden)]
    pub fn open_with_progress(&self, map: impl Into<MapFrame>, progress: impl Fn(f64) + Sync) -> Result<Look> {
        let mut look =
            Look { rules: self.rules.clone(), water_level: self.water_level, rivers: self.rivers, ..Look::default() };
        look.validate()?;
        for (material, options) in look.materials.iter_mut().zip(&self.materials) {
            let images = options.files.as_ref().map(MaterialImages::open).transpose()?;
            *material = MaterialLook { images, ..options.without_images() };
        }
        let map = map.into();
        look.splat = (!self.splats.is_empty()).then(|| Splat::open(&self.splats, map)).transpose()?;
        let mut drapes = Vec::new();
        if let Some((cover, colors)) = self.land_cover.as_ref().map(|file| file.open(&map)).transpose()? {
            look.splat = Some(look.splat.map_or(cover.clone(), |own| own.over(&cover, &map)));
            drapes.extend(colors);
        }
        for file in &self.drapes {
            drapes.push(file.open(&map, &progress)?);
        }
        look.drape = Drape::stack(drapes, map);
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
        for entry in Entry::each(&file.drape) {
            look.change_drape(KeyValues::from_scene(entry, FILE_HEAD, scene)?, false)?;
        }
        if let Some(entry) = &file.land_cover {
            look.land_cover = Some(land_cover(KeyValues::from_scene(entry, FILE_HEAD, scene)?)?);
        }
        let level = |text: &str| metres(text).and_then(|level| check_water_level(level).map(|()| level));
        look.rivers = file.rivers.as_ref().map_or(Ok(Rivers::Own), |value| KeyValues::one(value, scene, str::parse))?;
        look.water_level = file.water_level.as_ref().map(|value| KeyValues::one(value, scene, level)).transpose()?;
        Ok(look)
    }

    fn change_drape(&mut self, mut settings: KeyValues, replaces: bool) -> Result<()> {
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
        let bands = settings.take("bands", bands)?;
        settings.finish(|| {
            if let Some(path) = path {
                self.drapes.retain(|_| !replaces);
                require!(self.drapes.len() < MAX_DRAPES, "this drape is past the limit of {MAX_DRAPES}");
                self.drapes.push(DrapeFile::new(path));
            }
            let top = self.drapes.last_mut().ok_or_else(|| Error::Invalid("a drape needs a file".into()))?;
            (top.placement, top.opacity) = (placement.unwrap_or(top.placement), opacity.unwrap_or(top.opacity));
            (top.alpha, top.bands) = (alpha.unwrap_or(top.alpha), bands.or(top.bands));
            Ok(())
        })
    }
}

/// Three different bands, which the text counts from 1.
fn bands(text: &str) -> Result<[usize; 3]> {
    let bands: Option<Vec<_>> = text.split(',').map(|band| band.trim().parse::<usize>().ok()?.checked_sub(1)).collect();
    match bands.as_deref() {
        Some(&[red, green, blue]) if red != green && green != blue && blue != red => Ok([red, green, blue]),
        _ => Err(Error::Invalid(format!("expected three different bands from 1, as in 4,3,2, not {text:?}"))),
    }
}

fn land_cover(mut settings: KeyValues) -> Result<LandCoverFile> {
    let (path, placement) = (settings.take_path("file")?, settings.take("bounds", placement)?.unwrap_or_default());
    let legend = settings.take("classes", str::parse)?;
    settings.finish(|| {
        let path = path.ok_or_else(|| Error::Invalid("land cover needs a file".into()))?;
        Ok(LandCoverFile { path, placement, legend })
    })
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
