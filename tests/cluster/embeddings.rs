//! The dense join gives the local engine's bytes.

use crate::sandbox::{counter, npy};
use crate::trial::Trial;

#[test]
fn embeddings_on_hdfs_find_their_pairs_and_neighbors_in_tiles() {
    let trial = Trial::new();
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["a", "b"] {
        let mut values = Vec::new();
        for _ in 0..3000 {
            let mut theme = fastrand::Rng::with_seed(random.u64(..2000));
            values.extend((0..768).map(|_| theme.f32() - 0.5 + 0.3 * (random.f32() - 0.5)));
        }
        trial.sandbox.write(
            &format!("data/in/{name}.npy"),
            npy("(3000, 768)", false, values),
        );
    }
    trial.upload();

    let (stats, _) = trial.assert_engines_agree("cosine @in -t 0.9 --reducers 3", "out", "");
    assert!(counter(&stats, "join", "left after heads") >= counter(&stats, "join", "pairs"));
    assert!(stats["pairs"].as_u64() > Some(5000));

    let call = "cosine @in --neighbors 3 --reducers 3";
    let (stats, _) = trial.assert_engines_agree(call, "nearest", "");
    assert!(counter(&stats, "join", "left after heads") > 0);
    assert_eq!(stats["lines"], 18_000);
    trial.assert_tidy();
}
