//! Compact storage for a tile's heights: the minimum, plus the narrowest offsets that hold the rest exactly.

#[derive(Debug, Clone)]
pub(crate) struct PackedHeights {
    min: i32,
    offsets: Offsets,
}

#[derive(Debug, Clone)]
enum Offsets {
    Flat,
    U8(Box<[u8]>),
    U16(Box<[u16]>),
    U32(Box<[u32]>),
}

impl PackedHeights {
    /// Packs `heights`, whose least and greatest values are `min` and `max`.
    pub fn new(heights: &[i32], min: i32, max: i32) -> Self {
        let offsets = heights.iter().map(|height| height.abs_diff(min));
        let offsets = match max.abs_diff(min) {
            0 => Offsets::Flat,
            1..=0xff => Offsets::U8(offsets.map(|offset| offset as u8).collect()),
            0x100..=0xffff => Offsets::U16(offsets.map(|offset| offset as u16).collect()),
            _ => Offsets::U32(offsets.collect()),
        };
        Self { min, offsets }
    }

    pub fn get(&self, index: usize) -> i32 {
        self.min.wrapping_add_unsigned(match &self.offsets {
            Offsets::Flat => 0,
            Offsets::U8(offsets) => offsets[index].into(),
            Offsets::U16(offsets) => offsets[index].into(),
            Offsets::U32(offsets) => offsets[index],
        })
    }

    pub fn unpack(&self, heights: &mut [i32]) {
        fn widen<T: Copy + Into<u32>>(min: i32, offsets: &[T], heights: &mut [i32]) {
            for (height, &offset) in heights.iter_mut().zip(offsets) {
                *height = min.wrapping_add_unsigned(offset.into());
            }
        }
        match &self.offsets {
            Offsets::Flat => heights.fill(self.min),
            Offsets::U8(offsets) => widen(self.min, offsets, heights),
            Offsets::U16(offsets) => widen(self.min, offsets, heights),
            Offsets::U32(offsets) => widen(self.min, offsets, heights),
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.offsets {
            Offsets::Flat => 0,
            Offsets::U8(offsets) => size_of_val(&**offsets),
            Offsets::U16(offsets) => size_of_val(&**offsets),
            Offsets::U32(offsets) => size_of_val(&**offsets),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heights_come_back_exactly_from_the_narrowest_width() {
        for (span, bytes_each) in [(0, 0), (1, 1), (255, 1), (256, 2), (65_535, 2), (65_536, 4), (1 << 30, 4)] {
            let heights = [-70_000, -70_000 + span, -70_000 + span / 2];
            let packed = PackedHeights::new(&heights, heights[0], heights[1]);
            let mut unpacked = [0; 3];
            packed.unpack(&mut unpacked);
            assert_eq!((unpacked, packed.get(1), packed.bytes()), (heights, heights[1], 3 * bytes_each));
        }
    }
}
