//! A translated value, and the ways to borrow or own it.

use quote::quote;
use superstep_core::Json;

use super::code::Code;
use crate::types::{RustTypes, Ty};

/// How a value's code holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Held {
    /// A `T` that was just made.
    Owned,
    /// A `T` that stays where it is, such as a field.
    Place,
    /// A `&T`, or a slice.
    Reference,
    /// An `Arc<T>` or a `Box<T>`.
    Shared,
    /// A `&State<T>`.
    Handle,
    /// A `&str` for a string, and an `Option` of a [view](Value::view) for an `Option`.
    Lent,
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) code: Code,
    pub(super) ty: Ty,
    pub(super) held: Held,
    /// Whether it borrows from a temporary, and so cannot leave its block.
    pub(super) is_fleeting: bool,
    pub(super) constant: Option<Json>,
    /// For a length: what it is the length of.
    pub(super) counted: Option<Code>,
}

impl Value {
    pub(super) fn new(code: Code, ty: Ty) -> Self {
        Self::held(code, ty, Held::Owned)
    }

    pub(super) fn held(code: Code, ty: Ty, held: Held) -> Self {
        Self { code, ty, held, is_fleeting: false, constant: None, counted: None }
    }

    /// A value that borrows from this one.
    pub(super) fn part(&self, code: Code, ty: Ty, held: Held, types: &RustTypes) -> Self {
        let is_temporary = self.held == Held::Owned && !types.is_copy(&self.ty);
        Self { is_fleeting: self.is_fleeting || is_temporary, ..Self::held(code, ty, held) }
    }

    /// A part of this value, whose code is a [view](Self::view) of a `ty`.
    pub(super) fn viewed(&self, code: Code, ty: Ty, types: &RustTypes) -> Self {
        match ty {
            _ if types.is_copy(&ty) => Self::new(code, ty),
            Ty::Str => self.part(code, ty, Held::Lent, types),
            _ => self.part(code, ty, Held::Reference, types),
        }
    }

    /// A part of this value that may be undefined, whose code is an `Option<&T>`.
    pub(super) fn found(&self, code: Code, ty: Ty, types: &RustTypes) -> Self {
        let code = match ty {
            _ if types.is_copy(&ty) => return Self::new(code.then(quote!(.copied())), ty.absent()),
            Ty::Str => code.then(quote!(.map(String::as_str))),
            _ => code,
        };
        self.part(code, ty.absent(), Held::Lent, types)
    }

    /// The `T` itself, to copy or compare.
    pub(super) fn place(&self) -> Code {
        match self.held {
            Held::Reference | Held::Shared => self.code.after(quote!(*)),
            Held::Handle => self.code.after(quote!(**)),
            _ => self.code.clone(),
        }
    }

    /// A reference to it, or to a view of it.
    pub(super) fn reference(&self) -> Code {
        match self.held {
            Held::Reference => self.code.clone(),
            Held::Lent if self.ty == Ty::Str => self.code.clone(),
            _ => self.place().after(quote!(&)),
        }
    }

    /// The cheapest way to pass it on: itself if it is `Copy`, else a `&str` or a `&T`.
    pub(super) fn view(&self, types: &RustTypes) -> Code {
        match self.ty {
            _ if types.is_copy(&self.ty) => self.place(),
            Ty::Str if self.held != Held::Lent => self.code.then(quote!(.as_str())),
            _ => self.reference(),
        }
    }

    /// For an `Option`: an `Option` of a view of what it holds.
    pub(super) fn option(&self, types: &RustTypes) -> Code {
        match self.ty.optional() {
            _ if self.held == Held::Lent => self.code.clone(),
            _ if types.is_copy(&self.ty) => self.place(),
            Some(Ty::Str) => self.code.then(quote!(.as_deref())),
            _ => self.code.then(quote!(.as_ref())),
        }
    }

    pub(super) fn owned(&self, types: &RustTypes) -> Code {
        match (self.held, &self.ty) {
            (Held::Owned, _) => self.code.clone(),
            _ if types.is_copy(&self.ty) => self.place(),
            (Held::Lent, Ty::Str) if self.code.is(quote!("")) => Code::atom(quote!(String::new())),
            (Held::Lent, Ty::Str) => self.code.then(quote!(.to_owned())),
            (Held::Lent, ty) if ty.optional() == Some(&Ty::Str) => {
                self.code.then(quote!(.map(str::to_owned)))
            }
            (Held::Lent, _) => self.code.then(quote!(.cloned())),
            (Held::Reference, Ty::List(_)) => self.code.then(quote!(.to_vec())),
            (Held::Place | Held::Reference, _) => self.code.then(quote!(.clone())),
            (Held::Shared | Held::Handle, _) => self.place().then(quote!(.clone())),
        }
    }

    /// Whether leaving it unevaluated could hide an error.
    pub(super) fn can_fail(&self) -> bool {
        let is_pending = self.ty == Ty::Exact || self.ty.optional() == Some(&Ty::Exact);
        self.code.can_fail() || (is_pending && self.constant.is_none())
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.ty, Ty::Int | Ty::Float | Ty::Count | Ty::Exact)
    }

    /// For a number, or a value of any type: the start of a calculation.
    pub(super) fn exact(&self) -> Code {
        let number = if self.ty == Ty::Json { self.reference() } else { self.place() };
        if self.ty == Ty::Exact { number } else { Code::atom(quote!(exact(#number))) }
    }

    pub(super) fn text(&self) -> Option<&str> {
        self.constant.as_ref()?.as_str()
    }
}
