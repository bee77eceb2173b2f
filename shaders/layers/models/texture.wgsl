// A model's base colour, as its square root, and its coverage.

@group(3) @binding(0) var model_sampler: sampler;
@group(3) @binding(1) var model_colors: texture_2d<f32>;
