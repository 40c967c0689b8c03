//! The records that links tie together. No pair has its records in two clusters.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;

use anyhow::Result;

use super::links::LINKS;
use crate::streaming::Reader;

/// Four bytes for each record: its cluster, from 1, or else 0. An empty file puts all in cluster 1.
const CLUSTERS_FILE: &str = "clusters.bin";
/// What a [`Forest`] takes.
pub const BYTES_PER_RECORD: f64 = 12.0;

/// Tells a mapper its own records' clusters, and holds no others.
pub struct Clusters(Option<File>);

impl Clusters {
    pub fn open() -> Result<Self> {
        let file = File::open(CLUSTERS_FILE)?;
        Ok(Self((file.metadata()?.len() > 0).then_some(file)))
    }

    pub fn save_as_one() -> Result<()> {
        Ok(File::create(CLUSTERS_FILE).map(drop)?)
    }

    /// Of `count` consecutive records.
    pub fn of(&self, first_node: u64, count: usize) -> Result<Vec<u32>> {
        let mut clusters = vec![1u32.to_le_bytes(); count];
        if let Some(file) = &self.0 {
            file.read_exact_at(clusters.as_flattened_mut(), 4 * first_node)?;
        }
        Ok(clusters.into_iter().map(u32::from_le_bytes).collect())
    }
}

/// Each record points to an earlier one of its cluster, or to itself.
pub struct Forest {
    parents: Vec<u32>,
    records: Vec<u32>,
    members: Vec<u32>,
}

impl Forest {
    /// Reads the output of the job `links`, and writes the side file.
    pub fn save_linked(records: u32, links: &mut Reader) -> Result<Self> {
        let mut forest = Self {
            parents: (0..records).collect(),
            records: vec![1; records as usize],
            members: vec![0; records as usize],
        };
        while let Some(links) = links.next_value(LINKS)? {
            for link in links.iter() {
                let ends = link?;
                for end in ends {
                    let size = &mut forest.members[end.number as usize];
                    *size = end.size.max(*size);
                }
                forest.unite(ends.map(|end| end.number));
            }
        }
        forest.number_clusters();
        let mut file = BufWriter::new(File::create(CLUSTERS_FILE)?);
        (forest.parents.iter()).try_for_each(|cluster| file.write_all(&cluster.to_le_bytes()))?;
        file.flush()?;
        Ok(forest)
    }

    /// Each cluster's records, and about how many members their sets have.
    pub fn clusters(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        let totals = self
            .records
            .iter()
            .copied()
            .zip(self.members.iter().copied());
        totals.filter(|&(records, _)| records > 1)
    }

    fn unite(&mut self, ends: [u32; 2]) {
        let [one, other] = ends.map(|mut node| {
            while self.parents[node as usize] != node {
                self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
                node = self.parents[node as usize];
            }
            node
        });
        self.parents[one.max(other) as usize] = one.min(other);
    }

    /// Moves each cluster's totals to its first record, and replaces the parents with the clusters' numbers.
    fn number_clusters(&mut self) {
        for node in (0..self.parents.len()).rev() {
            let parent = self.parents[node] as usize;
            if parent != node {
                self.records[parent] += std::mem::take(&mut self.records[node]);
                self.members[parent] = self.members[parent].saturating_add(self.members[node]);
            }
        }
        let mut clusters = 0;
        for node in 0..self.parents.len() {
            clusters += u32::from(self.records[node] > 1);
            self.parents[node] = match self.records[node] {
                0 => self.parents[self.parents[node] as usize],
                1 => 0,
                _ => clusters,
            };
        }
    }
}
