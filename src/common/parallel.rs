//! Maps items on rayon's thread pool, keeping their order.
//!
//! Prefer these functions to a parallel iterator. rayon's code is compiled anew for each use of
//! one, which slows the release build. These share a single copy.

use std::convert::Infallible;
use std::sync::Mutex;

use rayon::prelude::*;

/// Calls `work` on each item in parallel, and returns the results in the items' order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let Ok(results) = try_map(items, |item| Ok::<_, Infallible>(work(item)));
    results
}

/// Calls `work` on each item in parallel, and returns the results in the items' order, or one of
/// the errors. After an error, the items that have not been started may be skipped.
pub fn try_map<T: Send, R: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    // Each slot holds an item, and later its result. Only one thread ever locks it.
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each_index(slots.len(), &|index| {
        let (item, result) = &mut *slots[index].lock().expect("a panic ends the whole map");
        *result = item.take().map(&work);
        matches!(result, Some(Ok(_)))
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
}

/// Calls `succeeds` in parallel with each index below `count`, until a call returns `false`.
fn for_each_index(count: usize, succeeds: &(dyn Fn(usize) -> bool + Sync)) {
    (0..count).into_par_iter().with_max_len(1).all(succeeds);
}

#[cfg(test)]
mod tests {
    use super::{map, try_map};

    #[test]
    fn results_keep_the_order_of_their_items() {
        assert_eq!(map(0..1000, |n| n * 2), (0..2000).step_by(2).collect::<Vec<_>>());
    }

    #[test]
    fn an_error_is_returned_wherever_it_occurs() {
        for bad in [0, 500, 999] {
            assert_eq!(try_map(0..1000, |n| if n == bad { Err(n) } else { Ok(n) }), Err(bad));
        }
    }
}
