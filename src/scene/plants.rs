//! Plants as flags and scene files describe them: `natural`, or `oak.glb,density=0.01,on=forest-floor`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use glam::dvec2;
use os_display::Quotable;

use super::look::placement;
use super::rule::{band, degrees, metres, within};
use super::settings::{Head, KeyValues, number, numbers, share};
use crate::error::{Error, Result, require};
use crate::plants::kind::{DensityMap, Habitat, PlantKind, Spread};
use crate::plants::{PlantModel, PlantPosition, SCALES};
use crate::sources::map_frame::MapFrame;
use crate::surface::images::ImageBounds;
use crate::surface::material::Material;

pub(super) const HEAD: Head = Head::One("model");
/// The default range is the one that puts this many plants in range of the eye.
const USUAL_IN_RANGE: f64 = 5e5;

/// Plants whose models, maps and lists are still files. It parses from the syntax of `--plants`.
#[derive(Debug, Clone, PartialEq)]
pub struct PlantOptions(PlantChoice);

#[derive(Debug, Clone, PartialEq)]
enum PlantChoice {
    None,
    Natural,
    Own(Box<Own>),
}

#[derive(Debug, Clone, PartialEq)]
struct Own {
    /// The kind, without the data that its files hold.
    kind: PlantKind,
    /// The file of each of the kind's models, or `None` for a built-in model.
    models: Vec<Option<PathBuf>>,
    /// The part of the scale that is applied to the model files as they are read.
    metres_per_unit: f64,
    map: Option<(PathBuf, ImageBounds)>,
    positions: Option<PathBuf>,
    /// Its keys and values as they were given, to write it by.
    given: BTreeMap<String, String>,
}

impl FromStr for PlantOptions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(KeyValues::from_flag(text, HEAD), Path::new(""))
    }
}

/// Parses materials with optional shares, such as `grass,forest-floor:0.5`.
fn materials(text: &str) -> Result<Vec<(Material, f64)>> {
    let one = |text: &str| {
        let (name, amount) = text.split_once(':').unwrap_or((text, "1"));
        Ok((name.parse()?, share(amount)?))
    };
    text.split(',').map(one).collect()
}

fn habitat(settings: &mut KeyValues) -> Result<(Option<f64>, Habitat)> {
    let density = settings.take("density", number)?;
    let mut habitat = Habitat::new(density.unwrap_or(0.0));
    if let Some(shares) = settings.take("on", materials)? {
        habitat = habitat.on(&shares);
    }
    habitat.slope =
        settings.take("slope", |text| within(band(text, 6.0, degrees)?, 0.0, 90.0))?.unwrap_or(habitat.slope);
    habitat.altitude = settings.take("altitude", |text| band(text, 20.0, metres))?.unwrap_or(habitat.altitude);
    habitat.clumping = settings.take("clumping", share)?.unwrap_or(habitat.clumping);
    habitat.thin_from = settings.take("thin-from", metres)?;
    Ok((density, habitat))
}

/// A packed instance holds only a limited range of scales. A scale outside it, as for a model in centimetres, is taken
/// as the model's unit.
fn unit_of([small, large]: [f64; 2]) -> f64 {
    let fits = SCALES[0] <= small && large <= SCALES[1];
    if fits || small <= 0.0 { 1.0 } else { (small * large).sqrt() }
}

impl PlantOptions {
    pub(super) fn new(mut settings: KeyValues, folder: &Path) -> Result<Self> {
        let given = settings.rest();
        let names = settings.take("model", |text| Ok(text.to_owned()))?.unwrap_or_default();
        if let Some((_, choice)) = [("none", PlantChoice::None), ("natural", PlantChoice::Natural)]
            .into_iter()
            .find(|it| it.0.eq_ignore_ascii_case(&names))
        {
            return settings.finish(|| Ok(Self(choice)));
        }
        let (density, habitat) = habitat(&mut settings)?;
        let (map, bounds) = (settings.take_path("map")?, settings.take("bounds", placement)?);
        let positions = settings.take_path("positions")?;
        let scale = settings.take("scale", |text| match numbers(&text.replace("..", ",")).as_deref() {
            Ok(&[only]) => Ok([only; 2]),
            Ok(&[small, large]) => Ok([small, large]),
            _ => Err(Error::Invalid(format!("expected one factor or two, as in 0.8..1.2, not {text:?}"))),
        })?;
        let (range, mesh_range) = (settings.take("range", metres)?, settings.take("mesh-range", metres)?);
        let shadow = settings
            .take("shadow", |text| text.parse().map_err(|_| Error::Invalid("expected true or false".into())))?;
        let footing = settings.take("footing", share)?;
        settings.finish(|| {
            require!(!names.is_empty(), "plants need a model: natural, a built-in one such as spruce, or a glTF file");
            require!(density.is_some() != positions.is_some(), "give either a density in plants per m², or positions");
            require!(map.is_some() || bounds.is_none(), "bounds are those of a map");
            let has_rules = habitat != Habitat::new(0.0) || map.is_some();
            require!(positions.is_none() || !has_rules, "plants with positions take no rules and no map");
            let files: Vec<_> = names
                .split(',')
                .map(str::trim)
                .map(|name| (name, name.contains('.').then(|| folder.join(name))))
                .collect();
            let model =
                |(name, file): &(&str, Option<_>)| Ok((if file.is_some() { "bush" } else { name }.parse()?, 1.0));
            let models: Vec<(PlantModel, f64)> = files.iter().map(model).collect::<Result<_>>()?;
            let (first, thin_from) = (models[0].0.clone(), habitat.thin_from);
            let mut kind =
                if positions.is_some() { PlantKind::listed(first, []) } else { PlantKind::scattered(first, habitat) };
            let usual = (USUAL_IN_RANGE / std::f64::consts::PI / density.unwrap_or(0.0)).sqrt().round();
            kind.range = range.or(thin_from.map(|metres| 5.0 * metres)).unwrap_or(usual.min(kind.range));
            let (scale, has_only_files) = (scale.unwrap_or(kind.scale), files.iter().all(|(_, file)| file.is_some()));
            let metres_per_unit = if has_only_files { unit_of(scale) } else { 1.0 };
            (kind.models, kind.scale) = (models, scale.map(|factor| factor / metres_per_unit));
            (kind.mesh_range, kind.footing) = (mesh_range.unwrap_or(kind.mesh_range), footing.unwrap_or(kind.footing));
            kind.casts_shadow = shadow.unwrap_or(kind.casts_shadow);
            crate::plants::kind::validate(std::slice::from_ref(&kind))?;
            let (models, map) =
                (files.into_iter().map(|(_, file)| file).collect(), map.map(|path| (path, bounds.unwrap_or_default())));
            Ok(Self(PlantChoice::Own(Box::new(Own { kind, models, metres_per_unit, map, positions, given }))))
        })
    }

