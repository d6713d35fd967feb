//! Geometry.

use cuewire::{Decibels, Mesh};

use crate::border::{CuewireResult, Failure, Text, array, read};
use crate::create::{CuewireEngine, command};
use crate::space::CuewirePose;

/// Triangles that sound must go through or round. With neither those nor a file, it changes the mesh that has the name.
#[repr(C)]
pub struct CuewireMesh {
    /// Its sizeof.
    pub struct_size: u32,
    /// The cutoff of what passes through it. With 0 it stays as it was, which at first is 500 Hz.
    pub transmission_low_pass_hz: f32,
    /// What each of its walls does to a sound's level. With null it stays as it was, which at first is -24 dB.
    pub transmission_db: *const f32,
    /// Where its origin is, and how it is turned. With null it stays where it was.
    pub pose: *const CuewirePose,
    /// x, y and z of each vertex.
    pub vertices: *const f32,
    /// How many floats there are: three for each vertex.
    pub coordinate_count: usize,
    /// Three indices of vertices for each triangle.
    pub triangles: *const u32,
    /// How many indices there are.
    pub index_count: usize,
    /// An OBJ or glTF file in place of those, or null.
    pub file: Text,
}

/// Adds a mesh, or moves or replaces the one of this name. From the first on, the engine finds by itself what is
/// between each 3D sound and the listener. New triangles are prepared before it returns.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_set_mesh(
    engine: *const CuewireEngine,
    name: Text,
    mesh: *const CuewireMesh,
) -> CuewireResult {
    command(engine, |engine| {
        if mesh.is_null() {
            return Err(Failure::null("mesh"));
        }
        // SAFETY: the header's rules on pointers and structs.
        let given = unsafe { read(mesh, "mesh") }?;
        // SAFETY: the same.
        let (vertices, triangles) = unsafe {
            (
                array(given.vertices, given.coordinate_count, "mesh->vertices")?,
                array(given.triangles, given.index_count, "mesh->triangles")?,
            )
        };
        let mut mesh = match (given.file.optional("mesh->file")?, vertices.as_chunks(), triangles.as_chunks())
        {
            (Some(file), ..) => Mesh::file(file),
            (None, ([], []), ([], [])) => Mesh::same(),
            (None, (vertices, []), (triangles, [])) => Mesh::new(vertices, triangles),
            _ => {
                return Err(Failure::invalid(format_args!(
                    "a mesh's counts of floats and of indices must be multiples of 3"
                )));
            }
        };
        // SAFETY: the same.
        let (pose, transmission_db) = unsafe { (given.pose.as_ref(), given.transmission_db.as_ref()) };
        if let Some(pose) = pose {
            mesh = mesh.pose(pose.get());
        }
        if let Some(&decibels) = transmission_db {
            mesh = mesh.transmission(Decibels(decibels));
        }
        if given.transmission_low_pass_hz != 0.0 {
            mesh = mesh.transmission_low_pass_hz(given.transmission_low_pass_hz);
        }
        Ok(engine.set_mesh(name.get("name")?, mesh)?)
    })
}

/// Removes a mesh.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_remove_mesh(engine: *const CuewireEngine, name: Text) -> CuewireResult {
    command(engine, |engine| Ok(engine.remove_mesh(name.get("name")?)?))
}
