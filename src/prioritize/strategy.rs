//! VTS and WTS: an agent for each variant, or one for the union of them all.

use std::collections::BTreeSet;
use std::time::Duration;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::agent::{Agent, Planner, Played};
use super::{Cycle, PerTest, Policy, Seed, Timeline};
use crate::history::{History, TestId, VariantId};
use crate::score::Allowance;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Variant test set: a separate agent for each variant.
    Vts,
    /// Whole test set: one agent orders the union of the variants' tests.
    Wts,
}

/// What one agent learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Variant(VariantId),
    Union,
}

impl Strategy {
    pub const BOTH: [Self; 2] = [Self::Vts, Self::Wts];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Vts => "vts",
            Self::Wts => "wts",
        }
    }

    /// The scope of each of its agents. They share nothing, so they can play in parallel.
    pub fn scopes(self, history: &History) -> Vec<Scope> {
        match self {
            Self::Vts => history.variants().map(Scope::Variant).collect(),
            Self::Wts => vec![Scope::Union],
        }
    }
}

impl Scope {
    pub fn variants(self, history: &History) -> Vec<VariantId> {
        match self {
            Self::Variant(variant) => vec![variant],
            Self::Union => history.variants().collect(),
        }
    }
}

/// One build of one variant, as it was ordered and run.
pub struct Turn<'a> {
    pub variant: VariantId,
    pub cycle: &'a Cycle,
    /// Places in the cycle's tests.
    pub order: &'a [usize],
    /// For each step of the order, whether that test ran.
    pub ran: &'a [bool],
    /// Time that the agent spent ranking and learning.
    pub took: Duration,
}

/// Plays one agent through the history, showing each turn of each variant in its scope.
pub fn play(
    timeline: &Timeline<'_>,
    scope: Scope,
    policy: &Policy,
    seed: Seed,
    allowance: &Allowance,
    mut show: impl FnMut(&Turn<'_>),
) {
    fold(timeline, scope, policy, seed, allowance, &mut show);
}

/// Each variant's current tests in the order for its next build, or none if the policy is an oracle.
pub fn next_orders(
    timeline: &Timeline<'_>,
    strategy: Strategy,
    policy: &Policy,
    seed: u64,
) -> Option<Vec<(VariantId, Vec<TestId>)>> {
    let history = timeline.history();
    let orders_in = |scope: Scope| {
        let agent = fold(
            timeline,
            scope,
            policy,
            Seed { seed, run: 0 },
            &Allowance::default(),
            &mut |_| {},
        );
        let variants = scope.variants(history).into_iter();
        let current: Vec<_> =
            variants.map(|variant| (variant, history.current_tests(variant))).collect();
        let union: BTreeSet<TestId> =
            current.iter().flat_map(|(_, tests)| tests).copied().collect();
        let union: Vec<TestId> = union.into_iter().collect();
        let order = agent.rank(&union, None)?;
        let own_order = |(variant, own): (VariantId, Vec<TestId>)| {
            let tests = order.iter().map(|&place| union[place]);
            (variant, tests.filter(|test| own.binary_search(test).is_ok()).collect())
        };
        Some(current.into_iter().map(own_order).collect::<Vec<_>>())
    };
    let orders: Option<Vec<_>> = strategy.scopes(history).into_par_iter().map(orders_in).collect();
    Some(orders?.concat())
}

fn fold<'t>(
    timeline: &'t Timeline<'_>,
    scope: Scope,
    policy: &Policy,
    seed: Seed,
    allowance: &Allowance,
    show: &mut dyn FnMut(&Turn<'_>),
) -> Agent<'t> {
    let mut agent = Agent::new(policy, seed, timeline.name_hashes());
    match scope {
        Scope::Variant(variant) => {
            for cycle in timeline.cycles(variant) {
                let Played { order, ran, took } = agent.play(cycle, &[(variant, cycle)], allowance);
                show(&Turn { variant, cycle, order: &order, ran: &ran, took });
            }
        }
        Scope::Union => fold_unions(timeline, &mut agent, allowance, show),
    }
    agent
}

/// The agent learns from the union under the union's budget. Each variant then runs its own tests
/// in that order, under its own budget.
fn fold_unions(
    timeline: &Timeline<'_>,
    agent: &mut Agent<'_>,
    allowance: &Allowance,
    show: &mut dyn FnMut(&Turn<'_>),
) {
    let variants = timeline.history().variants();
    let mut planners = vec![Planner::default(); variants.len()];
    let mut upcoming: Vec<_> =
        variants.map(|variant| (variant, timeline.cycles(variant).iter().peekable())).collect();
    let mut steps = PerTest::<usize>::default();
    for union in timeline.unions() {
        let members = upcoming.iter_mut().filter_map(|(variant, cycles)| {
            Some((*variant, cycles.next_if(|cycle| cycle.build == union.build)?))
        });
        let members: Vec<(VariantId, &Cycle)> = members.collect();
        let Played { order, took, .. } = agent.play(union, &members, allowance);
        for (step, &place) in order.iter().enumerate() {
            *steps.get_mut(union.tests[place]) = step;
        }
        for (variant, cycle) in members {
            let mut order: Vec<usize> = (0..cycle.tests.len()).collect();
            order.sort_by_cached_key(|&place| steps.get(cycle.tests[place]));
            let planner = &mut planners[variant.index()];
            let ran = planner.admit(cycle, &order, allowance);
            // Only a plan needs the variant's own past, which takes room for every test.
            if allowance.is_planned() {
                planner.remember(cycle, &order, &ran);
            }
            show(&Turn { variant, cycle, order: &order, ran: &ran, took });
        }
    }
}
