// Brilinear filtering: two mips blend only in a narrow band between them, so most pixels fetch from one.

const MIP_BLEND_BAND = 0.25;

fn brilinear(level: f32) -> f32 {
    return floor(level) + saturate((fract(level) - 0.5) / MIP_BLEND_BAND + 0.5);
}
