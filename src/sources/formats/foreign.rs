//! Kinds of file that hold terrain and are not read, each with the command that converts it.

use os_display::Quotable;

use crate::sources::fault::{Fault, fault};
use crate::sources::input::{Input, as_argument, extension};

/// Why a file does not open, and what to do, if its first bytes or its name tell its kind.
pub(super) fn refusal(input: &Input, head: &[u8]) -> Option<Fault> {
    let argument = as_argument(&input.name);
    let name = argument.maybe_quote();
    let translate = format!("gdal_translate {name} out.tif");
    let (kind, command) = match (head, extension(&input.name).as_str()) {
        ([b'L', b'A', b'S', b'F', ..], _) | (_, "las" | "laz") => (
            "a LAS or LAZ point cloud",
            format!(
                "pdal translate {name} out.tif --writers.gdal.resolution=1 --writers.gdal.output_type=min \
                 --writers.gdal.window_size=10"
            ),
        ),
        ([b'C', b'D', b'F', 1 | 2 | 5, ..] | [0x89, b'H', b'D', b'F', ..], _) | (_, "nc") => {
            ("a netCDF or HDF5 file", translate)
        }
        (_, "mbtiles") => ("an MBTiles database", translate),
        (_, "gpkg") => ("a GeoPackage", translate),
        (_, "dem") => ("a USGS DEM", translate),
        (_, "jp2") => ("a JPEG 2000 image", translate),
        (_, "adf") => ("an ArcInfo binary grid", translate),
        (_, "img") => ("an ERDAS Imagine file", translate),
        (_, "grd") => ("a Surfer or GMT grid", translate),
        (_, "bt") => ("a VTP binary terrain", translate),
        (_, "ter") => ("a Terragen terrain", translate),
        _ => return None,
    };
    Some(fault!("it is {kind}, which is not read; convert it with `{command}`"))
}
