//! What a scene's files hold, once they have been read. Reading needs no world, so it can run on another thread.

use std::path::PathBuf;

use hiz_terrain::{Error, Look, LookOptions, MapFrame, Model, Overlay, PlantKind, Result, Rivers, Scene};

#[derive(Clone, Default)]
pub struct Assets {
    /// The scene that they were read for.
    pub scene: Scene,
    /// The look before it is fitted to its place.
    pub look: Look,
    pub overlays: Vec<Overlay>,
    /// The user's own kinds.
    pub plants: Vec<PlantKind>,
    /// Each file once, however often it is placed.
    pub models: Vec<(PathBuf, Model)>,
}

/// The opacity of a look's drape, if it has only one and nothing is painted under that.
fn only_opacity(look: &mut LookOptions) -> Option<&mut f32> {
    if let ([drape], None) = (&mut look.drapes[..], &look.land_cover) { Some(&mut drape.opacity) } else { None }
}

/// A look without what can change while its images stay.
fn images_of(look: &LookOptions) -> LookOptions {
    let mut look = look.clone();
    (look.water_level, look.rivers) = (None, Rivers::Own);
    only_opacity(&mut look).into_iter().for_each(|opacity| *opacity = 1.0);
    look
}

impl Assets {
    /// Whether they give the ground and the plants of this scene.
    pub fn have_ground_of(&self, scene: &Scene) -> bool {
        let own = &self.scene;
        (&own.look, own.preset, &own.plants, &own.lakes) == (&scene.look, scene.preset, &scene.plants, &scene.lakes)
    }

    pub fn are_for(&self, scene: &Scene) -> bool {
        self.have_ground_of(scene) && self.scene.overlays == scene.overlays && self.scene.models == scene.models
    }

    /// Takes back all changes to a scene that would need other assets.
    pub fn restore(&self, scene: &mut Scene) {
        let Scene { look, preset, plants, lakes, overlays, models, .. } = self.scene.clone();
        (scene.look, scene.preset, scene.plants, scene.lakes) = (look, preset, plants, lakes);
        (scene.overlays, scene.models) = (overlays, models);
    }

    /// The assets of another scene. Only what they lack is read. `progress` follows the tiling of a large drape.
    pub fn changed_for(&self, scene: &Scene, frame: MapFrame, progress: impl Fn(f64) + Sync) -> Result<Self> {
        let mut new = Self { scene: scene.clone(), overlays: Vec::new(), models: Vec::new(), ..self.clone() };
        if images_of(&scene.look) != images_of(&self.scene.look) {
            new.look = scene.look.open_with_progress(frame, progress)?;
        }
        (new.look.water_level, new.look.rivers) = (scene.look.water_level, scene.look.rivers);
        if let Some((drape, opacity)) = new.look.drape.as_mut().zip(only_opacity(&mut new.scene.look)) {
            drape.opacity = *opacity;
        }
        if scene.plants != self.scene.plants {
            let own = scene.plants.iter().flatten().filter(|plants| plants.is_own());
            new.plants = own.map(|plants| plants.open(frame)).collect::<Result<Vec<_>>>()?.concat();
        }
        if scene.overlays.len() > Overlay::MAX {
            return Err(Error::Invalid(format!(
                "{} overlays is past the limit of {}",
                scene.overlays.len(),
                Overlay::MAX
            )));
        }
        for options in &scene.overlays {
            let known = self.scene.overlays.iter().position(|it| it.path == options.path && it.label == options.label);
            let mut overlay = known.map_or_else(|| options.open(frame), |index| Ok(self.overlays[index].clone()))?;
            let (color, width) = Overlay::USUAL_STYLE;
            (overlay.color, overlay.width) = (options.color.unwrap_or(color), options.width.unwrap_or(width));
            new.overlays.push(overlay);
        }
        for path in scene.models.iter().map(|model| &model.path) {
            if new.model(path).is_none() {
                new.models.push((path.clone(), self.model(path).cloned().map_or_else(|| Model::open(path), Ok)?));
            }
        }
        Ok(new)
    }

    pub fn model(&self, path: &PathBuf) -> Option<&Model> {
        self.models.iter().find_map(|(own, model)| (own == path).then_some(model))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.look.warnings().chain(self.overlays.iter().flat_map(Overlay::warnings))
    }
}
