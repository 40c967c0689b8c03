//! `--report`: one page that needs nothing else, by which to pick a threshold.
//!
//! The figures go into the page as JSON, and its script puts users' text only into text nodes.

mod passages;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};
use simjoin::answer::Mode;
use simjoin::answer::report::digest::Digest;
use simjoin::answer::report::exhibits::RecordExhibit;
use simjoin::answer::report::{BANDS_FILE, Bands, exhibits};
use simjoin::base::wording::shortened;
use simjoin::ingest::measurements::{Grid, MeasurementSettings};
use simjoin::ingest::reading::SURVEY_FILE;
use simjoin::measures::emd::ground::Ground;
use simjoin::measures::emd::jobs::GROUND_FILE;
use simjoin::pairs::{PAIRS_COUNTER, Scale};
use simjoin::plan::Plan;
use simjoin::records::histogram::Histogram;
use simjoin::records::picture::Preview;
use simjoin::records::signature::{Curve, SignatureBuilder};
use simjoin::records::{Exhibit, ROWS_FILE, Rows, Side};
use simjoin::streaming::codec;

use self::passages::Differences;
use crate::inputs::short_name;
use crate::summary::Summary;

const LOAD_BARS: usize = 128;
const TEXT_CHARS: usize = 280;

/// What the page shows of a record.
#[derive(Default, Serialize)]
struct Shown {
    id: Option<String>,
    text: Option<String>,
    picture: Option<Preview>,
    /// The largest share of a bin, and each bin's share in 255ths of that.
    histogram: Option<(f32, Vec<u8>)>,
    /// Of measurements, one for each value.
    curves: Option<Vec<Curve>>,
}

pub fn page(plan: &Plan, scratch: &Path, summary: &Summary) -> Result<String> {
    // Inside a script element, only `<` can start anything that the HTML parser heeds.
    let data = figures(plan, scratch, summary)?
        .to_string()
        .replace('<', "\\u003c");
    let script = concat!(
        include_str!("records.js"),
        include_str!("curves.js"),
        include_str!("page.js")
    );
    Ok(include_str!("page.html")
        .replacen("/* style */", include_str!("page.css"), 1)
        .replacen("/* script */", script, 1)
        .replacen("/* data */", &data, 1))
}

fn figures(plan: &Plan, scratch: &Path, summary: &Summary) -> Result<Value> {
    let digest = Digest::read(&scratch.join("fetched/digest"))?;
    let bands: Bands = codec::load(scratch.join(BANDS_FILE))?;
    let rows: Rows = codec::load(scratch.join(ROWS_FILE))?;
    let measurements = plan.input.measurements();
    let grid = measurements
        .and_then(|settings| settings.resolution)
        .map(|_| codec::load(scratch.join(SURVEY_FILE)));
    let bins = grid.transpose()?.as_ref().map(Grid::points);
    let ground = (plan.input.payload.histogram_bins())
        .filter(|_| measurements.is_none())
        .map(|_| codec::load(scratch.join(GROUND_FILE)));
    let ground: Option<Ground> = ground.transpose()?;

    let mut records: [BTreeMap<u64, Shown>; 2] = Default::default();
    for RecordExhibit { side, row, exhibit } in exhibits::read(&scratch.join("fetched/exhibits"))? {
        let shown = records[side as usize].entry(row).or_default();
        match exhibit {
            Exhibit::Id(id) => shown.id = Some(id),
            Exhibit::Text(text) => shown.text = Some(text),
            Exhibit::Picture(picture) => shown.picture = Some(picture.preview()),
            Exhibit::Histogram(masses) => {
                shown.histogram = ground.as_ref().map(|ground| levels(ground, &masses));
                shown.curves = bins.as_ref().and_then(|bins| curves(bins, &masses));
            }
            Exhibit::Curves(curves) => shown.curves = Some(curves),
        }
    }
    let differences = differences(&digest, &records, |row| {
        rows.unmirrored(plan.join.right_side(), row)
    });
    for text in records
        .iter_mut()
        .flat_map(BTreeMap::values_mut)
        .flat_map(|shown| &mut shown.text)
    {
        *text = shortened(text, TEXT_CHARS);
    }
    let places = |ground: &Ground| -> Option<Vec<Vec<f64>>> {
        let place = |bin| {
            ground
                .place(bin)
                .filter(|place| place.len() <= 2)
                .map(Vec::from)
        };
        (0..ground.bins()).map(place).collect()
    };
    Ok(json!({
        "measure": plan.join.scoring.name,
        "isDistance": plan.join.scoring.scale == Scale::Distance,
        "inputs": plan.input.sources.iter().map(|source| short_name(&source.files)).collect_vec(),
        "outcome": summary.outcome(),
        "repeats": summary.repeats,
        "unlisted": summary.records_with_unlisted_pairs,
        "differences": differences,
        "review": digest.review,
        "links": summary.links,
        "firstMirrored": rows.first_mirrored(),
        "mostRepeated": summary.input.most_repeated,
        "top": plan.output.mode.picks_best(),
        "isTransitive": plan.output.mode == Mode::Groups { transitive: true },
        "thresholds": bands.thresholds,
        "bands": digest.bands,
        "groups": digest.groups,
        "arePhotos": plan.input.photos().is_some(),
        "keptApart": digest.kept_apart,
        "records": records,
        "rightSide": usize::from(plan.join.right_side() == Side::Right),
        "binPlaces": ground.as_ref().and_then(places),
        "valueNames": measurements.map(MeasurementSettings::value_names),
        "period": measurements.and_then(|settings| settings.period),
        "funnel": funnel(rows.possible_pairs(plan.join.is_self_join), summary),
        "load": load(digest.reducer_cpu_seconds),
    }))
}

