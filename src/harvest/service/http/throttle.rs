//! Limits how many requests run at once and how closely they follow each other, and pauses all of
//! them when one hits a rate limit.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

/// Limits the concurrency and the rate of one process's requests to a service.
pub(super) struct Throttle {
    permits: Semaphore,
    /// The number of requests that may run at once.
    concurrency: Cell<usize>,
    /// The least time between the starts of two requests.
    spacing: Duration,
    next_start: Cell<Instant>,
    paused_until: Cell<Instant>,
}

impl Throttle {
    pub(super) fn new(concurrency: usize, spacing: Duration) -> Self {
        let now = Cell::new(Instant::now());
        let permits = Semaphore::new(concurrency);
        let concurrency = Cell::new(concurrency);
        Self { permits, concurrency, spacing, next_start: now.clone(), paused_until: now }
    }

    /// Waits until a request may start. The request counts as running until the permit is dropped.
    pub(super) async fn acquire(&self) -> SemaphorePermit<'_> {
        let permit = self.permits.acquire().await.expect("it is never closed");
        // Either time may move during the sleep.
        let earliest_start = || self.next_start.get().max(self.paused_until.get());
        while earliest_start() > Instant::now() {
            sleep_until(earliest_start()).await;
        }
        self.next_start.set(Instant::now() + self.spacing);
        permit
    }

    /// Pauses all requests for `wait`. Returns false if they were paused already, which happens
    /// because the requests in flight hit the same limit.
    pub(super) fn pause_for(&self, wait: Duration) -> bool {
        let now = Instant::now();
        let before = self.paused_until.get();
        self.paused_until.set(before.max(now + wait));
        before <= now
    }

    /// Permanently lowers the number of concurrent requests by one, to no less than one, by keeping
    /// `permit`.
    pub(super) fn reduce_concurrency(&self, permit: SemaphorePermit<'_>) {
        if self.concurrency.get() > 1 {
            self.concurrency.set(self.concurrency.get() - 1);
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    /// Runs requests of 10 s each on a simulated clock, and returns the second at which each began.
    async fn starts(throttle: &Throttle, requests: usize) -> Vec<u64> {
        let begun = Instant::now();
        let request = |_| async {
            let _permit = throttle.acquire().await;
            let start = begun.elapsed().as_secs();
            tokio::time::sleep(Duration::from_secs(10)).await;
            start
        };
        join_all((0..requests).map(request)).await
    }

    #[tokio::test(start_paused = true)]
    async fn requests_are_bounded_spaced_and_held_back_together() {
        let throttle = Throttle::new(2, Duration::from_secs(1));
        assert_eq!(starts(&throttle, 4).await, [0, 1, 10, 11]);
        assert!(throttle.pause_for(Duration::from_secs(60)));
        assert!(!throttle.pause_for(Duration::from_secs(30)));
        assert_eq!(starts(&throttle, 2).await, [60, 61]);
        for _ in 0..3 {
            throttle.reduce_concurrency(throttle.acquire().await);
        }
        assert_eq!(starts(&throttle, 2).await, [1, 11]);
    }
}
