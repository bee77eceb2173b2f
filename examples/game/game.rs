//! The game's world and rules. It knows nothing of windows or of the GPU.

use std::path::PathBuf;
use std::sync::Arc;

use hiz_terrain::{
    Antialias, Block, Camera, Caves, Class, Demo, Edit, Hit, InstanceId, Landscape, Layers, Material, Model, PlantKind,
    Pose, Road, Settings, Terrain, Threaded, Tool,
};
use rapier3d::control::{CharacterAutostep, CharacterLength, KinematicCharacterController};
use rapier3d::prelude::{self as rapier, Capsule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Rotation, Vector};

use crate::Result;
use crate::physics::{REACH, colliders_round, vector};

/// Physics runs in `f32`, so the origin lies halfway along the road.
const ORIGIN: [f64; 3] = [8000.0, 0.0, 8500.0];
/// The points of the road at which the player can start: in the valley, and below the caves. They count from its ends.
const STARTS: [usize; 2] = [10, 6];
/// In metres: from the middle of the body to the feet and to the eye, and how far the hands reach.
pub const TO_FEET: f64 = 0.9;
const TO_EYE: f64 = 0.75;
const ARM: f64 = 8.0;
const GRAVITY: f32 = 9.81;

/// What the player does in one step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Jump,
    /// Fells, digs or sculpts what is in the middle of the picture.
    Dig,
    /// Lays a path from the feet to there.
    Pave,
    DropCrate,
    /// Goes to the other end of the road.
    Travel,
    Save,
    Load,
}

/// The world as it is before any game: a server and its players all begin with this.
pub fn new_landscape() -> Result<Landscape> {
    let demo = Arc::new(Demo::new()?);
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(demo.clone()))?);
    landscape.caves.insert(Caves::new(demo)).add_demo()?;
    landscape.set_plants(PlantKind::natural())?;
    landscape.add_road(&Road::demo())?;
    Ok(landscape)
}

pub struct Game {
    pub landscape: Landscape,
    pub settings: Settings,
    pub saved_game: PathBuf,
    /// The points of the road.
    pub road: Vec<[f64; 3]>,
    /// The middle of the player's body, and the yaw and pitch of the head.
    pub body: Vector,
    pub heading: [f64; 2],
    rising: f32,
    start: usize,
    physics: PhysicsWorld,
    /// The landscape's colliders, and the point that they are round. That is `None` if they are out of date.
    ground: Vec<rapier::ColliderHandle>,
    middle: Option<Vector>,
    rotor: (InstanceId, Pose),
    /// It marks what the player aims at.
    cursor: InstanceId,
    crate_model: Model,
    crates: Vec<(InstanceId, rapier::RigidBodyHandle)>,
}

impl Game {
    pub fn new(saved_game: PathBuf) -> Result<Self> {
        let mut landscape = new_landscape()?;
        landscape.terrain.set_origin(ORIGIN)?;
        let road: Vec<_> =
            Road::demo().points.iter().map(|point| [0, 1, 2].map(|axis| point[axis] - ORIGIN[axis])).collect();

        let [x, _, z] = road[STARTS[0] + 5];
        let y = landscape.terrain.wait_for_ground(x, z - 45.0)?.ok_or("the turbine is off the map")?;
        landscape
            .add_instance(&Model::from_bytes(include_bytes!("tower.gltf"))?, &Pose::new([x, y, z - 45.0], 270.0))?;
        let hub = Pose::new([x - 4.5, y + 80.0, z - 45.0], 270.0);
        let rotor = landscape.add_instance(&Model::from_bytes(include_bytes!("rotor.gltf"))?, &hub)?;
        let crate_model = Model::from_bytes(include_bytes!("../../data/crate.gltf"))?;

        let mut settings = Settings::default();
        (settings.antialias, settings.adapts_exposure) = (Antialias::Temporal, true);
        let mut game = Self {
            cursor: landscape.add_instance(&crate_model, &Pose::new([0.0; 3], 0.0))?,
            landscape,
            settings,
            saved_game,
            road,
            body: Vector::ZERO,
            heading: [0.0; 2],
            rising: 0.0,
            start: 1,
            physics: PhysicsWorld::new(),
            ground: Vec::new(),
            middle: None,
            rotor: (rotor, hub),
            crate_model,
            crates: Vec::new(),
        };
        game.act(Action::Travel)?;
        Ok(game)
    }

    pub fn position(&self) -> [f64; 3] {
        self.body.to_array().map(f64::from)
    }

    pub fn camera(&self) -> Camera {
        let [x, y, z] = self.position();
        Camera::new([x, y + TO_EYE, z], self.heading[0], self.heading[1])
    }

    /// What is in the middle of the picture, within reach.
    pub fn aim(&self) -> Option<Hit> {
        let ([from, along], mut layers) = (self.camera().ray([0.5, 0.5], [1, 1]), Layers::default());
        (layers.models, layers.water) = (false, false);
        self.landscape.cast_ray(from, along, ARM, layers).value
    }

    /// Whether the player is near the edge of the colliders, or the world has changed under them.
    pub fn needs_colliders(&self) -> bool {
        self.middle.is_none_or(|middle| f64::from(middle.distance(self.body)) > REACH / 3.0)
    }

