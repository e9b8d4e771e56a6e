//! The text of a program: the prelude, a problem's constants, and kernels.

use crate::array::{Element, shape};
use std::fmt::Write;

/// The neighbouring items that `team_sum` joins: a warp of NVIDIA's.
pub const TEAM: usize = 32;

/// A constant as C spells it. An `f32` or `f64` becomes a `real`.
pub trait Literal {
    fn literal(&self) -> String;
}

macro_rules! literal {
    ($($type:ty),* => $text:expr) => {$(
        impl Literal for $type {
            fn literal(&self) -> String {
                ($text)(*self)
            }
        }
    )*};
}
literal!(usize, u32, i32 => |value| format!("({value})"));
literal!(bool => |value| u8::from(value).to_string());
literal!(f32 => |value| real(f64::from(value)));
literal!(f64 => real);

fn real(value: f64) -> String {
    if value.is_finite() {
        format!("R({value:e})")
    } else {
        format!("R({:.1} / 0.0)", if value.is_nan() { 0.0 } else { value.signum() })
    }
}

/// Constants are compiled in, so that loops over them unroll and terms that a problem lacks cost nothing.
#[derive(Clone)]
pub struct Source {
    pub(crate) text: String,
    pub(crate) real: &'static str,
    pub(crate) group: usize,
}

impl Source {
    /// `T` is its `real`, and its work-groups have `group` items, a power of two. They sum over their items only if
    /// those are at least a [`TEAM`].
    pub fn new<T: Element>(group: usize) -> Self {
        let real = shape::<T>().0;
        let text = format!(
            "#define F64 {}\n#define GROUP {group}\n#define TEAM {TEAM}\n{}",
            u8::from(real == "double"),
            include_str!("prelude.c")
        );
        Self { text, real, group }
    }

    pub fn define(mut self, name: &str, value: impl Literal) -> Self {
        let _ = writeln!(self.text, "#define {name} {}", value.literal());
        self
    }

    /// Several of one type.
    pub fn define_all<V: Literal>(self, constants: impl IntoIterator<Item = (impl AsRef<str>, V)>) -> Self {
        constants.into_iter().fold(self, |source, (name, value)| source.define(name.as_ref(), value))
    }

    /// A constant array of reals, and its length as `NAME_COUNT`. C has no empty array, so an empty one holds a zero.
    pub fn table(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<String> = values.into_iter().map(real).collect();
        let _ = writeln!(
            self.text,
            "CONSTANT real {name}[] __attribute__((aligned(16))) = {{{}}};",
            if values.is_empty() { "0".into() } else { values.join(", ") }
        );
        self.define(&format!("{name}_COUNT"), values.len())
    }

    /// The same of whole numbers, without its length.
    pub fn indices(mut self, name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        let _ = writeln!(self.text, "CONSTANT uint {name}[] = {{{}}};", values.join(", "));
        self
    }

    pub fn code(mut self, code: &str) -> Self {
        self.text += code;
        self
    }
}
