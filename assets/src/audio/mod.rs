//! Sound files: decoding, loop points and streaming.
