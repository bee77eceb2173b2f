//! Units of length, by their names and by their codes in the EPSG dataset v10.076 (IOGP).

use crate::sources::fault::{Outcome, fault};

const FOOT: f64 = 0.3048;
const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// Metres per unit of length. The old national feet, yards, links and chains are within 0.001% of today's.
pub(crate) fn unit_metres(code: u16) -> Outcome<f64> {
    Ok(match code {
        1025 => 0.001,
        1033 => 0.01,
        9001 | 9031 => 1.0,
        9003 => US_SURVEY_FOOT,
        9002 | 9005 | 9041 | 9051 | 9061 | 9070 | 9080..=9083 | 9094 | 9095 => FOOT,
        9037 | 9040 | 9050 | 9060 | 9084..=9087 | 9096 | 9099 => 3.0 * FOOT,
        9014 => 6.0 * FOOT,
        9034 | 9039 | 9043 | 9053 | 9063 | 9098 => 0.66 * FOOT,
        9033 | 9038 | 9042 | 9052 | 9062 | 9097 | 9301 => 66.0 * FOOT,
        9036 => 1000.0,
        _ => return Err(fault!("its unit of length, EPSG:{code}, is unknown; `gdal_edit.py -a_srs` sets another")),
    })
}

/// Metres per unit, from a name as people and programs write it.
pub(crate) fn named_unit_metres(name: &str) -> Option<f64> {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    Some(match letters.to_ascii_lowercase().as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => 1.0,
        "dm" | "decimetre" | "decimetres" | "decimeter" | "decimeters" => 0.1,
        "cm" | "centimetre" | "centimetres" | "centimeter" | "centimeters" => 0.01,
        "mm" | "millimetre" | "millimetres" | "millimeter" | "millimeters" => 0.001,
        "km" | "kilometre" | "kilometres" | "kilometer" | "kilometers" => 1000.0,
        "ft" | "foot" | "feet" | "internationalfoot" | "footinternational" => FOOT,
        "usft" | "ftus" | "footus" | "usfoot" | "usfeet" | "ussurveyfoot" | "ussurveyfeet" => US_SURVEY_FOOT,
        "fathom" | "fathoms" => 6.0 * FOOT,
        "yd" | "yard" | "yards" => 3.0 * FOOT,
        _ => return None,
    })
}

/// Metres per unit of a vertical system, negative if it measures depth. The projection library has no such systems.
pub(crate) fn vertical_unit_metres(code: u16) -> f64 {
    match code {
        5702 | 6360 | 8052 => US_SURVEY_FOOT,
        5754 | 6130..=6132 | 8050 | 8228 => FOOT,
        6358 | 6359 | 8053 => -US_SURVEY_FOOT,
        5614 | 8051 | 8897 => -FOOT,
        5336 | 5612 | 5706 | 5715 | 5734 | 5739 | 5789 | 5831 | 5861..=5867 | 5873 | 6357 | 7976 | 8358 | 8378 => -1.0,
        9287 | 9288 | 9672 => -1.0,
        _ => 1.0,
    }
}
