//! Inland water: lakes at their own levels, and rivers that follow the drainage.

pub(crate) mod drainage;
pub(crate) mod lakes;
pub(crate) mod network;

use std::str::FromStr;

use crate::error::{Error, Result, require};

/// Which rivers a terrain has.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Rivers {
    /// Those that come with it. Only the [`Demo`](crate::Demo) has any.
    #[default]
    Own,
    /// No rivers.
    None,
    /// Rivers that follow the drainage. Each begins where a two-hundredth of the map drains into it.
    Traced,
    /// The same, beginning where so many square kilometres drain into them.
    TracedFrom(f64),
}

impl Rivers {
    pub(crate) fn validate(self) -> Result<()> {
        let Self::TracedFrom(area) = self else { return Ok(()) };
        require!((1e-6..=1e9).contains(&area), "a river's catchment is 0.000001 to 1e9 km², not {area}");
        Ok(())
    }
}

/// Reads `on`, `off`, or a catchment in square kilometres.
impl FromStr for Rivers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let rivers = match text.trim().to_lowercase().as_str() {
            "" | "on" | "true" | "yes" => Self::Traced,
            "off" | "false" | "no" | "none" => Self::None,
            area => Self::TracedFrom(area.parse().map_err(|_| {
                Error::Invalid(format!("expected on, off or the km² that drain into a river's source, not {text:?}"))
            })?),
        };
        rivers.validate().map(|()| rivers)
    }
}

/// All that a look says about water.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct WaterPlan {
    pub sea_level: Option<f64>,
    /// The sea of an elevation file may have no bed, so it is made to look deeper away from the shore.
    pub is_real_sea: bool,
    pub lakes: Vec<[f64; 3]>,
    pub rivers: Rivers,
}
