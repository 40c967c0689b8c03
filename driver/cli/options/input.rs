//! Options about what is read.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use itertools::Itertools;
use simjoin::base::failure::WrongCall;
use simjoin::formats::Format;
use simjoin::formats::file::encoding_named;
use simjoin::formats::table::TableOptions;
use simjoin::ingest::text::{SetSettings, Terms};
use simjoin::ingest::{InputSettings, Raw, Source};
use simjoin::records::Payload;

use super::formats::{self, Clues};
use crate::hadoop::cluster::Cluster;
use crate::inputs::Input;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputOptions {
    /// A file, a folder of parts, a glob, or - for stdin
    #[arg(value_name = "INPUT", required = true, help_heading = None)]
    paths: Vec<PathBuf>,
    /// Join INPUT against OTHER, instead of against itself
    #[arg(long, value_name = "OTHER")]
    with: Option<PathBuf>,
    /// The column of the ids [default: row numbers; for histograms, the first]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The format, where the extension does not say
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// The encoding of text without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = known_encoding)]
    encoding: Option<String>,
    /// The delimiter of a CSV file: one character, or "tab" [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The workbook's sheet [default: the one with the table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is a record, and columns are named 1, 2, 3, ...
    #[arg(long)]
    no_header: bool,
    /// Go on past up to N bad records, and report each
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip_bad: u64,
    /// OTHER's --id, if it differs; likewise --with-format, --with-encoding and --with-sheet
    #[arg(long, value_name = "COLUMN", requires = "with")]
    with_id: Option<String>,
    #[arg(
        long,
        value_name = "FORMAT",
        requires = "with",
        ignore_case = true,
        hide = true
    )]
    with_format: Option<Format>,
    #[arg(long, value_name = "NAME", requires = "with", value_parser = known_encoding, hide = true)]
    with_encoding: Option<String>,
    #[arg(long, value_name = "NAME", requires = "with", hide = true)]
    with_sheet: Option<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Text")]
pub struct TextOptions {
    /// The column to compare; repeat it to compare several as one text [default: text]
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,
    /// OTHER's --text, if it differs
    #[arg(long, value_name = "COLUMN", requires = "with")]
    with_text: Vec<String>,
    /// Compare this column of lists of numbers, such as embeddings; --text is then only shown
    #[arg(long, value_name = "COLUMN", help_heading = "Input", conflicts_with_all = ["names", "chars", "ignore_value", "weight"])]
    vector: Option<String>,
    /// OTHER's --vector, if it differs
    #[arg(long, value_name = "COLUMN", help_heading = "Input", requires = "with")]
    with_vector: Option<String>,
    /// Compare as names, whatever their case, accents and punctuation; try -t 0.9
    #[arg(long, conflicts_with = "chars")]
    names: bool,
    /// Compare runs of N characters, instead of words
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    chars: Option<u8>,
    /// Match only records with an equal value in this column
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["vector", "weight"])]
    within: Option<String>,
    /// Take this placeholder, such as "Private", as an empty text (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ignore_value: Vec<String>,
    /// The column of the weights, in a table of id, feature and weight
    #[arg(long, value_name = "COLUMN", help_heading = "Input")]
    weight: Option<String>,
}

/// What a measure needs the input to become.
pub enum Wanted {
    Vectors(TextOptions),
    /// With the `--words` of a run.
    Sets(TextOptions, Option<u8>),
    /// With [`Raw`], they are yet to be made. The measure says how many bins they have.
    Histograms(Option<Raw>),
}

