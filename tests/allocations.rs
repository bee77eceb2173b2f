//! A steady frame of selection and culling allocates nothing.

use hiz_terrain::{Camera, Culler, Demo, Lod, Selection, Terrain, Threaded};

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
