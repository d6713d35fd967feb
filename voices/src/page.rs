//! What the audio thread and the streaming worker exchange.
