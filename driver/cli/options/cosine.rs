//! Options of the cosine join.

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use simjoin::base::Resources;
use simjoin::ingest::InputSettings;
use simjoin::measures::cosine::{self, CosineSettings, MAX_SEGMENTS, Partitioning};

use super::input::{TextOptions, Wanted};
use super::measure::{Measure, MeasureOptions, parse_similarity};
use crate::call::Chain;
use crate::inputs::Input;

#[derive(Args)]
pub struct CosineOptions {
    /// The least cosine of a pair: above 0, and at most 1
    #[arg(short, long, value_name = "T", allow_negative_numbers = true, value_parser = parse_similarity)]
    #[arg(required_unless_present_any = ["top", "neighbors", "link"])]
    threshold: Option<f64>,
    /// How vectors are put into segments [default: sampled; bmd with --segments]
    #[arg(
        long,
        value_name = "METHOD",
        help_heading = "Tuning (never changes the answer)"
    )]
    partition: Option<Partitioning>,
    /// How many segments to make [default: from the data]
    #[arg(
        long,
        value_name = "N",
        help_heading = "Tuning (never changes the answer)"
    )]
    #[arg(value_parser = value_parser!(u32).range(1..=MAX_SEGMENTS.into()))]
    segments: Option<u32>,
    #[command(flatten)]
    text: TextOptions,
}

impl MeasureOptions for CosineOptions {
    fn wanted(&self) -> Result<Wanted> {
        Ok(Wanted::Vectors(self.text.clone()))
    }

    fn resolve(&self, _: &Input, input: &mut InputSettings, _: &Resources) -> Result<Measure> {
        let default = if self.segments.is_some() {
            Partitioning::Bmd
        } else {
            Partitioning::Sampled
        };
        let settings = CosineSettings {
            partitioning: self.partition.unwrap_or(default),
            segments: self.segments,
            is_confined: input.within.is_some(),
        };
        input.least_shared_length = self.threshold;
        let partition = settings.partitioning.to_possible_value();
        Ok(Measure {
            chain: Chain {
                name: "cosine",
                partition: partition.expect("none is hidden").get_name().into(),
                ..Chain::default()
            },
            scoring: cosine::scoring(),
            threshold: self.threshold,
            settings: serde_json::to_value(settings)?,
        })
    }
}
