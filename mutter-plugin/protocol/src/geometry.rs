//! Points and rectangles in stage (logical) units.

use std::fmt;

use serde::{Deserialize, Serialize};
use zbus::zvariant::Type;

use crate::{Result, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn new(x: impl Into<f64>, y: impl Into<f64>) -> Self {
        Self { x: x.into(), y: y.into() }
    }

    pub fn distance_to(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    /// The point `fraction` of the way to `other`.
    pub fn toward(self, other: Self, fraction: f64) -> Self {
        Self::new(self.x + (other.x - self.x) * fraction, self.y + (other.y - self.y) * fraction)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Use Debug formatting, which prints 1e300 with an exponent instead of 301 digits.
        let short = |value: f64| format!("{value:?}").trim_end_matches(".0").to_owned();
        write!(formatter, "{},{}", short(self.x), short(self.y))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    fn from_edges(left: i32, top: i32, right: i32, bottom: i32) -> Self {
        Self::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
    }

    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    pub fn center(self) -> Point {
        Point::new(self.x.saturating_add(self.width / 2), self.y.saturating_add(self.height / 2))
    }

    pub fn contains(self, point: Point) -> bool {
        (f64::from(self.x)..f64::from(self.right())).contains(&point.x)
            && (f64::from(self.y)..f64::from(self.bottom())).contains(&point.y)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let shared = Self::from_edges(
            self.x.max(other.x),
            self.y.max(other.y),
            self.right().min(other.right()),
            self.bottom().min(other.bottom()),
        );
        (shared.width > 0 && shared.height > 0).then_some(shared)
    }

    pub fn union(self, other: Self) -> Self {
        Self::from_edges(
            self.x.min(other.x),
            self.y.min(other.y),
            self.right().max(other.right()),
            self.bottom().max(other.bottom()),
        )
    }

    pub fn check(self) -> Result<()> {
        let edge = 1..=*limits::COORDINATE.end();
        limits::check("x", self.x, &limits::COORDINATE)?;
        limits::check("y", self.y, &limits::COORDINATE)?;
        limits::check("width", self.width, &edge)?;
        limits::check("height", self.height, &edge)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{} at {},{}", self.width, self.height, self.x, self.y)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rect() -> impl Strategy<Value = Rect> {
        (-50..50, -50..50, 1..80, 1..80).prop_map(|(x, y, width, height)| Rect::new(x, y, width, height))
    }

    proptest! {
        #[test]
        fn an_intersection_holds_exactly_the_shared_points(a in rect(), b in rect(), x in -60..140, y in -60..140) {
            let point = Point::new(x, y);
            let shared = a.intersection(b).is_some_and(|rect| rect.contains(point));
            prop_assert_eq!(shared, a.contains(point) && b.contains(point));
            prop_assert!(a.union(b).contains(point) || !(a.contains(point) || b.contains(point)));
        }
    }

    #[test]
    fn nan_and_the_far_edges_are_outside() {
        let screen = Rect::new(0, 0, 1920, 1080);
        assert!(screen.contains(Point::new(1919.9, 0)));
        assert!(!screen.contains(Point::new(1920, 0)));
        assert!(!screen.contains(Point::new(f64::NAN, 0)));
    }

    #[test]
    fn extreme_values_do_not_overflow() {
        let (far, near) = (Rect::new(i32::MAX, 0, i32::MAX, 1), Rect::new(i32::MIN, 0, 5, 1));
        assert_eq!(far.intersection(near), None);
        assert_eq!(far.union(near).width, i32::MAX);
    }
}