/// For each sampled pair with a text that is too long to show whole, by its two rows.
fn differences(
    digest: &Digest,
    records: &[BTreeMap<u64, Shown>; 2],
    right_record: impl Fn(u64) -> (Side, u64),
) -> BTreeMap<String, [Differences; 2]> {
    let text = |(side, row): (Side, u64)| records[side as usize].get(&row)?.text.as_deref();
    let described = digest.pairs().filter_map(|pair| {
        let (left, right) = (
            text((Side::Left, pair.left))?,
            text(right_record(pair.right))?,
        );
        let is_long = [left, right]
            .iter()
            .any(|text| text.chars().nth(TEXT_CHARS).is_some());
        let both = || [Differences::of(left, right), Differences::of(right, left)];
        is_long.then(|| (format!("{} {}", pair.left, pair.right), both()))
    });
    described.collect()
}

fn levels(ground: &Ground, histogram: &Histogram) -> (f32, Vec<u8>) {
    let shares = &ground.shares(histogram.view())[..ground.bins()];
    let largest = shares.iter().copied().fold(0.0, f64::max);
    let levels = shares
        .iter()
        .map(|share| (share / largest * 255.0).round() as u8);
    (largest as f32, levels.collect())
}

/// Binned measurements are drawn as if each bin were a point.
fn curves(bins: &[Vec<f64>], histogram: &Histogram) -> Option<Vec<Curve>> {
    let mut builder = SignatureBuilder::new(bins.first()?.len());
    histogram
        .view()
        .for_each_mass(|bin, mass| builder.add(&bins[bin], mass));
    Some(builder.finish()?.view().curves())
}

/// How many pairs each step of the join left.
fn funnel(possible: f64, summary: &Summary) -> Vec<(&str, f64)> {
    let mut steps = vec![("all pairs", possible)];
    if let Some(join) = summary.last_join() {
        let filters = join
            .counters
            .keys()
            .filter(|name| name.starts_with("left after "));
        let filters = filters.sorted_by_key(|name| std::cmp::Reverse(join.counter(name)));
        let names = ["candidates"]
            .into_iter()
            .chain(filters.map(String::as_str));
        steps.extend(names.map(|name| (name, join.counter(name) as f64)));
        steps.push(("within the threshold", join.counter(PAIRS_COUNTER) as f64));
    }
    steps
}

/// The busiest first. Of many reducers, only evenly spaced ones get a bar.
fn load(mut seconds: Vec<f64>) -> Value {
    seconds.sort_by(|a, b| b.total_cmp(a));
    let reducers = seconds.len().max(1);
    json!({
        "reducers": seconds.len(),
        "mean": seconds.iter().sum::<f64>() / reducers as f64,
        "bars": seconds.iter().step_by(reducers.div_ceil(LOAD_BARS)).collect_vec(),
    })
}
