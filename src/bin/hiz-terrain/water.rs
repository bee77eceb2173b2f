//! The flags for lakes and rivers.

use hiz_terrain::{Error, Result, Rivers};

use crate::flight::spot::{Height, Position};
use crate::world::World;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct WaterArgs {
    /// Water that stands at the Y of this X,Y,Z or LAT,LON,Y, and fills the basin round it; a Y written +5 is 5 m above the ground
    #[arg(long, value_name = "POSITION", allow_hyphen_values = true)]
    pub lake: Vec<Position>,
    /// Rivers that follow the drainage; as --rivers=2 they begin where 2 km² drain into them, and =off removes the demo's
    #[arg(long, value_name = "KM2", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    rivers: Option<Rivers>,
}

impl World {
    /// Adds the lakes of the scene file and of the flags, and the flags' rivers.
    pub fn add_water(&mut self, args: &WaterArgs) -> Result<()> {
        let mut look = self.landscape.look().clone();
        for position in [&self.scene_settings.lakes[..], &args.lake].concat() {
            let (x, y, z) = self.on_map(position)?;
            let [east, south] = self.landscape.terrain.layout().extent();
            let off_map = || {
                Error::Invalid(format!(
                    "a lake at X {x:.0}, Z {z:.0} is off the map, which is {east:.0} by {south:.0} m"
                ))
            };
            // A page cannot wait for a tile that it has to download.
            let ground = if self.maker.is_some() {
                self.ground_at(x, z)?
            } else {
                self.landscape.terrain.coarse_ground_height(x, z)
            };
            let level = match (y, ground.ok_or_else(off_map)?) {
                (Height::Absolute(level), _) => level,
                (Height::AboveGround(depth), ground) => ground + depth,
            };
            look.lakes.push([x, level, z]);
        }
        look.rivers = args.rivers.unwrap_or(look.rivers);
        if look.lakes.is_empty() && look.rivers == Rivers::Own {
            return Ok(());
        }
        self.landscape.set_look(look)?;
        // Off the map there is no tile to wait for, only the analysis.
        self.landscape.wait_for_water_level(-1.0, -1.0)?;
        let warnings = self.landscape.water_warnings().value.to_vec();
        warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(())
    }
}
