//! The refining chain: cheap lower bounds first, and the exact distance for what they let through.

use multiversion::multiversion;

use super::Space;
use super::bounds::independent::Independent;
use super::bounds::mass::MovedMass;
use super::bounds::projected::Projected;
use super::bounds::reduction::Reduction;
use super::ground::Ground;
use super::metric_space::Refine;
use super::residual::Residual;
use super::settings::Bound;
use super::solver::Solver;
use super::solver::line::Line;

/// A residual with up to this many costs is solved about as fast as it is bounded.
const SMALL_RESIDUAL: usize = 32;

/// How many pairs were left after each step. A bound that is off lets all through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Funnel {
    pub offered: u64,
    pub after_mass: u64,
    pub after_projection: u64,
    pub after_reduction: u64,
    /// Each of these starts an exact solve.
    pub after_independent: u64,
    /// Solves that ran to the optimum, instead of stopping at a bound.
    pub solved: u64,
    pub matched: u64,
}

/// Decides pairs of dense rows of shares, as made by [`Ground::shares`].
#[derive(Debug)]
pub struct Refiner<'a> {
    ground: &'a Ground,
    threshold: f64,
    /// For the pair at hand.
    prune_limit: f64,
    mass: Option<MovedMass>,
    projected: Option<Projected>,
    reduction: Option<Reduction>,
    independent: Option<Independent<'a>>,
    /// Of all bounds after the moved mass, on small residuals.
    small: Yield,
    /// Of the independent bound, on the others. It costs a third of a solve.
    costly: Yield,
    line: Option<Line>,
    residual: Residual,
    whole: Residual,
    solver: Solver,
    pub funnel: Funnel,
}

impl<'a> Refiner<'a> {
    pub fn new(space: &'a Space, bounds: &[Bound], threshold: f64) -> Self {
        let (ground, lines) = (&space.ground, &space.projections);
        let uses = |bound| bounds.contains(&bound);
        Self {
            ground,
            threshold,
            prune_limit: ground.prune_limit(threshold),
            mass: uses(Bound::Mass).then(|| MovedMass::new(ground)),
            projected: uses(Bound::Projection).then(|| Projected::new(ground, lines)),
            reduction: uses(Bound::Reduction).then(|| Reduction::new(ground)),
            // On a line, the distance itself is cheaper.
            independent: (uses(Bound::Independent) && !ground.is_line())
                .then(|| Independent::new(ground, lines)),
            small: Yield::of(bounds, 3),
            costly: Yield::of(bounds, 4),
            line: Line::of(ground),
            residual: Residual::default(),
            whole: Residual::default(),
            solver: Solver::default(),
            funnel: Funnel::default(),
        }
    }

    /// The distance, whatever the threshold, with the same bits as [`Self::matches`] gives.
    pub fn distance(&mut self, left: &[f64], right: &[f64]) -> f64 {
        self.residual.set(left, right);
        self.solve(left, right, f64::INFINITY)
            .expect("no distance is above infinity")
    }

    /// The dual key that is exact for this pair on [`Ground::for_bounds`]: see [`Solver::dual`].
    pub fn dual(&mut self, left: &[f64], right: &[f64]) -> Vec<f64> {
        let ground = self.ground.for_bounds();
        if let Some(line) = Line::of(ground) {
            return line.dual(left, right);
        }
        self.residual.set(left, right);
        self.solver.dual(ground.costs(), &self.residual)
    }

    /// Of the pair that has just passed the bounds.
    pub fn residual(&self) -> &Residual {
        &self.residual
    }

    fn solve(&mut self, left: &[f64], right: &[f64], limit: f64) -> Option<f64> {
        if let Some(line) = &self.line {
            return Some(line.distance(left, right));
        }
        if self.ground.is_metric() || self.residual.is_empty() {
            return self
                .solver
                .solve(self.ground.costs(), &self.residual, limit);
        }
        // Under rounded costs it may pay to move shared mass, so the residual gives only a bound.
        let metric = self.ground.for_bounds().costs();
        self.solver
            .solve(metric, &self.residual, limit)
            .filter(|&bound| bound <= limit)?;
        self.whole.set_whole(left, right);
        let costs = self.ground.costs();
        let whole = self.solver.solve(costs, &self.whole, limit)?;
        // Where that saves nothing, the bits are those that the pair has under a true metric.
        let residual = self.solver.solve(costs, &self.residual, f64::INFINITY)?;
        let noise = 1e-13 * self.ground.pair_diameter(left, right);
        Some(if whole < residual - noise {
            whole
        } else {
            residual
        })
    }
}

