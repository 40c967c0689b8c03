//! Codes that were made for one floor, and serve rows with any other.

use super::super::code::{Codes, Rounding};
use super::*;

#[test]
fn a_pair_passes_at_its_own_score_and_lies_within_its_bounds() {
    let rng = &mut Rng::with_seed(6);
    for round in 0..300 {
        let dimensions = rng.usize(2..40);
        // The larger scales clip, which gives unusual errors.
        let rounding = Rounding {
            scale: rng.choice([5.0, 90.0, 400.0, 1e4]).unwrap(),
            limit: i8::MAX,
            threshold: 0.0,
            usual_floor: [0.0, 0.5, 0.99, 1.0][round % 4],
        };
        let mut codes = Codes::new(rounding, dimensions);
        let data = couples(6, rng.f64(), || noise(rng, dimensions));
        let rows = data.rows();
        for values in rows.iter().map(|row| row.values()) {
            let length = values.iter().map(|value| value * value).sum::<f64>().sqrt();
            codes.push(
                &values
                    .iter()
                    .map(|value| (value / length) as f32)
                    .collect_vec(),
                0.0,
            );
        }
        for Found { left, right, score } in brute_force(&rows, None, 0.0) {
            let [one, other] = [left, right].map(|at| codes.get(at as u32));
            assert!(one.may_match(other, codes.slack((score as f32).next_down())));
            let bounds = codes.bounds(one, other);
            assert!((f64::from(bounds.low)..=f64::from(bounds.high)).contains(&score));
        }
    }
}
