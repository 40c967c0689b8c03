//! Map output on its way to the reducers. Lines stay where a program wrote them, and only their
//! places are partitioned and sorted.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use simjoin::base::sample::mix;
use simjoin::streaming::partition;

use crate::lines;
use crate::splits::SharedFile;
use crate::task::Task;

/// The lines bound for one reducer.
#[derive(Default)]
pub struct Partition {
    lines: Vec<Stored>,
}

struct Stored {
    file: SharedFile,
    bytes: Range<u64>,
    key: Box<[u8]>,
}

impl Partition {
    /// Partitions the output of a program with Hadoop's hash.
    pub fn split(file: &SharedFile, reducers: u32) -> Result<Vec<Self>> {
        let mut partitions: Vec<Self> = (0..reducers).map(|_| Self::default()).collect();
        let lines = lines::settle(file, true, |line, bytes| {
            let stored = Stored {
                file: file.clone(),
                bytes,
                key: line.key().into(),
            };
            (partition(line.key(), reducers), stored)
        })?;
        for (reducer, stored) in lines {
            partitions[reducer as usize].lines.push(stored);
        }
        Ok(partitions)
    }

    /// A combiner's output, which stays in its partition whatever its keys.
    pub fn whole(file: &SharedFile) -> Result<Self> {
        Ok(Self::split(file, 1)?.remove(0))
    }

    pub fn append(&mut self, mut other: Self) {
        self.lines.append(&mut other.lines);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.lines
            .iter()
            .map(|line| line.bytes.end - line.bytes.start)
            .sum()
    }

    pub fn repeats_a_key(&self) -> bool {
        !self.lines.iter().map(|line| &line.key).all_unique()
    }

    /// The sort is stable, so this is the order of the values within each key.
    pub fn shuffle(&mut self, seed: u64) {
        for last in 1..self.lines.len() {
            self.lines
                .swap(last, mix(mix(seed) ^ last as u64) as usize % (last + 1));
        }
    }

    pub fn sort(&mut self, task: &Task) -> Result<()> {
        let order = task.sort(self.lines.iter().map(|line| &*line.key))?;
        let mut unsorted = self.lines.drain(..).map(Some).collect_vec();
        self.lines
            .extend(order.into_iter().filter_map(|at| unsorted[at].take()));
        Ok(())
    }

    /// Files that no other partition needs are then removed, while the program works.
    pub fn feed(self, mut pipe: PipeWriter) -> io::Result<()> {
        for lines in self.lines.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)) {
            let file = File::open(&*lines[0].file)?;
            for run in lines.chunk_by(|a, b| a.bytes.end == b.bytes.start) {
                lines::send_settled(
                    &file,
                    run[0].bytes.start..run[run.len() - 1].bytes.end,
                    &mut pipe,
                )?;
            }
        }
        drop(pipe);
        Ok(())
    }
}
