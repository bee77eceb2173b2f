//! Bedrock from above and from the side.
//!
//! Rock breaks along a few families of planes, at every scale. So each octave here is a heap of tilted blocks whose
//! sides follow those families, and the octaves are summed. Each block shifts the finer octaves on it by its own
//! amount and scales them, so that detail ends at a fracture, and some faces are clean and others shattered.

use glam::{IVec2, Vec2, Vec3, Vec4, ivec2, vec2, vec3, vec4};

use super::canvas::{MapSettings, MaterialCanvas};
use super::grid::{ScalarGrid, floor, nearest, ramp};
use super::random::SplitMix64;
use super::strand::crack;
use super::{CM, Maps};

/// A kind of rock, and how it breaks and weathers.
struct Geology {
    albedo: Vec3,
    /// For each family of joints, the angle of its normal and the distance between joints, in block sizes.
    families: [(f32, f32); 3],
    /// The slope that faces tend to have.
    dip: Vec2,
    /// The strength of the relief of the largest blocks, and of all the others.
    relief: [f32; 2],
    /// How opaque its lichen is, 0..1.
    lichen: f32,
    /// Only a wall shows beds, and stains that run.
    is_wall: bool,
}

pub(crate) fn rock() -> Maps {
    let (albedo, families) = (vec3(0.218, 0.21, 0.197), [(0.9, 0.8), (2.3, 1.15), (0.1, 1.1)]);
    let geology = Geology { albedo, families, dip: vec2(0.05, 0.07), relief: [0.8, 0.47], lichen: 0.7, is_wall: false };
    weathered(&mut SplitMix64(6), &geology).finish(MapSettings {
        brightness: 0.208,
        rounding: 0.0,
        shade: 0.9,
        gloom: 0.15,
    })
}

pub(crate) fn cliff() -> Maps {
    let (albedo, families) = (vec3(0.208, 0.195, 0.177), [(1.72, 0.7), (0.15, 1.05), (0.8, 0.95)]);
    let geology = Geology { albedo, families, dip: vec2(0.0, 0.1), relief: [0.95, 0.5], lichen: 0.3, is_wall: true };
    weathered(&mut SplitMix64(7), &geology).finish(MapSettings {
        brightness: 0.193,
        rounding: 0.0,
        shade: 0.8,
        gloom: 0.15,
    })
}

/// One octave: the height of a heap of blocks, and a random number in 0..1 for the block that is on top.
fn heap(random: &mut SplitMix64, geology: &Geology, size: f32, relief: f32) -> [ScalarGrid; 2] {
    let bottom = -0.16 * size;
    let (mut height, mut owner) = (ScalarGrid::from_fn(|_| bottom * relief), ScalarGrid::from_fn(|_| 0.5));
    for centre in random.scatter(size * 0.6) {
        let (radius, id) = (size * random.range(0.35, 0.85), Vec4::splat(random.unit()));
        let (tilt, top) = (geology.dip + random.offset(0.45), size * random.range(0.0, 0.16));
        // Each plane is its slope and its height at the centre: six sides and three faces.
        let mut planes = [Vec3::ZERO; 9];
        for (side, plane) in planes[..6].iter_mut().enumerate() {
            let (angle, spacing) = geology.families[side / 2];
            let outward = Vec2::from_angle(angle + random.signed(0.25)) * if side % 2 == 0 { 1.0 } else { -1.0 };
            let steepness = 0.6 + 4.0 * random.unit().powi(2);
            let distance = radius * spacing * random.range(0.45, 1.0);
            *plane = (tilt - outward * steepness).extend(top + distance * steepness - size * 0.1);
        }
        planes[6..].fill_with(|| (tilt + random.offset(0.4)).extend(top + radius * random.range(0.0, 0.06)));
        for y in floor(centre.y - 2.0 * size)..floor(centre.y + 2.0 * size) {
            // Along a row each plane is a line, and the block is where all of them are above the bottom.
            let lines = planes.map(|plane| vec2(plane.x, plane.y * (y as f32 - centre.y) + plane.z));
            let (mut left, mut right) = (-2.0 * size, 2.0 * size);
            for line in lines {
                let crossing = (bottom - line.y) / line.x;
                (left, right) = if line.x > 0.0 { (left.max(crossing), right) } else { (left, right.min(crossing)) };
            }
            if left > right {
                continue;
            }
            for x in (floor(centre.x + left) & !3..floor(centre.x + right) + 1).step_by(4) {
                let away = x as f32 - centre.x + vec4(0.0, 1.0, 2.0, 3.0);
                let level = lines.iter().fold(Vec4::MAX, |level, line| level.min(away * line.x + line.y)) * relief;
                let (height, owner) = (height.four(ivec2(x, y)), owner.four(ivec2(x, y)));
                *owner = Vec4::select(level.cmpgt((*height).into()), id, (*owner).into()).into();
                *height = level.max((*height).into()).into();
            }
        }
    }
    [height, owner]
}

