//! Reads the file that `examples/export_views.rs` writes and documents.

use std::io::{self, Read};

use bevy::math::{Mat3, Quat, Vec3};

/// Vertices along one side of a tile.
pub const TILE_SIDE: u16 = 129;

pub struct Export {
    pub size: [u32; 2],
    pub fov_degrees: f32,
    pub presets: Vec<Preset>,
}

/// One place to stand. The eye is the origin.
pub struct Preset {
    pub views: Vec<View>,
    pub tiles: Vec<Vec<Vec3>>,
}

pub struct View {
    pub name: String,
    pub rotation: Quat,
}

impl Export {
    pub fn read(source: impl Read) -> io::Result<Self> {
        let mut reader = Reader(source);
        if &reader.bytes()? != b"HIZVIEW1" {
            return Err(io::Error::other("this is not a file from export_views"));
        }
        let size = [reader.integer()?, reader.integer()?];
        Ok(Self { size, fov_degrees: reader.float()?, presets: reader.list(Reader::preset)? })
    }
}

struct Reader<R>(R);

impl<R: Read> Reader<R> {
    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn integer(&mut self) -> io::Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn float(&mut self) -> io::Result<f32> {
        self.bytes().map(f32::from_le_bytes)
    }

    fn vector(&mut self) -> io::Result<Vec3> {
        Ok(Vec3::new(self.float()?, self.float()?, self.float()?))
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> io::Result<T>) -> io::Result<Vec<T>> {
        (0..self.integer()?).map(|_| item(self)).collect()
    }

    fn view(&mut self) -> io::Result<View> {
        let name = self.list(|reader| reader.bytes().map(u8::from_le_bytes))?;
        let [right, up, forward] = [self.vector()?, self.vector()?, self.vector()?];
        Ok(View {
            name: String::from_utf8(name).map_err(io::Error::other)?,
            rotation: Quat::from_mat3(&Mat3::from_cols(right, up, -forward)),
        })
    }

    fn tile(&mut self) -> io::Result<Vec<Vec3>> {
        (0..TILE_SIDE.pow(2)).map(|_| self.vector()).collect()
    }

    fn preset(&mut self) -> io::Result<Preset> {
        Ok(Preset { views: self.list(Self::view)?, tiles: self.list(Self::tile)? })
    }
}
