//! Values set aside on the task's disk.

use anyhow::Result;
use serde::Serialize;

use super::{Kind, Outbox, Pack, Reader, Spool};

/// A [`Spool`] that packs values of one kind into its lines.
pub struct Shelf<T> {
    spool: Spool,
    outbox: Outbox<'static, T>,
}

impl<T: Serialize + 'static> Shelf<T> {
    pub fn new(kind: Kind<Pack<T>>) -> Result<Self> {
        Ok(Self {
            spool: Spool::new()?,
            outbox: Outbox::of_kind(kind),
        })
    }

    /// Adds a `T`, or a stand-in that encodes as one does.
    pub fn add(&mut self, value: &impl Serialize) -> Result<()> {
        self.outbox.send_as(&mut self.spool.writer, value, [0])
    }

    /// Reads from the first value.
    pub fn reader(&mut self) -> Result<Reader> {
        self.outbox.flush(&mut self.spool.writer)?;
        self.spool.reader()
    }

    /// For a caller that goes on with whole lines.
    pub fn into_spool(mut self) -> Result<Spool> {
        self.outbox.flush(&mut self.spool.writer)?;
        Ok(self.spool)
    }
}
