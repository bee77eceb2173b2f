//! What a user may change of the ground's appearance.

use super::images::{Drape, MaterialImages, Splat};
use super::preset::LookPreset;
use super::rules::Rule;
use super::sea::Sea;
use crate::error::{Result, require};
use crate::terrain::layout::Layout;
use crate::water::{Rivers, WaterPlan};

/// The appearance of a terrain. The default is the built-in materials, placed by rules that fit the terrain.
///
/// ```
/// use hiz_terrain::{Look, Material};
///
/// let mut look = Look::default();
/// look.materials[Material::Grass as usize].tint = [1.3, 1.0, 0.6];
/// look.rules = Some(vec!["cliff,slope=45..".parse()?, "snow,altitude=80%..,slope=..40".parse()?]);
/// # Ok::<(), hiz_terrain::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Look {
    /// The kind of country. [`Landscape::fit_look`](crate::Landscape::fit_look) chooses one by the climate.
    pub preset: LookPreset,
    /// The Y of the tree line and of the snow line, for the preset's rules. With `None` they are fitted to the relief.
    pub tree_and_snow_line: Option<[f64; 2]>,
    /// The Y above which dry country has woods.
    pub(crate) wooded_from: Option<f64>,
    /// Set if the water's level is that of a real sea that was found on the map.
    pub(crate) sea: Option<Sea>,
    /// Each material's appearance, in the order of [`Material::ALL`](crate::Material::ALL).
    pub materials: [MaterialLook; 8],
    /// The rules that place materials. They paint in order on a ground of grass. `None` means the preset's.
    pub rules: Option<Vec<Rule>>,
    /// Painted weights, which take precedence over the rules.
    pub splat: Option<Splat>,
    /// A colour image over the materials.
    pub drape: Option<Drape>,
    /// The water's Y in metres. It overrides the layout's water level.
    pub water_level: Option<f64>,
    /// Up to [`Look::MAX_LAKES`] points, as X, Y and Z on the map. Water stands at each one's Y, and fills the basin
    /// round it.
    pub lakes: Vec<[f64; 3]>,
    /// Which rivers there are.
    pub rivers: Rivers,
}

/// The appearance of one material.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MaterialLook {
    /// Images that replace the built-in textures.
    pub images: Option<MaterialImages>,
    /// The metres that the images cover: 0.01 to 10,000, and 2 by default.
    pub size: f64,
    /// Multiplies the linear red, green and blue of the albedo: 0 to 16, and 1 by default.
    pub tint: [f32; 3],
    /// Repeats the images in a plain grid, as paving needs. By default they are shuffled, so that no repeat shows.
    pub is_tiled: bool,
}

impl Default for MaterialLook {
    fn default() -> Self {
        Self { images: None, size: 2.0, tint: [1.0; 3], is_tiled: false }
    }
}

impl MaterialLook {
    pub(crate) fn validate(&self) -> Result<()> {
        require!((0.01..=1e4).contains(&self.size), "a material's size is 0.01 to 10000 m, not {}", self.size);
        let fits = self.tint.iter().all(|factor| (0.0..=16.0).contains(factor));
        require!(fits, "a tint is factors of 0 to 16, where 1 changes nothing, not {:?}", self.tint);
        Ok(())
    }
}

impl Look {
    /// The most lakes that a look may have.
    pub const MAX_LAKES: usize = 60;

    pub(crate) fn water_plan(&self, layout: &Layout) -> WaterPlan {
        let (sea_level, is_real_sea) = (self.water_level.or(layout.water_level), self.real_sea().is_some());
        WaterPlan { sea_level, is_real_sea, lakes: self.lakes.clone(), rivers: self.rivers }
    }

    /// The sea that was found on the map, unless the water has been given another level since.
    pub(crate) fn real_sea(&self) -> Option<Sea> {
        self.sea.filter(|sea| self.water_level == Some(sea.level))
    }

    pub(crate) fn has_land_cover(&self) -> bool {
        self.splat.as_ref().is_some_and(|splat| splat.is_land_cover)
    }

    /// Whether a drape shows the real ground, and no land cover says where on it plants may stand.
    #[doc(hidden)]
    pub fn is_photograph(&self) -> bool {
        self.drape.is_some() && !self.has_land_cover()
    }

    /// Warnings about the splat maps and the drape. Each names the file and how to fix it.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let of_splat = self.splat.iter().flat_map(|splat| &splat.warnings);
        of_splat.chain(self.drape.iter().flat_map(|drape| &drape.warnings)).map(String::as_str)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.materials.iter().try_for_each(MaterialLook::validate)?;
        let rules = self.rules.as_deref().unwrap_or_default();
        require!(rules.len() <= Rule::MAX, "{} rules is past the limit of {}", rules.len(), Rule::MAX);
        rules.iter().try_for_each(Rule::validate)?;
        self.drape.iter().try_for_each(|drape| Drape::check_opacity(drape.opacity))?;
        require!(
            self.lakes.len() <= Self::MAX_LAKES,
            "{} lakes is past the limit of {}",
            self.lakes.len(),
            Self::MAX_LAKES
        );
        require!(self.lakes.as_flattened().iter().all(|it| it.abs() <= 1e9), "a lake must lie within ±1e9 m");
        let is_in_order = |[trees, snow]: [f64; 2]| -1e9 <= trees && trees <= snow && snow <= 1e9;
        require!(
            self.tree_and_snow_line.is_none_or(is_in_order),
            "the tree line must be finite, and not above the snow"
        );
        self.rivers.validate()?;
        self.water_level.into_iter().try_for_each(check_water_level)
    }
}

pub(crate) fn check_water_level(metres: f64) -> Result<()> {
    require!(metres.abs() <= 1e9, "the water level must be within ±1e9 m, and is {metres}");
    Ok(())
}
