//! The brush: it edits the ground under the cursor, and a whole drag is undone at once.

use glam::{DVec2, DVec3, Mat4, Vec2, Vec3Swizzles};
use hiz_terrain::{Camera, Class, Edit, Landscape, Lens, Material, Result, Terrain, Tool};

/// Holding the brush down for a second moves the ground by this share of the radius.
const RATE: f64 = 0.35;
const OUTLINE_POINTS: u32 = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BrushKind {
    Raise,
    Lower,
    Flatten,
    Paint,
    Hole,
}

impl BrushKind {
    pub const CHOICES: [(&str, Option<Self>); 6] = [
        ("None", None),
        ("Raise", Some(Self::Raise)),
        ("Lower", Some(Self::Lower)),
        ("Flatten", Some(Self::Flatten)),
        ("Paint", Some(Self::Paint)),
        ("Hole", Some(Self::Hole)),
    ];
}

#[derive(Debug)]
pub struct Brush {
    pub kind: Option<BrushKind>,
    /// The brush's radius, in metres.
    pub radius: f64,
    pub material: Material,
    /// The ground under the cursor.
    aim: Option<DVec3>,
    /// While the brush is held down, the ground's height where the drag began.
    held: Option<f64>,
    /// How many edits there were before each drag.
    drags: Vec<usize>,
    /// A number for each edit that has not been undone, greater than any given before.
    edits: Vec<u64>,
    last_number: u64,
}

impl Brush {
    pub fn new(terrain: &Terrain) -> Self {
        let radius = 16.0 * DVec2::from(terrain.layout().spacing).max_element();
        let (kind, aim, held, drags, edits, last_number) = Default::default();
        Self { kind, radius, material: Material::Sand, aim, held, drags, edits, last_number }
    }

    /// A number for the edits as they are now, or `None` without any. Only the same edits have the same number.
    pub fn revision(&self) -> Option<u64> {
        self.edits.last().copied()
    }

    pub fn next_kind(&mut self) {
        self.kind =
            BrushKind::CHOICES.into_iter().map(|it| it.1).skip_while(|&kind| kind != self.kind).nth(1).flatten();
    }

    pub fn next_material(&mut self) {
        (self.kind, self.material) =
            (Some(BrushKind::Paint), Material::ALL[(self.material as usize + 1) % Material::ALL.len()]);
    }

    /// The least and the greatest radius.
    pub fn radii(terrain: &Terrain) -> [f64; 2] {
        [1.0, 512.0].map(|samples| samples * DVec2::from(terrain.layout().spacing).max_element())
    }

    pub fn resize(&mut self, factor: f64, terrain: &Terrain) {
        let [least, most] = Self::radii(terrain);
        self.radius = (self.radius * factor).clamp(least, most);
    }

