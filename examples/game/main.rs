//! A small game on the demo: walk along the road, bump into trees and fell them, enter the caves, dig, save and load.
//!
//! `cargo run --release --example game` opens its window. With `-- --script PICTURE.png` it plays by itself, with none.

mod game;
mod physics;
mod script;
mod window;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => window::play(),
        [flag, picture] if flag == "--script" => script::play(picture),
        _ => Err("the only option is --script PICTURE.png".into()),
    }
}
