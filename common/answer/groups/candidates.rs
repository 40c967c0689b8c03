//! The job `candidates`: which photos have to be decoded again, and what to compare each with.
//!
//! Its one reducer gets the thumbnails, which wait on disk, and then the pairs. Those that the
//! thumbnails cannot tell apart link the photos into *sets*, which the job `confirm` shares out.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::forest::Forest;
use super::{MATCHES, UNCONFIRMED_COUNTER, grouped_records};
use crate::answer::AnswerPlan;
use crate::answer::sort::for_each_pair;
use crate::records::picture::turn::Turns;
use crate::records::picture::{Picture, Quality};
use crate::records::{ORIGINALS, Original, Rows};
use crate::streaming::sorter::Sorter;
use crate::streaming::{Kind, Outbox, Reader, Writer, codec, count, heartbeat};

/// Besides the forest: a thumbnail's place on disk, and the largest partner's side.
pub(super) const BYTES_PER_RECORD: f64 = 12.0;
pub(super) const CANDIDATE: Kind<Candidate> = Kind::new('Q');
/// The number of the first row follows.
const THUMBNAILS: Kind<Vec<RowPicture>> = Kind::new('J');
const _: () = assert!(THUMBNAILS.sorts_before(MATCHES));
const PHOTOS_COUNTER: &str = "photos to confirm";
pub(super) const PIXELS_COUNTER: &str = "pixels to confirm";
pub(super) const SETS_COUNTER: &str = "sets of candidates";

/// A photo that may be a copy, or have one.
#[derive(Serialize, Deserialize)]
pub(super) struct Candidate {
    pub set: u32,
    pub row: u32,
    pub quality: Quality,
    /// The shorter side of the largest photo that it is compared with.
    pub partner_side: u32,
    /// The better photos that it may be a copy of, by row.
    pub betters: Vec<Better>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Better {
    pub row: u32,
    /// Its views that the thumbnails allow.
    pub views: Turns,
}

#[derive(Serialize, Deserialize)]
struct RowPicture {
    row: u32,
    picture: Picture,
}

pub fn map(plan: &AnswerPlan, rows: &Rows, input: &mut Reader, output: &mut Writer) -> Result<()> {
    if grouped_records(plan, rows) == 0 {
        return Ok(());
    }
    let mut pairs = Outbox::of_kind(MATCHES);
    while let Some(line) = input.next_line()? {
        for_each_pair(line, |pair| {
            pairs.send(output, &[pair.left.row as u32, pair.right.row as u32], [0])
        })?;
        let Some(batch) = line.get(ORIGINALS)? else {
            continue;
        };
        let mut thumbnails = Vec::new();
        for record in rows.labelled::<Original>(&batch)? {
            let (label, original) = record?;
            if let Some(mut picture) = original.picture {
                picture.jpeg.clear();
                let row = label.row as u32;
                thumbnails.push(RowPicture { row, picture });
            }
        }
        if let Some(first) = thumbnails.first() {
            output.emit(THUMBNAILS.key(format!("{:08x}", first.row)), &thumbnails)?;
        }
    }
    pairs.flush(output)
}

pub fn reduce(
    plan: &AnswerPlan,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let limit = plan.confirm_limit()?;
    let records = grouped_records(plan, rows) as u32;
    let mut pictures = Pictures::new()?;
    let mut sets = Forest::new(records, true);
    let mut partner_sides = vec![0u32; records as usize];
    let mut links = Sorter::new(plan.resources.data_bytes() / 4);
    while let Some(line) = input.next_line()? {
        heartbeat(|| "comparing thumbnails".into())?;
        if let Some(thumbnails) = line.get(THUMBNAILS)? {
            thumbnails.iter().try_for_each(|each| pictures.add(each))?;
            continue;
        }
        for pair in line.decode(MATCHES)?.iter() {
            let [left, right] = pair?;
            let mut pair = [pictures.get(left)?, pictures.get(right)?];
            pair.sort_by_key(|each| (each.picture.quality.rank(), each.row));
            let [better, worse] = &pair;
            let views = better.picture.views_like(&worse.picture, limit);
            if !views.allows_copy() {
                count(UNCONFIRMED_COUNTER, 1);
                continue;
            }
            sets.add_match(better.row, worse.row);
            for [own, partner] in [[better, worse], [worse, better]] {
                let side = &mut partner_sides[own.row as usize];
                *side = partner.picture.quality.shorter_side().max(*side);
            }
            links.push(
                (
                    worse.row,
                    Better {
                        row: better.row,
                        views,
                    },
                ),
                0,
            )?;
        }
    }

    let (sets, mut links) = (sets.finish(), links.finish().peekable());
    for (row, partner_side) in (0..).zip(partner_sides).filter(|&(_, side)| side > 0) {
        let own = links.peeking_take_while(|link| !matches!(link, Ok((worse, _)) if *worse != row));
        let candidate = Candidate {
            set: sets.leader(row.into()) as u32,
            row,
            quality: pictures.get(row)?.picture.quality,
            partner_side,
            betters: own.map_ok(|(_, better)| better).try_collect()?,
        };
        count(PHOTOS_COUNTER, 1);
        count(SETS_COUNTER, (candidate.set == row).into());
        count(PIXELS_COUNTER, candidate.quality.pixels());
        output.emit(CANDIDATE, &candidate)?;
    }
    Ok(())
}

/// Each row's thumbnail, in a temporary file.
struct Pictures {
    file: File,
    /// Row `n` has the bytes from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<u64>,
}

impl Pictures {
    fn new() -> Result<Self> {
        Ok(Self {
            file: tempfile::tempfile().context("cannot create a temporary file")?,
            bounds: vec![0],
        })
    }

    /// Rows must come in order.
    fn add(&mut self, thumbnail: &RowPicture) -> Result<()> {
        let (start, bytes) = (self.bounds[self.bounds.len() - 1], codec::encode(thumbnail));
        self.bounds.resize(thumbnail.row as usize + 1, start);
        self.bounds.push(start + bytes.len() as u64);
        let written = self.file.write_all(&bytes);
        written.context("cannot write a temporary file")
    }

    fn get(&self, row: u32) -> Result<RowPicture> {
        let bounds = self.bounds.get(row as usize..row as usize + 2);
        let bounds = bounds.context("a photo came without its thumbnail")?;
        let mut bytes = vec![0; (bounds[1] - bounds[0]) as usize];
        self.file.read_exact_at(&mut bytes, bounds[0])?;
        codec::decode(&bytes)
    }
}
