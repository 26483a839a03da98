//! A genetic algorithm that searches for the best permutation.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Generator, min_batch};

const POPULATION: usize = 100;
const GENERATIONS: usize = 100;
const TOURNAMENT: usize = 3;
const CROSSOVER: f64 = 0.8;
const MUTATION: f64 = 0.1;

/// Searches for the permutation of `0..length` with the highest fitness, and returns the best of
/// any generation. `length` must be above 0.
pub(crate) fn evolve(
    length: usize,
    fitness: impl Fn(&[usize]) -> f64 + Sync,
    generator: &mut Generator,
) -> Vec<usize> {
    let scored = |orders: Vec<Vec<usize>>| -> Vec<(f64, Vec<usize>)> {
        let orders = orders.into_par_iter().with_min_len(min_batch(length));
        orders.map(|order| (fitness(&order), order)).collect()
    };
    let shuffled = |_| {
        let mut order: Vec<_> = (0..length).collect();
        order.shuffle(generator);
        order
    };
    let mut population = scored((0..POPULATION).map(shuffled).collect());
    let mut best = fittest(population.iter()).clone();
    for _ in 0..GENERATIONS {
        let mut next = Vec::with_capacity(POPULATION);
        while next.len() < POPULATION {
            let mut pair = [(); 2].map(|()| {
                let entrants = [(); TOURNAMENT].map(|()| generator.random_range(0..POPULATION));
                fittest(entrants.iter().map(|&entrant| &population[entrant])).1.clone()
            });
            if generator.random_bool(CROSSOVER) {
                let span = span(length, generator);
                let [one, other] = &mut pair;
                let from_one = one[span.clone()].to_vec();
                crossover(one, &other[span.clone()], span.start);
                crossover(other, &from_one, span.start);
            }
            for mut child in pair {
                if generator.random_bool(MUTATION) {
                    child[span(length, generator)].shuffle(generator);
                }
                next.push(child);
            }
        }
        population = scored(next);
        best = fittest(population.iter().chain([&best])).clone();
    }
    best.1
}

fn fittest<'a>(entrants: impl Iterator<Item = &'a (f64, Vec<usize>)>) -> &'a (f64, Vec<usize>) {
    entrants.max_by(|one, other| one.0.total_cmp(&other.0)).expect("there are entrants")
}

/// Returns a random range within `0..length` that is not empty.
fn span(length: usize, generator: &mut Generator) -> std::ops::Range<usize> {
    let [one, other] = [(); 2].map(|()| generator.random_range(0..length));
    one.min(other)..one.max(other) + 1
}

/// Applies partially matched crossover (Goldberg and Lingle, 1985): swaps items of the permutation
/// `order` until it has `genes`, a slice of the other parent, at index `start`.
fn crossover(order: &mut [usize], genes: &[usize], start: usize) {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &gene)| positions[gene] = position);
    for (position, &gene) in (start..).zip(genes) {
        positions[order[position]] = positions[gene];
        order.swap(position, positions[gene]);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::{Generator, crossover, evolve};

    #[test]
    fn crossover_matches_the_published_example() {
        let mut order = [9, 8, 4, 5, 6, 7, 1, 3, 2, 0];
        crossover(&mut order, &[2, 3, 0], 3);
        assert_eq!(order, [9, 8, 4, 2, 3, 0, 1, 6, 5, 7]);
    }

    #[test]
    fn finds_the_one_best_of_millions() {
        let weighted =
            |order: &[usize]| order.iter().zip(0..).map(|(a, b)| a * b).sum::<usize>() as f64;
        let best = evolve(10, weighted, &mut Generator::seed_from_u64(1));
        assert_eq!(best, (0..10).collect::<Vec<_>>());
    }
}
