//! Copies that the audio thread may make.

/// Implements `Clone` field by field, so that `clone_from` reuses the memory that a value has. A derived one
/// would allocate. Fields after a semicolon are working space, which is not copied.
#[macro_export]
macro_rules! clone_in_place {
    ($type:ident $(<$($parameter:ident),*>)? { $($field:ident),* $(; $($scratch:ident),*)? }) => {
        impl $(<$($parameter: Clone),*>)? Clone for $type $(<$($parameter),*>)? {
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone(),)* $($($scratch: Default::default(),)*)? }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
