//! A binary multi-objective particle swarm that searches for the best subsets of some items
//! (Kennedy and Eberhart, 1997; Correia, 2019).

use std::sync::LazyLock;

use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use super::pareto::{ParetoFront, Subset};
use super::{Generator, min_batch};
use crate::coverage_matrix::BitMask;

const PARTICLES: usize = 40;
const MUTATES_ONE_IN: usize = 6;

/// 256 quantiles of the logistic distribution, for drawing a particle's bits without computing a
/// sigmoid. A random one is below a velocity `v` with probability sigmoid(v).
static THRESHOLDS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|index| ((index as f32 + 0.5) / (255.5 - index as f32)).ln())
});

/// A particle swarm search for the non-empty subsets of some items that best trade off several
/// objectives: the Pareto front.
pub(crate) struct Swarm<F> {
    /// The number of items to choose subsets from, which must be above 0.
    pub items: usize,
    /// The function that scores a subset on each objective, in order of preference. Higher is
    /// better.
    pub score: F,
    /// About how many subsets the swarm scores. The local search after it scores about as many
    /// again, at most.
    pub evaluations: usize,
}

struct Particle {
    position: BitMask,
    velocity: Vec<f32>,
    best: Subset,
    /// The particle's own random numbers, so that it moves the same way on any thread.
    generator: Generator,
}

impl<F: Fn(&BitMask) -> Vec<f64> + Sync> Swarm<F> {
    /// Returns the Pareto front that the search finds, with the preferred subset first. Particles
    /// start at the subsets in `starts`, and the rest at random ones.
    pub fn search(&self, mut starts: Vec<BitMask>, generator: &mut Generator) -> Vec<Subset> {
        starts.retain(|start| !start.is_empty());
        while starts.len() < PARTICLES {
            let share = generator.random();
            let member = generator.random_range(0..self.items);
            let is_member = |item| item == member || generator.random_bool(share);
            starts.push(BitMask::from_fn(self.items, is_member));
        }
        let mut front = ParetoFront::default();
        let starts = self.score_all(starts);
        front.add(&starts);
        let launch = |best: Subset| Particle {
            position: best.members.clone(),
            velocity: vec![0.0; self.items],
            best,
            generator: Generator::from_rng(generator),
        };
        let mut particles: Vec<_> = starts.into_iter().map(launch).collect();
        for _ in 1..self.evaluations / PARTICLES {
            let crowding = front.crowding();
            let step = |(index, particle): (usize, &mut Particle)| {
                let [one, other] =
                    [(); 2].map(|()| particle.generator.random_range(0..crowding.len()));
                let leader = if crowding[one] >= crowding[other] { one } else { other };
                particle.fly(&front.0[leader].members, index % MUTATES_ONE_IN == 0);
                let found = self.scored(particle.position.clone());
                if !particle.best.dominates(&found) {
                    particle.best = found.clone();
                }
                found
            };
            let flying = particles.par_iter_mut().with_min_len(min_batch(self.items));
            let found: Vec<Subset> = flying.enumerate().map(step).collect();
            front.add(&found);
        }
        self.refine(&mut front, generator);
        front.0
    }

    /// Improves the front by local search: tries adding or removing one item of each subset, the
    /// preferred subset first. The swarm alone does not converge, since with so little inertia a
    /// particle's bits are nearly coin tosses.
    fn refine(&self, front: &mut ParetoFront, generator: &mut Generator) {
        let mut left = self.evaluations;
        let mut tried = Vec::new();
        while left > 0 {
            let untried = front.0.iter().find(|subset| !tried.contains(&subset.members));
            let Some(members) = untried.map(|subset| subset.members.clone()) else { break };
            let items = rand::seq::index::sample(generator, self.items, self.items.min(PARTICLES));
            let flipped = items.into_iter().map(|item| {
                let mut neighbour = members.clone();
                neighbour.toggle(item);
                neighbour
            });
            let neighbours: Vec<_> = flipped.filter(|members| !members.is_empty()).collect();
            left = left.saturating_sub(neighbours.len());
            front.add(&self.score_all(neighbours));
            // One pass tries all the neighbours of a small subset, and a sample of a large one's.
            if generator.random_range(0..self.items) < PARTICLES {
                tried.push(members);
            }
        }
    }

    fn scored(&self, members: BitMask) -> Subset {
        Subset::new((self.score)(&members), members)
    }

    fn score_all(&self, subsets: Vec<BitMask>) -> Vec<Subset> {
        let subsets = subsets.into_par_iter().with_min_len(min_batch(self.items));
        subsets.map(|members| self.scored(members)).collect()
    }
}

impl Particle {
    /// Moves the particle one step toward the best subset that it has found and toward `leader`, a
    /// subset on the Pareto front. If `mutates` is true, one random item is also added or removed.
    fn fly(&mut self, leader: &BitMask, mutates: bool) {
        let Self { position, velocity, best, generator } = self;
        let inertia = generator.random_range(0.1..0.5_f32);
        let [own, social] =
            [(); 2].map(|()| generator.random_range(1.5..2.0_f32) * generator.random::<f32>());
        // The pull on an item, indexed by three bits: whether the particle, its best subset and its
        // leader have the item.
        let pulls: [f32; 8] = std::array::from_fn(|bits| {
            let gap = |guide: usize| (bits >> guide & 1) as f32 - (bits & 1) as f32;
            own * gap(1) + social * gap(2)
        });
        let items = velocity.len();
        let thresholds = &*THRESHOLDS;
        let guides = best.members.words().iter().zip(leader.words());
        let words = position.words_mut().iter_mut().zip(guides);
        for ((word, (&best, &leader)), velocities) in words.zip(velocity.chunks_mut(64)) {
            let old = std::mem::take(word);
            let mut draws = [0_u8; 64];
            generator.fill_bytes(&mut draws[..velocities.len()]);
            for (bit, (velocity, draw)) in velocities.iter_mut().zip(draws).enumerate() {
                let has = |word: u64| (word >> bit & 1) as usize;
                *velocity =
                    inertia * *velocity + pulls[has(old) | has(best) << 1 | has(leader) << 2];
                *word |= u64::from(thresholds[usize::from(draw)] < *velocity) << bit;
            }
        }
        if mutates {
            position.toggle(generator.random_range(0..items));
        }
        if position.is_empty() {
            position.insert(generator.random_range(0..items));
        }
    }
}
