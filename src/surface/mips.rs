//! Mip chains of images whose colour is stored as its square root.

use glam::{UVec2, Vec2, Vec4};

use crate::geometry::bilinear::bilinear;

#[derive(Debug)]
pub(crate) struct Mip {
    pub size: UVec2,
    pub texels: Vec<[u8; 4]>,
}

/// What an image's channels hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Channels {
    /// Red, green and blue are square roots, so they are averaged squared.
    Color,
    Linear,
}

impl Channels {
    #[inline(always)]
    pub fn decode(self, texel: [u8; 4]) -> Vec4 {
        let value = Vec4::from(texel.map(f32::from)) / 255.0;
        if self == Self::Color { value * value.with_w(1.0) } else { value }
    }

    #[inline(always)]
    fn encode(self, value: Vec4) -> [u8; 4] {
        let value = if self == Self::Color { value.map(f32::sqrt).with_w(value.w) } else { value };
        (value * 255.0 + 0.5).to_array().map(|channel| channel as u8)
    }

    /// Every level after the image itself, down to one texel. At odd sizes a level still covers the same ground.
    pub fn mips(self, size: UVec2, texels: &[[u8; 4]]) -> Vec<Mip> {
        let halve = |size: UVec2, texels: &[[u8; 4]]| {
            let half = (size / 2).max(UVec2::ONE);
            let ratio = size.as_vec2() / half.as_vec2();
            let centres = (0..half.y).flat_map(|y| (0..half.x).map(move |x| Vec2::new(x as f32, y as f32) + 0.5));
            let mean = |centre: Vec2| self.encode(bilinear(size, centre * ratio - 0.5, |at| self.decode(texels[at])));
            (size != UVec2::ONE).then(|| Mip { size: half, texels: centres.map(mean).collect() })
        };
        std::iter::successors(halve(size, texels), |mip| halve(mip.size, &mip.texels)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_mip_is_the_mean_of_the_light() {
        let texels: Vec<_> = (0..8 * 2).map(|at| [255 * (at % 2); 4]).collect();
        let mips = Channels::Color.mips(UVec2::new(8, 2), &texels);
        assert_eq!(mips.iter().map(|mip| mip.size.to_array()).collect::<Vec<_>>(), [[4, 1], [2, 1], [1, 1]]);
        assert_eq!(mips[2].texels, [[180, 180, 180, 128]]);
    }
}