    /// What the brush does, if one is in hand.
    pub fn describe(&self) -> Option<String> {
        let material =
            if self.kind? == BrushKind::Paint { format!(" {}", self.material.name()) } else { String::new() };
        Some(format!("{:?}{material}, {:.0} m", self.kind?, self.radius))
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    /// Aims through a point of a picture of `size`.
    pub fn aim(&mut self, terrain: &Terrain, camera: &Camera, point: DVec2, size: [u32; 2]) {
        let [from, along] = camera.ray(point.into(), size);
        let hit = self.kind.and_then(|_| terrain.cast_ray(from, along, f64::INFINITY).value);
        // The brush does nothing to blocks, and from inside the ground it points at nothing.
        self.aim = hit.filter(|hit| hit.class == Class::Ground && hit.distance > 0.0).map(|hit| hit.position.into());
    }

    /// Applies the brush for a frame that lasts `seconds`, if it is held down.
    pub fn work(&mut self, landscape: &mut Landscape, is_down: bool, seconds: f64) -> Result<()> {
        self.held.take_if(|_| !is_down);
        let Some((kind, aim)) = self.kind.zip(self.aim).filter(|_| is_down) else { return Ok(()) };
        let is_new = self.held.is_none();
        let level = self.held.get_or_insert_with(|| {
            self.drags.push(landscape.terrain.edits().len());
            aim.y
        });
        let (metres, share) = (RATE * self.radius * seconds, 1.0 - (-8.0 * seconds).exp());
        let (tool, hardness, strength) = match kind {
            BrushKind::Raise => (Tool::Raise(metres), 0.0, 1.0),
            BrushKind::Lower => (Tool::Lower(metres), 0.0, 1.0),
            BrushKind::Flatten => (Tool::Flatten(*level), 0.5, share),
            BrushKind::Paint => (Tool::Paint(self.material), 0.5, share.max(0.2)),
            // The cursor then points at the hole's far wall, which would be cut in turn for as long as it is held.
            BrushKind::Hole if !is_new => return Ok(()),
            BrushKind::Hole => (Tool::Hole, 1.0, 1.0),
        };
        let mut edit = Edit::new(tool, aim.xz().into(), self.radius);
        (edit.hardness, edit.strength) = (hardness, strength);
        landscape.edit(&edit)?;
        self.last_number += 1;
        self.edits.push(self.last_number);
        Ok(())
    }

    /// Takes back the last drag.
    pub fn undo(&mut self, landscape: &mut Landscape) -> Result<()> {
        self.held = None;
        let count = self.drags.pop().map_or(0, |before| landscape.terrain.edits().len() - before);
        self.edits.truncate(self.edits.len().saturating_sub(count));
        landscape.undo(count).map(drop)
    }

    /// The brush's edge on the ground, in picture coordinates from 0 to 1 with Y down.
    pub fn outline(&self, terrain: &Terrain, camera: &Camera, clip_from_world: Mat4) -> Vec<Vec2> {
        let Some(aim) = self.aim else { return Vec::new() };
        let on_screen = |nth: u32| {
            let at = aim.xz()
                + self.radius * DVec2::from_angle(f64::from(nth) * std::f64::consts::TAU / f64::from(OUTLINE_POINTS));
            let y = terrain.ground(at.x, at.y).value.map_or(aim.y, |ground| ground.height);
            let is_perspective = !matches!(camera.lens, Lens::Orthographic(_));
            let distance = at.distance(DVec3::from(camera.position).xz()) * f64::from(u8::from(is_perspective));
            let clip = clip_from_world * DVec3::new(at.x, y - terrain.drop_at(distance), at.y).as_vec3().extend(1.0);
            (clip.w > 0.0).then(|| Vec2::new(clip.x, -clip.y) / clip.w * 0.5 + 0.5)
        };
        (0..=OUTLINE_POINTS).filter_map(on_screen).collect()
    }
}

#[cfg(test)]
mod tests {
    use hiz_terrain::{Heightmap, Threaded};

    use super::*;

    #[test]
    fn a_drag_edits_under_the_cursor_and_is_undone_as_a_whole() {
        let plain = Heightmap::from_metres(201, 201, [1.0; 2], &[10.0; 201 * 201]).unwrap();
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(plain)).unwrap());
        let height = |landscape: &mut Landscape| landscape.terrain.wait_for_ground(150.0, 100.0).unwrap().unwrap();
        assert_eq!(height(&mut landscape), 10.0);
        let (mut brush, mut camera) = (Brush::new(&landscape.terrain), Camera::new([100.0, 90.0, 100.0], 0.0, -90.0));
        camera.lens = Lens::Orthographic(100.0);
        brush.next_kind();
        let mut after_drags = Vec::new();
        for _ in 0..2 {
            for is_down in [true, true, true, false] {
                brush.aim(&landscape.terrain, &camera, DVec2::new(150.0, 50.0), [200, 100]);
                brush.work(&mut landscape, is_down, 0.1).unwrap();
            }
            after_drags.push(height(&mut landscape));
        }
        assert!((after_drags[1] - 10.0 - 0.6 * RATE * 16.0).abs() < 0.01, "{after_drags:?}");
        brush.undo(&mut landscape).unwrap();
        assert_eq!(height(&mut landscape), after_drags[0]);
        (0..2).for_each(|_| brush.undo(&mut landscape).unwrap());
        assert_eq!((height(&mut landscape), brush.revision()), (10.0, None));
    }
}
