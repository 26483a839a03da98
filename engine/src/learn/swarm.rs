//! A binary multi-objective particle swarm over subsets (Kennedy and Eberhart, 1997; Correia, 2019).

use std::sync::LazyLock;

use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use super::front::{Front, Subset};
use super::{Generator, at_once};
use crate::matrix::Mask;

const PARTICLES: usize = 40;
const MUTATES_ONE_IN: usize = 6;

/// The logistic distribution's quantiles. A random one is below `v` with probability sigmoid(v).
static THRESHOLDS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|place| ((place as f32 + 0.5) / (255.5 - place as f32)).ln())
});

/// A search among the subsets of some items that are not empty.
pub struct Swarm<F> {
    /// Above 0.
    pub items: usize,
    /// A subset's objectives, in order of preference. More is better.
    pub score: F,
    /// About how many subsets the swarm scores. The steps after it score at most as many again.
    pub evaluations: usize,
}

struct Particle {
    position: Mask,
    velocity: Vec<f32>,
    best: Subset,
    /// Its own, so that particles can fly on any thread.
    generator: Generator,
}

impl<F: Fn(&Mask) -> Vec<f64> + Sync> Swarm<F> {
    /// The Pareto front that it finds, the preferred subset first. `starts` take the place of
    /// random particles.
    pub fn search(&self, mut starts: Vec<Mask>, generator: &mut Generator) -> Vec<Subset> {
        starts.retain(|start| !start.is_empty());
        while starts.len() < PARTICLES {
            let share = generator.random();
            let member = generator.random_range(0..self.items);
            starts.push(Mask::from_fn(self.items, |item| {
                item == member || generator.random_bool(share)
            }));
        }
        let mut front = Front::default();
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
            let step = |(place, particle): (usize, &mut Particle)| {
                let [one, other] =
                    [(); 2].map(|()| particle.generator.random_range(0..crowding.len()));
                let leader = if crowding[one] >= crowding[other] { one } else { other };
                particle.fly(&front.subsets()[leader].members, place % MUTATES_ONE_IN == 0);
                let found = self.scored(particle.position.clone());
                if !particle.best.dominates(&found) {
                    particle.best = found.clone();
                }
                found
            };
            let found: Vec<Subset> = particles
                .par_iter_mut()
                .with_min_len(at_once(self.items))
                .enumerate()
                .map(step)
                .collect();
            front.add(&found);
        }
        self.refine(&mut front, generator);
        front.into_subsets()
    }

    /// With so little inertia a particle's bits are nearly coin tosses, and never settle. So the
    /// front's neighbours are tried too, an item at a time, those of the preferred subset first.
    fn refine(&self, front: &mut Front, generator: &mut Generator) {
        let mut left = self.evaluations;
        let mut tried = Vec::new();
        while left > 0 {
            let untried = front.subsets().iter().find(|subset| !tried.contains(&subset.members));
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

    fn scored(&self, members: Mask) -> Subset {
        Subset::new((self.score)(&members), members)
    }

    fn score_all(&self, subsets: Vec<Mask>) -> Vec<Subset> {
        subsets
            .into_par_iter()
            .with_min_len(at_once(self.items))
            .map(|members| self.scored(members))
            .collect()
    }
}

impl Particle {
    fn fly(&mut self, leader: &Mask, mutates: bool) {
        let Self { position, velocity, best, generator } = self;
        let inertia = generator.random_range(0.1..0.5_f32);
        let [own, social] =
            [(); 2].map(|()| generator.random_range(1.5..2.0_f32) * generator.random::<f32>());
        // By whether the particle, its best and its leader have the item.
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
