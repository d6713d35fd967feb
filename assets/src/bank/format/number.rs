//! Numbers with the range that the format allows them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

macro_rules! numbers {
    ($($name:ident($inner:ty): $least:literal, $most:literal;)*) => {$(
        #[derive(Clone, Copy, Deserialize)]
        pub(in crate::bank) struct $name(pub $inner);

        impl $name {
            pub fn allows(value: impl Into<f64>) -> bool {
                ($least as f64..=$most as f64).contains(&value.into())
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "number", "minimum": $least, "maximum": $most })
            }
        }
    )*};
}

numbers! {
    Level(f32): -200, 48;
    Cut(f32): -200, 0;
    Pitch(f32): -9600, 9600;
    Seconds(f64): 0, 86_400;
    Hertz(f32): 1, 192_000;
    Rate(f64): 0.001, 1000;
    Share(f32): 0, 1;
    Metres(f32): 0, 1e9;
    Amount(f32): -1e9, 1e9;
    Positive(f64): 1e-6, 1e6;
}

/// Seconds, or `default`.
pub(in crate::bank) fn seconds_or(given: Option<Seconds>, default: f32) -> f32 {
    given.map_or(default, |seconds| seconds.0 as f32)
}