    /// Advances by some seconds. `walk` is metres a second, to the right and ahead.
    pub fn step(&mut self, seconds: f32, walk: [f32; 2]) -> Result {
        self.landscape.update()?;
        if self.needs_colliders() {
            let round = colliders_round(&self.landscape, self.position());
            if let Some(colliders) = round.value.filter(|_| round.is_exact) {
                self.ground.drain(..).for_each(|old| _ = self.physics.remove_collider(old));
                self.ground.extend(colliders.into_iter().map(|collider| self.physics.insert_collider(collider, None)));
                self.middle = Some(self.body);
            }
        }
        // The world stands still until the ground under the player is there.
        if self.middle.is_some_and(|middle| f64::from(middle.distance(self.body)) < REACH - 2.0) {
            self.physics.integration_parameters.dt = seconds;
            self.physics.step();
            self.move_player(seconds, walk);
        }
        self.settings.seconds += f64::from(seconds);
        self.move_models()
    }

    fn move_player(&mut self, seconds: f32, [right, ahead]: [f32; 2]) {
        let step = CharacterAutostep {
            max_height: CharacterLength::Absolute(1.15),
            min_width: CharacterLength::Absolute(0.1),
            include_dynamic_bodies: true,
        };
        let controller =
            KinematicCharacterController { autostep: Some(step), max_slope_climb_angle: 0.9, ..Default::default() };
        self.rising -= GRAVITY * seconds;
        let velocity =
            Rotation::from_rotation_y(-self.heading[0].to_radians() as f32) * Vector::new(right, self.rising, -ahead);
        let (shape, at) = (Capsule::new_y(TO_FEET as f32 - 0.3, 0.3), rapier::Pose::from_translation(self.body));
        let moved =
            controller.move_shape(seconds, &self.physics.query_pipeline(), &shape, &at, velocity * seconds, drop);
        self.body += moved.translation;
        self.rising = if moved.grounded { self.rising.max(0.0) } else { self.rising };
    }

    fn move_models(&mut self) -> Result {
        let (rotor, mut pose) = self.rotor;
        let turned = Rotation::from_rotation_z((self.settings.seconds % std::f64::consts::TAU) as f32);
        pose.rotation = (Rotation::from_array(pose.rotation) * turned).to_array();
        self.landscape.move_instance(rotor, &pose)?;

        let mut cursor = Pose::new(self.aim().map_or([0.0; 3], |hit| hit.position), 0.0);
        cursor.scale = [0.06; 3];
        self.landscape.move_instance(self.cursor, &cursor)?;

        // A crate that has left the colliders would fall for ever.
        let is_lost = |&mut (_, body): &mut (_, rapier::RigidBodyHandle)| {
            f64::from(self.physics.bodies[body].translation().distance(self.body)) > 1.5 * REACH
        };
        for (instance, body) in self.crates.extract_if(.., is_lost).collect::<Vec<_>>() {
            self.physics.remove_body(body);
            self.landscape.remove_instance(instance)?;
        }
        for &(instance, body) in &self.crates {
            let mut pose = Pose::new(self.physics.bodies[body].translation().to_array().map(f64::from), 0.0);
            pose.rotation = self.physics.bodies[body].rotation().to_array();
            self.landscape.move_instance(instance, &pose)?;
        }
        Ok(())
    }

    pub fn act(&mut self, action: Action) -> Result {
        let (aim, [x, y, z], forward) = (self.aim(), self.position(), self.camera().axes()[2]);
        let landscape = &mut self.landscape;
        match (action, aim) {
            (Action::Jump, _) => {
                self.rising = if self.rising == 0.0 { 5.0 } else { self.rising };
                return Ok(());
            }
            (Action::Dig, Some(Hit { plant: Some(plant), .. })) => landscape.remove_plant(plant)?,
            (Action::Dig, Some(Hit { class: Class::Cave, position, normal, .. })) => {
                let [from, to] =
                    [-1.0, 1.0].map(|side| [0, 1, 2].map(|axis| position[axis] - 0.5 * normal[axis] + side));
                landscape
                    .caves
                    .iter_mut()
                    .try_for_each(|caves| caves.fill(&landscape.terrain, from, to, Block::AIR))?;
            }
            (Action::Dig, Some(Hit { position: [x, _, z], .. })) => {
                landscape.edit(&Edit::new(Tool::Lower(0.4), [x, z], 1.5))?
            }
            (Action::Pave, Some(Hit { class: Class::Ground, position, .. })) => {
                let mut path = Road::new([[x, y - TO_FEET, z], position], 1.2);
                path.material = Material::Dirt;
                landscape.add_road(&path)?;
            }
            (Action::Dig | Action::Pave, _) => {}
            (Action::DropCrate, _) => {
                let body = RigidBodyBuilder::dynamic()
                    .translation(self.body + 2.5 * vector(forward) + Vector::Y)
                    .angvel(Vector::ONE);
                let (body, _) = self.physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
                self.crates.push((landscape.add_instance(&self.crate_model, &Pose::new([x, y, z], 0.0))?, body));
            }
            (Action::Travel, _) => {
                self.start = 1 - self.start;
                let nth = [STARTS[0], self.road.len() - STARTS[1]][self.start];
                self.body = vector(self.road[nth]) + Vector::Y * (TO_FEET as f32 + 0.2);
                self.heading = [self.camera().looking_at(self.road[nth + 1]).yaw, -5.0];
            }
            (Action::Save, _) => landscape.save_game(&self.saved_game)?,
            (Action::Load, _) => {
                landscape.load_game(&self.saved_game)?;
                // The player may be standing in a hole that is no longer there.
                self.start = 1 - self.start;
                return self.act(Action::Travel);
            }
        }
        // The ground may now be where the player is.
        let ground = self.landscape.terrain.ground(x, z).value.filter(|_| action == Action::Pave);
        self.body.y = ground.map_or(self.body.y, |ground| self.body.y.max((ground.height + TO_FEET) as f32));
        self.middle = None;
        Ok(())
    }
}
