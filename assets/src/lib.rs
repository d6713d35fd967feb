//! Internal to Cuewire: bank files, decoding and streaming.
