//! Internal to Cuewire: sessions, clocks and transports.
