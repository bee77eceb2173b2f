//! The flags that make a map look like its place on Earth.

use hiz_terrain::{LookPreset, PlantKind, Result};

use crate::args::within;
use crate::platform::tell;
use crate::world::World;

/// The value of `--look`. `None` is `auto`.
#[derive(Debug, Clone, Copy)]
struct LookChoice(Option<LookPreset>);

#[derive(Debug, Clone, Default, clap::Args)]
pub struct EarthArgs {
    /// alpine, temperate, desert, steppe, tropical, polar, or relief for tints by height [default: auto, by the climate]
    #[arg(long, value_name = "NAME", value_parser = |text: &str| LookPreset::or_auto(text).map(LookChoice))]
    look: Option<LookChoice>,
    /// Leave out the Earth's curvature, which maps that know their place have
    #[arg(long)]
    flat_earth: bool,
    /// Draw a contour line every so many metres
    #[arg(long, value_name = "M", value_parser = within(1e-3..=1e6))]
    pub contours: Option<f64>,
}

impl World {
    /// Gives the terrain the curvature, look, sea and plants of its place, as far as no flag or scene says otherwise.
    pub fn fit_to_place(&mut self, args: &EarthArgs) -> Result<()> {
        let (scene, landscape) = (&self.scene_settings, &mut self.landscape);
        landscape.terrain.set_curved(self.frame.centre().is_some() && !args.flat_earth && !scene.flat_earth);
        let notes = landscape.fit_look(self.frame, args.look.map_or(scene.preset, |choice| choice.0))?;
        notes.iter().filter(|_| !self.is_demo).for_each(|note| tell(format_args!("assumed: {note}")));
        if scene.has_natural_plants.unwrap_or(!landscape.look().is_photograph()) {
            landscape.set_plants([&PlantKind::of(landscape.look().preset), landscape.plants()].concat())?;
        }
        self.frame.datum_warning().into_iter().for_each(|warning| self.warn(warning.into()));
        Ok(())
    }
}
