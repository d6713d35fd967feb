//! Benchmarks of Cuewire beside other engines.
