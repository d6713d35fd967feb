//! The faces of an OBJ file.

use glam::Vec3;

use super::Triangles;

/// The most corners of one face. The time to cut it up can grow with their square.
const MOST_CORNERS: u32 = 4096;

pub(super) fn load(bytes: &[u8]) -> Result<Triangles, String> {
    let whole = String::from_utf8_lossy(bytes).replace("\\\r\n", " ").replace("\\\n", " ");
    // Only vertices and faces matter, and a flaw in any other line is no reason to refuse it.
    let mut text = String::new();
    for line in whole.trim_start_matches('\u{feff}').lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace().peekable();
        if let Some(&kind @ ("v" | "f")) = words.peek() {
            let words = words.take(if kind == "v" { 4 } else { usize::MAX });
            text.extend(
                words.flat_map(|word| [word.split('/').next().unwrap_or_default(), " "]).chain(["\n"]),
            );
        }
    }
    // Its own triangles are a fan, which would fill a doorway that is cut out of a face.
    let (models, _) =
        tobj::load_obj_buf(&mut text.as_bytes(), &Default::default(), |_| Ok(Default::default()))
            .map_err(|cause| format!("it is not an OBJ file: {cause}"))?;
    let mesh = models.into_iter().next().map(|model| model.mesh).unwrap_or_default();
    let vertices: Vec<_> = mesh.positions.chunks_exact(3).map(Vec3::from_slice).collect();
    let (mut corners, mut rest) = (Vec::new(), &mesh.indices[..]);
    let (mut cutter, mut cut) = (earcut::Earcut::new(), Vec::<u32>::new());
    for count in mesh.face_arities {
        if count > MOST_CORNERS {
            return Err(format!("a face has {count} corners, and the most is {MOST_CORNERS}"));
        }
        let face = rest.split_off(..count as usize).unwrap_or_default();
        let points = face.iter().map(|&index| vertices[index as usize] - vertices[face[0] as usize]);
        let area: Vec3 = points.clone().zip(points.clone().skip(1)).map(|(a, b)| a.cross(b)).sum();
        let Some(normal) = area.try_normalize().filter(|_| count > 3) else {
            corners.extend(face.windows(2).skip(1).map(|pair| [face[0], pair[0], pair[1]]));
            continue;
        };
        let across = normal.any_orthonormal_vector();
        let flat = points.map(|point| [across, normal.cross(across)].map(|axis| point.dot(axis)));
        cutter.earcut(flat, &[], &mut cut);
        corners
            .extend(cut.as_chunks().0.iter().map(|triangle: &[u32; 3]| triangle.map(|it| face[it as usize])));
    }
    // It lists no counts if every face is a triangle.
    corners.extend(rest.as_chunks::<3>().0);
    Ok(Triangles { vertices, corners, is_in_metres: false })
}
