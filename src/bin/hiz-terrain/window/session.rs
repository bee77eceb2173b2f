//! A terrain, the camera that moves over it and the brush that edits it.

use hiz_terrain::{Result, Scene};

use super::brush::Brush;
use super::pilot::Pilot;
use crate::flight::demo;
use crate::flight::route::Key;
use crate::world::World;

pub struct Session {
    pub world: World,
    pub(super) pilot: Pilot,
    /// The demo's tour may set the time of day, since the user has not.
    pub(super) awaits_evening: bool,
    /// It is the terrain on show, read again, so the view carries on.
    pub continues: bool,
    pub brush: Brush,
}

impl Session {
    /// Applies a world's scene. It starts at the scene's camera, unless there is none or `flies` is set.
    pub fn new(mut world: World, flies: bool) -> Result<Self> {
        world.damage.tolerate();
        world.apply()?;
        let scene = &world.document.scene;
        let has_demo_tour = world.is_plain_demo() && !world.has_own_flight() && scene.layers.is_none_or(|it| it.caves);
        let awaits_evening = has_demo_tour && scene.time.is_none();
        let route = if has_demo_tour { demo::tour() } else { world.route()? };
        // Wait for the roots, so that the first picture has ground in it.
        world.landscape.terrain.wait_until_exact(|terrain| terrain.ground(0.0, 0.0))?;
        let mut pilot = Pilot::new(route, &world.landscape.terrain);
        if let Some(spot) = world.start()?.filter(|_| !flies) {
            let camera = world.camera_at(spot)?;
            pilot.jump(world.framed(camera), spot, &world.landscape.terrain);
        }
        Ok(Self { pilot, awaits_evening, continues: false, brush: Brush::new(&world.landscape.terrain), world })
    }

    /// The scene with the camera where it is now.
    pub fn scene(&self) -> Scene {
        let mut scene = self.world.document.scene.clone();
        self.world.assets.restore(&mut scene);
        (scene.camera, scene.look_at) = (Some(Key::new(0.0, &self.pilot.camera).as_flag()), None);
        scene
    }
}