    /// Whether they are `natural`, which a program may replace by the plants of its [`LookPreset`](crate::LookPreset).
    #[doc(hidden)]
    pub fn is_natural(&self) -> bool {
        self.0 == PlantChoice::Natural
    }

    /// Whether they are a kind of the user's own, and neither `natural` nor `none`.
    #[doc(hidden)]
    pub fn is_own(&self) -> bool {
        matches!(self.0, PlantChoice::Own(_))
    }

    /// Every file that the options name.
    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let own = if let PlantChoice::Own(own) = &mut self.0 { Some(&mut **own) } else { None };
        own.into_iter().flat_map(|Own { models, map, positions, .. }| {
            models.iter_mut().flatten().chain(map.iter_mut().map(|map| &mut map.0)).chain(positions)
        })
    }

    /// Its keys and values, the model first.
    pub(super) fn pairs(&self) -> Vec<(String, String)> {
        let PlantChoice::Own(own) = &self.0 else {
            return vec![("model".into(), if self.is_natural() { "natural" } else { "none" }.into())];
        };
        let (mut given, text) = (own.given.clone(), |path: &PathBuf| path.to_string_lossy().into_owned());
        let names = given.remove("model").unwrap_or_default();
        let models =
            names.split(',').zip(&own.models).map(|(name, file)| file.as_ref().map_or(name.trim().into(), text));
        given.extend(own.map.iter().map(|map| ("map".into(), text(&map.0))));
        given.extend(own.positions.iter().map(|path| ("positions".into(), text(path))));
        [("model".into(), Vec::from_iter(models).join(","))].into_iter().chain(given).collect()
    }

    /// Reads the files, for a map: a [`Heightmap`](crate::Heightmap) or a [`Layout`](crate::Layout).
    pub fn open(&self, map: impl Into<MapFrame>) -> Result<Vec<PlantKind>> {
        let (own, map) = match &self.0 {
            PlantChoice::None => return Ok(Vec::new()),
            PlantChoice::Natural => return Ok(PlantKind::natural()),
            PlantChoice::Own(own) => (own, map.into()),
        };
        let mut kind = own.kind.clone();
        for ((model, _), path) in
            kind.models.iter_mut().zip(&own.models).filter_map(|(model, path)| Some((model, path.as_ref()?)))
        {
            *model = PlantModel::open_in_units(path, own.metres_per_unit)?;
        }
        if let Some(path) = &own.positions {
            let (positions, [west, north, east, south]) = (PlantPosition::read_list_on(path, map)?, map.whole());
            let off = positions
                .iter()
                .filter(|it| !(west..=east).contains(&it.x) || !(north..=south).contains(&it.z))
                .count();
            let cause = format!("off the map, which is {east:.0} by {south:.0} m from its north-west corner");
            let earth = map.earth_locator();
            let is_degrees = |it: &PlantPosition| {
                let is_on_map =
                    |degrees| earth.as_ref().and_then(|earth| earth.to_map(degrees)).is_some_and(|at| map.holds(at));
                it.x.fract() != 0.0 && (is_on_map(dvec2(it.x, it.z)) || is_on_map(dvec2(it.z, it.x)))
            };
            if positions.iter().all(is_degrees) {
                return Err(Error::file(path, "its positions look like degrees; name their columns lat and lon"));
            }
            let is_own = |it: &PlantPosition| map.as_own_coordinates(it.x, it.z).is_some();
            if off == positions.len() && positions.iter().any(is_own) {
                let cure = "give lat and lon, or metres from the map's north-west corner";
                return Err(Error::file(
                    path,
                    format!("its x and z look like the terrain's eastings and northings; {cure}"),
                ));
            } else if off == positions.len() {
                return Err(Error::file(path, format!("all its plants are {cause}")));
            } else if off > 0 {
                log::warn!("{}: {off} of its {} plants are {cause}", path.maybe_quote(), positions.len());
            }
            kind.spread = Spread::Listed(positions.into());
        }
        if let (Some((path, placement)), Spread::Scattered(habitat)) = (&own.map, &mut kind.spread) {
            habitat.map = Some(DensityMap::open(path, *placement, map)?);
        }
        Ok(vec![kind])
    }
}
