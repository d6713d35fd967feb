//! The meshes of a glTF file's scene, each where its node puts it.
//!
//! The crate's own validation and readers panic on indices out of range, so only its parser is used.

use std::path::{Component, Path};

use base64::Engine as _;
use glam::{Mat4, Quat, Vec3};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Node, Root};

use super::{MOST_BYTES, Triangles};
use crate::Printable;
use crate::source::{FileSource, read_all};

const DAMAGED: &str = "it refers to data that it does not hold";
const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization"];

pub(super) fn load(
    bytes: &[u8],
    source: &dyn FileSource,
    path: &Path,
    most: usize,
) -> Result<Triangles, String> {
    // The crate subtracts the header's length from the one that the header states.
    if matches!(bytes, [b'g', b'l', b'T', b'F', _, _, _, _, ..12, 0, 0, 0, ..]) {
        return Err(DAMAGED.into());
    }
    let gltf::Gltf { document, mut blob } = gltf::Gltf::from_slice_without_validation(bytes)
        .map_err(|cause| format!("it is not a glTF file: {}", Printable(&cause.to_string())))?;
    let (root, mut buffers, mut room) = (document.as_json(), Vec::new(), MOST_BYTES);
    if let Some(name) = COMPRESSIONS.iter().find(|name| root.extensions_required.iter().any(|it| it == *name))
    {
        return Err(format!("it needs {name}; export it without that"));
    }
    for buffer in &root.buffers {
        let bytes = buffer
            .uri
            .as_ref()
            .map_or_else(|| Ok(blob.take().unwrap_or_default()), |uri| fetch(uri, source, path, room))?;
        room = room.saturating_sub(bytes.len() as u64);
        buffers.push(bytes);
    }
    let scene =
        root.scene.and_then(|scene| root.get(scene)).or(root.scenes.first()).ok_or("it has no scene")?;
    let mut waiting = Vec::from_iter(scene.nodes.iter().map(|&node| (node, Mat4::IDENTITY)));
    let (mut all, mut is_met) =
        (Triangles { is_in_metres: true, ..Triangles::default() }, vec![false; root.nodes.len()]);
    while let Some((index, above)) = waiting.pop() {
        let node = root.get(index).ok_or(DAMAGED)?;
        if std::mem::replace(&mut is_met[index.value()], true) {
            return Err(format!("its node {index} has two parents, or is inside itself"));
        }
        let place = above * transform(node);
        waiting.extend(node.children.iter().flatten().map(|&child| (child, place)));
        let mesh = node.mesh.map(|mesh| root.get(mesh).ok_or(DAMAGED)).transpose()?;
        for primitive in mesh.iter().flat_map(|mesh| &mesh.primitives) {
            Data { root, buffers: &buffers }.add(primitive, place, &mut all)?;
            if all.corners.len() > most || all.vertices.len() > 3 * most {
                return Err(format!("it has more than {most} triangles"));
            }
        }
    }
    Ok(all)
}

fn fetch(uri: &str, source: &dyn FileSource, path: &Path, most: u64) -> Result<Vec<u8>, String> {
    if let Some((_, text)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        return base64::prelude::BASE64_STANDARD
            .decode(text)
            .map_err(|cause| format!("a buffer in it is damaged: {cause}"));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    let is_inside =
        Path::new(&*name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let read = match is_inside {
        true => read_all(source, &crate::path_beside(path, &name), most),
        false => Err("it must be in the same folder, or under it".into()),
    };
    read.map_err(|cause| format!("its buffer `{}`: {cause}", Printable(&name)))
}

fn transform(node: &Node) -> Mat4 {
    let from_parts = || {
        let rotation = node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0));
        let (scale, translation) = (node.scale.unwrap_or([1.0; 3]), node.translation.unwrap_or_default());
        Mat4::from_scale_rotation_translation(scale.into(), rotation, translation.into())
    };
    node.matrix.as_ref().map_or_else(from_parts, Mat4::from_cols_array)
}

struct Data<'a> {
    root: &'a Root,
    buffers: &'a [Vec<u8>],
}

impl Data<'_> {
    fn add(&self, primitive: &Primitive, place: Mat4, all: &mut Triangles) -> Result<(), String> {
        let (Some(&positions), Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan))) =
            (primitive.attributes.get(&Valid(Semantic::Positions)), primitive.mode)
        else {
            return Ok(());
        };
        let first = all.vertices.len() as u32;
        for bytes in self.items(positions, Type::Vec3)? {
            let coordinates: [[u8; 4]; 3] =
                bytes.as_chunks().0.try_into().map_err(|_| "its positions are not floats")?;
            all.vertices
                .push((place * Vec3::from(coordinates.map(f32::from_le_bytes)).extend(1.0)).truncate());
        }
        let (count, number) = (all.vertices.len() as u32 - first, |bytes: &[u8]| {
            bytes.iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte))
        });
        let mut order: Vec<u32> = match primitive.indices {
            Some(indices) => self.items(indices, Type::Scalar)?.map(number).collect(),
            None => (0..count).collect(),
        };
        if order.iter().any(|&index| index >= count) {
            return Err(DAMAGED.into());
        }
        order.iter_mut().for_each(|index| *index += first);
        match mode {
            Mode::Triangles => all.corners.extend(order.as_chunks::<3>().0),
            Mode::TriangleFan => all.corners.extend(order.windows(3).map(|it| [order[0], it[1], it[2]])),
            _ => all
                .corners
                .extend(order.windows(3).enumerate().map(|(n, it)| [it[n % 2], it[1 - n % 2], it[2]])),
        }
        Ok(())
    }

    /// The bytes of each of an accessor's items.
    fn items(&self, index: Index<Accessor>, kind: Type) -> Result<impl Iterator<Item = &[u8]>, String> {
        let accessor = self.root.get(index).filter(|it| it.type_ == Valid(kind)).ok_or(DAMAGED)?;
        let (None, Valid(GenericComponentType(component))) = (&accessor.sparse, accessor.component_type)
        else {
            return Err("it has a sparse accessor, or one of an unknown type".into());
        };
        let size = ComponentType::size(&component) * kind.multiplicity();
        let find = || {
            let (view, whole) =
                (self.root.get(accessor.buffer_view?)?, |number: u64| usize::try_from(number).ok());
            let bytes = self
                .buffers
                .get(view.buffer.value())?
                .get(whole(view.byte_offset.map_or(0, |it| it.0))?..)?;
            let bytes =
                bytes.get(whole(accessor.byte_offset.map_or(0, |it| it.0))?..whole(view.byte_length.0)?)?;
            let (items, count) = (
                bytes.windows(size).step_by(view.byte_stride.map_or(size, |it| it.0.max(size))),
                whole(accessor.count.0)?,
            );
            (items.len() >= count).then(|| items.take(count))
        };
        Ok(find().ok_or(DAMAGED)?)
    }
}
