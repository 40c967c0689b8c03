//! Data and plans that leave the bounds no room to spare.

use super::super::axes::{level, principal_axes};
use super::super::code::{Codes, MAX_SCALE, Rounding, pair_distance};
use super::super::head::{Basis, Projection};
use super::super::matrix::Matrix;
use super::*;

const THRESHOLDS: [f64; 6] = [1e-9, 0.5, 0.9, 0.999, 0.999_999, 1.0];

fn matrix(rows: &[Vec<f64>]) -> Matrix {
    Matrix::from_fn(rows.len(), rows[0].len(), |row, column| {
        rows[row][column] as f32
    })
}

/// Joins couples at each threshold, with the planner's head and with others.
fn attack(dimensions: usize, draw: impl Fn(&mut Rng, usize) -> Vec<f64>) {
    let rng = &mut Rng::with_seed(dimensions as u64);
    for threshold in THRESHOLDS {
        let data = couples(40, threshold, || draw(rng, dimensions));
        let rows = data.rows();
        let expected = brute_force(&rows, None, threshold);
        assert!(expected.len() >= 40);
        let mut plan = plan(&rows, threshold);
        assert_finds(&plan, &rows, &expected);
        let sample = matrix(&rows.iter().map(|row| row.values()).collect_vec());
        let axes = level(&principal_axes(&sample, dimensions.min(7)));
        for basis in [
            Basis::Leading(dimensions),
            Basis::Leading(dimensions / 2),
            Basis::Axes(axes),
        ] {
            plan.head.basis = basis;
            assert_finds(&plan, &rows, &expected);
        }
    }
}

#[test]
fn isotropic_noise() {
    for dimensions in [2, 3, 5, 50] {
        attack(dimensions, noise);
    }
}

#[test]
fn one_loud_axis() {
    attack(33, |rng, dimensions| {
        let mut values = noise(rng, dimensions);
        values[7] *= 1000.0;
        values
    });
}

#[test]
fn heavy_tails() {
    attack(40, |rng, dimensions| {
        (0..dimensions)
            .map(|_| normal(rng) / normal(rng).powi(3))
            .collect()
    });
}

#[test]
fn a_narrow_cone() {
    for spread in [1e-2, 1e-6] {
        attack(19, |rng, dimensions| {
            (0..dimensions)
                .map(|_| 1.0 + spread * normal(rng))
                .collect()
        });
    }
}

#[test]
fn a_plane_in_many_dimensions() {
    attack(30, |rng, dimensions| {
        let (a, b) = (normal(rng), normal(rng));
        (0..dimensions)
            .map(|at| a * (at as f64).sin() + b * (at as f64).cos())
            .collect()
    });
}

#[test]
fn one_dimension() {
    let data = Data::new((-40..40).map(|value| vec![f64::from(value)]));
    let rows = data.rows();
    for threshold in THRESHOLDS {
        let expected = brute_force(&rows, None, threshold);
        assert_eq!(expected.len(), 40 * 39 / 2 + 39 * 38 / 2);
        assert_finds(&plan(&rows, threshold), &rows, &expected);
    }
}

#[test]
fn the_most_dimensions_with_every_value_clipped() {
    let rng = &mut Rng::with_seed(1);
    let mut data = couples(3, 0.8, || noise(rng, MAX_DIMENSIONS));
    data.0
        .extend(Data::new([1.0, 2.0, -1.0, -2.0].map(|value| vec![value; MAX_DIMENSIONS])).0);
    let rows = data.rows();
    let expected = brute_force(&rows, None, 0.8);
    assert_eq!(expected.len(), 5);
    let mut plan = plan(&rows, 0.8);
    assert_eq!(assert_finds(&plan, &rows, &expected).left_by_head, 5);
    (plan.head.scale, plan.whole_scale) = (MAX_SCALE, MAX_SCALE);
    assert_finds(&plan, &rows, &expected);
    plan.head.basis = Basis::Axes(matrix(&[rows[0].values(), rows[6].values()]));
    plan.head.scale = 90.0;
    assert_finds(&plan, &rows, &expected);
}

