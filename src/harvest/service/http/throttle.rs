//! Bounds how many requests run at once and how closely they follow, and holds all of them back
//! when one meets a rate limit.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

pub(super) struct Gate {
    turns: Semaphore,
    width: Cell<usize>,
    spacing: Duration,
    next_turn: Cell<Instant>,
    closed_until: Cell<Instant>,
}

impl Gate {
    pub(super) fn new(width: usize, spacing: Duration) -> Self {
        let now = Cell::new(Instant::now());
        let turns = Semaphore::new(width);
        let width = Cell::new(width);
        Self { turns, width, spacing, next_turn: now.clone(), closed_until: now }
    }

    pub(super) async fn enter(&self) -> SemaphorePermit<'_> {
        let turn = self.turns.acquire().await.expect("it is never closed");
        // Either time may move during the sleep.
        let opens = || self.next_turn.get().max(self.closed_until.get());
        while opens() > Instant::now() {
            sleep_until(opens()).await;
        }
        self.next_turn.set(Instant::now() + self.spacing);
        turn
    }

    /// Says whether it was open. Requests that were under way meet the same limit again.
    pub(super) fn close_for(&self, wait: Duration) -> bool {
        let now = Instant::now();
        let before = self.closed_until.get();
        self.closed_until.set(before.max(now + wait));
        before <= now
    }

    /// Lets one request fewer run at once from now on.
    pub(super) fn narrow(&self, turn: SemaphorePermit<'_>) {
        if self.width.get() > 1 {
            self.width.set(self.width.get() - 1);
            turn.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    /// When each of some requests of 10 s began, on a simulated clock.
    async fn starts(gate: &Gate, requests: usize) -> Vec<u64> {
        let begun = Instant::now();
        let request = |_| async {
            let _turn = gate.enter().await;
            let start = begun.elapsed().as_secs();
            tokio::time::sleep(Duration::from_secs(10)).await;
            start
        };
        join_all((0..requests).map(request)).await
    }

    #[tokio::test(start_paused = true)]
    async fn requests_are_bounded_spaced_and_held_back_together() {
        let gate = Gate::new(2, Duration::from_secs(1));
        assert_eq!(starts(&gate, 4).await, [0, 1, 10, 11]);
        assert!(gate.close_for(Duration::from_secs(60)));
        assert!(!gate.close_for(Duration::from_secs(30)));
        assert_eq!(starts(&gate, 2).await, [60, 61]);
        for _ in 0..3 {
            gate.narrow(gate.enter().await);
        }
        assert_eq!(starts(&gate, 2).await, [1, 11]);
    }
}