impl InputOptions {
    pub fn resolve(
        &self,
        wanted: Wanted,
        cluster: Option<&Cluster>,
    ) -> Result<(Vec<Input>, InputSettings)> {
        let has_words = matches!(wanted, Wanted::Sets(_, Some(_)));
        let (payload, text, mut raw) = match wanted {
            Wanted::Vectors(text) => (Payload::Vector, text, None),
            Wanted::Sets(text, _) => (Payload::Set, text, None),
            Wanted::Histograms(raw) => {
                (Payload::Histogram { bins: 0 }, TextOptions::default(), raw)
            }
        };
        if self
            .paths
            .iter()
            .chain(&self.with)
            .filter(|path| *path == "-")
            .count()
            > 1
        {
            bail!(WrongCall("stdin can be read only once".into()));
        }
        let mut find = |paths| match &mut raw {
            Some(Raw::Photos(settings)) => {
                let (input, other_files) = Input::find_photos(paths, cluster)
                    .map_err(|error| formats::needs_bins(paths, cluster).unwrap_or(error))?;
                settings.other_files += other_files as u64;
                Ok(input)
            }
            _ => Input::find(paths, cluster),
        };
        let mut inputs = vec![find(&self.paths)?];
        if let Some(other) = &self.with {
            inputs.push(find(std::slice::from_ref(other))?);
        }
        let histograms = payload.histogram_bins().is_some();
        let has_vector = text.vector.is_some() || text.with_vector.is_some();
        let settings = InputSettings {
            payload,
            sources: self.sources(&inputs, &text, has_words, histograms, raw.as_ref())?,
            skip_bad: self.skip_bad,
            terms: text.terms(),
            sets: SetSettings::default(),
            least_shared_length: None,
            compares_common_columns: false,
            within: text.within,
            ignore_values: text.ignore_value,
            keep_contents: false,
            keep_rows: false,
            keep_spans: false,
            raw,
        };
        formats::check(&settings, has_vector)?;
        Ok((inputs, settings))
    }

    fn sources(
        &self,
        inputs: &[Input],
        text: &TextOptions,
        has_words: bool,
        histograms: bool,
        raw: Option<&Raw>,
    ) -> Result<Vec<Source>> {
        let is_table = |name: &String| Format::of(name).and_then(Format::table).is_some();
        let has_table = inputs
            .iter()
            .any(|input| input.names().iter().any(is_table));
        let source = |(input, is_other): (&Input, bool)| {
            let files = input.names();
            let either = |own: &Option<String>, shared: &Option<String>| {
                own.clone().filter(|_| is_other).or_else(|| shared.clone())
            };
            let has_own_text = is_other && !text.with_text.is_empty();
            let columns = if has_own_text {
                &text.with_text
            } else {
                &text.text
            };
            let id = either(&self.with_id, &self.id);
            let vector = either(&text.with_vector, &text.vector);
            let clues = Clues {
                histograms,
                columns: !columns.is_empty()
                    || id.is_some()
                    || vector.is_some()
                    || text.within.is_some(),
                columns_are_its_own: has_own_text || !has_table,
                text_options: has_words
                    || text.terms() != Terms::Words
                    || !text.ignore_value.is_empty(),
            };
            let implied = text.weight.as_ref().map(|_| Format::Triples);
            let stated = self
                .stated_format(inputs, is_other)
                .filter(|format| implied.is_none() || format.table().is_none())
                .or(implied);
            let format = match stated {
                Some(Format::Txt) if histograms => Format::Csv,
                Some(format) => format,
                None if matches!(raw, Some(Raw::Photos(_))) => Format::Photos,
                None => formats::guess(formats::by_extension(&files)?, &clues),
            };
            let table = TableOptions {
                encoding: either(&self.with_encoding, &self.encoding),
                delimiter: self.delimiter,
                header: (self.header || self.no_header).then_some(self.header),
                sheet: either(&self.with_sheet, &self.sheet),
                ..TableOptions::default()
            };
            Ok(Source {
                files,
                sizes: input.sizes(),
                remote: input.is_remote(),
                format,
                is_format_a_guess: stated.is_none(),
                vector: vector.filter(|_| format.table().is_some()),
                text: columns.clone(),
                id,
                weight: text.weight.clone(),
                table,
            })
        };
        inputs.iter().zip([false, true]).map(source).try_collect()
    }

    /// `--format` is for both sides, except where just one of them has no extension to go by.
    fn stated_format(&self, inputs: &[Input], is_other: bool) -> Option<Format> {
        let has_extension =
            |input: &Input| input.names().iter().any(|name| Format::of(name).is_some());
        let is_for_the_other_side =
            has_extension(&inputs[usize::from(is_other)]) && !inputs.iter().all(has_extension);
        let shared = self.format.filter(|&format| {
            format == Format::Triples || !is_for_the_other_side || self.with_format.is_some()
        });
        self.with_format.filter(|_| is_other).or(shared)
    }
}

impl TextOptions {
    fn terms(&self) -> Terms {
        match self.chars {
            _ if self.names => Terms::Names,
            Some(length) => Terms::Chars(length.into()),
            None => Terms::Words,
        }
    }
}

fn known_encoding(name: &str) -> Result<String> {
    encoding_named(name).map(|_| name.to_owned())
}

fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => bail!("expected one ASCII character, or \"tab\""),
    }
}
