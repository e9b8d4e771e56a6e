//! Numbers that record what is done to them, so that a formula prints its own C.
//!
//! The text is in the subset of C that the `device` crate's prelude defines, and so is both CUDA and OpenCL. Each
//! distinct subexpression is named once, constants are combined, and sums with 0 and products with 0 or 1 are dropped.

use numerics::number::Number;
use std::cell::RefCell;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The operations of one formula, each after those whose results it uses.
#[derive(Default)]
pub struct Tape(RefCell<Vec<Step>>);

#[derive(PartialEq)]
struct Step {
    /// Its type in C.
    kind: &'static str,
    expression: String,
    operands: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Constant(f64),
    Step(usize),
}

#[derive(Clone, Copy)]
pub struct Traced<'a> {
    tape: &'a Tape,
    value: Value,
}

impl Tape {
    fn record(&self, kind: &'static str, expression: String, operands: &[Traced]) -> Traced<'_> {
        let step = Step { kind, expression, operands: operands.iter().map(|operand| operand.value).collect() };
        let mut steps = self.0.borrow_mut();
        let index = steps.iter().position(|known| *known == step).unwrap_or_else(|| {
            steps.push(step);
            steps.len() - 1
        });
        Traced { tape: self, value: Value::Step(index) }
    }

    /// The value of an expression in C, such as `place[RADIUS]`.
    pub fn input(&self, expression: &str) -> Traced<'_> {
        self.record("real", expression.into(), &[])
    }

    /// The elements of an array in C.
    pub fn inputs<const COUNT: usize>(&self, array: &str) -> [Traced<'_>; COUNT] {
        std::array::from_fn(|index| self.input(&format!("{array}[{index}]")))
    }

    /// As [`Self::define`], for outputs that fill one array.
    pub fn define_array(&self, signature: &str, array: &str, values: &[Traced]) -> String {
        let outputs: Vec<_> = (0..).zip(values).map(|(index, &value)| (format!("{array}[{index}]"), value)).collect();
        self.define(signature, &outputs)
    }

    /// Some `fields` of the struct `kind` that a function written in C returns.
    pub fn call<const FIELDS: usize>(
        &self,
        function: &str,
        arguments: &[Traced],
        kind: &'static str,
        fields: [&str; FIELDS],
    ) -> [Traced<'_>; FIELDS] {
        let listed: Vec<String> = arguments.iter().map(Traced::to_string).collect();
        let result = self.record(kind, format!("{function}({})", listed.join(", ")), arguments);
        fields.map(|field| self.record("real", format!("{result}.{field}"), &[result]))
    }

    /// A macro with this `signature`, such as `MOVE(found, place)`, which sets each of the `outputs`. It reads all its
    /// inputs first, so they may be outputs too. Unlike a function, it may come before the types that it uses.
    pub fn define(&self, signature: &str, outputs: &[(impl fmt::Display, Traced)]) -> String {
        let steps = self.0.borrow();
        let mut needed = vec![false; steps.len()];
        let mut pending: Vec<Value> = outputs.iter().map(|output| output.1.value).collect();
        while let Some(value) = pending.pop() {
            if let Value::Step(index) = value
                && !std::mem::replace(&mut needed[index], true)
            {
                pending.extend(&steps[index].operands);
            }
        }
        let kept = steps.iter().enumerate().filter(|(index, _)| needed[*index]);
        let body: String = kept
            .map(|(index, step)| format!("    const {} t{index} = {}; \\\n", step.kind, step.expression))
            .chain(outputs.iter().map(|(name, value)| format!("    {name} = {value}; \\\n")))
            .collect();
        format!("#define {signature} do {{ \\\n{body}}} while (0)\n")
    }
}

impl fmt::Display for Traced<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.value {
            Value::Step(index) => write!(f, "t{index}"),
            Value::Constant(value) if value.is_finite() => write!(f, "R({value:e})"),
            Value::Constant(value) => write!(f, "R({:.1} / 0.0)", if value.is_nan() { 0.0 } else { value.signum() }),
        }
    }
}

impl Number for Traced<'_> {
    fn constant(self, value: f64) -> Self {
        Self { value: Value::Constant(value), ..self }
    }

    /// It prints one expression, since OpenCL fuses only within one.
    fn mul_add(self, factor: Self, term: Self) -> Self {
        match (self.value, factor.value, term.value) {
            (Value::Constant(0.0 | 1.0), _, _)
            | (_, Value::Constant(0.0 | 1.0), _)
            | (_, _, Value::Constant(0.0))
            | (Value::Constant(_), Value::Constant(_), _) => self * factor + term,
            _ => self.tape.record("real", format!("{self} * {factor} + {term}"), &[self, factor, term]),
        }
    }

    fn max(self, other: Self) -> Self {
        self.tape.record("real", format!("fmax({self}, {other})"), &[self, other])
    }

    fn min(self, other: Self) -> Self {
        self.tape.record("real", format!("fmin({self}, {other})"), &[self, other])
    }

    fn ceil(self) -> Self {
        self.tape.record("real", format!("ceil({self})"), &[self])
    }

    fn exp(self) -> Self {
        self.tape.record("real", format!("exp(limited({self}, -32, 32))"), &[self])
    }

    fn sqrt(self) -> Self {
        self.tape.record("real", format!("sqrt({self})"), &[self])
    }
}

/// Implements an operator, with the results that need no step when one operand is a certain constant.
macro_rules! traced {
    ($trait:ident, $method:ident, $sign:tt, |$a:ident, $b:ident| $($operands:pat => $folded:expr),*) => {
        impl $trait for Traced<'_> {
            type Output = Self;
            fn $method(self, $b: Self) -> Self {
                use Value::Constant;
                let $a = self;
                match ($a.value, $b.value) {
                    (Constant(left), Constant(right)) => $a.constant(left $sign right),
                    $($operands => $folded,)*
                    _ => $a.tape.record("real", format!("{} {} {}", $a, stringify!($sign), $b), &[$a, $b]),
                }
            }
        }
    };
}
traced!(Add, add, +, |a, b| (_, Constant(0.0)) => a, (Constant(0.0), _) => b);
traced!(Sub, sub, -, |a, b| (_, Constant(0.0)) => a, (Constant(0.0), _) => -b);
traced!(Mul, mul, *, |a, b| (Constant(0.0), _) | (_, Constant(1.0)) => a, (_, Constant(0.0)) | (Constant(1.0), _) => b);
traced!(Div, div, /, |a, b| (Constant(0.0), _) | (_, Constant(1.0)) => a);

impl Mul<f64> for Traced<'_> {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        self * self.constant(factor)
    }
}

impl Neg for Traced<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        match self.value {
            Value::Constant(value) => self.constant(-value),
            Value::Step(_) => self.tape.record("real", format!("-{self}"), &[self]),
        }
    }
}
