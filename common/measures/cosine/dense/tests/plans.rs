//! What the planner chooses.

use super::*;

#[test]
fn a_short_head_is_chosen_where_it_prunes() {
    let rng = &mut Rng::with_seed(7);
    let data = couples(150, 0.97, || fading(rng, 80));
    let rows = data.rows();
    let plan = plan(&rows, 0.97);
    assert!(plan.projects() && plan.head_width() <= 24);
    let expected = brute_force(&rows, None, 0.97);
    let counters = assert_finds(&plan, &rows, &expected);
    assert!(counters.left_by_head < counters.covered / 100);
    let share = expected.len() as f64 / counters.covered as f64;
    assert!((plan.estimate().pairs.unwrap() as f64 / (5e11 * share) - 1.0).abs() < 0.1);
    let sent = bincode::serialize(&plan).unwrap();
    assert_eq!(bincode::deserialize::<DensePlan>(&sent).unwrap(), plan);
}

#[test]
fn all_dimensions_are_scanned_where_no_head_prunes() {
    let rng = &mut Rng::with_seed(8);
    let data = Data::new(repeat_with(|| noise(rng, 64)).take(300));
    let plan = plan(&data.rows(), 0.25);
    assert!(!plan.projects());
    assert_eq!(plan.head_width(), 64);
}

#[test]
fn a_tiny_join_is_not_projected() {
    let rng = &mut Rng::with_seed(9);
    let data = Data::new(repeat_with(|| fading(rng, 80)).take(200));
    let shape = Shape {
        dimensions: 80,
        rows: 200.0,
        comparisons: 19_900.0,
        neighbor_share: None,
    };
    assert!(!DensePlan::new(&data.rows(), 0.9, shape).unwrap().projects());
}

#[test]
fn a_useless_sample_changes_no_answer() {
    let rng = &mut Rng::with_seed(10);
    let data = couples(30, 0.9, || noise(rng, 9));
    let rows = data.rows();
    let expected = brute_force(&rows, None, 0.9);
    let zeros = Data::new(vec![vec![0.0; 9]; 50]);
    let shape = Shape {
        dimensions: 9,
        rows: 1e6,
        comparisons: 5e11,
        neighbor_share: None,
    };
    for sample in [
        vec![],
        vec![rows[0]],
        vec![rows[0]; 50],
        rows[..2].repeat(25),
        zeros.rows(),
    ] {
        let plan = DensePlan::new(&sample, 0.9, shape).unwrap();
        assert!(plan.estimate().seconds.is_finite());
        assert_finds(&plan, &rows, &expected);
    }
}

#[test]
fn a_plan_that_the_bounds_cannot_cover_is_refused() {
    let data = Data::new([vec![1.0, 2.0]]);
    let damages: [fn(&mut DensePlan); 6] = [
        |plan| plan.centre[0] = 3.0,
        |plan| plan.centre.clear(),
        |plan| plan.threshold = f64::NAN,
        |plan| plan.whole_scale = 0.0,
        |plan| plan.head.mean_tail = f32::NAN,
        |plan| plan.head.basis = head::Basis::Leading(3),
    ];
    for damage in damages {
        let mut plan = plan(&data.rows(), 0.5);
        damage(&mut plan);
        assert!(Encoder::new(plan, Kernel::fastest()).is_err());
    }
}
