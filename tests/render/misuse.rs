//! What a host may do by mistake, or without thinking that it matters.

use hiz_terrain::wgpu::{TextureFormat, TextureView};
use hiz_terrain::{
    Camera, Cull, Error, Landscape, Lod, Material, PlantKind, Renderer, Select, Settings, Sun, Target, View,
};

use crate::host::{Host, SIZE, in_the_hills};
use crate::lit::{Picture, all_of};
use crate::rig::{flat, hills, terrain};

/// One camera's view, settings and targets.
struct Screen {
    view: View,
    camera: Camera,
    settings: Settings,
    color: TextureView,
    depth: TextureView,
}

impl Screen {
    fn new(renderer: &Renderer) -> Self {
        let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
        Self { view: View::default(), camera: in_the_hills(), settings: Settings::default(), color, depth }
    }

    fn prepare(&mut self, renderer: &mut Renderer, landscape: &mut Landscape) {
        renderer.prepare(&mut self.view, landscape, &self.camera, SIZE, &self.settings).unwrap();
    }

    /// Returns whether the frame is settled.
    fn draw(&mut self, host: &Host, renderer: &mut Renderer) -> bool {
        host.submit(|encoder| renderer.draw(&mut self.view, encoder, Target::new(&self.color, &self.depth))).unwrap();
        self.view.stats().is_settled
    }

    fn frame(&mut self, host: &Host, renderer: &mut Renderer, landscape: &mut Landscape) -> bool {
        landscape.update().unwrap();
        self.prepare(renderer, landscape);
        self.draw(host, renderer)
    }

    fn settled(&mut self, host: &Host, renderer: &mut Renderer, landscape: &mut Landscape) -> Picture {
        until(|| self.frame(host, renderer, landscape));
        self.picture(host)
    }

    fn picture(&self, host: &Host) -> Picture {
        Picture { size: SIZE, pixels: host.pixels(&self.color).as_chunks().0.to_vec() }
    }
}

#[track_caller]
fn until(mut is_settled: impl FnMut() -> bool) {
    assert!((0..5000).any(|_| is_settled()), "it never settles");
}

#[track_caller]
fn assert_alike(a: &Picture, b: &Picture) {
    assert!(a.difference(b) < 0.3, "the pictures differ by {}", a.difference(b));
}

fn hills_of(material: Material, factor: f64) -> Landscape {
    let mut landscape = Landscape::new(terrain([385, 300], 2.0, |x, z| factor * hills(x, z)));
    landscape.set_look(all_of(material)).unwrap();
    landscape
}

fn wooded_hills() -> Landscape {
    let mut landscape = hills_of(Material::ForestFloor, 1.0);
    landscape.set_plants(PlantKind::natural()).unwrap();
    landscape
}

#[test]
fn the_next_frames_repair_what_a_dropped_encoder_should_have_baked() {
    let host = Host::new();
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    let whole = Screen::new(&renderer).settled(&host, &mut renderer, &mut wooded_hills());

    let (mut landscape, mut screen, mut dropped) = (wooded_hills(), Screen::new(&renderer), 0);
    landscape.wait_for_plants(&screen.camera, SIZE, Lod::default()).unwrap();
    // The first frames have the plants' shadows to draw, and the first pages to bake.
    until(|| {
        landscape.update().unwrap();
        screen.prepare(&mut renderer, &mut landscape);
        let mut encoder = host.device.create_command_encoder(&Default::default());
        renderer.draw(&mut screen.view, &mut encoder, Target::new(&screen.color, &screen.depth)).unwrap();
        dropped += screen.view.stats().pages_baked;
        dropped > 0
    });
    assert_alike(&screen.settled(&host, &mut renderer, &mut landscape), &whole);
}

#[test]
fn a_frame_is_not_settled_after_a_teleport_until_all_has_arrived() {
    let (host, mut landscape) = (Host::new(), hills_of(Material::Rock, 1.0));
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    let mut by_gpu = flat(Cull::Gpu, Lod::default());
    by_gpu.select = Select::Gpu;
    for settings in [Settings::default(), by_gpu] {
        if renderer.resolve(&settings).is_err() {
            continue;
        }
        let mut screen = Screen { settings, ..Screen::new(&renderer) };
        screen.settled(&host, &mut renderer, &mut landscape);
        screen.camera = Camera::new([600.0, hills(300.0, 200.0) + 3.0, 400.0], 280.0, -20.0);
        assert!(!screen.frame(&host, &mut renderer, &mut landscape), "{:?}", settings.select);
        let first = screen.settled(&host, &mut renderer, &mut landscape);
        (0..8).for_each(|_| _ = screen.frame(&host, &mut renderer, &mut landscape));
        assert_alike(&first, &screen.picture(&host));
    }
}

