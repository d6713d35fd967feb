//! Triangles from OBJ and glTF files.

mod gltf;
mod obj;

use std::path::Path;

use glam::Vec3;

use crate::source::{FileSource, read_all};

/// The largest file, and the most that a glTF file's buffers hold together.
const MOST_BYTES: u64 = 1 << 30;

/// All the faces of a file.
#[derive(Debug, Default)]
pub struct Triangles {
    /// They need not be finite.
    pub vertices: Vec<Vec3>,
    /// Places among those, which need not exist.
    pub corners: Vec<[u32; 3]>,
    /// Its format fixes its axes and units, which are the engine's.
    pub is_in_metres: bool,
}

/// Reads a file by its extension, or says what is wrong with it. It stops beyond `most` triangles.
pub fn load(source: &dyn FileSource, path: &Path, most: usize) -> Result<Triangles, String> {
    let bytes = || read_all(source, path, MOST_BYTES);
    match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "obj" => obj::load(&bytes()?),
        "gltf" | "glb" => gltf::load(&bytes()?, source, path, most),
        _ => Err("its name must end in `.obj`, `.gltf` or `.glb`".into()),
    }
}
