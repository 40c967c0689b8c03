//! Each mode of the answer against a naive twin, which starts from the plain pairs.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::fake_hadoop::with_hadoop;
use crate::sandbox::{Run, Sandbox};

/// Seeded records in `left.csv` and `right.csv`, with repeats, ties and empty ones.
struct Case {
    sandbox: Sandbox,
    join: &'static str,
    threshold: &'static str,
    loosest: &'static str,
    /// Each side's records without their ids. Records are equal just when these are.
    sides: [Vec<String>; 2],
    /// What `--show` prints for every record, if that is not its row.
    shown_as: Option<&'static str>,
    random: fastrand::Rng,
}

#[derive(Clone)]
struct Pair {
    left: usize,
    right: usize,
    score: String,
}

impl Case {
    fn of_words(join: &'static str) -> Self {
        let header = "id,text";
        Self::new(join, "0.6", "1e-300", header, 460, |random| {
            let words = (0..random.usize(..4)).map(|_| random.u8(..30).min(random.u8(..30)));
            words
                .sorted()
                .dedup()
                .map(|word| format!("w{word}"))
                .join(" ")
        })
    }

    fn emd() -> Self {
        let header = "id,a,b,c,d,e,f";
        Self::new("emd --grid 2x3", "0.2", "100", header, 200, |random| {
            let mut masses = [0; 6];
            let grains = if random.u8(..20) == 0 { 0 } else { 5 };
            (0..grains).for_each(|_| masses[random.usize(..6)] += 1);
            masses.iter().join(",")
        })
    }

    /// The masses of [`Self::emd`], as the weights of six observations whose rows are far apart.
    fn measurements(join: &'static str) -> Self {
        let case = Self::emd();
        for (name, records) in ["left.csv", "right.csv"].into_iter().zip(&case.sides) {
            let points = ["0,0", "0.5,0", "1,1", "2,0", "23.5,0.5", "4000,0"]
                .into_iter()
                .enumerate();
            let rows = points.cartesian_product(records.iter().enumerate());
            let rows = rows.map(|((bin, point), (row, masses))| {
                format!("r{row},{point},{}\n", masses.split(',').nth(bin).unwrap())
            });
            case.sandbox
                .write(name, format!("id,x,y,w\n{}", rows.format("")));
        }
        Self {
            join,
            loosest: "1e9",
            shown_as: Some("6"),
            ..case
        }
    }

    fn all() -> [Self; 6] {
        [
            Self::of_words("cosine --id id"),
            Self::of_words("jaccard --id id --words 1"),
            Self::emd(),
            Self::measurements("emd --id id --weight w --value x"),
            Self::measurements("emd --id id --weight w --value x --period 24"),
            Self::measurements("emd --id id --weight w --value x --value y"),
        ]
    }

    fn cells(&self, record: &str, separator: &str) -> String {
        self.shown_as.unwrap_or(record).replace(',', separator)
    }

    fn new(
        join: &'static str,
        threshold: &'static str,
        loosest: &'static str,
        header: &str,
        records: usize,
        record: impl Fn(&mut fastrand::Rng) -> String,
    ) -> Self {
        let (sandbox, mut random) = (with_hadoop(), fastrand::Rng::with_seed(7));
        let sides = [("left.csv", records), ("right.csv", 70)].map(|(name, records)| {
            let records = (0..records).map(|_| record(&mut random)).collect_vec();
            let rows = (0..)
                .zip(&records)
                .map(|(row, text)| format!("r{row},{text}\n"));
            sandbox.write(name, format!("{header}\n{}", rows.format("")));
            records
        });
        Self {
            sandbox,
            join,
            threshold,
            loosest,
            sides,
            shown_as: None,
            random,
        }
    }

    /// The plain pairs; with `--distinct` in `options`, those of records that are no repeat.
    fn pairs(&self, threshold: &str, options: &str) -> Vec<Pair> {
        let with = if options.contains("--with") { WITH } else { "" };
        let call = format!("{} left.csv -t {threshold} {with}", self.join);
        let text = self.sandbox.simjoin(&call).succeeds();
        let pairs = text.lines().map(|line| {
            let (left, right, score) = line.split('\t').collect_tuple().unwrap();
            let [left, right] = [left, right].map(|id| id[1..].parse().unwrap());
            Pair {
                left,
                right,
                score: score.into(),
            }
        });
        let [left, right] = [0, side_of_right(options)].map(|side| self.repeats(side, options));
        pairs
            .filter(|pair| !left.contains(&pair.left) && !right.contains(&pair.right))
            .collect()
    }