#[test]
fn two_landscapes_in_turn_are_both_right_with_two_views_or_one() {
    let host = Host::new();
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    let both = || [hills_of(Material::Rock, 1.0), hills_of(Material::Grass, 0.5)];
    let alone = both().map(|mut landscape| Screen::new(&renderer).settled(&host, &mut renderer, &mut landscape));
    assert!(alone[0].difference(&alone[1]) > 10.0);

    let (mut landscapes, mut screens) = (both(), [(); 2].map(|()| Screen::new(&renderer)));
    until(|| {
        for (screen, landscape) in screens.iter_mut().zip(&mut landscapes) {
            landscape.update().unwrap();
            screen.prepare(&mut renderer, landscape);
        }
        screens.each_mut().map(|screen| screen.draw(&host, &mut renderer)) == [true; 2]
    });
    screens.iter().zip(&alone).for_each(|(screen, alone)| assert_alike(&screen.picture(&host), alone));

    let mut screen = Screen::new(&renderer);
    until(|| landscapes.each_mut().map(|landscape| screen.frame(&host, &mut renderer, landscape)) == [true; 2]);
    for (landscape, alone) in landscapes.iter_mut().zip(&alone) {
        screen.frame(&host, &mut renderer, landscape);
        assert_alike(&screen.picture(&host), alone);
    }
}

#[test]
fn two_views_with_different_suns_each_have_their_own_sky_and_shadows() {
    let (host, mut landscape) = (Host::new(), hills_of(Material::Rock, 1.0));
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    let under = |renderer: &Renderer, hour| {
        let mut screen = Screen::new(renderer);
        screen.settings.sun = Sun::at(hour);
        screen
    };
    let hours = [12.0, 18.5];
    let alone = hours.map(|hour| under(&renderer, hour).settled(&host, &mut renderer, &mut landscape));
    assert!(alone[0].difference(&alone[1]) > 10.0);

    let mut screens = hours.map(|hour| under(&renderer, hour));
    until(|| {
        landscape.update().unwrap();
        screens.iter_mut().for_each(|screen| screen.prepare(&mut renderer, &mut landscape));
        screens.each_mut().map(|screen| screen.draw(&host, &mut renderer)) == [true; 2]
    });
    screens.iter().zip(&alone).for_each(|(screen, alone)| assert_alike(&screen.picture(&host), alone));
}

#[test]
fn a_target_of_no_pixels_or_too_many_is_usable_and_such_a_frame_is_refused() {
    let mut host = Host::new();
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    let most = renderer.max_side();
    for (asked, samples, made) in [([0, 0], 1, [1, 1]), ([u32::MAX, 0], 0, [most, 1]), ([0, 9], 3, [1, 9])] {
        for target in [renderer.color_target(asked, samples), renderer.depth_target(asked, samples)] {
            assert_eq!([target.texture().width(), target.texture().height()], made);
        }
        let refusal =
            renderer.prepare(&mut View::default(), &mut host.landscape, &in_the_hills(), asked, &Settings::default());
        assert!(refusal.is_err());
    }
}

#[test]
fn frames_after_the_device_is_destroyed_are_errors() {
    for frames_before in [0, 3] {
        let (host, mut landscape) = (Host::new(), wooded_hills());
        let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
        let mut screen = Screen::new(&renderer);
        landscape.wait_for_plants(&screen.camera, SIZE, Lod::default()).unwrap();
        screen.settings.time_passes = true;
        (0..frames_before).for_each(|_| _ = screen.frame(&host, &mut renderer, &mut landscape));
        host.device.destroy();
        host.device.poll(hiz_terrain::wgpu::PollType::wait_indefinitely()).ok();
        for view in [&mut View::default(), &mut screen.view] {
            let prepared = renderer.prepare(view, &mut landscape, &screen.camera, SIZE, &screen.settings);
            assert!(matches!(prepared, Err(Error::Driver(_))), "{prepared:?}");
            let (color, mut encoder) =
                (renderer.color_target(SIZE, 1), host.device.create_command_encoder(&Default::default()));
            assert!(renderer.draw(view, &mut encoder, Target::new(&color, &screen.depth)).is_err());
        }
    }
}

#[test]
fn a_timed_view_goes_on_with_a_new_renderer_after_its_device_is_lost() {
    let (mut landscape, mut view, mut settings) = (hills_of(Material::Rock, 1.0), View::default(), Settings::default());
    settings.time_passes = true;
    let [before, after] = [(); 2].map(|()| {
        let host = Host::new();
        let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
        let mut screen = Screen { settings, view: std::mem::take(&mut view), ..Screen::new(&renderer) };
        let picture = screen.settled(&host, &mut renderer, &mut landscape);
        host.device.destroy();
        // A frame of another size makes objects, which fails on most back ends. The view must recover either way.
        renderer.prepare(&mut screen.view, &mut landscape, &screen.camera, [64, 64], &settings).ok();
        view = screen.view;
        picture
    });
    assert_alike(&before, &after);
}

#[test]
fn a_view_is_drawn_once_and_only_by_the_renderer_that_prepared_it() {
    let mut host = Host::new();
    let [mut renderer, mut other] = [(); 2].map(|()| host.renderer(TextureFormat::Rgba8Unorm));
    let mut screen = Screen { settings: flat(Cull::Auto, Lod::default()), ..Screen::new(&renderer) };
    screen.prepare(&mut renderer, &mut host.landscape);
    let mut draw = |renderer: &mut Renderer| {
        let drawn =
            host.submit(|encoder| renderer.draw(&mut screen.view, encoder, Target::new(&screen.color, &screen.depth)));
        drawn.map_err(|error| error.to_string())
    };
    assert!(draw(&mut other).unwrap_err().contains("another renderer"));
    assert!(draw(&mut renderer).is_ok());
    assert!(draw(&mut renderer).unwrap_err().contains("must be prepared"));
}
