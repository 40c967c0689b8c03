//! Each record's nearest with no threshold, on enough records for every kernel, against brute force.

use itertools::Itertools;

use crate::sandbox::{Run, Sandbox, npy};

const PLANS: [&str; 3] = ["--reducers 1", "--reducers 3 --memory 1M", "--reducers 9"];
const RIGHT: usize = 400;

/// Every score of each record but its own, or with `--with` the first `RIGHT` records'.
fn assert_nearest(
    sandbox: &Sandbox,
    call: &str,
    records: usize,
    score: impl Fn(usize, usize) -> Option<f64>,
) {
    let sign = if call.starts_with("cosine") {
        -1.0
    } else {
        1.0
    };
    let extension = call.split(['.', ' ']).nth(2).unwrap();
    let with = format!("--with right.{extension}");
    for (options, partners, count) in [("", records, 4), (&with, RIGHT, 7)] {
        let mut expected = Vec::new();
        for left in 0..records {
            let others = (0..partners).filter(|&right| right != left || !options.is_empty());
            let scored = others.filter_map(|right| Some((sign * score(left, right)?, right)));
            let best = scored.k_smallest_by(count, |a, b| a.0.total_cmp(&b.0));
            expected.extend(best.map(|(rank, _)| (left, sign * rank)));
        }
        let answers = PLANS.map(|plan| {
            let mut call = sandbox.simjoin(&format!("{call} --neighbors {count} {options} {plan}"));
            call.env("SIMJOIN_TEST_SHUFFLE", "1").succeeds()
        });
        assert!(answers.iter().all_equal(), "{call} {options}");
        assert_eq!(answers[0].lines().count(), expected.len());
        assert!(answers[0].lines().all_unique());
        for (line, (left, wanted)) in answers[0].lines().zip(expected) {
            let fields = line.split('\t').map(|field| field.parse::<f64>().unwrap());
            let (row, right, printed) = fields.collect_tuple().unwrap();
            let truth = score(left, right as usize).unwrap();
            let errors = [printed - wanted, printed - truth];
            assert!(
                row as usize == left && errors.iter().all(|error| error.abs() < 1e-8),
                "{line} for {wanted}"
            );
        }
    }
}

fn cosine(x: &[f32], y: &[f32]) -> Option<f64> {
    let dot = |x: &[f32], y: &[f32]| {
        x.iter()
            .zip(y)
            .map(|(&a, &b)| f64::from(a) * f64::from(b))
            .sum::<f64>()
    };
    Some(dot(x, y) / (dot(x, x) * dot(y, y)).sqrt()).filter(|&score| score > 0.0)
}

fn write_arrays(sandbox: &Sandbox, rows: &[Vec<f32>]) {
    for (name, rows) in [("in.npy", rows), ("right.npy", &rows[..RIGHT])] {
        let shape = format!("({}, {})", rows.len(), rows[0].len());
        sandbox.write(name, npy(&shape, false, rows.concat()));
    }
}

#[test]
fn of_embeddings() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let mut row = |_| {
        (1..=40)
            .map(|axis| (random.f32() - 0.5) / axis as f32)
            .collect_vec()
    };
    let mut rows = (0..1400).map(&mut row).collect_vec();
    rows[7].fill(0.0);
    write_arrays(&sandbox, &rows);
    assert_nearest(&sandbox, "cosine in.npy", rows.len(), |left, right| {
        cosine(&rows[left], &rows[right])
    });
}

#[test]
fn of_sparse_vectors_with_weights_of_either_sign() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(2));
    let mut rows = vec![vec![0.0; 120]; 1000];
    for row in &mut rows {
        (0..random.u8(..7))
            .for_each(|_| row[120f32.powf(random.f32()) as usize - 1] = random.f32() - 0.2);
    }
    write_arrays(&sandbox, &rows);
    assert_nearest(&sandbox, "cosine in.npy", rows.len(), |left, right| {
        cosine(&rows[left], &rows[right])
    });
}

#[test]
fn of_histograms_some_of_which_are_far_from_all() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(3));
    let mut row = |row: usize| {
        let skew = if row.is_multiple_of(97) { 40 } else { 1 };
        (0..12)
            .map(|_| 1e-3 + random.f32().powi(skew))
            .collect_vec()
    };
    let rows = (0..1500).map(&mut row).collect_vec();
    write_arrays(&sandbox, &rows);
    let cumulative = |row: &Vec<f32>| {
        let total: f64 = row.iter().copied().map(f64::from).sum();
        (1..row.len())
            .map(|end| row[..end].iter().map(|&mass| f64::from(mass) / total).sum())
            .collect_vec()
    };
    let curves: Vec<Vec<f64>> = rows.iter().map(cumulative).collect();
    assert_nearest(
        &sandbox,
        "emd in.npy --grid 12",
        rows.len(),
        |left, right| {
            Some(
                curves[left]
                    .iter()
                    .zip(&curves[right])
                    .map(|(a, b)| (a - b).abs())
                    .sum(),
            )
        },
    );
}

#[test]
fn max_pairs_counts_the_lines_of_the_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("same.svm", "0 1:1\n".repeat(100));
    let call = |options| sandbox.simjoin(&format!("cosine same.svm --reducers 3 {options}"));
    let (answer, notes) = call("--neighbors 2 --max-pairs 200").exits(0);
    assert_eq!(answer.lines().count(), 200);
    assert!(notes.contains("expecting about 200 pairs"), "{notes}");
    call("--neighbors 2 --max-pairs 199").fails(1, &["more than 199 pairs", "fewer neighbors"]);
    assert_eq!(call("-t 1 --unmatched --max-pairs 1").succeeds(), "");
}
