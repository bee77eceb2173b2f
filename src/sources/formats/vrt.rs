//! GDAL's virtual raster, as `gdalbuildvrt` and `gdal_translate` write it: rectangles of other files, laid side by
//! side.

use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::{DVec2, UVec2, dvec2, uvec2};
use os_display::Quotable;
use roxmltree::Node;

use super::detect::{open_dataset, open_plain};
use super::gdal_xml::{self, child, child_number};
use super::height_band::IN_COLOR;
use super::metadata::Metadata;
use super::raster::{Emit, Linear, Raster, checked_size};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::input::{Input, extension};
use crate::sources::options::{ReadOptions, SampleKind};
use crate::sources::table::Unit;
use crate::sources::xml;

const CONVERT: &str = "`gdal_translate IN out.tif` converts it";
/// How many times the sources may cover the raster, at most.
const MAX_OVERLAP: f64 = 64.0;

/// A corner and a size, in pixels and parts of pixels.
type PixelWindow = [DVec2; 2];

struct VrtSource {
    input: Input,
    /// The part of the source that is used, and where it goes. Without them, it goes pixel for pixel.
    windows: Option<[PixelWindow; 2]>,
    nodata: Option<f64>,
    linear: Linear,
}

fn window(source: Node, name: &str) -> Outcome<Option<PixelWindow>> {
    let Some(node) = child(source, name) else { return Ok(None) };
    let [x, y, width, height] =
        ["xOff", "yOff", "xSize", "ySize"].map(|it| gdal_xml::number(node.attribute(it).unwrap_or("0"), it));
    let (corner, size) = (dvec2(x?, y?), dvec2(width?, height?));
    ensure!(corner.is_finite() && size.is_finite() && size.min_element() > 0.0, "a {name} in it is empty");
    Ok(Some([corner, size]))
}

fn source_name(vrt: &Input, source: Node) -> Option<PathBuf> {
    let node = child(source, "SourceFilename")?;
    let name = node.text()?.trim().replace('\\', "/");
    let folder = vrt.name.parent().filter(|_| node.attribute("relativeToVRT") == Some("1"));
    Some(folder.unwrap_or(Path::new("")).join(name))
}

/// A set of files that was moved or dropped on the page has lost its folders, so the file's own folder is tried too.
fn find(vrt: &Input, name: &Path) -> Option<Input> {
    vrt.beside(name.into()).or_else(|| vrt.beside(vrt.name.with_file_name(name.file_name()?)))
}

fn source_nodes<'a, 'b>(band: Node<'a, 'b>) -> impl Iterator<Item = Node<'a, 'b>> {
    band.children().filter(|node| node.tag_name().name().ends_with("Source"))
}

impl VrtSource {
    fn new(vrt: &Input, node: Node) -> Outcome<Self> {
        let kind = node.tag_name().name();
        let is_plain = ["SimpleSource", "ComplexSource"].contains(&kind);
        let extra = ["LUT", "Exponent", "ColorTableComponent"].into_iter().find(|name| child(node, name).is_some());
        ensure!(is_plain && extra.is_none(), "it uses {}, which is not built in; {CONVERT}", extra.unwrap_or(kind));
        let band = gdal_xml::child_text(node, "SourceBand").unwrap_or("1");
        ensure!(band == "1", "it takes band {band:?} of a file, and only band 1 is read; {CONVERT}");

        let name = source_name(vrt, node).ok_or_else(|| fault!("a source in it names no file"))?;
        let input = find(vrt, &name).ok_or_else(|| match name.to_string_lossy().contains("/vsi") {
            true => fault!("it lists a file in an archive or on the web; {CONVERT}"),
            false => fault!("it lists {}, which is not there", name.maybe_quote()),
        })?;
        ensure!(extension(&name) != "vrt", "it lists another .vrt; {CONVERT}");
        let linear = Linear::stated(child_number(node, "ScaleRatio")?, child_number(node, "ScaleOffset")?)?;
        Ok(Self {
            input,
            windows: window(node, "SrcRect")?.zip(window(node, "DstRect")?).map(Into::into),
            nodata: child_number(node, "NODATA")?,
            linear: linear.unwrap_or(Linear::IDENTITY),
        })
    }

    /// The unit that the file gives its heights, unless the `.vrt` scales them.
    fn height_unit(&self) -> Outcome<Option<Unit>> {
        let dataset = open_dataset(&self.input).in_file(&self.input.name)?;
        Ok(dataset.and_then(|dataset| dataset.metadata.height_unit).filter(|_| self.linear == Linear::IDENTITY))
    }

