//! Datums by name. ESRI's `.prj` files give neither a code nor a shift, and old datums lie far from WGS 84.

/// The ways in which a datum's name begins, in letters and digits alone, and the EPSG code of its degrees.
const DATUMS: [(&[&str], u16); 17] = [
    (&["ch1903"], 4149),
    (&["osgb1936", "ordnancesurveyofgreatbritain1936"], 4277),
    (&["deutscheshauptdreiecksnetz"], 4314),
    (&["mgi", "militargeographische"], 4312),
    (&["amersfoort"], 4289),
    (&["belge1972", "reseaunationalbelge1972"], 4313),
    (&["european1950", "europeandatum1950"], 4230),
    (&["montemario"], 4265),
    (&["northamerican1927", "northamericandatum1927"], 4267),
    (&["sjtsk", "systemoftheunifiedtrigonometrical"], 4156),
    (&["pulkovo1942"], 4284),
    (&["tokyo"], 4301),
    (&["tm65"], 4299),
    (&["hungarian1972", "hungariandatum1972"], 4237),
    (&["newzealand1949", "newzealandgeodeticdatum1949"], 4272),
    (&["australian1966", "australiangeodeticdatum1966"], 4202),
    (&["southamerican1969", "southamericandatum1969"], 4618),
];

/// The EPSG code of longitude and latitude on the datum of that name.
pub(super) fn code_of(name: &str) -> Option<u16> {
    let name = name.to_lowercase();
    let name: String = name.trim_start_matches("d_").chars().filter(char::is_ascii_alphanumeric).collect();
    DATUMS.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start))).map(|&(_, code)| code)
}
