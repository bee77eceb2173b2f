//! OpenEXR: one channel of the first layer that has a likely one, in scan lines or tiles.

use std::io::BufReader;

use exr::block::reader::{ChunksReader, Reader};
use exr::math::Vec2;
use exr::meta::attribute::SampleType;
use glam::uvec2;

use super::metadata::Metadata;
use super::raster::{Emit, Raster, checked_size};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::{Input, OpenedInput};
use crate::sources::options::SampleKind;

/// Channels that hold heights, the likeliest first. Files list theirs by name, so the first is often alpha.
const HEIGHT_CHANNELS: [&str; 7] = ["height", "elevation", "y", "r", "v", "z", "g"];
const MAX_BLOCK_BYTES: u64 = 256 << 20;

impl From<exr::error::Error> for Fault {
    fn from(error: exr::error::Error) -> Self {
        match error {
            exr::error::Error::Io(error) => error.into(),
            error => fault!("the EXR is cut off, damaged or of a kind that cannot be read: {error}"),
        }
    }
}

fn reader(input: &Input) -> Outcome<Reader<BufReader<OpenedInput>>> {
    Ok(exr::block::read(BufReader::new(input.open()?), false)?)
}

/// Ranks a channel's name: the lower, the likelier it holds heights. Of `Layer.Pass.R`, only the last part counts.
fn rank(name: &str) -> usize {
    let name = name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    HEIGHT_CHANNELS
        .iter()
        .position(|&likely| likely == name)
        .unwrap_or(HEIGHT_CHANNELS.len() + usize::from(name == "a"))
}

pub(super) fn open(input: &Input) -> Outcome<Raster> {
    let reader = reader(input)?;
    let length = input.length()?;
    for header in reader.headers() {
        let size = checked_size(header.layer_size.0 as u64, header.layer_size.1 as u64)?;
        ensure!(!header.deep, "it holds deep samples; save it as a flat image");
        // Each block has an offset of eight bytes.
        ensure!(
            header.chunk_count as u64 <= length / 8,
            "it promises {}×{} samples, more than its {length} bytes can hold; it is cut off or damaged",
            size.x,
            size.y
        );
        let Vec2(width, rows) = header.max_block_pixel_size();
        ensure!(
            (width as u64).saturating_mul(rows as u64) <= MAX_BLOCK_BYTES / header.channels.bytes_per_pixel as u64,
            "its blocks are past the limit of {} MiB each; save it in smaller tiles",
            MAX_BLOCK_BYTES >> 20
        );
    }
    let channels = reader.headers().iter().enumerate().flat_map(|(layer, header)| {
        header.channels.list.iter().enumerate().map(move |(index, channel)| (layer, index, channel))
    });
    let (layer, index, channel) = channels
        .clone()
        .min_by_key(|(_, _, channel)| rank(&channel.name.to_string()))
        .ok_or_else(|| fault!("it has no channels"))?;
    let kind = match channel.sample_type {
        SampleType::U32 => SampleKind::Unsigned(32),
        SampleType::F16 => SampleKind::Float(16),
        SampleType::F32 => SampleKind::Float(32),
    };

    let (Vec2(width, height), file) = (reader.headers()[layer].layer_size, input.clone());
    let size = uvec2(width as u32, height as u32);
    let mut raster = Raster::new(input, "EXR", size, kind, move |emit| stream(&file, [layer, index], kind, emit));
    raster.describe(Metadata::default().with_sidecars(input)?);
    let names: Vec<_> = channels.take(8).map(|(_, _, channel)| channel.name.to_string()).collect();
    raster.notes.assumptions.push(format!("the heights are channel {}, of {}", channel.name, names.join(", ")));
    Ok(raster)
}

fn stream(input: &Input, [layer, channel]: [usize; 2], kind: SampleKind, emit: Emit) -> Outcome<()> {
    let is_wanted = |block: exr::block::BlockIndex| block.layer == layer && block.level == Vec2(0, 0);
    let chunks = reader(input)?.filter_chunks(false, |_, _, block| is_wanted(block))?;
    let channels = chunks.headers()[layer].channels.clone();
    let (mut blocks, mut samples) = (chunks.sequential_decompressor(false), Vec::new());
    while let Some(block) = blocks.decompress_next_block() {
        let block = block?;
        let fits = block.data.len() == block.index.pixel_size.area() * channels.bytes_per_pixel;
        ensure!(is_wanted(block.index) && fits, "damaged EXR: a block is not where its table says");
        for line in block.lines(&channels).filter(|line| line.location.channel == channel) {
            kind.decode(line.value, cfg!(target_endian = "big"), &mut samples);
            emit(uvec2(line.location.position.0 as u32, line.location.position.1 as u32), &mut samples)?;
        }
    }
    Ok(())
}