    fn repeats(&self, side: usize, options: &str) -> HashSet<usize> {
        let records = &self.sides[side];
        let is_empty = |record: &str| record.chars().all(|letter| "0,".contains(letter));
        let is_repeat =
            |&row: &usize| !is_empty(&records[row]) && records[..row].contains(&records[row]);
        (0..records.len())
            .filter(|_| options.contains("--distinct"))
            .filter(is_repeat)
            .collect()
    }

    fn print(&self, pairs: impl IntoIterator<Item = Pair>, options: &str) -> String {
        let line = |Pair { left, right, score }| {
            let ends = [
                (&self.sides[0], left),
                (&self.sides[side_of_right(options)], right),
            ];
            let mut fields = vec![format!("r{left}"), format!("r{right}"), score];
            if options.contains("--distinct") {
                let equals = |(all, row): (&Vec<String>, usize)| {
                    all.iter().filter(|other| **other == all[row]).count()
                };
                fields.extend(ends.map(|end| equals(end).to_string()));
            }
            if options.contains("--show") {
                fields.extend(ends.map(|(all, row)| self.cells(&all[row], " ")));
            }
            fields.join("\t") + "\n"
        };
        pairs.into_iter().map(line).collect()
    }

    /// The record's original row as further fields, with `--show`.
    fn shown(&self, row: usize, options: &str) -> String {
        let cells = format!("\tr{row}\t{}", self.cells(&self.sides[0][row], "\t"));
        if options.contains("--show") {
            cells
        } else {
            String::new()
        }
    }

    fn best_first(&self, mut pairs: Vec<Pair>) -> Vec<Pair> {
        let sign = if self.join.starts_with("emd") {
            1.0
        } else {
            -1.0
        };
        pairs.sort_by_key(|pair| (pair.left, pair.right));
        let rank = |pair: &Pair| sign * pair.score.parse::<f64>().unwrap();
        pairs.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        pairs
    }

    /// Runs the mode under some plan, with each job's values shuffled.
    fn check(&mut self, options: &str, expected: &str) {
        assert!(!expected.is_empty(), "{options} tests nothing");
        let reducers = self.random.choice([1, 2, 3]).unwrap();
        let memory = self.random.choice(["1M", "64M"]).unwrap();
        let call = format!(
            "{} left.csv {options} --reducers {reducers} --memory {memory}",
            self.join
        );
        let mut command = self.sandbox.simjoin(&call);
        command.env("SIMJOIN_TEST_SHUFFLE", self.random.u32(..).to_string());
        assert_eq!(command.succeeds(), expected, "{call}");
    }

    /// The leader of each record that has a match.
    fn leaders(&self, transitive: bool) -> HashMap<usize, usize> {
        let pairs = self.pairs(self.threshold, "").into_iter();
        let ends = pairs.flat_map(|pair| [(pair.left, pair.right), (pair.right, pair.left)]);
        let (matches, mut leaders) = (ends.into_group_map(), HashMap::new());
        for &leader in matches.keys().sorted() {
            let mut waiting = vec![leader];
            while let Some(row) = waiting.pop() {
                if !leaders.contains_key(&row) && (transitive || row == leader) {
                    waiting.extend(&matches[&row]);
                }
                leaders.entry(row).or_insert(leader);
            }
        }
        leaders
    }
}

const WITH: &str = "--with right.csv";
/// What may be added to a mode that takes two sides.
const VARIANTS: [&str; 4] = [
    "",
    "--distinct --show",
    "--with right.csv --show",
    "--with right.csv --distinct",
];

fn side_of_right(options: &str) -> usize {
    options.contains("--with").into()
}

#[test]
fn distinct_and_show_add_counts_and_texts_to_pairs() {
    for mut case in Case::all() {
        for options in &VARIANTS[1..] {
            let expected = case.print(case.pairs(case.threshold, options), options);
            case.check(&format!("-t {} {options}", case.threshold), &expected);
        }
    }
}

