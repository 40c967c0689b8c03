//! The three jobs of MELODY-JOIN, as functions from lines to lines.

pub mod domain;
pub mod join;
mod nearest;
pub mod route;
pub mod summaries;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use super::Space;
use super::metric_space::MetricSpace;
use super::room::Room;
use super::settings::EmdSettings;
use super::signatures::Geometry;
use crate::pairs::JoinPlan;
use crate::streaming::codec;

/// The side files: the ground distance from the driver, and what each planning step decided.
pub const GROUND_FILE: &str = "ground.bin";
pub const LAYOUT_FILE: &str = "layout.bin";
pub const ROUTES_FILE: &str = "routes.bin";

/// What a run of job 3 is for.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Pass {
    /// All pairs within the threshold
    Pairs,
    /// Each record's nearest within one block, which gives it a floor
    Near,
    /// Its nearest in the other blocks that reach that floor
    Far,
}

/// The flags of job 3's stages.
#[derive(Parser)]
pub struct PassFlags {
    #[arg(long)]
    pub pass: Pass,
}

/// What every stage and planning step starts from.
pub struct Context<S> {
    pub plan: JoinPlan<EmdSettings>,
    pub space: S,
    pub room: Room,
}

pub enum AnyContext {
    Histograms(Box<Context<Space>>),
    Signatures(Box<Context<Geometry>>),
}

/// Loads the [`Context`] for the plan's kind of record, and evaluates the body with it.
#[macro_export]
macro_rules! with_emd_context {
    (|$context:pat_param| $body:expr) => {
        match $crate::measures::emd::jobs::AnyContext::load()? {
            $crate::measures::emd::jobs::AnyContext::Histograms($context) => $body,
            $crate::measures::emd::jobs::AnyContext::Signatures($context) => $body,
        }
    };
}

impl AnyContext {
    /// Reads the side files in the current folder.
    pub fn load() -> Result<Self> {
        let plan = JoinPlan::<EmdSettings>::load()?;
        Ok(if plan.measure.has_signatures {
            Self::Signatures(Context::new(codec::load(GROUND_FILE)?, plan))
        } else {
            let space = Space::new(codec::load(GROUND_FILE)?, plan.measure.projections);
            Self::Histograms(Context::new(space, plan))
        })
    }
}

impl<S: MetricSpace> Context<S> {
    fn new(space: S, plan: JoinPlan<EmdSettings>) -> Box<Self> {
        let room = Room::new(&space, &plan.resources);
        Box::new(Self { plan, space, room })
    }
}
