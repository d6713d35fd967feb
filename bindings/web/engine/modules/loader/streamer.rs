//! Decoding streams, in a worker that lasts as long as the engine.

use std::cell::RefCell;

use cuewire_assets::bank::transfer::SoundKey;
use cuewire_assets::stream::remote::Streamer;

use cuewire_web::{Output, emit, run};

/// Beyond this many at once, streams take turns with the decoders.
const STREAMS: usize = 256;

thread_local! {
    static STREAMER: RefCell<Streamer> = RefCell::new(Streamer::new(STREAMS));
}

/// Takes a file's name, and then its bytes.
#[unsafe(no_mangle)]
extern "C" fn add_stream(name_bytes: usize) {
    run(|mut input| {
        let name = String::from_utf8(input.drain(..name_bytes).collect())?;
        Ok(STREAMER.with_borrow_mut(|streamer| streamer.add(name.as_ref(), input))?)
    });
}

/// Takes the sounds that the player holds.
#[unsafe(no_mangle)]
extern "C" fn keep_streams() {
    run(|input| {
        let held: Vec<SoundKey> = serde_json::from_slice(&input)?;
        let keys = Vec::from_iter(held.into_iter().filter_map(|(key, is_stream)| is_stream.then_some(key)));
        STREAMER.with_borrow_mut(|streamer| streamer.keep_only(&keys));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn serve(cell: f64) {
    let send = |page: &[u8]| emit(Output::Page, 0.0, page);
    run(|orders| Ok(STREAMER.with_borrow_mut(|streamer| streamer.serve(&orders, cell as u64, send))?));
}
