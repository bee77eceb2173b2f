// Finds a point in a square atlas of square slots.

// A GPU's bilinear filter tells so many positions apart between two texels.
const SUBTEXELS = 256.0;

// The first texel of a slot. `entry` is the slot plus one, and 0 stands for the first slot too.
fn slot_corner(entry: u32, columns: f32, slot_side: f32) -> vec2f {
    let index = f32(max(i32(entry) - 1, 0));
    let row = floor((index + 0.5) / columns);
    return vec2f(index - row * columns, row) * slot_side;
}

// Which slot something gets depends on the order in which threads finish. The position within the slot is rounded
// before the corner is added, so that the sum is exact and the filter's weights are the same in every slot.
fn atlas_uv(corner: vec2f, within: vec2f, atlas_side: f32) -> vec2f {
    return (corner * SUBTEXELS + round(within * SUBTEXELS)) * (1.0 / (SUBTEXELS * atlas_side));
}
