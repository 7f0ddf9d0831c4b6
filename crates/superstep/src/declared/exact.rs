//! The arithmetic of expressions, for Rust code that must give the same results.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use superstep_core::{Error, ErrorKind, Json, Result};

use super::number::{Number, Whole};
use super::values::number_json;

const OVERFLOW: &str = "integer overflow";
const BY_ZERO: &str = "division by zero";

/// Begins a calculation.
///
/// ```
/// # use superstep::declared::exact;
/// assert_eq!((exact(i64::MAX) * 3).floor_div(4).integer()?, 6917529027641081855);
/// assert!((exact(1) / 0 + 1).number().is_err());
/// # Ok::<(), superstep::Error>(())
/// ```
pub fn exact(number: impl Into<Exact>) -> Exact {
    number.into()
}

/// A calculation that never wraps or panics. Whole numbers stay exact up to 128 bits, `/` gives a
/// float, and `%` has the sign of its divisor. A step that fails shows when the result is read.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Exact(Result<Number, &'static str>);

impl Exact {
    /// A float that is not taken for an integer, though it is whole.
    pub fn float(number: f64) -> Self {
        Self(Ok(Number::Float(number)))
    }

    /// The quotient, rounded down.
    pub fn floor_div(self, divisor: impl Into<Self>) -> Self {
        self.divide(divisor.into(), |(quotient, _)| quotient)
    }

    /// The smaller of the two.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.with(other.into(), |left, right| Ok(if right < left { right } else { left }))
    }

    /// The larger of the two.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.with(other.into(), |left, right| Ok(if right > left { right } else { left }))
    }

    /// The size, without the sign.
    pub fn abs(self) -> Self {
        self.change(|whole| Whole::new(false, whole.size()), f64::abs)
    }

    /// Rounds to this many decimal places, a half to the even neighbour.
    pub fn round(self, places: u8) -> Self {
        let places = usize::from(places);
        self.change(Some, |float| format!("{float:.places$}").parse().unwrap_or(float))
    }

    /// The whole part, which must fit in 64 bits.
    pub fn trunc(self) -> Self {
        Self(self.0.and_then(|number| match number {
            _ if number.to_f64().is_nan() || number.to_f64().abs() >= u64::MAX as f64 => {
                Err(OVERFLOW)
            }
            Number::Float(float) => Ok(Number::Whole((float as i128).into())),
            whole => Ok(whole),
        }))
    }

    /// The nearest float.
    pub fn to_float(self) -> Self {
        Self(self.0.map(|number| Number::Float(number.to_f64())))
    }

    /// The result, to compare with any number.
    pub fn value(self) -> Result<Number> {
        self.0.map_err(|fault| Error::new(ErrorKind::Expression, fault))
    }

    /// The result, which must be finite and, if whole, fit in 64 bits.
    pub fn json(self) -> Result<Json> {
        match self.value()? {
            Number::Float(float) => number_json(float),
            Number::Whole(whole) => {
                whole.to_json().ok_or_else(|| Error::new(ErrorKind::Expression, OVERFLOW))
            }
        }
    }

    /// The result, which must be an `i64`.
    pub fn integer(self) -> Result<i64> {
        let json = self.json()?;
        json.as_i64()
            .ok_or_else(|| Error::new(ErrorKind::Type, format!("expected integer, got {json}")))
    }

    /// The result as an `f64`.
    pub fn number(self) -> Result<f64> {
        Ok(self.json()?.as_f64().unwrap_or_default())
    }

    fn change(self, whole: fn(Whole) -> Option<Whole>, float: impl Fn(f64) -> f64) -> Self {
        Self(self.0.and_then(|number| match number {
            Number::Whole(it) => whole(it).map(Number::Whole).ok_or(OVERFLOW),
            Number::Float(it) => Ok(Number::Float(float(it))),
        }))
    }

    fn with(
        self,
        other: Self,
        step: impl Fn(Number, Number) -> Result<Number, &'static str>,
    ) -> Self {
        Self(self.0.and_then(|left| step(left, other.0?)))
    }

    fn combine(
        self,
        other: Self,
        wholes: fn(Whole, Whole) -> Option<Whole>,
        floats: fn(f64, f64) -> f64,
    ) -> Self {
        self.with(other, |left, right| match (left, right) {
            (Number::Whole(a), Number::Whole(b)) => wholes(a, b).map(Number::Whole).ok_or(OVERFLOW),
            _ => Ok(Number::Float(floats(left.to_f64(), right.to_f64()))),
        })
    }

    /// Floor division, from whose quotient and remainder `pick` takes one.
    fn divide(
        self,
        divisor: Self,
        pick: impl Fn((Option<Number>, Option<Number>)) -> Option<Number>,
    ) -> Self {
        self.with(divisor, |left, right| match right.partial_cmp(&0) {
            Some(Ordering::Equal) => Err(BY_ZERO),
            _ => pick(left.floor_divide(right)).ok_or(OVERFLOW),
        })
    }
}

impl<T: Into<Number>> From<T> for Exact {
    fn from(number: T) -> Self {
        Self(Ok(number.into()))
    }
}

/// A value of any type. `true` and `false` are one and zero, and what is no number fails.
impl From<&Json> for Exact {
    fn from(json: &Json) -> Self {
        let number = json.as_bool().map(|flag| i32::from(flag).into());
        Self(number.or_else(|| Number::of(json).ok()).ok_or("a value is not a number"))
    }
}

impl<T: Into<Self>> Add<T> for Exact {
    type Output = Self;

    fn add(self, other: T) -> Self {
        self.combine(other.into(), Whole::plus, f64::add)
    }
}

impl<T: Into<Self>> Sub<T> for Exact {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.combine(other.into(), Whole::minus, f64::sub)
    }
}

impl<T: Into<Self>> Mul<T> for Exact {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        self.combine(other.into(), Whole::times, f64::mul)
    }
}

impl<T: Into<Self>> Div<T> for Exact {
    type Output = Self;

    fn div(self, divisor: T) -> Self {
        self.with(divisor.into(), |left, right| match right.to_f64() {
            0.0 => Err(BY_ZERO),
            right => Ok(Number::Float(left.to_f64().div(right))),
        })
    }
}

impl<T: Into<Self>> Rem<T> for Exact {
    type Output = Self;

    fn rem(self, divisor: T) -> Self {
        self.divide(divisor.into(), |(_, remainder)| remainder)
    }
}

impl Neg for Exact {
    type Output = Self;

    fn neg(self) -> Self {
        self.change(|whole| Whole::from(0).minus(whole), f64::neg)
    }
}

impl Sum for Exact {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(exact(0), Add::add)
    }
}
