//! Plays the game with no window, checks what happens, and keeps a server's copy of the world alike.

use hiz_terrain::{Class, Collider, Landscape, Layers, Material, Offscreen, View};

use crate::Result;
use crate::game::{Action, Game, TO_FEET, new_landscape};
use crate::physics::colliders_round;

const SECONDS: f32 = 1.0 / 30.0;

fn distance([x, _, z]: [f64; 3], to: [f64; 3]) -> f64 {
    (to[0] - x).hypot(to[2] - z)
}

/// One step. Unlike a player, the script waits for what the game needs.
fn step(game: &mut Game, speed: f32) -> Result {
    if game.needs_colliders() {
        let position = game.position();
        game.landscape.wait_until_exact(|landscape| colliders_round(landscape, position))?;
    }
    game.step(SECONDS, [0.0, speed])
}

/// Walks towards a point for as long as that should take, and returns the metres that are left.
fn walk_to(game: &mut Game, target: [f64; 3]) -> Result<f64> {
    for _ in 0..(10.0 * distance(game.position(), target)) as u32 + 30 {
        if distance(game.position(), target) > 0.15 {
            game.heading = [game.camera().looking_at(target).yaw, 0.0];
            step(game, 5.0)?;
        }
    }
    Ok(distance(game.position(), target))
}

/// All that a player could run into round a point.
fn surroundings(landscape: &mut Landscape, [x, y, z]: [f64; 3]) -> Result<String> {
    let bounds = hiz_terrain::Bounds::new([x - 12.0, y - 12.0, z - 12.0], [x + 12.0, y + 12.0, z + 12.0]);
    landscape.wait_until_exact(|landscape| colliders_round(landscape, [x, y, z]))?;
    let (min, max, terrain) = ([x - 12.0, z - 12.0], [x + 12.0, z + 12.0], &landscape.terrain);
    Ok(format!(
        "{:?}",
        (terrain.height_patch(min, max)?, terrain.blocks_in(&bounds)?, landscape.plants_in(min, max, 0.8)?)
    ))
}

fn in_the_valley(game: &mut Game) -> Result {
    let next =
        game.road.iter().position(|&point| distance(point, game.position()) < 1.0).ok_or("it is off the road")? + 1;
    assert!(walk_to(game, game.road[next])? < 0.2);
    let [x, y, z] = game.position();
    assert!((y - TO_FEET - game.road[next][1]).abs() < 0.1, "it stands on the road");
    assert_eq!(game.landscape.wait_for_material(x, z)?.value, Some(Material::Gravel));
    println!("walked along the road");

    let near =
        |it: &Landscape| it.plants_in([x - 60.0, z - 60.0], [x + 60.0, z + 60.0], 10.0).expect("a small rectangle");
    let trees = game.landscape.wait_until_exact(near)?.value.into_iter();
    let tree = trees.min_by_key(|tree| distance(tree.position, [x, y, z]).to_bits()).ok_or("there is no tree")?;
    let Some(Collider::Cylinder { radius, .. }) = tree.collider else { return Err("a tree has no trunk".into()) };
    let gap = walk_to(game, tree.position)? - radius;
    assert!((0.29..0.4).contains(&gap), "the trunk stops the player, {gap} m from it");
    assert_eq!(game.aim().and_then(|hit| hit.plant), Some(tree.id));
    game.act(Action::Dig)?;
    assert!(walk_to(game, tree.position)? < 0.2, "the tree is gone");
    println!("bumped into a tree, and felled it");

    game.heading[1] = -20.0;
    [Action::Pave, Action::Dig, Action::DropCrate].into_iter().try_for_each(|action| game.act(action))?;
    (0..60).try_for_each(|_| step(game, 0.0))
}

fn in_the_caves(game: &mut Game) -> Result {
    game.act(Action::Travel)?;
    for nth in game.road.len() - 5..game.road.len() {
        assert!(walk_to(game, game.road[nth])? < 0.2, "the road leads to the caves");
    }
    let [x, y, z] = game.position();
    assert!(walk_to(game, [x - 6.0, y, z - 22.0])? < 0.2 && game.landscape.terrain.is_in_cave(game.position()));
    let [x, y, z] = game.position();
    assert!(!game.landscape.line_of_sight([x, y, z], [x, y + 500.0, z], Layers::default()).value, "there is a roof");
    println!("entered the caves");

    game.heading = [90.0, 0.0];
    let wall = game.aim().filter(|hit| hit.class == Class::Cave).ok_or("there is no wall")?;
    game.act(Action::Dig)?;
    step(game, 0.0)?;
    assert!(game.aim().is_none_or(|hit| hit.distance > wall.distance + 1.0), "the wall has a niche");
    println!("dug into a wall");
    Ok(())
}

pub fn play(picture: &str) -> Result {
    let folder = tempfile::tempdir()?;
    let mut game = Game::new(folder.path().join("game.hztg"))?;
    in_the_valley(&mut game)?;
    let (clearing, mut camera) = (game.position(), game.camera());
    in_the_caves(&mut game)?;
    let places = [clearing, game.position()];
    let both = |landscape: &mut Landscape| {
        places.map(|place| surroundings(landscape, place)).into_iter().collect::<Result<Vec<_>>>()
    };

    game.act(Action::Save)?;
    let saved = both(&mut game.landscape)?;
    game.heading = [270.0, -30.0];
    game.act(Action::Dig)?;
    assert!(both(&mut game.landscape)? != saved, "digging changes the world");
    game.act(Action::Load)?;
    assert!(both(&mut game.landscape)? == saved, "loading brings it back");
    println!("saved {} bytes, and loaded them", game.saved_game.metadata()?.len());

    // The server has no GPU and no view. It takes the changes one by one.
    let mut server = new_landscape()?;
    for number in server.change_count()..game.landscape.change_count() {
        server.apply_changes(&game.landscape.encode_changes(number..number + 1)?)?;
    }
    server.terrain.set_origin(game.landscape.terrain.origin())?;
    assert!(both(&mut server)? == saved, "the server has the same world");
    server.undo(1)?;
    let count = game.landscape.change_count();
    server.replace_changes(&game.landscape.encode_changes(0..count)?)?;
    assert!(both(&mut server)? == saved, "a copy that went its own way is alike again");
    println!("a server has the same world");

    let (mut offscreen, size) = (Offscreen::new()?, [480, 270]);
    (camera.yaw, camera.pitch) = (70.0, 5.0);
    offscreen.wait_for(&mut game.landscape, &camera, size, &game.settings)?;
    offscreen.draw(&mut View::default(), &mut game.landscape, &camera, size, &game.settings)?;
    image::save_buffer(picture, offscreen.color()?.as_flattened(), size[0], size[1], image::ColorType::Rgba8)?;
    println!("wrote {picture}");
    Ok(())
}
