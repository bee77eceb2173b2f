//! Digs a maze of winding tunnels and halls, in layers that follow the ground. It uses hashes and exactly rounded
//! arithmetic only, so a seed gives the same blocks everywhere.

use glam::{DVec2, DVec3, IVec2, IVec3, Vec3Swizzles};

use super::block::Block;
use super::blocks::Blocks;
use super::ground::SiteGround;
use super::lattice::{Span, at_level, plan};
use crate::terrain::job;

/// Blocks between junctions, in plan.
const SPACING: i32 = 56;
const LAYERS: i32 = 4;
/// Blocks from the ground down to the first layer, and from each layer to the next.
const FIRST_DEPTH: f64 = 52.0;
const LAYER_GAP: f64 = 38.0;
/// No tunnel is more than this many blocks under the surrounding ground.
pub(super) const DEEPEST: i32 = 220;

fn hash(seed: u32, at: IVec3) -> u32 {
    let mix = |bits: u32, value: i32| {
        let bits = (bits ^ value as u32).wrapping_mul(0x9e37_79b1);
        (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d).rotate_left(13)
    };
    at.to_array().into_iter().fold(seed.wrapping_mul(0x632b_e5ab), mix)
}

/// Three numbers in −1..1.
fn random(seed: u32, at: IVec3) -> DVec3 {
    let bits = hash(seed, at);
    DVec3::from([0, 10, 20].map(|shift| f64::from(bits >> shift & 1023) / 512.0 - 1.0))
}

/// Three channels of smooth noise in −1..1.
pub(super) fn wobble(seed: u32, along: f64) -> DVec3 {
    let (first, share) = (along.floor(), along - along.floor());
    let [from, to] = [0, 1].map(|next| random(seed, IVec3::splat(first as i32 + next)));
    from + (to - from) * (share * share * (3.0 - 2.0 * share))
}

/// Digs an ellipsoid, down to a level floor, in the columns that are not `spared`.
fn dig_ellipsoid(blocks: &mut Blocks, centre: DVec3, radii: DVec3, floor: f64, spared: impl Fn(IVec2, f64) -> bool) {
    for at in plan((centre - radii).xz().floor().as_ivec2(), (centre + radii).xz().ceil().as_ivec2()) {
        let left = 1.0 - ((at.as_dvec2() + 0.5 - centre.xz()) / radii.xz()).length_squared();
        let half = radii.y * left.max(0.0).sqrt();
        for y in (centre.y - half).max(floor).round() as i32..(centre.y + half).round() as i32 {
            if !spared(at, (f64::from(y) - centre.y) / radii.y) {
                blocks.set(at_level(at, y), Block::AIR);
            }
        }
    }
}

/// One step of a tunnel.
pub(super) fn bore(blocks: &mut Blocks, centre: DVec3, radii: DVec3) {
    dig_ellipsoid(blocks, centre, radii, centre.y - 0.75 * radii.y, |_, _| false);
}

/// A chamber of several domes over one floor, with pillars that are thinnest halfway up.
pub(super) fn hall(blocks: &mut Blocks, seed: u32, centre: DVec3, radius: f64) {
    const PILLARS: i32 = 13;
    let is_pillar = |at: IVec2, height: f64| {
        let cell = at.div_euclid(IVec2::splat(PILLARS));
        let luck = random(seed, at_level(cell, -1));
        let middle = (cell.as_dvec2() + 0.5) * f64::from(PILLARS) + 3.0 * luck.xz();
        let girth = 1.1 + 0.6 * luck.y + 3.0 * (height - 0.2) * (height - 0.2);
        luck.y > -0.3 && middle.distance(at.as_dvec2() + 0.5) < girth
    };
    for dome in 0..7 {
        let [offset, size] = [0, 1].map(|which| random(seed, IVec3::new(dome, which, 0)));
        let middle = centre + offset * DVec3::new(0.5, 0.1, 0.5) * radius;
        let radii = (0.62 + 0.15 * size) * DVec3::new(1.0, 0.85, 1.0) * radius;
        dig_ellipsoid(blocks, middle, radii, centre.y - 0.22 * radius - 1.0 + offset.y, is_pillar);
    }
}

/// The ground's level, averaged over the surrounding columns.
fn lie_of_land(ground: &SiteGround, at: DVec2) -> f64 {
    let around = plan(IVec2::splat(-2), IVec2::splat(3))
        .map(|step| (at.as_ivec2() + 9 * step).clamp(ground.first, ground.end - 1));
    around.map(|at| f64::from(ground.column(at).surface)).sum::<f64>() / 25.0
}

/// Digs between two corners in plan, and nowhere under the terrain's lake or sea.
pub(super) async fn dig(blocks: &mut Blocks, [first, end]: [IVec2; 2], seed: u32) {
    let ground = blocks.ground.clone();
    let (layout, count) = (&ground.layout, ((end - first) / SPACING - 1).max(IVec2::ZERO));
    let sea =
        layout.water_level.map(|metres| ground.lattice.level((metres - layout.height_offset) / layout.height_step));
    let lowest =
        f64::from(ground.deepest.max(blocks.chunks.first.y * super::lattice::CHUNK)).max(sea.unwrap_or(f64::MIN));
    // A junction's position, as X, depth and Z.
    let junction = |at: IVec3| {
        let place = (first + (at.xz() + 1) * SPACING).as_dvec2();
        DVec3::new(place.x, FIRST_DEPTH + LAYER_GAP * f64::from(at.y), place.y)
            + random(seed, at) * DVec3::new(17.0, 6.0, 17.0)
    };
    // `None` where there is no room between the ground and the lowest level.
    let place = |point: DVec3| {
        let level = lie_of_land(&ground, point.xz()) - point.y;
        (level > lowest + 10.0).then(|| point.with_y(level))
    };
    let junctions = Span::new(IVec3::ZERO, IVec3::new(count.x, LAYERS, count.y));
    for (nth, at) in junctions.cells().enumerate() {
        if nth % 16 == 0 {
            job::step().await;
        }
        let luck = hash(seed ^ 1, at);
        let chance = |which: u32, in_sixteen: u32| luck >> (4 * which) & 15 < in_sixteen;
        // East or south from every junction connects a layer; the rest make loops and join the layers.
        let goes_east = at.z + 1 == count.y || (chance(0, 8) && at.x + 1 < count.x);
        let ways = [
            (IVec3::X, goes_east || chance(1, 6)),
            (IVec3::Z, !goes_east || chance(1, 6)),
            (IVec3::new(1, 1, 0), chance(2, 2) || at.xz() == IVec2::ZERO),
            (IVec3::new(0, 1, -1), chance(3, 2)),
        ];
        for (step, _) in ways.into_iter().filter(|&(step, is_dug)| is_dug && junctions.index(at + step).is_some()) {
            let (from, to, seed) = (junction(at), junction(at + step), hash(luck, step));
            let steps = from.distance(to).ceil();
            for along in (0..=steps as u32).map(f64::from) {
                let share = along / steps;
                let bend = (wobble(seed, along / 17.0) * DVec3::new(11.0, 5.0, 11.0)) * (4.0 * share * (1.0 - share));
                let radii = 2.9 + 0.7 * wobble(seed ^ 1, along / 13.0).x + 0.5 * wobble(seed ^ 2, along / 3.0);
                if let Some(centre) = place(from + (to - from) * share + bend) {
                    bore(blocks, centre, radii);
                }
            }
        }
        if let Some(centre) = place(junction(at)).filter(|_| chance(4, 2)) {
            hall(blocks, luck, centre, 13.0 + f64::from(luck >> 20 & 7));
        }
    }
}
