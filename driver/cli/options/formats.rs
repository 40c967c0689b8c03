//! Each side's format, from its files' names and from the options.

use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::Itertools;
use simjoin::base::failure::WrongCall;
use simjoin::formats::{Content, Format};
use simjoin::ingest::InputSettings;
use simjoin::ingest::text::Terms;
use simjoin::records::Payload;

use crate::hadoop::cluster::Cluster;
use crate::inputs::{Input, is_stdin};

/// The format that the files' extensions agree on, if they name one.
pub fn by_extension(files: &[String]) -> Result<Option<Format>> {
    let known = files
        .iter()
        .filter_map(|name| Some((name, Format::of(name)?)));
    let mut kinds = known.dedup_by(|a, b| a.1 == b.1);
    match (kinds.next(), kinds.next()) {
        (Some((one, _)), Some((other, _))) => {
            bail!(WrongCall(format!(
                "{one} and {other} differ in format; give files of one kind, or --format"
            )))
        }
        (first, _) => Ok(first.map(|(_, format)| format)),
    }
}

/// What to say of a table or an array that was taken for photos, as no option gave it bins.
pub fn needs_bins(paths: &[PathBuf], cluster: Option<&Cluster>) -> Option<anyhow::Error> {
    let names = Input::find(paths, cluster).ok()?.names();
    let is_data = |name: &&String| Format::of(name).is_some_and(|format| format != Format::Photos);
    let name = names
        .iter()
        .find(is_data)
        .or(names.first().filter(|_| is_stdin(&paths[0])))?;
    Some(WrongCall(format!(
        "say what {name} holds: for histograms, where the bins are, with --grid, --bins or --costs; \
         for measurements, their columns, with --id and --value, or --by-column"
    )).into())
}

/// What the other options say of a side.
pub struct Clues {
    pub histograms: bool,
    /// Columns are named for it.
    pub columns: bool,
    /// Those names are not there for the other side's sake.
    pub columns_are_its_own: bool,
    pub text_options: bool,
}

pub fn guess(extension: Option<Format>, clues: &Clues) -> Format {
    match extension {
        None | Some(Format::Txt) if clues.histograms => Format::Csv,
        // Spreadsheets save tab-separated tables as .txt.
        Some(Format::Txt) if clues.columns && clues.columns_are_its_own => Format::Csv,
        Some(format) => format,
        None if clues.columns => Format::Csv,
        None if clues.text_options => Format::Txt,
        None => Format::Svmlight,
    }
}

/// Refuses options that the formats would ignore, and sides that cannot be compared.
pub fn check(settings: &InputSettings, has_vector: bool) -> Result<()> {
    let sources = &settings.sources;
    let described = sources
        .iter()
        .map(|source| format!("{} is {}", source.files[0], source.format.name()));
    let described = described.unique().join(" and ");
    if settings.photos().is_some() {
        return match has_id(settings) || any_side(settings, |format| format != Format::Photos) {
            true => refuse(
                "photos go by their paths and their content, so they take no --id or --format"
                    .into(),
            ),
            false => Ok(()),
        };
    }
    if any_side(settings, |format| format == Format::Photos) {
        return refuse(format!(
            "{described}; compare photos with `simjoin emd`, and give no --grid, --bins, --costs or --value"
        ));
    }
    if has_vector && !any_side(settings, is_table) {
        return refuse(format!("--vector names a column, but {described}"));
    }
    match settings.payload {
        Payload::Vector | Payload::Set => check_vectors(settings, &described),
        Payload::Histogram { .. } | Payload::Signature => check_histograms(settings, &described),
    }
}

fn check_histograms(settings: &InputSettings, described: &str) -> Result<()> {
    let takes_arrays = settings.raw.is_none();
    let fits = |format| is_table(format) || (takes_arrays && format == Format::Npy);
    let what = if takes_arrays {
        "histograms come as npy or"
    } else {
        "measurements come"
    };
    if any_side(settings, |format| !fits(format)) {
        return refuse(format!(
            "{what} as a table (csv, xlsx, jsonl or parquet), but {described}"
        ));
    }
    if has_id(settings) && !any_side(settings, is_table) {
        return refuse(format!(
            "--id names a column, but {described}, whose records go by row number"
        ));
    }
    Ok(())
}

fn check_vectors(settings: &InputSettings, described: &str) -> Result<()> {
    let sources = &settings.sources;
    if !sources.iter().map(|source| source.content()).all_equal() {
        return refuse(format!(
            "the two sides have no features in common: {described} (see --with-format and --vector)"
        ));
    }
    let has_text_options = settings.terms != Terms::Words || !settings.ignore_values.is_empty();
    if has_text_options && settings.content() != Content::Texts {
        return refuse(format!(
            "--names, --chars and --ignore-value are for text, but {described}"
        ));
    }
    if sources.iter().any(|source| !source.text.is_empty()) && !any_side(settings, is_table) {
        return refuse(format!("--text names a column of texts, but {described}"));
    }
    if settings.within.is_some()
        && (settings.content() != Content::Texts || any_side(settings, |format| !is_table(format)))
    {
        return refuse(format!(
            "--within names a column of a table of texts, but {described}"
        ));
    }
    if sources[0].weight.is_some() && settings.content() != Content::Triples {
        return refuse(format!(
            "--weight names a column of triples, but {described}"
        ));
    }
    if has_id(settings)
        && !any_side(settings, |format| {
            is_table(format) || format == Format::Triples
        })
    {
        return refuse(format!(
            "--id names a column, but {described}, whose records go by row number"
        ));
    }
    Ok(())
}

fn refuse(message: String) -> Result<()> {
    bail!(WrongCall(message))
}

fn is_table(format: Format) -> bool {
    format.table().is_some()
}

fn any_side(settings: &InputSettings, test: impl Fn(Format) -> bool) -> bool {
    settings.sources.iter().any(|source| test(source.format))
}

fn has_id(settings: &InputSettings) -> bool {
    settings.sources.iter().any(|source| source.id.is_some())
}
