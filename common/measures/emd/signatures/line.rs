//! On a line, the distance is the area between the two cumulative curves: the mass that crosses
//! each gap is forced.

use crate::base::lanes::smaller;
use crate::base::sum::Sum;
use crate::measures::emd::residual::difference;

/// A cumulative curve.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a, P> {
    /// Gives the places of the steps, in rising order.
    pub place: P,
    /// The level before each step, and a last 1.
    pub levels: &'a [f64],
}

pub(super) trait Places: Fn(usize) -> f64 + Copy {}
impl<P: Fn(usize) -> f64 + Copy> Places for P {}

impl<P: Places> Steps<'_, P> {
    #[inline(always)]
    pub fn count(self) -> usize {
        self.levels.len() - 1
    }

    pub fn first(self) -> f64 {
        (self.place)(0)
    }

    pub fn last(self) -> f64 {
        (self.place)(self.count() - 1)
    }

    /// Sets each of `parts` to the area under the quantile function over one of that many blocks of
    /// equal mass. A step may straddle blocks.
    pub fn block_areas(self, parts: &mut [f64]) {
        let (width, mut step) = (1.0 / parts.len() as f64, 0);
        for (block, part) in parts.iter_mut().enumerate() {
            let (start, end) = (block as f64 * width, (block + 1) as f64 * width);
            // Counting from the block's first value keeps a large offset out of the sum.
            let (first, mut above) = ((self.place)(step), Sum::default());
            let mut level = start;
            loop {
                let reached = smaller(self.levels[step + 1], end);
                above.add((reached - level) * ((self.place)(step) - first));
                level = reached;
                if self.levels[step + 1] > end || step + 1 == self.count() {
                    break;
                }
                step += 1;
            }
            *part = first * width + above.value();
        }
    }
}

#[inline(always)]
pub(super) fn distance<P: Places>(left: Steps<P>, right: Steps<P>) -> f64 {
    let mut area = Sum::default();
    for_each_gap(left, right, |length, surplus| {
        area.add(length * surplus.abs())
    });
    area.value()
}

/// Visits the gaps between the places of both curves: each one's length, and by how much the left
/// curve is above the right one there.
#[inline(always)]
pub(super) fn for_each_gap<P: Places>(
    left: Steps<P>,
    right: Steps<P>,
    mut visit: impl FnMut(f64, f64),
) {
    let mut reached = smaller(left.first(), right.first());
    let mut advance = |place: f64, left_level: f64, right_level: f64| {
        visit(place - reached, difference(left_level, right_level));
        reached = place;
    };
    let (mut on_left, mut on_right) = (0, 0);
    while on_left < left.count() && on_right < right.count() {
        let (a, b) = ((left.place)(on_left), (right.place)(on_right));
        advance(smaller(a, b), left.levels[on_left], right.levels[on_right]);
        on_left += usize::from(a <= b);
        on_right += usize::from(b <= a);
    }
    (on_left..left.count()).for_each(|at| advance((left.place)(at), left.levels[at], 1.0));
    (on_right..right.count()).for_each(|at| advance((right.place)(at), 1.0, right.levels[at]));
}
