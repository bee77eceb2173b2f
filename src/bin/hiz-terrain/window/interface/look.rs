//! The panel for the ground, its plants and water, and the lens.

use egui::Ui;
use hiz_terrain::{LookPreset, Rivers};

use super::widgets::{capitalised, choice, heading, note, number, slider, switch};
use crate::window::viewer::Viewer;
use crate::world::USUAL_FOV;

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    use LookPreset::*;
    let world = &mut viewer.session.world;
    let (has_plants, water, layout) =
        (world.has_natural_plants(), world.water_level(), *world.landscape.terrain.layout());
    let ([low, high], scene) = (layout.height_range.map(|steps| layout.metres(steps)), &mut world.document.scene);
    let presets =
        [Alpine, Temperate, Desert, Steppe, Tropical, Polar, Relief].map(|it| (capitalised(it.name()), Some(it)));
    scene.preset =
        choice(ui, scene.preset, [("Automatic".into(), None)].into_iter().chain(presets)).unwrap_or(scene.preset);
    if scene.preset.is_none() {
        note(ui, format!("This terrain gets the {} look.", world.landscape.look().preset.name()));
    }
    if let Some(grow) = switch(ui, "Trees and grass", has_plants) {
        let own = scene.plants.iter().flatten().filter(|plants| plants.is_own()).cloned();
        scene.plants = Some(if grow { "natural" } else { "none" }.parse().into_iter().chain(own).collect());
    }
    if let Some(is_on) = switch(ui, "Contour lines", scene.contours.is_some()) {
        scene.contours = is_on.then(|| 10_f64.powf(((high - low).max(0.1) / 20.0).log10().round()));
    }
    if let Some(metres) = scene.contours {
        scene.contours =
            Some(number(ui, "Metres between lines", metres, 0.5..=500.0).unwrap_or(metres).clamp(1e-3, 1e6));
    }

    heading(ui, "Water");
    let has_rivers = if scene.look.rivers == Rivers::Own { world.is_demo } else { scene.look.rivers != Rivers::None };
    if let Some(is_on) = switch(ui, "Rivers", has_rivers) {
        let other = if is_on { Rivers::Traced } else { Rivers::None };
        scene.look.rivers = if is_on == world.is_demo { Rivers::Own } else { other };
    }
    if let Some(is_on) = switch(ui, "Flood", scene.look.water_level.is_some()) {
        scene.look.water_level = is_on.then(|| (water.unwrap_or(low).max(low) + (high - low) / 10.0).round());
    }
    if let Some(level) = scene.look.water_level {
        scene.look.water_level = Some(number(ui, "Water level, m", level, low..=high).unwrap_or(level));
    }

    heading(ui, "Lens");
    let fov = scene.fov.unwrap_or(USUAL_FOV);
    if let Some(degrees) = slider(ui, "Field of view", &format!("{fov:.0}°"), fov, 5.0..=120.0) {
        (scene.fov, scene.ortho, world.pinhole) = (Some(degrees.round()), None, None);
    }
}
