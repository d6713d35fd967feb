//! Meshes from OBJ and glTF.

use cuewire::{Bank, Decibels, Engine, MemoryFiles, Mesh};
use serde_json::{Value as Json, json};

use super::{Model, loss};
use crate::rig::*;

/// A wall at z = 0 that two nodes put at −2 and −6, under a parent that doubles it.
fn gltf(uri: Option<&str>) -> (Json, Vec<u8>) {
    let Model(vertices, triangles) = Model::default().wall(0.0);
    let indices = triangles.as_flattened().iter().flat_map(|&index| (index as u16).to_le_bytes());
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [
            { "children": [1, 2], "scale": [2, 2, 2] },
            { "mesh": 0, "translation": [0, 0, -1] },
            { "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -3, 1] },
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 6, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 60 }],
        "buffers": [{ "byteLength": 60, "uri": uri }],
    });
    (document, vertices.as_flattened().iter().flat_map(|it| it.to_le_bytes()).chain(indices).collect())
}

fn loss_behind(name: &str, bytes: impl Into<Vec<u8>>) -> Result<f32, String> {
    let files = MemoryFiles::new().with(name, bytes.into()).with("two walls.bin", gltf(None).1);
    let text = "events.steady = { play = 'steady', loop = true, range = [1, 40] }";
    let bank = Bank::builder().source(files).text("bank.toml", text).clip("steady", 48_000, 1, &[LEVEL; 480]);
    let mut rig = Rig::from(Engine::builder(bank.build().unwrap()));
    rig.engine
        .set_mesh("level", Mesh::file(name).transmission(Decibels(-10.0)))
        .map_err(|error| error.to_string())?;
    rig.play("steady", [0.0, 0.0, -10.0]);
    Ok(loss(&mut rig, 10.0).round())
}

#[test]
fn each_format_gives_its_walls() {
    let obj = "\u{feff}mtllib gone.mtl\r\nv -99 -99 -2\nv 99 -99 -2 # right\nv 99 99 -2\nv -99 99 -2\nusemtl\nf -4/1/1 -3//1 -2 -1\n";
    assert_eq!(loss_behind("wall.OBJ", obj), Ok(-10.0));
    let outline = [(-99, -99), (-1, -99), (-1, 1), (1, 1), (1, -99), (99, -99), (99, 99), (-99, 99)];
    for (right, loss) in [(0, 0.0), (50, -10.0)] {
        let vertices = outline.map(|(x, y)| format!("v {} {y} -2\n", x + right)).concat();
        assert_eq!(loss_behind("doorway.obj", vertices + "f 1 2 3 4 \\\n 5 6 7 8\nf 1 2\n"), Ok(loss));
    }
    assert_eq!(loss_behind("walls.gltf", gltf(Some("two%20walls.bin")).0.to_string()), Ok(-20.0));
    let inline = "data:application/octet-stream;base64,AADGwgAAxsIAAAAAAADGQgAAxsIAAAAAAADGQgAAxkIAAAAAAADGwgAAxkIAAAAAAAABAAIAAAACAAMA";
    assert_eq!(loss_behind("walls.gltf", gltf(Some(inline)).0.to_string()), Ok(-20.0));
    let (document, data) = gltf(None);
    let (text, words) =
        (format!("{:1024}", document.to_string()), |words: [u32; 3]| words.map(u32::to_le_bytes).concat());
    let parts: [&[u8]; 7] =
        [b"glTF", &words([2, 1112, 1024]), b"JSON", text.as_bytes(), &60_u32.to_le_bytes(), b"BIN\0", &data];
    assert_eq!(loss_behind("walls.glb", parts.concat()), Ok(-20.0));
}

#[test]
fn a_bad_file_is_an_error_that_names_it_and_the_cause() {
    let changed = |pointer: &str, value: Json| {
        let mut document = gltf(Some("two walls.bin")).0;
        *document.pointer_mut(pointer).unwrap() = value;
        loss_behind("a.gltf", document.to_string())
    };
    let cases = [
        (loss_behind("a.fbx", ""), "must end in"),
        (loss_behind("a.obj", "v 0 0 0\nf 1 2 3"), "not an OBJ"),
        (loss_behind("a.obj", "hello"), "number of triangles"),
        (loss_behind("a.glb", b"glTF\x02\0\0\0\0\0\0\0"), "does not hold"),
        (changed("/nodes/0/children/0", json!(0)), "inside itself"),
        (changed("/accessors/0/count", json!(u64::MAX)), "does not hold"),
        (changed("/accessors/0/count", json!(0)), "does not hold"),
        (changed("/meshes/0/primitives/0/attributes/POSITION", json!(9)), "does not hold"),
        (changed("/buffers/0/uri", json!("../two walls.bin")), "same folder"),
    ];
    for (outcome, cause) in cases {
        assert!(
            outcome.as_ref().is_err_and(|error| error.starts_with("a.") && error.contains(cause)),
            "{cause}: {outcome:?}"
        );
    }
}
