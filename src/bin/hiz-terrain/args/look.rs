//! The flags for a user's own look.

use hiz_terrain::{Error, LookOptions, OverlayOptions, Result, Rule, SplatFile};

const HEADING: &str = "Your own look";

#[derive(clap::Args, Clone, Debug, Default)]
pub struct LookArgs {
    /// Images for grass, forest-floor, dirt, sand, gravel, rock, cliff or snow, as in rock=albedo.jpg,normal=n.png,size=3;
    /// the keys are normal, normal-gl, normal-dx, roughness, height, occlusion, size, tint and tiled
    #[arg(long, value_name = "NAME=ALBEDO[,KEY=VALUE...]", value_parser = material, help_heading = HEADING)]
    material: Vec<String>,
    /// Paint a material over grass and earlier rules, as in snow,altitude=80%..,slope=..40; the keys are slope, altitude,
    /// curvature, north-drop, cover and patch-size [default: those of --look]
    #[arg(long, value_name = "NAME[,KEY=VALUE...]", help_heading = HEADING)]
    rule: Vec<Rule>,
    /// Painted weights: a grey mask as in snow=mask.png, or channels as in grass,rock,-,snow=map.png; takes bounds too
    #[arg(long, value_name = "NAMES=FILE", allow_hyphen_values = true, help_heading = HEADING)]
    splat: Vec<SplatFile>,
    /// A colour image or orthophoto over the ground, as in photo.jpg,opacity=0.8,alpha=ignore,bands=3,2,1,
    /// bounds=WEST,NORTH,EAST,SOUTH; may be repeated, and later ones lie on top
    #[arg(long, value_name = "FILE[,KEY=VALUE...]", value_parser = drape, help_heading = HEADING)]
    drape: Vec<String>,
    /// Classes of ESA WorldCover, NLCD or CORINE, which choose materials and plants; takes classes and bounds too
    #[arg(long, value_name = "FILE[,KEY=VALUE...]", value_parser = land_cover, help_heading = HEADING)]
    land_cover: Option<String>,
    /// GeoJSON, GPX or KML on the ground, as in walk.gpx,color=#ffd000,width=4,label=name; may be repeated
    #[arg(long, value_name = "FILE[,KEY=VALUE...]", help_heading = HEADING)]
    pub overlay: Vec<OverlayOptions>,
    /// Fill the terrain with water up to this height
    #[arg(long, value_name = "M", value_parser = super::within(-1e9..=1e9), help_heading = HEADING)]
    #[arg(allow_hyphen_values = true)]
    water_level: Option<f64>,
}

/// Validates a flag with the library, so that a bad one is a usage error. `stand_in` supplies the image that a scene
/// file may provide later.
fn checked(text: &str, stand_in: &str, set: fn(&mut LookOptions, &str) -> Result<()>) -> Result<String> {
    let mut options = LookOptions::default();
    set(&mut options, stand_in).and_then(|()| set(&mut options, text)).map(|()| text.into())
}

fn material(text: &str) -> Result<String> {
    checked(text, &format!("{}=image", text.split(['=', ',']).next().unwrap_or(text)), LookOptions::set_material)
}

fn drape(text: &str) -> Result<String> {
    checked(text, "image", LookOptions::set_drape)
}

fn land_cover(text: &str) -> Result<String> {
    checked(text, "image", LookOptions::set_land_cover)
}

impl LookArgs {
    /// Applies the flags over a scene's look. Rules, splat maps and drapes replace the scene's whole list, since each list
    /// describes one picture.
    pub fn lay_over(&self, look: &mut LookOptions) -> Result<()> {
        let named = |flag: &str, text: &str, error: Error| Error::Invalid(format!("{flag} {text}: {error}"));
        for text in &self.material {
            look.set_material(text).map_err(|error| named("--material", text, error))?;
        }
        for (nth, text) in self.drape.iter().enumerate() {
            let lay = if nth == 0 { LookOptions::set_drape } else { LookOptions::add_drape };
            lay(look, text).map_err(|error| named("--drape", text, error))?;
        }
        self.land_cover.iter().try_for_each(|text| look.set_land_cover(text))?;
        if !self.rule.is_empty() {
            look.rules = Some(self.rule.clone());
        }
        if !self.splat.is_empty() {
            look.splats.clone_from(&self.splat);
        }
        look.water_level = self.water_level.or(look.water_level);
        Ok(())
    }
}
