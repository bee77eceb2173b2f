//! The library's messages name its fields. Here the flags that set those take their place.

const FLAGS: [(&str, &str); 15] = [
    ("ReadOptions::spacing", "--spacing"),
    ("ReadOptions::height_range", "--height-range"),
    ("ReadOptions::height_scale", "--height-scale"),
    ("ReadOptions::height_offset", "--height-offset"),
    ("ReadOptions::encoding", "--encoding"),
    ("ReadOptions::raw", "--raw"),
    ("ReadOptions::nodata", "--nodata"),
    ("ReadOptions::despike", "--despike"),
    ("ReadOptions::exaggerate", "--exaggerate"),
    ("Look::drape", "--drape"),
    ("Look::preset", "--look"),
    ("Look::water_level", "--water-level"),
    ("Cull::Cpu", "--cull cpu"),
    ("Cull::Gpu", "--cull gpu"),
    ("Select::Gpu", "--select gpu"),
];

/// A message for a user of the command, in which `ReadOptions::nodata = 0` has become `--nodata 0`.
pub fn with_flags(message: impl ToString) -> String {
    #[cfg(target_family = "wasm")]
    let message = crate::web::without_prefixes(&message.to_string());
    FLAGS.iter().fold(message.to_string(), |text, (field, flag)| {
        text.replace(&format!("{field} = "), &format!("{flag} ")).replace(field, flag)
    })
}
