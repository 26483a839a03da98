//! A binary multi-objective particle swarm over subsets (Kennedy and Eberhart, 1997; Correia, 2019).

use std::sync::LazyLock;

use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::Generator;
use super::front::{Front, Subset};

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
    position: Vec<bool>,
    velocity: Vec<f32>,
    best: Subset,
}

impl<F: Fn(&[bool]) -> Vec<f64> + Sync> Swarm<F> {
    /// The Pareto front that it finds, the preferred subset first. `starts` take the place of
    /// random particles.
    pub fn search(&self, mut starts: Vec<Vec<bool>>, generator: &mut Generator) -> Vec<Subset> {
        while starts.len() < PARTICLES {
            let share = generator.random();
            starts.push((0..self.items).map(|_| generator.random_bool(share)).collect());
        }
        starts.iter_mut().for_each(|start| fill_if_empty(start, generator));
        let mut front = Front::default();
        let launch = |best: Subset| Particle {
            position: best.members.clone(),
            velocity: vec![0.0; self.items],
            best,
        };
        let mut particles = Vec::from_iter(self.visit(starts, &mut front).into_iter().map(launch));
        for _ in 1..self.evaluations / PARTICLES {
            let crowding = front.crowding();
            for (place, particle) in particles.iter_mut().enumerate() {
                let [one, other] = [(); 2].map(|()| generator.random_range(0..crowding.len()));
                let leader = if crowding[one] >= crowding[other] { one } else { other };
                particle.fly(&front.subsets()[leader].members, generator);
                if place % MUTATES_ONE_IN == 0 {
                    let flips = |_: &_| generator.random_bool(1.0 / self.items as f64);
                    particle.position.iter_mut().filter(flips).for_each(|bit| *bit ^= true);
                }
                fill_if_empty(&mut particle.position, generator);
            }
            let positions = particles.iter().map(|particle| particle.position.clone()).collect();
            for (found, particle) in
                self.visit(positions, &mut front).into_iter().zip(&mut particles)
            {
                if !particle.best.dominates(&found) {
                    particle.best = found;
                }
            }
        }
        self.refine(&mut front, generator);
        front.into_subsets()
    }

    /// With so little inertia a particle's bits are nearly coin tosses, and never settle. So the
    /// front's neighbours are tried too, an item at a time, those of the preferred subset first.
    fn refine(&self, front: &mut Front, generator: &mut Generator) {
        let (mut left, mut tried) = (self.evaluations, Vec::new());
        while left > 0 {
            let untried = front.subsets().iter().find(|subset| !tried.contains(&subset.members));
            let Some(members) = untried.map(|subset| subset.members.clone()) else { break };
            let items = rand::seq::index::sample(generator, self.items, self.items.min(PARTICLES));
            let flipped = items.into_iter().map(|item| {
                let mut neighbour = members.clone();
                neighbour[item] ^= true;
                neighbour
            });
            let neighbours = Vec::from_iter(flipped.filter(|members| members.contains(&true)));
            left = left.saturating_sub(neighbours.len());
            self.visit(neighbours, front);
            // One pass tries all the neighbours of a small subset, and a sample of a large one's.
            if generator.random_range(0..self.items) < PARTICLES {
                tried.push(members);
            }
        }
    }

    fn visit(&self, positions: Vec<Vec<bool>>, front: &mut Front) -> Vec<Subset> {
        let score = |members: Vec<bool>| Subset::new((self.score)(&members), members);
        // Handing a small one to another thread takes longer than scoring it.
        let at_once = (20_000 / self.items).max(1);
        let found: Vec<Subset> =
            positions.into_par_iter().with_min_len(at_once).map(score).collect();
        front.add(&found);
        found
    }
}

impl Particle {
    fn fly(&mut self, leader: &[bool], generator: &mut Generator) {
        let inertia = generator.random_range(0.1..0.5_f32);
        let [own, social] =
            [(); 2].map(|()| generator.random_range(1.5..2.0_f32) * generator.random::<f32>());
        let (mut draws, thresholds) = (vec![0_u8; leader.len()], &*THRESHOLDS);
        generator.fill_bytes(&mut draws);
        let guides = self.best.members.iter().zip(leader).zip(draws);
        let state = self.position.iter_mut().zip(&mut self.velocity);
        for ((bit, velocity), ((&best, &leader), draw)) in state.zip(guides) {
            let gap = |guide: bool| f32::from(i8::from(guide) - i8::from(*bit));
            *velocity = inertia * *velocity + own * gap(best) + social * gap(leader);
            *bit = thresholds[usize::from(draw)] < *velocity;
        }
    }
}

fn fill_if_empty(members: &mut [bool], generator: &mut Generator) {
    if !members.contains(&true) {
        members[generator.random_range(0..members.len())] = true;
    }
}
