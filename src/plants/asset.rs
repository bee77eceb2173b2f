//! [`PlantModel`]: a shared handle to a built-in or glTF model, whose meshes and impostor are built on first use.

use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use os_display::Quotable;

use super::model::{Impostor, MeshSet, Species};
use crate::error::{Error, Result};

/// The height in metres above which a model is probably in the wrong unit, and gets a warning.
const TALLEST: f32 = 120.0;

const NAMES: [&str; Species::ALL.len()] = [
    "spruce",
    "pine",
    "larch",
    "beech",
    "bush",
    "boulder",
    "stone",
    "grass",
    "flowers",
    "juniper",
    "sagebrush",
    "dry-grass",
    "sandstone",
    "red-stone",
    "fig",
    "palm",
];

/// A model's meshes and impostor. Each is made once, by the first job that needs it.
///
/// Making them must not use rayon. A thread that waits for its parallel work runs other jobs meanwhile, and one that
/// needed the same part would wait for that thread for ever.
#[derive(Default)]
struct Parts {
    model: OnceLock<Arc<MeshSet>>,
    impostor: OnceLock<Arc<Impostor>>,
}

/// The shape of a plant: one from a glTF file, or one that is built in. Clones share it.
///
/// The built-in ones parse from `spruce`, `pine`, `larch`, `beech`, `bush`, `boulder`, `stone`, `grass`, `flowers`,
/// `juniper`, `sagebrush`, `dry-grass`, `sandstone`, `red-stone`, `fig` and `palm`.
#[derive(Clone)]
pub struct PlantModel {
    /// The species to generate, unless `parts` already holds a model.
    species: Species,
    parts: Arc<Parts>,
}

impl PlantModel {
    /// Reads a `.gltf` or `.glb` file, in metres with Y up and the ground at 0. Its impostor is baked on the job queue.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_in_units(path.as_ref(), 1.0)
    }

    pub(crate) fn open_in_units(path: &Path, metres_per_unit: f64) -> Result<Self> {
        let model = MeshSet::open(path, metres_per_unit as f32)?;
        let height = model.high;
        if height > TALLEST {
            log::warn!(
                "{}: the plant is {height:.0} m tall; if it is in centimetres, give it a scale of 0.01",
                path.maybe_quote()
            );
        }
        let model = Arc::new(model).into();
        Ok(Self { species: Species::Bush, parts: Arc::new(Parts { model, ..Parts::default() }) })
    }

    pub(crate) fn built_in(species: Species) -> Self {
        static GROWN: OnceLock<[Arc<Parts>; Species::ALL.len()]> = OnceLock::new();
        Self { species, parts: GROWN.get_or_init(Default::default)[species as usize].clone() }
    }
}

impl FromStr for PlantModel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let index = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name.trim()));
        index
            .map(|index| Self::built_in(Species::ALL[index]))
            .ok_or_else(|| Error::Invalid(format!("{name:?} is not a built-in plant; they are {}", NAMES.join(", "))))
    }
}

impl PlantModel {
    pub(super) fn meshes(&self) -> Arc<MeshSet> {
        self.parts.model.get_or_init(|| Arc::new(MeshSet::generate(self.species))).clone()
    }

    pub(super) fn impostor(&self) -> Arc<Impostor> {
        self.parts.impostor.get_or_init(|| Arc::new(self.meshes().bake_impostor())).clone()
    }
}

impl PartialEq for PlantModel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.parts, &other.parts)
    }
}

opaque_debug!(PlantModel);

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use super::*;

    #[test]
    fn a_thread_that_makes_a_models_parts_takes_no_other_job_meanwhile() {
        thread_local!(static IS_MAKING: Cell<bool> = const { Cell::new(false) });
        static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let make = || {
            IS_MAKING.set(true);
            (0..12).for_each(|_| _ = PlantModel { species: Species::Bush, parts: Arc::default() }.impostor());
            IS_MAKING.set(false);
        };
        std::thread::scope(|scope| {
            let maker = scope.spawn(|| pool.install(make));
            while !maker.is_finished() {
                pool.spawn(|| _ = WAS_INTERRUPTED.fetch_or(IS_MAKING.get(), Relaxed));
                std::thread::sleep(std::time::Duration::from_micros(100));
            }
        });
        assert!(!WAS_INTERRUPTED.load(Relaxed));
    }
}
