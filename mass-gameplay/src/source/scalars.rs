//! A node as a number, a flag or a text. A stand-in is one, false, or a question mark.

use std::fmt::Display;

use serde::de::Error as _;

use super::misread::{Misread, Result};
use super::{Item, Node};
use crate::draw::{real_between, whole_between};

const RANGE: &str = "a range is written `{ between = [1, 2] }`";

impl Node {
    pub(super) fn expected(&self, what: &str) -> Misread {
        let found = match self.as_draw() {
            Some(_) => "a draw, which cannot be used here".to_owned(),
            None if self.get("min").and(self.get("max")).is_some() => {
                format!("a table; {RANGE}")
            }
            None => self.item.describe(),
        };
        Misread::custom(format!("expected {what}, found {found}"))
    }

    /// Two numbers in the place of one are likely meant as a range.
    fn expected_number(&self, what: &str) -> Misread {
        match self.list() {
            Some([low, high]) if low.item.as_number().and(high.item.as_number()).is_some() => {
                Misread::custom(format!("expected {what}, found a list of 2; {RANGE}"))
            }
            _ => self.expected(what),
        }
    }

    pub(super) fn real(&self, largest: f64) -> Result<f64> {
        let number = match self.item {
            Item::Between { low, high, share } => real_between(low, high, share),
            Item::StandIn => 1.0,
            ref item => item.as_number().ok_or_else(|| self.expected_number("a number"))?,
        };
        match number {
            _ if number.abs() <= largest => Ok(number),
            _ if number.is_finite() => {
                Err(self.expected(&format!("a number within {largest:.1e}")))
            }
            _ => Err(self.expected("a finite number")),
        }
    }

    pub(super) fn whole<T: TryFrom<i128> + Display>(&self, least: T, most: T) -> Result<T> {
        let number = match self.item {
            Item::Whole(number) => Some(number),
            Item::Between { low, high, share } => {
                Some(whole_between(low as i128, high as i128, share))
            }
            Item::StandIn => Some(1),
            _ => None,
        };
        match number.map(T::try_from) {
            Some(Ok(number)) => Ok(number),
            Some(Err(_)) if number < Some(0) && T::try_from(-1).is_err() => {
                Err(self.expected("zero or more"))
            }
            Some(Err(_)) => Err(self.expected(&format!("a whole number from {least} to {most}"))),
            None => Err(self.expected_number("a whole number")),
        }
    }

    pub(super) fn flag(&self) -> Result<bool> {
        match self.item {
            Item::Bool(value) => Ok(value),
            Item::StandIn => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub(super) fn text(&self) -> Result<&str> {
        match &self.item {
            Item::Text(text) => Ok(text),
            Item::StandIn => Ok("?"),
            _ => Err(self.expected("text in quotes")),
        }
    }
}
