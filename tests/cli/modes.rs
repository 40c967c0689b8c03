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
fn links_are_the_naive_ones_among_each_records_best_matches() {
    for mut case in Case::all() {
        let is_distance = case.join.starts_with("emd");
        // Naming the runs keeps a table's cells from being cut in the way of links.
        if case.join.starts_with("cosine") {
            case.join = "cosine --id id --chars 3";
        }
        for threshold in [Some(case.threshold), None] {
            let default = if is_distance { case.loosest } else { "0.3" };
            let mut offered = HashMap::<_, usize>::new();
            let mut pairs = case.best_first(case.pairs(threshold.unwrap_or(default), WITH));
            pairs.retain(|pair| {
                *offered
                    .entry(pair.left)
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                    <= 10
            });

            let score = |pair: &Pair| pair.score.parse::<f64>().unwrap();
            let gap = |pair: &Pair| {
                if is_distance {
                    score(pair)
                } else {
                    1.0 - score(pair)
                }
            };
            let mut links: Vec<(Pair, bool)> = Vec::new();
            for pair in pairs {
                let rivals = links
                    .iter_mut()
                    .filter(|(link, _)| link.left == pair.left || link.right == pair.right);
                match &mut rivals.collect_vec()[..] {
                    [] => links.push((pair, true)),
                    [(link, is_clear)] => *is_clear &= gap(link) < 0.9 * gap(&pair),
                    _ => {}
                }
            }
            let mut links = links
                .into_iter()
                .filter_map(|(link, is_clear)| is_clear.then_some(link))
                .collect_vec();
            if threshold.is_none() && !is_distance {
                let median =
                    (score(&links[(links.len() - 1) / 2]) + score(&links[links.len() / 2])) / 2.0;
                links.retain(|link| score(link) >= 0.6 * median);
            }
            links.sort_by_key(|link| link.left);

            let options = format!(
                "{WITH} --link {}",
                threshold.map_or(String::new(), |value| format!("-t {value}"))
            );
            let unlinked =
                (0..case.sides[0].len()).filter(|&row| links.iter().all(|link| link.left != row));
            case.check(
                &format!("{options} --unmatched"),
                &unlinked.map(|row| format!("r{row}\n")).join(""),
            );
            let line = |Pair { left, right, score }| {
                let other = case.cells(&case.sides[1][right], "\t");
                format!(
                    "r{left}\tr{right}\t{score}{}\tr{right}\t{other}\n",
                    case.shown(left, "--show")
                )
            };
            let expected = links.into_iter().map(line).join("");
            case.check(&format!("{options} --show"), &expected);
        }
    }
}

#[test]
fn new_records_join_the_first_known_match_or_else_each_other() {
    for mut case in Case::all() {
        // One join of both files weighs the terms as the two sides do, and has every pair.
        case.sandbox
            .write("all/1.csv", case.sandbox.read("left.csv"));
        case.sandbox.write(
            "all/2.csv",
            case.sandbox.read("right.csv").replace("\nr", "\nk"),
        );
        let all = case
            .sandbox
            .simjoin(&format!("{} all -t {}", case.join, case.threshold))
            .succeeds();
        let (mut known, mut matches) = (HashMap::new(), HashMap::<usize, Vec<usize>>::new());
        for line in all.lines().filter(|line| line.starts_with('r')) {
            let (left, right, _) = line.split('\t').collect_tuple().unwrap();
            let [row, other] = [left, right].map(|id| id[1..].parse::<usize>().unwrap());
            matches.entry(row).or_default();
            match right.starts_with('k') {
                true => drop(known.entry(row).or_insert(other)),
                false => matches.entry(other).or_default().push(row),
            }
        }
        // Each record's group, by whether it is new and by its first record.
        let mut groups = HashMap::new();
        for (&row, earlier) in matches.iter().sorted() {
            let leader = earlier
                .iter()
                .find(|&&other| groups[&other] == (true, other));
            let own = (true, leader.copied().unwrap_or(row));
            groups.insert(row, known.get(&row).map_or(own, |&first| (false, first)));
        }
        let sizes = groups.values().counts();
        assert!(sizes.keys().map(|(is_new, _)| is_new).unique().count() == 2);
        let members = groups.iter().sorted_by_key(|&(row, group)| (group, row));
        let lines = members.map(|(row, group @ (is_new, first))| {
            format!(
                "r{row}\tr{first}\t{}\t{}\n",
                sizes[group],
                if *is_new { "new" } else { "known" }
            )
        });
        let options = format!("{WITH} -t {}", case.threshold);
        case.check(&format!("{options} --groups"), &lines.collect::<String>());
        let kept = (0..case.sides[0].len())
            .filter(|row| groups.get(row).is_none_or(|&group| group == (true, *row)));
        case.check(
            &format!("{options} --unique"),
            &kept.map(|row| format!("r{row}\n")).join(""),
        );
    }
}

#[test]
fn a_small_side_gives_the_same_answer_without_a_shuffle() {
    for case in Case::all() {
        let (sandbox, right) = (&case.sandbox, case.sandbox.read("right.csv"));
        let is_early = |line: &&str| line[1..line.find(',').unwrap()].parse().unwrap_or(0) < 18;
        let few = right.lines().filter(is_early).join("\n") + "\n";
        // Empty records make a side large. On either side they count alike towards the weights.
        let zeros = match (case.join.starts_with("emd"), case.shown_as) {
            (false, _) => "",
            (true, None) => "0,0,0,0,0,0",
            (true, Some(_)) => "0,0,0",
        };
        let padding = (0..100).map(|row| format!("e{row},{zeros}\n")).join("");
        let many = sandbox.read("left.csv");
        sandbox
            .write("few.csv", &few)
            .write("many.csv", many.clone() + &padding);
        sandbox
            .write("padded-few.csv", few + &padding)
            .write("padded-many.csv", many);

        let within = |mode| format!("-t {} {mode}", case.threshold);
        let modes = [
            within(""),
            within("--unmatched"),
            within("--groups"),
            "--neighbors 2".into(),
            "--top 30".into(),
        ];
        for ([left, right], mode) in [["few", "many"], ["many", "few"]]
            .into_iter()
            .cartesian_product(modes)
        {
            let [(expected, shuffled), (found, streamed)] = ["padded-", ""].map(|start| {
                let call = format!(
                    "{} {start}{left}.csv --with {start}{right}.csv {mode} --stats s.json",
                    case.join
                );
                let answer = sandbox
                    .simjoin(&call)
                    .env("SIMJOIN_TEST_SPLIT_BYTES", "2000")
                    .succeeds();
                let stats = sandbox.json("s.json");
                let join = stats["jobs"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|job| job["name"] == "join");
                let answer = answer
                    .lines()
                    .filter(|line| !line.starts_with('e'))
                    .join("\n");
                (answer, join.map(|job| job["shuffle_bytes"] != 0))
            });
            assert_eq!(found, expected, "{} {left} {mode}", case.join);
            if mode == within("") {
                assert!(!found.is_empty() && (shuffled, streamed) == (Some(true), Some(false)));
            }
        }
        let call = format!(
            "{} few.csv --with many.csv {}",
            case.join,
            within("--groups")
        );
        sandbox.paste(
            sandbox
                .on_hadoop(&format!("{call} -o hdfs:///out --dry-run"))
                .succeeds(),
        );
        assert_eq!(sandbox.read_parts("out"), sandbox.simjoin(&call).succeeds());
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
