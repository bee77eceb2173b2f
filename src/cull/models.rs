//! Culls the instances of models by their boxes: against the frustum, and then against the software depth buffer.

use std::sync::Arc;

use super::culler::{Culler, Stages};
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::models::table::{Instance, MODEL_LEVELS, ModelTable};

#[derive(Debug, Default)]
pub(crate) struct ModelCuller {
    /// The table to cull, until that has been done.
    pub table: Option<Arc<ModelTable>>,
    /// Whether the ground is drawn. If not, it hides nothing.
    pub has_ground: bool,
    /// The index and the box of each instance in the frustum, in the order of their draws.
    candidates: Vec<(u32, Aabb)>,
    /// The instances that are left, in the order of their draws, and how many each draw has.
    pub list: Vec<Instance>,
    pub counts: Vec<u32>,
}

impl ModelCuller {
    /// Runs the frustum test, and returns whether it has left anything for an occlusion test.
    pub fn begin(&mut self, frustum: &Frustum, stages: Stages) -> bool {
        self.candidates.clear();
        let Some(table) = &self.table else { return false };
        for section in &table.sections {
            let boxes = section.range().map(|index| (index as u32, table.instances[index].aabb(&section.model)));
            self.candidates.extend(boxes.filter(|(_, aabb)| stages == Stages::None || frustum.touches(aabb)));
        }
        self.candidates.sort_unstable_by_key(|&(index, _)| (table.draws[index as usize], index));
        self.has_ground && !self.candidates.is_empty()
    }

    /// Lists the candidates that the depth buffer of `culler` does not hide.
    pub fn finish(&mut self, culler: &Culler) {
        self.list.clear();
        self.counts.clear();
        let Some(table) = self.table.take() else { return };
        self.counts.resize(table.sections.len() * MODEL_LEVELS, 0);
        for &(index, _) in self.candidates.iter().filter(|(_, aabb)| !(self.has_ground && culler.hides(aabb))) {
            self.list.push(table.instances[index as usize]);
            self.counts[table.draws[index as usize] as usize] += 1;
        }
    }
}
