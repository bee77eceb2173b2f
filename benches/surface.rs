//! Compares the three kinds of shading from each preset of the demo, taking turns frame by frame, and prints a table.
//! `cargo bench --bench surface -- 960 540` takes another size than 1920×1080.

use std::time::Instant;

use hiz_terrain::{Demo, Landscape, Lod, Offscreen, Result, Settings, Shading, Terrain, Threaded, View, Viewpoint};

const FRAMES: usize = 5;

fn main() -> Result<()> {
    let given: Vec<u32> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    let size = given.try_into().unwrap_or([1920, 1080]);
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    let mut offscreen = Offscreen::new()?;
    println!("{}, {size:?}", offscreen.renderer().adapter_name());
    println!("| View | Pages | Mean difference | Flat, ms | Full, ms | Direct, ms | Direct ÷ full |");
    let mut modes = [Shading::Flat, Shading::Full, Shading::Direct].map(|shading| {
        let mut settings = Settings::default();
        (settings.shading, settings.lod, settings.pages_per_frame) = (shading, Lod::Distance, 0);
        (settings, View::default())
    });
    for viewpoint in [Viewpoint::Valley, Viewpoint::Slope, Viewpoint::Summit, Viewpoint::Aerial] {
        let camera = landscape.terrain.viewpoint(viewpoint, None)?;
        // Direct comes first too, as it makes the atlas of shapes larger, which empties the page cache.
        for index in [2, 1, 2] {
            offscreen.wait_for(&mut landscape, &camera, size, &modes[index].0)?;
        }
        let (mut times, mut pictures) = ([const { Vec::new() }; 3], [const { Vec::new() }; 3]);
        for frame in 0..=FRAMES {
            for (index, (settings, view)) in modes.iter_mut().enumerate() {
                let start = Instant::now();
                offscreen.draw(view, &mut landscape, &camera, size, settings)?;
                match frame {
                    0 => pictures[index] = offscreen.color()?,
                    _ => times[index].push(1000.0 * start.elapsed().as_secs_f64()),
                }
            }
        }
        let [flat, full, direct] = times.map(|mut times| *times.select_nth_unstable_by(FRAMES / 2, f64::total_cmp).1);
        let pixels = pictures[1].iter().zip(&pictures[2]);
        let sum: f64 = pixels.flat_map(|(a, b)| (0..3).map(|at| f64::from(a[at].abs_diff(b[at])))).sum();
        let (difference, pages) = (sum / 3.0 / pictures[1].len() as f64, modes[1].1.stats().pages_in_view);
        println!(
            "| {viewpoint:?} | {pages} | {difference:.2} | {flat:.0} | {full:.0} | {direct:.0} | {:.2} |",
            direct / full
        );
    }
    Ok(())
}
