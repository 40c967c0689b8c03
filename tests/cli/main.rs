//! Tests that drive the real binaries. None needs Java.

mod answers;
mod arrays;
mod bins;
mod compression;
mod cosine;
mod cosine_chain;
mod embeddings;
mod emd;
mod emd_chain;
mod fake_hadoop;
mod faults;
mod hadoop;
mod hadoop_faults;
mod jaccard;
mod links;
mod long_records;
#[cfg(feature = "photos")]
mod manual;
mod matrices;
mod measurements;
mod memory;
mod messages;
mod mini_cluster;
mod modes;
mod neighbors;
mod packed;
#[cfg(feature = "photos")]
mod photo_copies;
#[cfg(feature = "photos")]
mod photo_files;
#[cfg(feature = "photos")]
mod photo_subjects;
#[cfg(feature = "photos")]
mod photos;
#[cfg(feature = "photos")]
mod pictures;
mod report;
mod runner;
mod sandbox;
mod shards;
mod signatures;
mod splits;
mod svmlight;
mod tables;
mod texts;
mod typed_cells;
mod words;
mod work_dir;