impl Refine<Space> for Refiner<'_> {
    fn set_threshold(&mut self, threshold: f64) {
        self.threshold = threshold;
    }

    fn survives_bounds(&mut self, left: &[f64], right: &[f64]) -> bool {
        run_bounds(self, left, right)
    }

    fn decide(&mut self, left: &[f64], right: &[f64]) -> Option<f64> {
        let distance = self.solve(left, right, self.prune_limit)?;
        self.funnel.solved += 1;
        let is_match = self.ground.is_within(self.threshold, distance, left, right);
        self.funnel.matched += u64::from(is_match);
        is_match.then_some(distance)
    }

    fn funnel(&self) -> &Funnel {
        &self.funnel
    }

    /// It goes by how far down the chain the pair got.
    fn pair_work(&self, before: &Funnel) -> f64 {
        let (after, residual) = (&self.funnel, &self.residual);
        let (width, size) = (self.ground.width() as f64, residual.size() as f64);
        let piles = (residual.give.len() + residual.take.len()) as f64;
        let mut work = 60.0 + width;
        if after.after_mass > before.after_mass {
            work += width + 10.0 * piles;
        }
        if self.ground.is_line() {
            return work + 200.0 * (after.after_independent - before.after_independent) as f64;
        }
        if after.after_reduction > before.after_reduction {
            work += 4.0 * size;
        }
        if after.after_independent > before.after_independent {
            work += 300.0 + 20.0 * size;
        }
        work
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn run_bounds(refiner: &mut Refiner, left: &[f64], right: &[f64]) -> bool {
    let ground = refiner.ground;
    let reaches_far = ground.reaches_far(left) || ground.reaches_far(right);
    refiner.prune_limit = ground.pair_prune_limit(refiner.threshold, reaches_far);
    let Refiner {
        prune_limit: limit,
        residual,
        funnel,
        ..
    } = refiner;
    funnel.offered += 1;
    if let Some(mass) = &refiner.mass
        && mass.bound(left, right) > *limit
    {
        return false;
    }
    funnel.after_mass += 1;

    residual.set(left, right);
    let is_small = residual.size() <= SMALL_RESIDUAL;
    // With a single pile on either side, the distance costs less than any of these bounds.
    let is_forced = residual.give.len() <= 1 || residual.take.len() <= 1;
    let run = !is_forced && (!is_small || refiner.small.is_worth_a_try());
    let survives = 'chain: {
        if let Some(projected) = &mut refiner.projected
            && run
            && projected.bound(residual) > *limit
        {
            break 'chain false;
        }
        funnel.after_projection += 1;
        if let Some(reduction) = &mut refiner.reduction
            && run
            && reduction.exceeds(residual, *limit)
        {
            break 'chain false;
        }
        funnel.after_reduction += 1;
        if let Some(independent) = &mut refiner.independent
            && run
            && (is_small || refiner.costly.is_worth_a_try())
            && independent.exceeds(residual, *limit)
        {
            refiner.costly.pruned += u64::from(!is_small);
            break 'chain false;
        }
        funnel.after_independent += 1;
        true
    };
    refiner.small.pruned += u64::from(is_small && !survives);
    survives
}

/// How well a bound does.
#[derive(Debug, Default)]
struct Yield {
    /// Only the default chain skips bounds that do not pay. Any other runs as it was chosen.
    may_skip: bool,
    /// It pays while it prunes one in this many of those that it tries.
    share: u64,
    seen: u64,
    tried: u64,
    pruned: u64,
}

impl Yield {
    fn of(bounds: &[Bound], share: u64) -> Self {
        Self {
            may_skip: bounds == Bound::FASTEST,
            share,
            ..Self::default()
        }
    }

    /// Yes while it pays, and now and then in case that changes.
    #[inline(always)]
    fn is_worth_a_try(&mut self) -> bool {
        self.seen += 1;
        let is_worth = !self.may_skip
            || self.share * self.pruned + 64 > self.tried
            || self.seen.is_multiple_of(32);
        self.tried += u64::from(is_worth);
        is_worth
    }
}

#[cfg(test)]
mod tests;
