//! The first pass over the observations, from which the grid is chosen.

use anyhow::{Context, Result};

use super::rows::{Observation, Observations, Observer};
use super::sketch::Sketch;
use super::{Grid, MeasurementSettings};
use crate::ingest::InputSettings;
use crate::ingest::reading::Reading;
use crate::streaming::{Kind, Reader};

/// One for each value column.
const SKETCHES: Kind<Vec<Sketch>> = Kind::new('K');

/// Sketches the values in some files. Faults are left for the second pass to report.
pub fn survey(reading: Reading) -> Result<()> {
    let (input, side) = (&reading.plan.input, reading.origin.side);
    let (source, settings) = (input.side(side)?, MeasurementSettings::of(input)?);
    let mut surveyor = Surveyor {
        sketches: empty_sketches(settings),
        bad_rows: 0,
    };
    for file in reading.files {
        let (file, place) = file?;
        let attempt = || -> Result<()> {
            let mut rows = Observations::open(file, place, side, source, settings)?;
            rows.table.move_to(reading.portion)?;
            while surveyor.bad_rows <= input.skip_bad && rows.read(&mut surveyor)? {}
            Ok(())
        };
        if attempt().is_err() {
            reading.portion.note_doubt();
        }
    }
    reading.output.emit(SKETCHES, &surveyor.sketches)
}

struct Surveyor {
    sketches: Vec<Sketch>,
    bad_rows: u64,
}

impl Observer for Surveyor {
    fn observe(&mut self, _: &str, observation: Option<Observation>) {
        if let Some(Observation { point, .. }) = observation.filter(|found| found.weight > 0.0) {
            self.sketches
                .iter_mut()
                .zip(point)
                .for_each(|(sketch, &value)| sketch.add(value));
        }
    }

    fn reject(&mut self, _: u64, _: String) {
        self.bad_rows += 1;
    }
}

/// One grid for the surveys of both sides.
pub fn choose_grid(input: &InputSettings, surveys: &mut Reader) -> Result<Grid> {
    let settings = MeasurementSettings::of(input)?;
    let mut sketches = empty_sketches(settings);
    while let Some(parts) = surveys.next_value(SKETCHES)? {
        for (sketch, part) in sketches.iter_mut().zip(parts) {
            sketch.merge(part);
        }
    }
    let resolution = settings.resolution.context("the plan has no bins")?;
    Ok(Grid::fit(&sketches, resolution, settings))
}

fn empty_sketches(settings: &MeasurementSettings) -> Vec<Sketch> {
    (0..settings.axes()).map(|_| Sketch::default()).collect()
}
