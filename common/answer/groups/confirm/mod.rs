//! The job `confirm`: decodes the candidates again, and says which photo each copy belongs to.
//!
//! A reducer gets whole sets of candidates, each from its best photo to its worst.

#[cfg(feature = "photos")]
mod reduce;
#[cfg(feature = "photos")]
mod set;

use anyhow::Result;

#[cfg(feature = "photos")]
pub use self::reduce::reduce;
use super::candidates::{CANDIDATE, Candidate, PIXELS_COUNTER, SETS_COUNTER};
use crate::answer::AnswerPlan;
use crate::base::job_report::JobReport;
use crate::base::sample::mix;
use crate::streaming::{Reader, Writer, task};

const SECONDS_PER_PIXEL: f64 = 10e-9;

/// Given the report of the job `candidates`.
pub fn reducers(plan: &AnswerPlan, candidates: &JobReport) -> u32 {
    let seconds = candidates.counter(PIXELS_COUNTER) as f64 * SECONDS_PER_PIXEL;
    let sets = candidates.counter(SETS_COUNTER).max(1);
    u64::from(plan.resources.reducers_for(seconds)).min(sets) as u32
}

pub fn map(input: &mut Reader, output: &mut Writer) -> Result<()> {
    let reducers = task::reducers()?;
    while let Some(candidate) = input.next_value(CANDIDATE)? {
        let Candidate { set, row, .. } = candidate;
        let order = format!("{set:08x}{:019x}{row:08x}", candidate.quality.rank());
        let reducer = mix(set.into()) % u64::from(reducers);
        output.emit(
            CANDIDATE.key(order).routed(reducer as u32, reducers),
            &candidate,
        )?;
    }
    Ok(())
}

#[cfg(not(feature = "photos"))]
pub fn reduce(_: &AnswerPlan, _: &[String], _: &mut Reader, _: &mut Writer) -> Result<()> {
    anyhow::bail!("photos need a build with the `photos` feature")
}