    /// Streams the source. Each sample of the virtual raster takes the source's nearest one, as in GDAL.
    fn stream(&self, size: UVec2, emit: Emit) -> Outcome<()> {
        let mut rasters = open_plain(&self.input, &ReadOptions::default())?;
        let raster = rasters.pop().filter(|_| rasters.is_empty()).ok_or_else(|| fault!("it holds several grids"))?;
        let [from, to] = self.windows.unwrap_or([[DVec2::ZERO, raster.size.as_dvec2()]; 2]);
        let ratio = from[1] / to[1];
        // The samples of the virtual raster whose centres lie within some of the source's.
        let targets = |axis: usize, sources: Range<u32>| {
            let [first, end] = [sources.start, sources.end].map(|edge| {
                let within = ((f64::from(edge) - from[0][axis]) / ratio[axis]).clamp(0.0, to[1][axis]);
                ((to[0][axis] + within - 0.5).ceil() as u32).min(size[axis])
            });
            first..end
        };
        let markers = [self.nodata, raster.nodata].map(|marker| marker.map(|it| raster.kind.nearest(it)));
        (raster.stream)(&|start, samples| {
            let columns = targets(0, start.x..start.x + samples.len() as u32);
            for y in targets(1, start.y..start.y + 1).filter(|_| !columns.is_empty()) {
                let sample = |x: u32| {
                    let at = from[0].x + (f64::from(x) + 0.5 - to[0].x) * ratio.x - f64::from(start.x);
                    let sample = samples[(at as usize).min(samples.len() - 1)];
                    if markers.contains(&Some(sample)) { f64::NAN } else { self.linear.of(sample) }
                };
                emit(uvec2(columns.start, y), &mut columns.clone().map(sample).collect::<Vec<_>>())?;
            }
            Ok(())
        })
    }
}

/// The files that a `.vrt` lists and that are there.
pub(super) fn listed_files(input: &Input) -> Outcome<Vec<Input>> {
    let text = gdal_xml::text_of(input)?;
    let document = xml::parse(&text)?;
    let sources = gdal_xml::first_band(document.root_element(), "VRTRasterBand").into_iter().flat_map(source_nodes);
    Ok(sources.filter_map(|source| find(input, &source_name(input, source)?)).collect())
}

/// `gdalbuildvrt` does not copy the unit of height, so it is taken from the sources.
fn add_height_unit(metadata: &mut Metadata, sources: &[VrtSource]) -> Outcome<()> {
    if metadata.height_unit.is_none() {
        let units = sources.iter().map(VrtSource::height_unit).collect::<Outcome<Vec<_>>>()?;
        let in_metres = |unit: &Option<Unit>| unit.clone().unwrap_or(Unit::Length(1.0));
        let agree = units.windows(2).all(|pair| in_metres(&pair[0]) == in_metres(&pair[1]));
        ensure!(agree, "its files give their heights in different units; open the files themselves");
        metadata.height_unit = units.into_iter().flatten().next();
    }
    Ok(())
}

pub(super) fn open(input: &Input) -> Outcome<Raster> {
    let text = gdal_xml::text_of(input)?;
    let document = xml::parse(&text)?;
    let dataset = document.root_element();
    let band = gdal_xml::first_band(dataset, "VRTRasterBand").ok_or_else(|| fault!("it describes no raster band"))?;
    let special = dataset.attribute("subClass").or(band.attribute("subClass")).filter(|it| !it.contains("Sourced"));
    ensure!(special.is_none(), "it is a {:?}, which is not built in; {CONVERT}", special.unwrap_or_default());
    let side = |name| gdal_xml::number(dataset.attribute(name).unwrap_or("0"), name).map(|side| side as u64);
    let size = checked_size(side("rasterXSize")?, side("rasterYSize")?)?;
    let kind = match band.attribute("dataType").unwrap_or("Byte") {
        "Byte" | "UInt8" => SampleKind::Unsigned(8),
        "UInt16" => SampleKind::Unsigned(16),
        "Int16" => SampleKind::Signed(16),
        "Float32" => SampleKind::Float(32),
        _ => SampleKind::Float(64),
    };
    let bands = dataset.children().filter(|node| node.has_tag_name("VRTRasterBand")).count();
    ensure!(bands < 3 || kind != SampleKind::Unsigned(8), "{IN_COLOR}; for either, {CONVERT} first");

    let sources = source_nodes(band).map(|node| VrtSource::new(input, node)).collect::<Outcome<Vec<_>>>()?;
    ensure!(!sources.is_empty(), "it lists no files");
    let area = |source: &VrtSource| source.windows.map_or(size.as_dvec2(), |[_, to]| to[1].min(size.as_dvec2()));
    let overlap = sources.iter().map(|it| (area(it) / size.as_dvec2()).element_product()).sum::<f64>();
    ensure!(overlap <= MAX_OVERLAP, "its files lie more than {MAX_OVERLAP} deep, which is past the limit");
    // A scale in a source makes fractions of whole numbers.
    let kind = if sources.iter().all(|it| it.linear == Linear::IDENTITY) { kind } else { SampleKind::Float(64) };

    let mut metadata = gdal_xml::metadata(dataset, "VRTRasterBand")?.with_sidecars(input)?;
    metadata.is_in_units = metadata.place.is_some();
    add_height_unit(&mut metadata, &sources)?;
    let is_filtered = source_nodes(band).zip(&sources).any(|(node, source)| {
        let is_resized = source.windows.is_some_and(|[from, to]| !from[1].abs_diff_eq(to[1], 0.01));
        is_resized && node.attribute("resampling").is_some_and(|name| !name.to_lowercase().starts_with("near"))
    });

    let stream = move |emit: Emit| {
        sources.iter().try_for_each(|source| Ok(source.stream(size, emit).in_file(&source.input.name)?))
    };
    let mut raster = Raster::new(input, "VRT", size, kind, stream);
    raster.describe(metadata);
    if is_filtered {
        raster.notes.warnings.push(format!("it asks for a filter, and gets the nearest sample; {CONVERT}"));
    }
    if bands > 1 {
        raster
            .notes
            .assumptions
            .push(format!("the heights are band 1 of {bands}; `gdal_translate -b N` picks another"));
    }
    Ok(raster)
}