/// Lays finer rock over a heap. Rock is a height, and a tone about 0 that changes from block to block.
fn overlaid([blocks, owner]: &[ScalarGrid; 2], [height, tone]: [ScalarGrid; 2]) -> [ScalarGrid; 2] {
    let finer = |i: IVec2| i + nearest(vec2(7919.0, 4637.0) * owner[i]);
    let own_tone = |i: IVec2| (floor(owner[i] * 997.0) & 31) as f32 / 16.0 - 1.0;
    [
        ScalarGrid::from_fn(|i| blocks[i] + height[finer(i)] * (0.35 + 0.95 * owner[i])),
        ScalarGrid::from_fn(|i| own_tone(i) + tone[finer(i)] * 0.9),
    ]
}

/// Broken rock after the weather has opened its joints, worn its edges and mottled it.
fn weathered(random: &mut SplitMix64, geology: &Geology) -> MaterialCanvas {
    let (mottle, grain) = (ScalarGrid::noise(random, 32, 2, 0.85), ScalarGrid::noise(random, 2, 1, 1.6));
    let wobble = ScalarGrid::noise(random, 64, 2, 0.62);
    // The small octaves are shrunken copies of the middle one. The shifts hide that they repeat.
    let middle = heap(random, geology, 17.0 * CM, geology.relief[1]);
    let shrunk = |[height, tone]: &[ScalarGrid; 2]| [height.shrunk(0.42), tone.shrunk(1.0)];
    let small = overlaid(&middle, shrunk(&overlaid(&middle, [middle[0].shrunk(0.42), mottle.shrunk(0.6)])));
    let [blocks, tone] = overlaid(&heap(random, geology, 38.0 * CM, geology.relief[0]), small);
    // A step from one texel to the next would show as a staircase, so only such steps are blurred.
    let blocks = blocks.map_bulges(1, |i, bulge| blocks[i] - 0.65 * (bulge - bulge.clamp(-0.2, 0.2)));
    let bend = |i: IVec2| wobble.pair(i) * 2.2;
    let (blocks, tone) = (blocks.warped(bend), ScalarGrid::from_fn(|i| tone[i + nearest(bend(i))]));

    let mut cracks = ScalarGrid::zero();
    for at in random.scatter(19.0 * CM) {
        let (size, (angle, _)) = (random.unit().powi(3), random.pick(&geology.families));
        let reach = Vec2::from_angle(angle + random.signed(0.2)).perp() * (8.0 + 40.0 * size) * CM;
        crack(&mut cracks, random, at - reach * 0.5, reach, 0.4 + 1.1 * size);
    }
    // Beds are a noise that varies only down the face, and each block has slipped by its own amount.
    let beds = if geology.is_wall {
        let strata = ScalarGrid::from_fn(|i| mottle[ivec2(0, i.y)]);
        strata.warped(|i| vec2(0.0, blocks[i] * 0.4 + wobble.other(i, 3) * 3.0))
    } else {
        ScalarGrid::zero()
    };
    let bed = |i: IVec2| beds[i] * ramp(-0.6, 1.2, wobble.other(i, 4));
    let height = ScalarGrid::from_fn(|i| blocks[i] + mottle[i] * 0.42 + bed(i) * 0.9 - cracks[i] * 1.8);
    // Edges are chipped and pale, and dirt gathers in the corners.
    let hollows = height.map_bulges(7, |_, bulge| bulge);
    let edges = height.map_bulges(2, |i, bulge| (bulge * 0.2 + hollows[i] * 0.045).clamp(-0.5, 0.22));
    // Dark films grow where water lingers: on a wall, below where it seeps out.
    let seep =
        |i: IVec2| ramp(0.0, -5.0, hollows[i]) * 0.35 + ramp(0.6, 2.0, wobble.other(i, 5) * 0.9 + 0.25 * mottle[i]);
    let stains = if geology.is_wall {
        let straight = ScalarGrid::from_fn(seep).swept(|above, own| above * 0.99 + own).standardised();
        ScalarGrid::from_fn(|i| straight[i + ivec2(floor(blocks[i] * 0.35 + wobble[i] * 2.0), 0)])
    } else {
        ScalarGrid::from_fn(|i| wobble.other(i, 5) * 0.7 + tone[i] * 0.4)
    };
    MaterialCanvas::new(&height, |i| {
        let rust = ramp(0.0, 3.0, wobble.other(i, 2) * 0.6 + mottle.other(i, 2) * 0.6 - tone[i] * 0.5);
        let wet = ramp(-0.8, 2.6, stains[i] + 0.3 * mottle[i]);
        let light =
            (1.0 + 0.13 * tone[i] + 0.04 * bed(i) + 0.09 * mottle.other(i, 1) + 0.1 * grain[i]) * (1.0 + edges[i]);
        let tint = Vec3::ONE.lerp(vec3(1.08, 0.96, 0.8), rust).lerp(vec3(0.48, 0.49, 0.52), wet);
        let bare = geology.albedo * tint * light * (1.0 - 0.45 * cracks[i]);
        let colony = |k: i32| mottle.other(i, k) * 0.9 + wobble.other(i, k + 3) * 0.3 + grain.other(i, k) * 0.25;
        let [pale, dark] = [colony(3), colony(4)].map(|colony| geology.lichen * ramp(1.55, 1.75, colony));
        let albedo = bare.lerp(vec3(0.32, 0.33, 0.275), pale).lerp(vec3(0.095, 0.095, 0.085), dark);
        (albedo, 0.82 + 0.1 * (pale + dark) - 0.12 * wet, grain.pair(i) * 0.08)
    })
}
