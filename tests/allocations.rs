//! What a steady frame allocates.

use std::sync::Arc;

use hiz_terrain::{
    Camera, Caves, Cull, Culler, Demo, Landscape, Lod, Offscreen, PlantKind, Selection, Settings, Terrain, Threaded,
    View,
};

#[test]
fn selection_and_culling_allocate_nothing_once_they_have_seen_a_view() {
    let mut terrain = Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap();
    let (position, size) = ([8700.0, 300.0, 9000.0], [1280, 720]);
    for lod in [Lod::Distance, Lod::default()] {
        terrain.wait_for(&Camera::new(position, 0.0, 0.0), size, lod).unwrap();
        let (mut selection, mut cullers) = (Selection::default(), [Culler::default(), Culler::with_boxes()]);
        let mut look_round = || {
            for yaw in [0.0, 100.0, 230.0] {
                terrain.update().unwrap();
                selection.select(&mut terrain, &Camera::new(position, yaw, 0.0), size, lod).unwrap();
                cullers.iter_mut().for_each(|culler| assert!(culler.cull(&selection) > 1000));
            }
        };
        assert!(allocation_counter::measure(&mut look_round).count_total > 0);
        assert_eq!(allocation_counter::measure(look_round).count_total, 0);
    }
}

/// wgpu allocates as it records, so the count cannot be zero. The limit leaves no room for a list that is made anew.
#[test]
fn a_steady_frame_creates_nothing_on_the_gpu_and_allocates_little() {
    let mut offscreen = Offscreen::new().expect("this test needs an adapter");
    let demo = Arc::new(Demo::new().unwrap());
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(demo.clone())).unwrap());
    landscape.caves.insert(Caves::new(demo)).add_demo().unwrap();
    landscape.set_plants(PlantKind::natural()).unwrap();
    // It has terrain, plants and a cave in view.
    let (camera, size) = (Caves::demo_flight()[10], [160, 90]);
    offscreen.wait_for(&mut landscape, &camera, size, &Settings::default()).unwrap();

    for cull in [Cull::Auto, Cull::Cpu] {
        let (mut view, mut settings) = (View::default(), Settings::default());
        settings.cull = cull;
        let mut frame = |offscreen: &mut Offscreen| {
            let allocated = allocation_counter::measure(|| {
                settings.seconds += 0.02;
                landscape.update().unwrap();
                offscreen.draw(&mut view, &mut landscape, &camera, size, &settings).unwrap();
            });
            (allocated, view.stats().is_settled)
        };
        let before = offscreen.renderer().objects_created();
        // Work on other threads ends when it will, so the frames are steady only once several in a row lack nothing.
        let mut settled = 0;
        while settled < 8 {
            settled = if frame(&mut offscreen).1 { settled + 1 } else { 0 };
        }
        let warm = offscreen.renderer().objects_created();
        let mut steady = [(); 7].map(|()| frame(&mut offscreen).0);
        assert!(before < warm && offscreen.renderer().objects_created() == warm, "{cull:?}");
        steady.sort_by_key(|allocated| allocated.bytes_total);
        let (median, kept) = (steady[3].bytes_total, steady.iter().map(|it| it.bytes_current).sum::<i64>());
        assert!(median < 250_000 && kept < 50_000, "{cull:?}: {steady:?}");
        let stats = view.stats();
        assert!(stats.clusters_drawn > 0 && stats.plants.drawn > 0 && stats.chunks.drawn > 0, "{stats:?}");
    }
}