#[test]
fn top_is_the_start_of_all_pairs_by_rank() {
    for mut case in Case::all() {
        for (options, count) in VARIANTS.into_iter().zip([3000, 40, 1_000_000, 1]) {
            let best = case.best_first(case.pairs(case.loosest, options));
            let expected = case.print(best.into_iter().take(count), options);
            case.check(&format!("--top {count} {options}"), &expected);
        }
        let within = case.print(case.best_first(case.pairs(case.threshold, "")), "");
        case.check(&format!("--top 90000 -t {}", case.threshold), &within);
    }
}

#[test]
fn top_is_exact_when_its_threshold_is_a_guess_from_a_sample() {
    let mut case = Case::new(
        "emd --grid 2x3",
        "0.03",
        "100",
        "id,a,b,c,d,e,f",
        9000,
        |random| (0..6).map(|_| random.u8(1..)).join(","),
    );
    let best = case.best_first(case.pairs(case.threshold, ""));
    assert!(best.len() > 300);
    let expected = case.print(best.into_iter().take(300), "");
    case.check("--top 300", &expected);
}

#[test]
fn neighbors_are_each_records_best_matches() {
    for mut case in Case::all() {
        let modes = VARIANTS.into_iter().zip([3, 2, 1, 100]);
        for ((options, count), threshold) in modes.cartesian_product([Some(case.threshold), None]) {
            let mut pairs = case.pairs(threshold.unwrap_or(case.loosest), options);
            for Pair { left, right, score } in pairs.clone() {
                let mirrored = Pair {
                    left: right,
                    right: left,
                    score,
                };
                pairs.extend((side_of_right(options) == 0).then_some(mirrored));
            }
            let by_record = case
                .best_first(pairs)
                .into_iter()
                .into_group_map_by(|pair| pair.left);
            let by_record = by_record.into_iter().sorted_by_key(|(row, _)| *row);
            let best = by_record.flat_map(|(_, pairs)| pairs.into_iter().take(count));
            let expected = case.print(best, options);
            let within = threshold.map_or(String::new(), |value| format!("-t {value}"));
            case.check(
                &format!("{within} --neighbors {count} {options}"),
                &expected,
            );
        }
    }
}

#[test]
fn unmatched_records_are_in_no_pair() {
    for mut case in Case::all() {
        for options in VARIANTS {
            let mut absent = case.repeats(0, options);
            // In a self-join, a record's copy is its match.
            for pair in case.pairs(case.threshold, &options.replace("--distinct", "")) {
                absent.insert(pair.left);
                absent.extend((side_of_right(options) == 0).then_some(pair.right));
            }
            let rows = (0..case.sides[0].len()).filter(|row| !absent.contains(row));
            let expected = rows
                .map(|row| format!("r{row}{}\n", case.shown(row, options)))
                .join("");
            case.check(
                &format!("-t {} --unmatched {options}", case.threshold),
                &expected,
            );
        }
    }
}

#[test]
fn groups_and_the_records_to_keep_are_those_of_the_plain_pairs() {
    for mut case in Case::all() {
        for options in ["--groups", "--groups --show", "--groups --transitive"] {
            let leaders = case.leaders(options.contains("--transitive"));
            let sizes = leaders.values().counts();
            let members = leaders.iter().sorted_by_key(|&(row, leader)| (leader, row));
            let line = |(&row, leader)| {
                format!(
                    "r{row}\tr{leader}\t{}{}\n",
                    sizes[leader],
                    case.shown(row, options)
                )
            };
            let expected = members.map(line).join("");
            case.check(&format!("-t {} {options}", case.threshold), &expected);
        }
        let leaders = case.leaders(false);
        let kept = (0..case.sides[0].len()).filter(|row| leaders.get(row).unwrap_or(row) == row);
        let expected = kept.map(|row| format!("r{row}\n")).join("");
        case.check(&format!("-t {} --unique", case.threshold), &expected);
    }
}

#[test]
fn hadoop_writes_the_same_bytes_to_a_folder() {
    let Case { sandbox, .. } = Case::of_words("cosine --id id");
    for mode in ["--groups --show", "--top 9 --distinct"] {
        let call = format!("cosine left.csv --id id -t 0.6 {mode}");
        sandbox.simjoin(&format!("{call} -o out.csv")).succeeds();
        let folder = format!("{}.csv", mode.len());
        sandbox
            .on_hadoop(&format!("{call} --reducers 2 -o hdfs:///{folder}"))
            .succeeds();
        assert_eq!(sandbox.read_parts(&folder), sandbox.read("out.csv"));
    }
}