#[test]
fn duplicates_match_at_one_in_any_precision_and_size() {
    let rng = &mut Rng::with_seed(2);
    let data = Data::new((0..12).flat_map(|_| {
        let values = (0..24).map(|_| f64::from(rng.u8(..100))).collect_vec();
        [1.0, 2.0, 0.25, 4097.0, 0.1, 1e-300, 1e298]
            .map(|scale| values.iter().map(|value| value * scale).collect())
    }));
    let rows = data.rows();
    let expected = brute_force(&rows, None, 1.0);
    assert_eq!(expected.len(), 12 * 21);
    assert_finds(&plan(&rows, 1.0), &rows, &expected);
}

#[test]
fn a_garbage_plan_changes_no_answer() {
    let rng = &mut Rng::with_seed(3);
    for round in 0..120 {
        let (dimensions, threshold) = (rng.usize(2..12), THRESHOLDS[round % 6]);
        let data = couples(20, threshold, || noise(rng, dimensions));
        let rows = data.rows();
        let mut plan = plan(&rows[..2], threshold);
        let size = rng
            .choice([0.0, 1e-30, 0.3, 1.0, 1.0, 7.0, 1e15, 1e30])
            .unwrap();
        let count = rng.usize(1..=dimensions);
        let mut axes = matrix(
            &repeat_with(|| noise(rng, dimensions))
                .take(count)
                .collect_vec(),
        );
        axes.values.iter_mut().for_each(|value| *value *= size);
        axes.values[0] = rng
            .choice([f32::NAN, f32::INFINITY, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0])
            .unwrap();
        plan.head.basis = Basis::Axes(axes);
        plan.head.mean_tail = 2.0 * rng.f32().powi(4);
        let mut scale = || rng.choice([1.0, 9.0, 50.0, 90.0, 1e3, MAX_SCALE]).unwrap();
        (plan.head.scale, plan.whole_scale) = (scale(), scale());
        assert_finds(&plan, &rows, &brute_force(&rows, None, threshold));
    }
}

#[test]
fn a_code_allows_for_its_error_and_little_more() {
    let half = pair_distance(0.9) / 2.0 + 0.1;
    for (error, passes) in [(0.1, true), (0.09, false)] {
        let mut codes = Codes::new(
            Rounding {
                scale: 300.0,
                limit: i8::MAX,
                threshold: 0.9,
                usual_floor: 0.9,
            },
            1,
        );
        codes.push(&[half as f32], error);
        codes.push(&[-half as f32], error);
        assert_eq!(codes.get(0).may_match(codes.get(1), 0), passes);
    }
}

/// Rounding to bytes hides so small an error from the tests above.
#[test]
fn heads_are_no_farther_apart_than_their_rows_and_errors() {
    let rng = &mut Rng::with_seed(4);
    for dimensions in [2, 3, 17, 300] {
        let direction = noise(rng, dimensions);
        let along = |length: f64| direction.iter().map(|value| value * length).collect_vec();
        // Rows along the one axis, so that the bound is tight and the tail is mostly rounding.
        let rows = matrix(
            &(0..60)
                .map(|at| along(1.0 + f64::from(at) * 2e-7))
                .collect_vec(),
        );
        let projection = Projection::new(&Basis::Axes(matrix(&[along(1.0)])), dimensions).unwrap();
        let (mut heads, mut errors) = (Vec::new(), Vec::new());
        projection.project(&rows, 0.0, |head| {
            heads.push(head.values.to_vec());
            errors.push(head.error);
        });
        let distance = |x: &[f32], y: &[f32]| {
            x.iter()
                .zip(y)
                .map(|(x, y)| f64::from(x - y).powi(2))
                .sum::<f64>()
                .sqrt()
        };
        for ((a, x), (b, y)) in rows
            .rows()
            .enumerate()
            .cartesian_product(rows.rows().enumerate())
        {
            assert!(distance(&heads[a], &heads[b]) <= distance(x, y) + errors[a] + errors[b]);
        }
    }
}
