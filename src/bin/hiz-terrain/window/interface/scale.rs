//! The panel that shows how the terrain was read and what was assumed, and reads it again with another scale.

use egui::Ui;
use hiz_terrain::{Encoding, ReadOptions};

use super::widgets::{button, capitalised, choice, heading, note, number, switch, table};
use crate::document::has_extension;
use crate::flags::with_flags;
use crate::window::viewer::Viewer;
use crate::world::World;

/// Reading options that are being changed, or that the terrain is being opened with.
pub(super) struct Draft {
    options: ReadOptions,
    is_opening: bool,
}

/// The height that was assumed for the greatest sample, if the file gave none.
fn assumed_top(world: &World) -> Option<f64> {
    let after = world.info.assumptions.iter().find_map(|note| note.split_once("are heights of 0 to "))?.1;
    after.split(' ').next()?.parse().ok()
}

fn facts(ui: &mut Ui, world: &World) {
    let layout = world.landscape.terrain.layout();
    let ([east, south], [low, high]) =
        (layout.extent().map(|it| it / 1000.0), layout.height_range.map(|it| layout.metres(it)));
    let rows = [
        ("terrain", Some(world.document.name())),
        ("format", Some(world.info.source.clone()).filter(|it| !it.is_empty())),
        ("samples", Some(format!("{} × {}", layout.width, layout.height))),
        ("size", Some(format!("{east:.2} × {south:.2} km"))),
        ("heights", Some(format!("{low:.0} to {high:.0} m"))),
        ("coordinates", world.info.crs.clone()),
    ];
    table(ui, rows.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?))));
    if !world.info.assumptions.is_empty() {
        heading(ui, "Assumed");
    }
    for assumption in &world.info.assumptions {
        // The rest of each names the flag that the controls below stand for.
        ui.label(capitalised(assumption.split(';').next().unwrap_or(assumption)) + ".");
    }
}

fn heights(ui: &mut Ui, options: &mut ReadOptions, world: &World) {
    if let Some([low, high]) = options.height_range.or(assumed_top(world).map(|top| [0.0, top])) {
        let black = number(ui, "Height of black, m", low, -1000.0..=5000.0);
        let white = number(ui, "Height of white, m", high, 0.0..=9000.0);
        options.height_range =
            black.or(white).map(|_| [black.unwrap_or(low), white.unwrap_or(high)]).or(options.height_range);
    } else if options.height_scale.is_some() || world.info.assumptions.iter().any(|note| note.contains("height_scale"))
    {
        let scale = number(ui, "Metres per unit of height", options.height_scale.unwrap_or(1.0), 0.001..=100.0);
        options.height_scale = scale.or(options.height_scale);
    }
    if world.info.source.contains("packed RGB") {
        let all = [
            ("As detected", None),
            ("Terrain-RGB", Some(Encoding::TerrainRgb)),
            ("Terrarium", Some(Encoding::Terrarium)),
        ];
        options.encoding = choice(ui, options.encoding, all).unwrap_or(options.encoding);
    }
}

pub(super) fn show(ui: &mut Ui, draft: &mut Option<Draft>, world: &World) {
    facts(ui, world);
    heading(ui, "Change");
    let scene = &world.document.scene;
    let before = draft.as_ref().map_or(&scene.options, |draft| &draft.options).clone();
    let (mut options, is_file) = (before.clone(), !scene.inputs.is_empty());
    let is_source = is_file && !scene.inputs.iter().any(|path| has_extension(path, &["hzt"]));
    if is_file {
        let [x, z] = options.spacing.unwrap_or(world.landscape.terrain.layout().spacing);
        options.spacing =
            number(ui, "Metres between samples", x, 0.1..=1000.0).map(|it| [it, it * (z / x)]).or(options.spacing);
    }
    if is_source {
        heights(ui, &mut options, world);
    }
    let factor = number(ui, "Exaggerate heights", options.exaggerate.unwrap_or(1.0), 0.25..=8.0);
    options.exaggerate = factor.or(options.exaggerate).filter(|&factor| factor != 1.0);
    if is_source {
        options.flip_rows = switch(ui, "South row first", options.flip_rows).unwrap_or(options.flip_rows);
        options.despike = switch(ui, "Remove lone spikes", options.despike).unwrap_or(options.despike);
    }
    if options != world.document.as_opened.options && scene.place.is_none() && button(ui, "As the file says") {
        options = world.document.as_opened.options.clone();
    }
    if options != before {
        *draft = Some(Draft { options, is_opening: false });
    }
    if !world.warnings.is_empty() {
        heading(ui, "Warnings");
    }
    world.warnings.iter().for_each(|warning| note(ui, with_flags(warning)));
}

/// Opens the terrain with a draft once its slider is let go, and forgets the draft when that has ended.
pub(super) fn commit(ui: &Ui, draft: &mut Option<Draft>, viewer: &mut Viewer) {
    match draft {
        Some(Draft { options, is_opening: is_opening @ false }) if !ui.input(|input| input.pointer.any_down()) => {
            viewer.reopen(options.clone());
            *is_opening = true;
        }
        Some(Draft { is_opening: true, .. }) if !viewer.opener.is_opening() => *draft = None,
        _ => {}
    }
}
