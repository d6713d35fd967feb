//! Internal to Cuewire: the audio thread.
