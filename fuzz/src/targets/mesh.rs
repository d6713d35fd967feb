//! An OBJ, glTF or GLB file, which then stands between a listener and some sounds.

use std::path::Path;

use cuewire::{Bank, MemoryFiles, Mesh};
use serde_json::{Value as Json, json};

use super::game::{self, words};
use super::{Target, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "mesh", run, seeds };

// The first byte says what the first packet is. The second is the file `data.bin`.
const OBJ: u8 = 0;
const GLTF: u8 = 1;
/// The two packets are a GLB file's chunks, and are given their lengths here.
const CHUNKS: u8 = 2;

/// Nodes can repeat a mesh until it rightly takes long.
const MOST_TRIANGLES: usize = 4096;

fn glb(text: &[u8], data: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8], bytes: &[u8]| [&words(&[bytes.len() as u32]), kind, bytes].concat();
    let chunks = [chunk(b"JSON", text), chunk(b"BIN\0", data)].concat();
    [&b"glTF"[..], &words(&[2, 12 + chunks.len() as u32]), &chunks].concat()
}

fn run(input: &[u8]) -> bool {
    let Some((&form, input)) = input.split_first() else { return false };
    let mut parts = packets::split(input).map(|(_, part)| part);
    let [text, data] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let (name, file) = match form % 3 {
        OBJ => ("level.obj", text.to_vec()),
        GLTF => ("level.gltf", text.to_vec()),
        _ => ("level.glb", glb(text, data)),
    };
    let files = MemoryFiles::new().with(name, file).with("data.bin", data.to_vec());
    let read = cuewire_assets::mesh::load(&files, Path::new(name), MOST_TRIANGLES);
    let Ok(triangles) = read.map_err(game::assert_printable) else { return false };
    let text = "events.hum = { play = 'hum', loop = true, range = [1, 60], radius = 0.5 }";
    let bank =
        Bank::builder().source(files).text("bank.toml", text).clip("hum", game::RATE_HZ, 1, &[0.5; 64]);
    let (engine, mut renderer) = game::builder(&bank.build().unwrap()).offline().unwrap();
    if engine.set_mesh("level", Mesh::file(name)).map_err(game::assert_printable).is_err() {
        return false;
    }
    // Behind its first and last faces, wherever those are, and on one of its corners.
    let corners = |face: Option<&[u32; 3]>| face.unwrap().map(|index| triangles.vertices[index as usize]);
    let [first, last] = [triangles.corners.first(), triangles.corners.last()].map(corners);
    let [near, far] = [first, last].map(|[a, b, c]| (a + b + c) * 0.5);
    for position in [near, far, first[0]].map(|it| it.to_array()).into_iter().chain([[0.5, 1.0, -9.0]]) {
        // It may be out of all bounds.
        let _ = engine.event("hum").position(position).post();
    }
    game::mix(&mut renderer, 3);
    engine.set_mesh("level", Mesh::same().pose([0.5, 0.0, -1.0])).unwrap();
    game::mix(&mut renderer, 3);
    true
}

/// Two walls, of triangles, a strip and a fan.
fn gltf(uri: Option<&str>) -> Vec<u8> {
    let primitive = |mode: u8| json!({ "attributes": { "POSITION": 0 }, "mode": mode });
    let document: Json = json!({
        "asset": { "version": "2.0" },
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [
            { "children": [1, 2], "scale": [2, 2, 2], "rotation": [0, 0, 0, 1] },
            { "mesh": 0, "translation": [0, 0, -1] },
            { "mesh": 1, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -3, 1] },
        ],
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] },
            { "primitives": [primitive(5), primitive(6)] },
        ],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 1, "byteOffset": 0, "componentType": 5121, "count": 6, "type": "SCALAR" },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": 48, "byteStride": 12 },
            { "buffer": 0, "byteOffset": 48, "byteLength": 6 },
        ],
        "buffers": [{ "byteLength": 54, "uri": uri }],
    });
    document.to_string().into()
}

fn seeds() -> Vec<Vec<u8>> {
    let vertices = [[-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [2.0, 2.0, 0.0], [-2.0, 2.0, 0.0_f32]];
    let floats = vertices.as_flattened().iter().flat_map(|it| it.to_le_bytes());
    let data: Vec<u8> = floats.chain([0, 1, 2, 0, 2, 3]).collect();
    let inline = "data:;base64,AADGwgAAxsIAAAAAAADGQgAAxsIAAAAAAADGQgAAxkIAAAAAAADGwgAAxkIAAAAAAAECAAID";
    let outline = [(-9, -9), (-1, -9), (-1, 1), (1, 1), (1, -9), (9, -9), (9, 9), (-9, 9)];
    let doorway =
        outline.map(|(x, y)| format!("v {x} {y} -2\n")).concat() + "f 1/1 2//1 3 4 \\\n -4 -3 -2 -1\n";
    let files = [
        (OBJ, include_bytes!("../../../examples/building/building.obj").into()),
        (OBJ, include_bytes!("../../../examples/building/door.obj").into()),
        (OBJ, doorway.into()),
        (GLTF, gltf(Some("data%2Ebin"))),
        (GLTF, gltf(Some(inline))),
        (GLTF, glb(&gltf(None), &data)),
        (CHUNKS, gltf(None)),
    ];
    files.map(|(form, file)| packets::join(form, [(0, file), (0, data.clone())])).into()
}
