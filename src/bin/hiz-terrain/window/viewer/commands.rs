//! What the keys and the buttons do to the view.

use hiz_terrain::{Cull, DebugView, Lod, Result};

use super::Viewer;
use crate::args::{MODES, PLANT_STAGES, in_mode};
use crate::window::controls::Command;
use crate::window::graphics::Graphics;

impl Viewer {
    pub fn apply_command(&mut self, command: Command, graphics: &mut Graphics) -> Result<()> {
        let cull = graphics.renderer.resolve(&self.settings)?;
        let has_chunks = self.view.stats().chunks.after_search > 0;
        let (camera, settings, pilot) = (self.camera(), &mut self.settings, &mut self.session.pilot);
        match command {
            Command::NextCullMode => {
                let next = MODES.into_iter().cycle().skip_while(|&mode| mode != cull).nth(1).unwrap_or(Cull::Cpu);
                return self.apply_command(Command::CullMode(next), graphics);
            }
            Command::CullMode(next) => {
                let works = graphics.renderer.resolve(&in_mode(*settings, next));
                settings.select = self.select;
                *settings = in_mode(*settings, works.clone().unwrap_or(Cull::Cpu));
                settings.debug = match (settings.debug, settings.cull) {
                    (Some(DebugView::Pyramid(_) | DebugView::CpuBuffer), cull) => depth_view(cull),
                    (other, _) => other,
                };
                works.map(drop).unwrap_or_else(|reason| self.notify(reason.to_string()));
            }
            Command::NextLodRule => {
                settings.lod = if settings.lod == Lod::Distance { Lod::default() } else { Lod::Distance };
            }
            Command::NextDebugView => {
                settings.debug = match settings.debug {
                    None => Some(DebugView::Lod),
                    Some(DebugView::Lod) => Some(DebugView::Clusters),
                    Some(DebugView::Clusters) => Some(DebugView::Wireframe),
                    Some(DebugView::Wireframe) => Some(DebugView::Pages),
                    Some(DebugView::Pages) if has_chunks => Some(DebugView::CaveSearch),
                    Some(DebugView::CaveSearch) => Some(DebugView::CaveBoxes(0)),
                    Some(DebugView::Pages | DebugView::CaveBoxes(_)) => depth_view(cull),
                    Some(_) => None,
                };
            }
            Command::NextCaveSearch => self.caves.next_search(&mut settings.cave_culling),
            Command::CaveOcclusion => settings.cave_culling.occlusion ^= true,
            Command::PyramidLevel(step) if let Some(DebugView::CaveBoxes(level)) = &mut settings.debug => {
                *level = level.saturating_add_signed(step).min(4);
            }
            Command::PyramidLevel(step) => {
                let top = graphics.size().into_iter().max().unwrap_or(1).next_power_of_two().ilog2().saturating_sub(3);
                let level = if let Some(DebugView::Pyramid(level)) = settings.debug {
                    level.saturating_add_signed(step)
                } else {
                    0
                };
                settings.debug =
                    if cull == Cull::Gpu { Some(DebugView::Pyramid(level.min(top))) } else { depth_view(cull) };
            }
            Command::Jump(spot) => match self.session.world.camera_at(spot) {
                Ok(camera) => pilot.jump(camera, spot, &self.session.world.landscape.terrain),
                Err(reason) => self.notify(reason.to_string()),
            },
            Command::NextPlantStage => {
                settings.plant_cull =
                    PLANT_STAGES.into_iter().find(|&stage| stage > settings.plant_cull).unwrap_or(PLANT_STAGES[0]);
            }
            Command::OutlineHidden => settings.outline_hidden_plants = !settings.outline_hidden_plants,
            Command::Tour => pilot.is_touring = !pilot.is_touring,
            Command::Freeze => settings.cull_from = settings.cull_from.xor(Some(camera)),
            Command::Ghost => pilot.is_ghost = !pilot.is_ghost,
            Command::NextBrush => self.session.brush.next_kind(),
            Command::NextMaterial => self.session.brush.next_material(),
            Command::ResizeBrush(factor) => self.session.brush.resize(factor, &self.session.world.landscape.terrain),
            Command::Undo => {
                self.session.brush.undo(&mut self.session.world.landscape)?;
                self.session.world.place_models()?;
            }
            Command::FollowOverlay(index) => {
                let world = &mut self.session.world;
                let Some(path) = world.document.scene.overlays.get(index).map(|it| it.path.clone()) else {
                    return Ok(());
                };
                pilot.start_route(world.follow_track(&path)?);
                world.set_track(path);
            }
            Command::Hud => self.shows_interface ^= true,
            Command::LoseDevice => graphics.device.destroy(),
            Command::Keep(_) | Command::Choose(_) | Command::OpenRecent(_) | Command::Quit => {}
        }
        Ok(())
    }
}

/// The debug view of a mode's coarse depth, if it has one.
fn depth_view(cull: Cull) -> Option<DebugView> {
    match cull {
        Cull::Gpu => Some(DebugView::Pyramid(0)),
        Cull::Cpu => Some(DebugView::CpuBuffer),
        _ => None,
    }
}
