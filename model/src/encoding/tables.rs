//! Tables that give a type its encoding. Tags, order and labels are spelt out, so the names in the code may change.

/// Comes before each option of a struct. It is a zero written in two bytes, which no number is, so a struct with
/// options must start with a number.
pub(crate) const OPTION_MARK: [u8; 2] = [0x80, 0];

/// Structs, as their fields in the order given. Every field must be named.
///
/// `options` are the fields that format 1 lacks. Each is written, with its tag, only if it is not its default.
/// `where` names a check that a value must pass to be read.
macro_rules! structs {
    ($(
        $type:ident { $($label:literal: $field:ident),* $(,)? }
        $(options { $($tag:literal $option_label:literal: $option:ident),* $(,)? })?
        $(where $check:path)?;
    )*) => {$(
        impl Field for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let Self { $($field,)* $($($option,)*)? } = self;
                $($(if *$option != Default::default() {
                    out.extend($crate::encoding::OPTION_MARK);
                    out.push($tag);
                    $option.write(out);
                })*)?
                $($field.write(out);)*
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                $(
                    $(let mut $option = Default::default();)*
                    while let Some(rest) = input.strip_prefix(&$crate::encoding::OPTION_MARK) {
                        *input = rest;
                        match u8::read(input)? {
                            $($tag => $option = Field::read(input)?,)*
                            _ => return None,
                        }
                    }
                )?
                Some(Self { $($field: Field::read(input)?,)* $($($option,)*)? })$(.filter($check))?
            }

            fn show(&self, listing: &mut Listing<'_>) {
                listing.group(|listing| {
                    $(listing.item($label, &self.$field);)*
                    $($(if self.$option != Default::default() {
                        listing.item($option_label, &self.$option);
                    })*)?
                });
            }

            fn is_format_1(&self) -> bool {
                $(self.$field.is_format_1())&&* $($(&& self.$option == Default::default())*)?
            }
        }
    )*};
}
pub(crate) use structs;

/// Enums, as a tag of one byte and then the variant's fields in the order given.
///
/// The number after the type is how many tags format 1 has for it. It never changes.
macro_rules! enums {
    ($($type:ident [$in_format_1:literal] $(where $check:path)? {
        $($tag:literal $label:literal => $variant:ident $(($($item:ident),*))? $({ $($key:literal: $field:ident),* })?,)*
    })*) => {$(
        impl Field for $type {
            fn write(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        out.push($tag);
                        $($($item.write(out);)*)?
                        $($($field.write(out);)*)?
                    })*
                }
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                let value = match u8::read(input)? {
                    $($tag => {
                        $($(let $item = Field::read(input)?;)*)?
                        $($(let $field = Field::read(input)?;)*)?
                        Self::$variant $(($($item),*))? $({ $($field),* })?
                    })*
                    _ => return None,
                };
                Some(value)$(.filter($check))?
            }

            fn show(&self, listing: &mut Listing<'_>) {
                match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        listing.plain($label);
                        $(enums!(@items listing $($item)*);)?
                        $(listing.group(|listing| { $(listing.item($key, $field);)* });)?
                    })*
                }
            }

            fn is_format_1(&self) -> bool {
                let is_known = |tag: u8| i32::from(tag) < $in_format_1;
                match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        is_known($tag) $($(&& $item.is_format_1())*)? $($(&& $field.is_format_1())*)?
                    })*
                }
            }
        }
    )*};
    (@items $listing:ident $item:ident) => { $listing.payload($item) };
    (@items $listing:ident $($item:ident)*) => { $listing.group(|listing| { $(listing.item("", $item);)* }) };
}
pub(crate) use enums;
