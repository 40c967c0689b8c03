//! Options of the Earth Mover's Distance join.

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use simjoin::base::Resources;
use simjoin::base::failure::WrongCall;
use simjoin::formats::file::InputFile;
use simjoin::formats::table::Table;
use simjoin::ingest::measurements::MeasurementSettings;
use simjoin::ingest::{InputSettings, Source};
use simjoin::measures::emd;
use simjoin::measures::emd::ground::{ALLOWANCE, Ground};
use simjoin::measures::emd::jobs::GROUND_FILE;
use simjoin::measures::emd::room::Room;
use simjoin::measures::emd::settings::{Bound, CellBound, EmdSettings, Grouping, Partition};
use simjoin::measures::emd::signatures::Geometry;
use simjoin::records::{Metric, Payload};
use simjoin::streaming::codec;
use xxhash_rust::xxh3::xxh3_64;

use super::ground::{GroundOptions, warn};
use super::input::Wanted;
use super::measure::{Measure, MeasureOptions};
use super::raw::{self, RawOptions};
use crate::call::{Chain, SideFile};
use crate::inputs::{Input, is_stdin};

const TUNING: &str = "Tuning (never changes the answer)";

/// The setting of MELODY-JOIN's experiments, for a grid that the user leaves open.
const PUBLISHED_PROJECTIONS: u32 = 3;
const PUBLISHED_CELLS: u32 = 4;

#[derive(Args, Default)]
pub struct EmdOptions {
    /// The largest distance of a pair, in the unit of the values or bins
    #[arg(short, long, value_name = "EPS", allow_negative_numbers = true, value_parser = parse_threshold)]
    #[arg(required_unless_present_any = ["top", "neighbors", "link"])]
    threshold: Option<f64>,

    #[command(flatten)]
    ground: GroundOptions,

    #[command(flatten)]
    raw: RawOptions,

    /// Measurements are binned even without `--resolution`.
    #[arg(skip)]
    needs_bins: bool,

    /// How histograms are put into cells [default: keys; quantile with --cells or --projections]
    #[arg(long, value_name = "METHOD", help_heading = TUNING)]
    partition: Option<Partition>,

    /// Lines to project on [default: the axes and their diagonals; 3 for a Hough grid]
    #[arg(long, value_name = "P", help_heading = TUNING, value_parser = value_parser!(u32).range(1..=32))]
    projections: Option<u32>,

    /// Cut each projection's Hough space into G x G cells [default: 4]
    #[arg(long, value_name = "G", help_heading = TUNING, value_parser = value_parser!(u32).range(1..=256))]
    cells: Option<u32>,

    /// Bounds from a histogram to a cell [default: dual; dual,key for a Hough grid]
    #[arg(long, value_name = "LIST", help_heading = TUNING, value_delimiter = ',', value_parser = or_none::<CellBound>())]
    cell_bounds: Option<Vec<Choice<CellBound>>>,

    /// How cells are shared among reducers
    #[arg(long, value_name = "METHOD", help_heading = TUNING, default_value = "work")]
    grouping: Grouping,

    /// Bounds on a pair, which run in this order [default: all but reduction]
    #[arg(long, value_name = "LIST", help_heading = TUNING, value_delimiter = ',', value_parser = or_none::<Bound>())]
    bounds: Option<Vec<Choice<Bound>>>,
}

/// An item of a list, which may be the word `none`.
type Choice<T> = Option<T>;

impl MeasureOptions for EmdOptions {
    fn wanted(&self) -> Result<Wanted> {
        let raw = self
            .raw
            .resolve(self.ground.is_given(), self.needs_bins, self.ground.metric);
        raw.map(Wanted::Histograms)
    }

    fn resolve(
        &self,
        left: &Input,
        input: &mut InputSettings,
        resources: &Resources,
    ) -> Result<Measure> {
        let (settings, bytes) = match input
            .measurements()
            .filter(|settings| settings.resolution.is_none())
        {
            Some(measurements) => {
                let resolved = self.for_signatures(measurements);
                input.payload = Payload::Signature;
                resolved
            }
            None => self.for_histograms(left, input, resources)?,
        };
        Ok(Measure {
            chain: Chain {
                name: "emd",
                side_files: vec![SideFile {
                    name: GROUND_FILE,
                    bytes,
                }],
                option_files: Vec::from_iter(self.ground.file().map(Into::into)),
                ..Chain::default()
            },
            scoring: emd::scoring(),
            threshold: self.threshold,
            settings: serde_json::to_value(settings)?,
        })
    }
}

