//! The numbers that expressions calculate with.

use std::cmp::Ordering;

use superstep_core::{Error, ErrorKind, Json, Result};

/// Up to here an `f64` holds every integer.
const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The result of an [`Exact`](super::Exact) calculation. It compares with any number, without rounding.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// An integer.
    Whole(Whole),
    /// A float, which may be infinite.
    Float(f64),
}

/// An integer from `i128::MIN` to `u128::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Whole {
    is_negative: bool,
    size: u128,
}

impl Whole {
    pub(super) fn new(is_negative: bool, size: u128) -> Option<Self> {
        let fits = !is_negative || size <= i128::MIN.unsigned_abs();
        fits.then_some(Self { is_negative: is_negative && size > 0, size })
    }

    pub(super) fn size(self) -> u128 {
        self.size
    }

    pub(super) fn plus(self, other: Self) -> Option<Self> {
        if self.is_negative == other.is_negative {
            return Self::new(self.is_negative, self.size.checked_add(other.size)?);
        }
        let larger = if self.size > other.size { self } else { other };
        Self::new(larger.is_negative, self.size.abs_diff(other.size))
    }

    pub(super) fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { is_negative: !other.is_negative, ..other })
    }

    pub(super) fn times(self, other: Self) -> Option<Self> {
        Self::new(self.is_negative != other.is_negative, self.size.checked_mul(other.size)?)
    }

    pub(super) fn to_json(self) -> Option<Json> {
        let size = u64::try_from(self.size).ok()?;
        match self.is_negative {
            true => 0_i64.checked_sub_unsigned(size).map(Json::from),
            false => Some(size.into()),
        }
    }

    fn order(self, other: Self) -> Ordering {
        match (self.is_negative, other.is_negative) {
            (false, false) => self.size.cmp(&other.size),
            (true, true) => other.size.cmp(&self.size),
            (mine, theirs) => theirs.cmp(&mine),
        }
    }

    fn order_against(self, float: f64) -> Ordering {
        let rounded = order_floats(Number::Whole(self).to_f64(), float);
        // The interpreter takes the largest `i64` for the float that it rounds to.
        if rounded.is_ne() || self == Self::from(i128::from(i64::MAX)) {
            return rounded;
        }
        self.order(Self { is_negative: float < 0.0, size: float.abs() as u128 })
    }
}

impl From<i128> for Whole {
    fn from(integer: i128) -> Self {
        Self { is_negative: integer < 0, size: integer.unsigned_abs() }
    }
}

impl Number {
    /// A value of any type, which must be a number.
    pub fn of(json: &Json) -> Result<Self> {
        let whole = json.as_number().and_then(|number| number.as_i128());
        let number = whole.map(|whole| Self::Whole(whole.into())).or(json.as_f64().map(Self::from));
        number.ok_or_else(|| Error::new(ErrorKind::Expression, "a value is not a number"))
    }

    pub(super) fn to_f64(self) -> f64 {
        match self {
            Self::Whole(Whole { is_negative: true, size }) => -(size as f64),
            Self::Whole(Whole { size, .. }) => size as f64,
            Self::Float(float) => float,
        }
    }

    /// The quotient rounded down, and what is left. `divisor` is not zero.
    pub(super) fn floor_divide(self, divisor: Self) -> (Option<Self>, Option<Self>) {
        let (Self::Whole(a), Self::Whole(b)) = (self, divisor) else {
            let (quotient, left) = floor_divide_floats(self.to_f64(), divisor.to_f64());
            return (Some(Self::Float(quotient)), Some(Self::Float(left)));
        };
        let is_negative = a.is_negative != b.is_negative;
        let (size, left) = match a.size % b.size {
            left if is_negative && left > 0 => (a.size.div_ceil(b.size), b.size - left),
            left => (a.size / b.size, left),
        };
        (
            Whole::new(is_negative, size).map(Self::Whole),
            Whole::new(b.is_negative, left).map(Self::Whole),
        )
    }
}

/// The quotient comes from the remainder, which is exact where `a / b` has been rounded.
fn floor_divide_floats(a: f64, b: f64) -> (f64, f64) {
    let towards_zero = a % b;
    let went_up = towards_zero != 0.0 && (towards_zero < 0.0) != (b < 0.0);
    let nearly = (a - towards_zero) / b - f64::from(went_up);
    let quotient = match nearly.floor() {
        _ if nearly == 0.0 => 0.0_f64.copysign(a / b),
        below if nearly - below > 0.5 => below + 1.0,
        below => below,
    };
    let left = match towards_zero {
        0.0 => 0.0_f64.copysign(b),
        _ if went_up => towards_zero + b,
        _ => towards_zero,
    };
    (quotient, left)
}

fn order_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.total_cmp(&b))
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            fn from(integer: $integer) -> Self {
                Self::Whole((integer as i128).into())
            }
        }
    )*};
}

from_integers!(i32, i64, usize);

/// JSON has one sort of number, so a whole one counts as an integer.
impl From<f64> for Number {
    fn from(float: f64) -> Self {
        match float.fract() == 0.0 && float.abs() <= LARGEST_EXACT {
            true => Self::from(float as i64),
            false => Self::Float(float),
        }
    }
}

impl<T: Copy + Into<Self>> PartialEq<T> for Number {
    fn eq(&self, other: &T) -> bool {
        !self.to_f64().is_nan() && self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl<T: Copy + Into<Self>> PartialOrd<T> for Number {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        Some(match (*self, (*other).into()) {
            (Self::Whole(a), Self::Whole(b)) => a.order(b),
            (Self::Whole(a), Self::Float(b)) => a.order_against(b),
            (Self::Float(a), Self::Whole(b)) => b.order_against(a).reverse(),
            (Self::Float(a), Self::Float(b)) => order_floats(a, b),
        })
    }
}
