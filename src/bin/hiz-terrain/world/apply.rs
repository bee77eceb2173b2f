//! Puts a scene on its terrain: the look, the water, the models and the edits, and the settings to draw them with.

use hiz_terrain::{
    Antialias, Camera, Error, Lens, Lod, LookPreset, PlantKind, PlantOptions, Pose, Result, Rivers, Settings,
};

use super::{Assets, World};
use crate::flight::spot::{Height, Position};
use crate::platform::tell;

const DESERT_CLOUDS: f64 = 0.1;
pub const USUAL_FOV: f64 = 60.0;
/// A model that is more metres than this under the ground is likely a mistake.
const DEEPEST_FOUNDATION: f64 = 10.0;

impl World {
    /// Applies the whole scene. Call it once, before all else that needs the scene.
    pub fn apply(&mut self) -> Result<()> {
        let scene = self.document.scene.clone();
        scene.moment.map(|moment| moment.sun(self.frame)).transpose()?;
        if let Some(caves) = &mut self.landscape.caves {
            scene.blocks.iter().try_for_each(|model| model.add_to(caves))?;
        }
        self.landscape.terrain.set_curved(self.frame.centre().is_some() && !scene.flat_earth);
        self.frame.datum_warning().into_iter().for_each(|warning| self.warn(warning.into()));
        self.show_assets(true)?;
        if let Some(path) = &scene.edits {
            self.landscape.load_game(path)?;
        }
        self.place_models()?;
        self.target = self.parsed("look-at", &scene.look_at)?.map(|position| self.point_at(position)).transpose()?;
        Ok(())
    }

    /// Shows the assets of a scene that has changed. If that fails, the old ones are shown again.
    pub fn change_assets(&mut self, assets: Assets) -> Result<()> {
        let old = std::mem::replace(&mut self.assets, assets);
        let is_new_ground = !old.have_ground_of(&self.assets.scene);
        let show = |world: &mut Self| world.show_assets(is_new_ground).and_then(|()| world.place_models());
        show(self).inspect_err(|_| {
            self.assets = old;
            show(self).ok();
        })
    }

    fn show_assets(&mut self, is_new_ground: bool) -> Result<()> {
        Vec::from_iter(self.assets.warnings().map(String::from)).into_iter().for_each(|warning| self.warn(warning));
        let (Assets { scene, look, overlays, plants, .. }, landscape) = (&self.assets, &mut self.landscape);
        landscape.overlays.clone_from(overlays);
        if !is_new_ground {
            return Ok(());
        }
        landscape.set_look(look.clone())?;
        let notes = landscape.fit_look(self.frame, scene.preset)?;
        for note in notes.into_iter().filter(|_| !self.is_demo) {
            if !self.look_notes.contains(&note) {
                tell(format_args!("assumed: {note}"));
                self.look_notes.push(note);
            }
        }
        let natural = if self.has_natural_plants() { PlantKind::of(self.landscape.look().preset) } else { Vec::new() };
        self.landscape.set_plants([&natural[..], plants].concat())?;
        self.add_water()
    }

    /// Whether the look's own plants grow. Unless the scene says, they do where no photograph shows the real ground.
    pub fn has_natural_plants(&self) -> bool {
        let listed = self.assets.scene.plants.as_ref();
        listed.map_or(!self.assets.look.is_photograph(), |all| all.iter().any(PlantOptions::is_natural))
    }

    fn add_water(&mut self) -> Result<()> {
        let mut look = self.landscape.look().clone();
        for text in self.assets.scene.lakes.clone() {
            let (x, y, z) = self.on_map(self.parse("lake", &text)?)?;
            let [east, south] = self.landscape.terrain.layout().extent();
            let off_map = || {
                Error::Invalid(format!(
                    "a lake at X {x:.0}, Z {z:.0} is off the map, which is {east:.0} by {south:.0} m"
                ))
            };
            let level = match (y, self.ground_at(x, z)?.ok_or_else(off_map)?) {
                (Height::Absolute(level), _) => level,
                (Height::AboveGround(depth), ground) => ground + depth,
            };
            look.lakes.push([x, level, z]);
        }
        if look.lakes.is_empty() && look.rivers == Rivers::Own {
            return Ok(());
        }
        self.landscape.set_look(look)?;
        // Off the map there is no tile to wait for, only the analysis.
        self.landscape.wait_for_water_level(-1.0, -1.0)?;
        let warnings = self.landscape.water_warnings().value.to_vec();
        warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(())
    }

    /// Stands the scene's models on the ground as it is now.
    pub fn place_models(&mut self) -> Result<()> {
        self.instances.drain(..).try_for_each(|(id, _)| self.landscape.remove_instance(id))?;
        for options in self.assets.scene.models.clone() {
            let at: Position =
                options.at.parse().map_err(|cause| Error::file(&options.path, format!("at: {cause}")))?;
            let mut pose = Pose::new(self.point_at(at)?, options.yaw);
            pose.scale = [options.scale; 3];
            if let Some(depth) = self.depth_underground(pose.position)?.filter(|&depth| depth > DEEPEST_FOUNDATION) {
                self.warn(format!("a model is {depth:.1} m under the ground; a Y written +0 stands it on the ground"));
            }
            if let Some(model) = self.assets.model(&options.path) {
                self.instances.push((self.landscape.add_instance(model, &pose)?, pose.position));
            }
        }
        Ok(())
    }

    /// Gives the settings the scene's light, air and quality. The clock stays as it is.
    pub fn configure(&self, settings: &mut Settings) {
        let (usual, scene) = (Settings::default(), &self.document.scene);
        let clouds = match self.landscape.look().preset {
            LookPreset::Relief => 0.0,
            LookPreset::Desert => DESERT_CLOUDS,
            _ => usual.clouds,
        };
        settings.sun = scene.moment.and_then(|moment| moment.sun(self.frame).ok()).or(scene.time).unwrap_or(usual.sun);
        settings.contours = scene.contours;
        settings.haze = scene.haze.unwrap_or(usual.haze);
        settings.clouds = scene.clouds.unwrap_or(clouds);
        settings.set_quality(scene.quality.unwrap_or(usual.quality));
        settings.render_scale = scene.render_scale.unwrap_or(settings.render_scale);
        settings.antialias = scene.antialias.unwrap_or(Antialias::Temporal);
        settings.layers = scene.layers.unwrap_or_default();
        settings.adapts_exposure = true;
        if settings.lod != Lod::Distance {
            settings.lod = scene.pixel_error.map_or(usual.lod, Lod::Error);
        }
    }

    /// A camera with the scene's lens and view distance.
    pub fn fitted(&self, mut camera: Camera) -> Camera {
        let scene = &self.document.scene;
        let centred = scene.ortho.map_or(Lens::Perspective(scene.fov.unwrap_or(USUAL_FOV)), Lens::Orthographic);
        (camera.lens, camera.far) = (self.pinhole.unwrap_or(centred), scene.far);
        camera
    }
}
