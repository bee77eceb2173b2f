// Temporal antialiasing and upscaling: blends the frame with the history, which has the finished picture's size.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import post/inputs
#import post/motion
#import post/perceptual

// The new frame's share where the picture moves by a pixel or more. Each resampling blurs the history a little.
const MOVING_SHARE = 0.27;

fn history_at(at: vec2f) -> vec4f {
    return textureSampleLevel(earlier, post_sampler, at / post.size, 0.0);
}

// A cubic filter, a little sharper than Catmull-Rom, in five bilinear taps; the corners are left out.
fn filtered_history(at: vec2f) -> vec4f {
    let first = floor(at - 0.5) + 0.5;
    let t = at - first;
    let before = -0.65 * t * (1.0 - t) * (1.0 - t);
    let after = -0.65 * t * t * (1.0 - t);
    let inner = 1.0 - before - after;
    let middle = first + t * (0.65 + t * (1.7 - 1.35 * t)) / inner;
    let weights = vec4f(before.x, after.x, before.y, after.y) * inner.yyxx;
    // On a texel's centre the outer taps have no weight, and the loop ends after the first.
    var next = vec3f(middle, inner.x * inner.y);
    var left = weights * f32(any(abs(t - 0.5) < vec2f(0.49)));
    var sum = vec4f(0.0);
    var total = 0.0;
    var taken = 0;
    loop {
        sum += next.z * history_at(next.xy);
        total += next.z;
        if taken == 4 || all(left == vec4f(0.0)) {
            break;
        }
        let outer = first + select(-1.0, 2.0, (taken & 1) == 1);
        next = vec3f(select(vec2f(middle.x, outer.y), vec2f(outer.x, middle.y), taken < 2), left.x);
        left = vec4f(left.yzw, 0.0);
        taken++;
    }
    return sum / total;
}

// Whether a pixel shows a model, or did so before and still lies beside one, as a jittered edge does.
fn is_at_model(pixel: vec2i, was_at_model: bool) -> bool {
    var found = 0u;
    // The middle of the nine pixels comes first.
    var nth = 4;
    loop {
        let at = clamp(pixel + vec2i(nth % 3, nth / 3 % 3) - 1, vec2i(0), vec2i(frame.size) - 1);
        found += u32(textureLoad(motion_gbuffer, at * i32(post.has_gbuffer), 0).x % MAX_LAYERS == LAYER_MODELS);
        nth++;
        if found > 0u || !was_at_model || nth == 13 {
            break;
        }
    }
    return found > 0u;
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    // The drawn pixel whose sample is nearest, and how far that is from this pixel's centre.
    let scale = frame.size / post.size;
    let drawn = at.xy * scale + frame.jitter;
    let last = vec2i(frame.size) - 1;
    let pixel = clamp(vec2i(drawn), vec2i(0), last);
    let offset = drawn - vec2f(pixel) - 0.5;

    let low = max(pixel - 1, vec2i(0));
    let high = min(pixel + 1, last);
    let own = textureLoad(image, pixel, 0);
    let west = textureLoad(image, vec2i(low.x, pixel.y), 0);
    let east = textureLoad(image, vec2i(high.x, pixel.y), 0);
    let north = textureLoad(image, vec2i(pixel.x, low.y), 0);
    let south = textureLoad(image, vec2i(pixel.x, high.y), 0);
    let least = to_perceptual(min(own, min(min(west, east), min(north, south))));
    let most = to_perceptual(max(own, max(max(west, east), max(north, south))));

    let motion = motion_at(pixel, textureLoad(depth_buffer, pixel, 0).x) * post.size;
    let source = at.xy - motion;
    let speed = saturate(length(motion));
    // History that is outside the range of the samples round it shows something that is no longer there.
    let slack = (most - least) * mix(0.6, 0.1, speed) + post.is_held;
    let stored = filtered_history(source);
    let history = clamp(stored, max(least - slack, vec4f(0.0)), min(most + slack, vec4f(1.0)));

    // When upscaling, a sample counts by how near it lies. The weight's mean over all jitters is one.
    let is_upscaled = any(frame.size < post.size);
    let tent = saturate(1.0 - abs(offset) / min(0.85 * scale, vec2f(0.5))) / min(0.85 * scale, vec2f(0.5));
    let steady = max(post.least_share, MOVING_SHARE * speed * (1.0 - post.is_held));
    // In fast motion those weights would print their grid, so a part goes to the interpolated frame instead.
    let even = saturate(0.3 * length(motion * scale)) * f32(is_upscaled);
    let sharp = (1.0 - 0.8 * even) * select(1.0, tent.x * tent.y, is_upscaled);
    let weight = steady * (sharp + 2.0 * even);
    // Alpha above one marks a model. Where one has moved away, the history shows it and not what was behind it.
    let was_at_model = stored.a > 1.5 && post.is_held == 0.0;
    let at_model = is_at_model(pixel, was_at_model);
    let is_new = post.least_share == 1.0 || (was_at_model && !at_model) || any(source < vec2f(0.0)) || any(source > post.size);
    let between = max(own + (select(west, east, offset.x > 0.0) - own) * abs(offset.x) + (select(north, south, offset.y > 0.0) - own) * abs(offset.y), vec4f(0.0));
    let sample = to_perceptual(mix(own, between, select(2.0 * even / (sharp + 2.0 * even + 1e-6), f32(is_upscaled), is_new)));
    return select(mix(history, sample, weight / (weight + 1.0 - steady)), sample, is_new) + vec4f(0.0, 0.0, 0.0, f32(at_model));
}