impl EmdOptions {
    /// The settings, and the ground as its side file holds it.
    fn for_histograms(
        &self,
        left: &Input,
        input: &mut InputSettings,
        resources: &Resources,
    ) -> Result<(EmdSettings, Vec<u8>)> {
        let wants_grid = self.cells.is_some() || self.projections.is_some();
        let partition = self.partition.unwrap_or(if wants_grid {
            Partition::Quantile
        } else {
            Partition::Keys
        });
        let has_grid = partition != Partition::Keys;
        if self.cells.is_some() && !has_grid {
            bail!(WrongCall(
                "--cells needs --partition quantile or diamond".into()
            ));
        }
        let cell_bounds: &[_] = if has_grid {
            &[CellBound::Dual, CellBound::Key]
        } else {
            &[CellBound::Dual]
        };

        let ground = match &input.raw {
            Some(raw) => raw::ground(raw, self.ground.metric)?,
            None => self
                .ground
                .ground(|| masses_in_first_row(left, &input.sources[0]))?,
        };
        self.check(&ground, input, resources)?;
        input.payload = Payload::Histogram {
            bins: ground.columns(),
        };
        let bytes = codec::encode(&ground);
        let settings = EmdSettings {
            ground_hash: xxh3_64(&bytes),
            has_signatures: false,
            partition,
            projections: self
                .projections
                .or(has_grid.then_some(PUBLISHED_PROJECTIONS))
                .map(|count| count as usize),
            grid_side: self.cells.unwrap_or(PUBLISHED_CELLS),
            cell_bounds: chosen(self.cell_bounds.as_deref(), cell_bounds),
            grouping: self.grouping,
            bounds: chosen(self.bounds.as_deref(), Bound::FASTEST),
        };
        Ok((settings, bytes))
    }

    /// Signatures have no bins to put a grid on, and only some of the bounds.
    fn for_signatures(&self, measurements: &MeasurementSettings) -> (EmdSettings, Vec<u8>) {
        let has_grid = self
            .partition
            .is_some_and(|partition| partition != Partition::Keys);
        if has_grid || self.cells.is_some() || self.projections.is_some() {
            warn(
                "Hough grids and --projections need bins, so without --resolution they are not used",
            );
        }
        let geometry = Geometry {
            axes: measurements.axes(),
            period: measurements.period,
            metric: measurements.metric,
        };
        let mut cell_bounds = chosen(self.cell_bounds.as_deref(), &[CellBound::Dual]);
        cell_bounds.retain(|&bound| bound == CellBound::Dual);
        let mut bounds = chosen(self.bounds.as_deref(), Bound::FASTEST);
        bounds.retain(|&bound| geometry.has_bound(bound));
        let side_file = codec::encode(&geometry);
        let settings = EmdSettings {
            has_signatures: true,
            ground_hash: xxh3_64(&side_file),
            partition: Partition::Keys,
            projections: None,
            grid_side: PUBLISHED_CELLS,
            cell_bounds,
            grouping: self.grouping,
            bounds,
        };
        (settings, side_file)
    }

    /// For `simjoin histograms`, which has only these options.
    pub fn of_raw(raw: RawOptions, metric: Metric) -> Self {
        let mut options = Self {
            raw,
            needs_bins: true,
            ..Self::default()
        };
        options.ground.metric = metric;
        options
    }

    fn check(&self, ground: &Ground, input: &InputSettings, resources: &Resources) -> Result<()> {
        let needed = Room::least_memory(ground);
        if resources.memory < needed {
            bail!(WrongCall(format!(
                "{} bins need --memory {}M or more",
                ground.bins(),
                needed.div_ceil(1 << 20)
            )));
        }
        if input.measurements().is_some() {
            // Their costs are not known yet.
            return Ok(());
        }
        let is_tiny = |threshold| 0.0 < threshold && threshold < 1e-9 * ground.near_diameter();
        if self.threshold.is_some_and(is_tiny) {
            warn(&format!(
                "the threshold is under a billionth of the largest cost, {}: pairs up to {:.1e} above it count too",
                ground.near_diameter(),
                ALLOWANCE * ground.near_diameter()
            ));
        }
        Ok(())
    }
}

/// Only a plain file can be looked at: a pipe would lose what is read from it.
fn masses_in_first_row(input: &Input, source: &Source) -> Option<usize> {
    let name = source.files.first()?;
    let file = input
        .files()
        .first()
        .filter(|path| !is_stdin(path) && path.is_file())?;
    let table = Table::open(
        InputFile::open(file).ok()?,
        source.table_format(name),
        &source.table,
    )
    .ok()?;
    let index = table.index_columns();
    let id = source.id.as_deref().unwrap_or("id");
    let has_other_id = table.column(id).is_ok_and(|id| !index.contains(&id));
    let others = (index.len() + usize::from(has_other_id)).max(1);
    (table.first_row()?.width().checked_sub(others)).filter(|&masses| masses > 0)
}

fn or_none<T: ValueEnum + Send + Sync + 'static>() -> impl TypedValueParser<Value = Choice<T>> {
    let names = T::value_variants().iter().filter_map(T::to_possible_value);
    PossibleValuesParser::new(names.chain([PossibleValue::new("none")]))
        .map(|name| T::from_str(&name, false).ok())
}

/// The listed values, once each and in their own order.
fn chosen<T: ValueEnum + PartialEq + Copy>(listed: Option<&[Choice<T>]>, default: &[T]) -> Vec<T> {
    let is_chosen = |value: &T| {
        listed.map_or(default.contains(value), |listed| {
            listed.contains(&Some(*value))
        })
    };
    T::value_variants()
        .iter()
        .copied()
        .filter(is_chosen)
        .collect()
}

fn parse_threshold(text: &str) -> Result<f64, String> {
    let threshold = text
        .parse()
        .ok()
        .filter(|threshold| (0.0..=f64::MAX).contains(threshold));
    threshold.ok_or_else(|| "the threshold must be a finite number, 0 or more, such as 0.05".into())
}
