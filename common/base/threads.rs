//! Work that a task shares among the cores that no other task has.

use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::{Result, anyhow};
use itertools::Itertools;

/// A helper waits once this many of the results are yet to be taken.
const WAITING_RESULTS: usize = 64;

/// Where a piece of work puts its results.
pub type Hand<'a, R> = &'a mut dyn FnMut(R) -> Result<()>;

/// Does `work` on each item in up to `threads` threads, each with a state of its own from `start`.
/// The calling thread is one of them, and gives all results to `take`, in any order.
pub fn share<I, S, R: Send>(
    threads: usize,
    items: impl ExactSizeIterator<Item = I> + Send,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I, Hand<R>) -> Result<()> + Sync,
    mut take: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    let threads = threads.min(items.len());
    let items = Mutex::new(items);
    let run = &|hand: Hand<R>| {
        let (mut state, next) = (start(), || items.lock().unwrap().next());
        while let Some(item) = next() {
            work(&mut state, item, hand)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        // After an error the receiver is dropped, which stops each helper at its next result.
        let (sender, results) = mpsc::sync_channel(WAITING_RESULTS);
        let helpers = itertools::repeat_n(sender, threads.saturating_sub(1)).map(|sender| {
            scope.spawn(move || {
                run(&mut |result| sender.send(result).map_err(|_| anyhow!("stopped")))
            })
        });
        let helpers = helpers.collect_vec();
        run(&mut |result| {
            take(result)?;
            results
                .try_iter()
                .take(WAITING_RESULTS)
                .try_for_each(&mut take)
        })?;
        results.iter().try_for_each(take)?;
        (helpers.into_iter()).try_for_each(|helper| helper.join().expect("a helper panicked"))
    })
}

/// Likewise for work that has no results and cannot fail.
pub fn for_each<I>(
    threads: usize,
    items: impl ExactSizeIterator<Item = I> + Send,
    work: impl Fn(I) + Sync,
) {
    let work = |_: &mut (), item, _: Hand<()>| {
        work(item);
        Ok(())
    };
    share(threads, items, || (), work, Ok).expect("nothing fails");
}

/// Calls two functions, side by side if there is a thread to spare.
pub fn both<A, B: Send>(
    threads: usize,
    one: impl FnOnce() -> A,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    if threads < 2 {
        return (one(), other());
    }
    thread::scope(|scope| {
        let other = scope.spawn(other);
        (one(), other.join().expect("a helper panicked"))
    })
}

#[test]
fn every_result_is_taken_and_any_error_ends_the_work() {
    for threads in [0, 1, 2, 5] {
        let run = |failing_item: u32, failing_result: u32| {
            let mut taken = Vec::new();
            let work = |_: &mut (), item: u32, hand: Hand<u32>| {
                anyhow::ensure!(item != failing_item, "work failed");
                (3 * item..3 * item + 3).try_for_each(hand)
            };
            let take = |result| {
                anyhow::ensure!(result != failing_result, "taking failed");
                taken.push(result);
                Ok(())
            };
            share(threads, 0..500, || (), work, take).map(|()| taken)
        };
        let taken = run(u32::MAX, u32::MAX).unwrap();
        assert!(taken.into_iter().sorted().eq(0..1500));
        assert_eq!(run(70, u32::MAX).unwrap_err().to_string(), "work failed");
        assert_eq!(run(u32::MAX, 70).unwrap_err().to_string(), "taking failed");
    }
}
