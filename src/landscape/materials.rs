//! Where the materials lie: the analysis that rules need, and the query.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use glam::{DVec2, Vec3Swizzles};

use super::Landscape;
use crate::error::Result;
use crate::surface::analysis::TerrainAnalysis;
use crate::surface::material::Material;
use crate::surface::placement::Placement;
use crate::surface::water_map::WaterMap;
use crate::terrain::job::{Job, pause};
use crate::terrain::layout::Relief;
use crate::terrain::patch::{Patch, TileWindow};
use crate::terrain::query::Answer;

/// Updates without an edit before the roots are analysed again, so that a brush stroke costs one analysis.
const CALM_ROUNDS: u64 = 12;

impl Landscape {
    /// The material with the greatest share at X, Z, by rules, splat maps, paint and roads. `None` where there is no
    /// [ground](crate::Terrain::ground). The picture frays the edges between materials by a metre or two.
    pub fn material(&self, x: f64, z: f64) -> Answer<Option<Material>> {
        self.is_asked.store(true, Ordering::Relaxed);
        let (terrain, layout) = (&self.terrain, self.terrain.layout());
        let Some(sample) = terrain.sample_at(x, z) else { return Answer { value: None, is_exact: true } };
        let Answer { value: tile, is_exact } = terrain.finest(sample.as_uvec2());
        let value = tile.zip(self.placement.as_ref()).and_then(|(tile, placement)| {
            let facet = Some(tile.facet(sample, layout.last_sample())).filter(|facet| facet.is_ground)?;
            let gradient = facet.rise * layout.height_step / DVec2::from(layout.spacing);
            let altitude = layout.height_offset + layout.height_step * facet.steps;
            let point = terrain.map_from_host([x, 0.0, z]).xz();
            let roads = terrain.edits().roads().filter(|road| road.near([point; 2], 0.0).outside(point) < 0.0);
            if let Some(road) = roads.last() {
                return Some(Material::ALL[road.plan.material]);
            }
            let weights = placement.weights(point, altitude as f32, gradient.as_vec2(), tile.paint_at(sample));
            Material::ALL.into_iter().max_by(|&a, &b| weights[a as usize].total_cmp(&weights[b as usize]))
        });
        Answer { value, is_exact: is_exact && !self.is_analysing() }
    }

    /// [`Landscape::material`], once full detail has arrived. For tools, not for frames.
    pub fn wait_for_material(&mut self, x: f64, z: f64) -> Result<Answer<Option<Material>>> {
        self.wait_for_analysis()?;
        self.terrain.wait_until_exact(|terrain| terrain.heightfield(x, z))?;
        Ok(self.material(x, z))
    }

    pub(super) fn wait_for_analysis(&mut self) -> Result<()> {
        while self.is_analysing() {
            self.placement();
            self.terrain.update()?;
            pause();
        }
        Ok(())
    }

    /// The look as fitted to the terrain. The first call starts an analysis of the roots; `None` until that ends.
    pub(crate) fn placement(&mut self) -> Option<Arc<Placement>> {
        let now @ (id, layout, changes) = (self.terrain.id, self.terrain.unedited_layout(), self.terrain.log.end());
        if self.analysed.take_if(|(analysed, ..)| *analysed != id).is_some() {
            (self.placement, self.analysing, self.edited_in) = (None, None, None);
        }
        if let Some((layout, analysis)) = Job::take_finished(&mut self.analysing) {
            self.placement = Some(Arc::new(
                match self
                    .placement
                    .as_ref()
                    .filter(|old| old.layout == layout && Arc::ptr_eq(&old.analysis.water, &analysis.water))
                {
                    Some(old) => old.after_edits(analysis),
                    None => Placement::new(self.look.clone(), layout, Arc::new(analysis)),
                },
            ));
        }
        let is_calm = self.edited_in.is_none_or(|round| self.terrain.round >= round + CALM_ROUNDS);
        let window = TileWindow::of_roots(&layout);
        if self.analysing.is_none()
            && self.analysed != Some(now)
            && (is_calm || self.placement.is_none())
            && let Some(roots) = window.want(&mut self.terrain)
        {
            self.analysed = Some(now);
            // Rules are fitted to the ground as it was, so that no edit moves the tree line. So is the water, which
            // would otherwise depend on whether an edit came before the first frame.
            let (layout, unedited) = (layout.before_saved_edits(), self.terrain.unedited_roots());
            let plan = self.look.water_plan(&layout);
            let old = self.placement.as_ref().filter(|old| old.layout == layout && old.analysis.water.plan == plan);
            let water = old.map(|old| old.analysis.water.clone());
            self.analysing = Some(Job::start(move || {
                let (roots, relief) = (Patch::new(&layout, window, &roots), Relief::of(&layout, &unedited));
                let water = water
                    .unwrap_or_else(|| WaterMap::new(plan, &layout, &Patch::new(&layout, window, &unedited)).into());
                let analysis = TerrainAnalysis::new(&layout, &roots, &relief, water);
                (layout, TerrainAnalysis { changes, ..analysis })
            }));
        }
        self.placement.clone()
    }

    /// Whether [`Landscape::placement`] is about to change.
    pub(crate) fn is_analysing(&self) -> bool {
        let terrain = &self.terrain;
        self.analysing.is_some() || self.analysed != Some((terrain.id, terrain.unedited_layout(), terrain.log.end()))
    }
}
