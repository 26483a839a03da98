//! A genetic search over permutations.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Generator, at_once};

const POPULATION: usize = 100;
const GENERATIONS: usize = 100;
const TOURNAMENT: usize = 3;
const CROSSOVER: f64 = 0.8;
const MUTATION: f64 = 0.1;

/// The fittest permutation of `0..length` in any generation. `length` must be above 0.
pub fn evolve(
    length: usize,
    fitness: impl Fn(&[usize]) -> f64 + Sync,
    generator: &mut Generator,
) -> Vec<usize> {
    let scored = |orders: Vec<Vec<usize>>| -> Vec<(f64, Vec<usize>)> {
        orders
            .into_par_iter()
            .with_min_len(at_once(length))
            .map(|order| (fitness(&order), order))
            .collect()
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
                let rivals = [(); TOURNAMENT].map(|()| generator.random_range(0..POPULATION));
                fittest(rivals.iter().map(|&rival| &population[rival])).1.clone()
            });
            if generator.random_bool(CROSSOVER) {
                let span = span(length, generator);
                let [one, other] = &mut pair;
                let from_one = one[span.clone()].to_vec();
                take_over(one, &other[span.clone()], span.start);
                take_over(other, &from_one, span.start);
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

fn fittest<'a>(rivals: impl Iterator<Item = &'a (f64, Vec<usize>)>) -> &'a (f64, Vec<usize>) {
    rivals.max_by(|one, other| one.0.total_cmp(&other.0)).expect("there are rivals")
}

fn span(length: usize, generator: &mut Generator) -> std::ops::Range<usize> {
    let [one, other] = [(); 2].map(|()| generator.random_range(0..length));
    one.min(other)..one.max(other) + 1
}

/// Partially matched crossover (Goldberg and Lingle, 1985): swaps bring `genes` to `start`.
fn take_over(order: &mut [usize], genes: &[usize], start: usize) {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &gene)| places[gene] = place);
    for (place, &gene) in (start..).zip(genes) {
        places[order[place]] = places[gene];
        order.swap(place, places[gene]);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::{Generator, evolve, take_over};

    #[test]
    fn crossover_matches_goldberg_s_example() {
        let mut order = [9, 8, 4, 5, 6, 7, 1, 3, 2, 0];
        take_over(&mut order, &[2, 3, 0], 3);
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
