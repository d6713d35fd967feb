//! Pages of streamed clips, on the audio thread's side.
