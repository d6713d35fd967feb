//! A SOFA file, as it is or as the variables that one is then written from. Some are fitted and listened through.

use cuewire::{Bank, Layout, MemoryFiles};
use hdf5_pure::{AttrValue, FileBuilder};
use xxhash_rust::xxh3::xxh3_64;

use super::{Target, game, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "sofa", run, seeds };

// The first byte says what the rest is.
const FILE: u8 = 0;
/// A packet for each, which passes HDF5's checksums: two sides of its shape, or 0 for none, and its floats.
const VARIABLES: u8 = 1;

const NAMES: [&str; 6] =
    ["Data.IR", "Data.SamplingRate", "SourcePosition", "Data.Delay", "ListenerPosition", "ListenerView"];
/// The top bit of a variable's byte.
const IS_CARTESIAN: u8 = 0x80;

/// A fit takes as long as a thousand other inputs.
fn is_fitted(input: &[u8]) -> bool {
    xxh3_64(input).is_multiple_of(256)
}

fn written(input: &[u8]) -> Option<Vec<u8>> {
    let mut file = FileBuilder::new();
    for (name, (kind, packet)) in NAMES.into_iter().zip(packets::split(input)) {
        let Some((sides, floats)) = packet.split_first_chunk::<2>() else { continue };
        let sides = Vec::from_iter(sides.iter().filter(|&&side| side > 0).map(|&side| u64::from(side)));
        let (floats, row) = (floats.as_chunks().0, sides.iter().product::<u64>() as usize);
        let rows = floats.len() / row;
        let values = Vec::from_iter(floats[..rows * row].iter().map(|&it| f64::from(f32::from_le_bytes(it))));
        let dataset = file.create_dataset(name);
        dataset.with_f64_data(&values).with_shape(&[&[rows as u64], &sides[..]].concat());
        if kind & IS_CARTESIAN != 0 {
            dataset.set_attr("Type", AttrValue::String("cartesian".into()));
        }
    }
    file.finish().ok()
}

fn run(input: &[u8]) -> bool {
    let Some((&form, rest)) = input.split_first() else { return false };
    let Some(file) = (if form == FILE { Some(rest.to_vec()) } else { written(rest) }) else { return false };
    if !is_fitted(input) {
        return cuewire_assets::sofa::read(file, |_, _| ()).map_err(game::assert_printable).is_ok();
    }
    let bank = Bank::builder().source(MemoryFiles::new().with("head.sofa", file));
    let bank = bank.text("bank.toml", "events.hum = { play = 'hum', range = [1, 9] }");
    let bank = bank.clip("hum", game::RATE_HZ, 1, &[0.5; 64]).build().unwrap();
    let built = game::builder(&bank).layout(Layout::Binaural).head("head.sofa").offline();
    let Ok((engine, mut renderer)) = built.map_err(game::assert_printable) else { return false };
    engine.event("hum").position([1.0, 0.0, -1.0]).post().unwrap();
    game::mix(&mut renderer, 2);
    true
}

fn seeds() -> Vec<Vec<u8>> {
    let variable = |kind, sides: [u8; 2], values: &[f32]| {
        (kind, sides.into_iter().chain(values.iter().flat_map(|it| it.to_le_bytes())).collect())
    };
    let places = [0.0, 90.0, 180.0, 270.0].map(|azimuth| [azimuth, 10.0, 1.0]);
    let variables = [
        variable(0, [2, 2], &[1.0, 0.5].repeat(8)),
        variable(0, [0, 0], &[8000.0]),
        variable(0, [3, 0], places.as_flattened()),
        variable(0, [2, 0], &[0.0, 2.0]),
        variable(IS_CARTESIAN, [3, 0], &[0.0; 3]),
        variable(IS_CARTESIAN, [3, 0], &[1.0, 0.0, 0.0]),
    ];
    let plain = packets::join(VARIABLES, variables);
    // What follows the last variable is passed over.
    let longer = (0_u32..).map(|number| [&plain[..], &number.to_le_bytes()].concat());
    let fitted = longer.into_iter().find(|input| is_fitted(input)).unwrap();
    let files = [
        &include_bytes!("../../../cuewire/tests/engine/version_1/head.sofa")[..],
        &written(&plain[1..]).unwrap(),
    ]
    .map(|file| [&[FILE], file].concat());
    [plain, fitted].into_iter().chain(files).collect()
}
