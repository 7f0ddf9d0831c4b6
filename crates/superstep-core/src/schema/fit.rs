//! Structural compatibility of one type with another.

use std::collections::HashMap;

use super::{Mismatch, Record, Schema, Type, did_you_mean};

/// How sure it is that a source's values suit a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Every value does.
    Proved,
    /// Some may not, so each is checked as it passes.
    AtRunTime,
}

type Verdict = Result<Fit, Mismatch>;

pub(super) fn check(source: &Schema, target: &Schema) -> Verdict {
    if source == target {
        return Ok(Fit::Proved);
    }
    let fit = Checker { source, target, known: HashMap::new() }.fit(source.ty(), target.ty())?;
    Ok(if target.is_constrained() { Fit::AtRunTime } else { fit })
}

struct Checker<'a> {
    source: &'a Schema,
    target: &'a Schema,
    /// A pair still being compared is assumed to fit, which is what ends recursion.
    known: HashMap<(*const Type, *const Type), Verdict>,
}

impl Checker<'_> {
    fn fit(&mut self, from: &Type, to: &Type) -> Verdict {
        let (from_shape, to_shape) = (self.source.resolve(from), self.target.resolve(to));
        let pair = (std::ptr::from_ref(from_shape), std::ptr::from_ref(to_shape));
        if let Some(verdict) = self.known.get(&pair) {
            return verdict.clone();
        }
        self.known.insert(pair, Ok(Fit::Proved));
        let verdict = self.shapes(from_shape, to_shape);
        let verdict =
            verdict.unwrap_or_else(|| Err(Mismatch::new(format!("expected {to}, got {from}"))));
        self.known.insert(pair, verdict.clone());
        verdict
    }

    /// `None` when the two are different kinds of thing.
    fn shapes(&mut self, from: &Type, to: &Type) -> Option<Verdict> {
        Some(match (from, to) {
            (_, Type::Any)
            | (Type::Null, Type::Null | Type::Optional(_))
            | (Type::Boolean, Type::Boolean)
            | (Type::Integer, Type::Integer | Type::Number)
            | (Type::Number, Type::Number)
            | (Type::String | Type::Enum(_), Type::String) => Ok(Fit::Proved),
            (Type::Any, _)
            | (Type::Optional(_), Type::Null)
            | (Type::Number, Type::Integer)
            | (Type::String, Type::Enum(_))
            | (Type::Map(_), Type::Union(_)) => Ok(Fit::AtRunTime),
            (Type::Optional(from), Type::Optional(to))
            | (Type::List(from), Type::List(to))
            | (Type::Map(from), Type::Map(to)) => self.fit(from, to),
            (Type::Optional(from), _) => self.fit(from, to).map(|_| Fit::AtRunTime),
            (_, Type::Optional(to)) => self.fit(from, to),
            (Type::Enum(from), Type::Enum(to)) => {
                match from.iter().filter(|name| to.contains(name)).count() {
                    0 => return None,
                    shared if shared == from.len() => Ok(Fit::Proved),
                    _ => Ok(Fit::AtRunTime),
                }
            }
            (Type::Union(union), Type::Record(_) | Type::Union(_) | Type::Map(_)) => {
                some_fit(union.variants.iter().map(|variant| self.fit(&variant.ty, to)).collect())
            }
            (Type::Record(record), Type::Union(union)) => {
                let verdicts = union.variants.iter().map(|variant| self.fit(from, &variant.ty));
                let best = verdicts.min_by_key(|verdict| match verdict {
                    Ok(fit) => *fit as u8,
                    // The variant whose tag matches has the more useful complaint.
                    Err(mismatch) => {
                        2 + u8::from(
                            mismatch.path == union.tag && record.fields.contains_key(&union.tag),
                        )
                    }
                });
                best?
            }
            (Type::Record(from), Type::Record(to)) => self.records(from, to),
            (Type::Record(from), Type::Map(to)) => from.fields.iter().try_fold(
                if from.rest.is_some() { Fit::AtRunTime } else { Fit::Proved },
                |fit, (name, field)| {
                    Ok(fit.max(self.fit(&field.ty, to).map_err(|m| m.within(name))?))
                },
            ),
            (Type::Map(from), Type::Record(to)) => to
                .fields
                .iter()
                .filter(|(_, field)| field.required)
                .try_for_each(|(name, field)| {
                    self.fit(from, &field.ty).map(drop).map_err(|m| m.within(name))
                })
                .map(|()| Fit::AtRunTime),
            _ => return None,
        })
    }

    fn records(&mut self, from: &Record, to: &Record) -> Verdict {
        let mut fit = if to.rest.as_ref().is_some_and(|rest| **rest != Type::Any) {
            Fit::AtRunTime
        } else {
            Fit::Proved
        };
        for (name, wanted) in &to.fields {
            let field_fit = match from.fields.get(name) {
                Some(given) => {
                    let ty = match self.source.resolve(&given.ty) {
                        Type::Optional(inner) if !wanted.required || !given.required => inner,
                        _ => &given.ty,
                    };
                    let certain = !wanted.required || given.required || given.default.is_some();
                    let fit = self.fit(ty, &wanted.ty).map_err(|m| m.within(name))?;
                    if certain { fit } else { Fit::AtRunTime }
                }
                None if from.rest.is_some() => Fit::AtRunTime,
                None if wanted.required => {
                    let hint = did_you_mean(name, from.fields.keys());
                    let hint = if hint.ends_with('?') { &hint } else { "" };
                    return Err(Mismatch::new(format!(
                        "is required, but the source has no such field{hint}"
                    ))
                    .within(name));
                }
                None => Fit::Proved,
            };
            fit = fit.max(field_fit);
        }
        Ok(fit)
    }
}

/// The verdict on a source that is one of several alternatives.
fn some_fit(verdicts: Vec<Verdict>) -> Verdict {
    if verdicts.iter().all(|verdict| *verdict == Ok(Fit::Proved)) {
        Ok(Fit::Proved)
    } else if verdicts.iter().any(Result::is_ok) {
        Ok(Fit::AtRunTime)
    } else {
        verdicts.into_iter().next().unwrap_or(Ok(Fit::Proved))
    }
}
