//! VTS and WTS: an agent for each variant, or one for the union of them all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::agent::{Agent, Terms};
use super::view::Played;
use super::{Cycle, PerTest, Picked, Policy, Seed, Selector, Timeline};
use crate::history::{History, VariantId};
use crate::score::{Allowance, Execution, Took};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

    /// With one variant the strategies are the same, so none is named.
    pub fn that_apply(chosen: &[Self], history: &History) -> Vec<Option<Self>> {
        match history.variants().len() {
            0 | 1 => vec![None],
            _ => chosen.iter().copied().map(Some).collect(),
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
    pub cycle: &'a Cycle<'a>,
    /// Places in the cycle's tests.
    pub order: &'a [usize],
    /// For each step of the order, whether that test ran.
    pub ran: &'a [bool],
    /// The same places in an order that the job's runner could follow. Only [`play_for_runner`] gives
    /// it, and only for a job in which a test fails.
    pub runner_order: Option<&'a [usize]>,
    /// Time that the agent spent ranking and learning.
    pub took: Took,
    selection: Option<&'a Picked>,
}

impl Turn<'_> {
    /// The order, as it is scored.
    pub fn executions(&self) -> impl Iterator<Item = Execution> {
        let steps = self.order.iter().zip(self.ran);
        steps.map(|(&place, &ran)| self.cycle.answer(place).execution(ran))
    }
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
    let terms = timeline.terms(allowance, false);
    fold(timeline, scope, &mut Agent::new(policy, seed), terms, &mut show);
}

/// Plays as [`play`] does, and also shows each failing job's [`Turn::runner_order`].
pub fn play_for_runner(
    timeline: &Timeline<'_>,
    scope: Scope,
    policy: &Policy,
    seed: Seed,
    allowance: &Allowance,
    mut show: impl FnMut(&Turn<'_>),
) {
    let terms = Terms { with_runner_order: true, ..timeline.terms(allowance, false) };
    fold(timeline, scope, &mut Agent::new(policy, seed), terms, &mut show);
}

/// Plays `optimal`, from whose NAPFD the RMSE is measured. Passing builds may not be shown.
pub fn play_best(
    timeline: &Timeline<'_>,
    scope: Scope,
    allowance: &Allowance,
    mut show: impl FnMut(&Turn<'_>),
) {
    // A planned budget goes by the durations that earlier builds showed.
    let terms = Terms { only_failing: !allowance.is_planned(), ..timeline.terms(allowance, false) };
    fold(timeline, scope, &mut Agent::new(&Policy::optimal(), Seed::default()), terms, &mut show);
}

/// Shows what a selector picks for each job in the scope, in order. It knows all the earlier results.
pub fn play_selector(
    timeline: &Timeline<'_>,
    scope: Scope,
    selector: &Selector,
    seed: Seed,
    mut show: impl FnMut(VariantId, &Picked),
) {
    let everything = Allowance::default();
    let terms = Terms { selector: Some(selector), ..timeline.terms(&everything, true) };
    // The agent itself keeps the durations and the failures, so any policy will do.
    fold(timeline, scope, &mut Agent::new(&Policy::original(), seed), terms, &mut |turn| {
        turn.selection.into_iter().for_each(|selection| show(turn.variant, selection));
    });
}

/// Takes an agent through the timeline's builds, from wherever it stands.
pub(super) fn fold(
    timeline: &Timeline<'_>,
    scope: Scope,
    agent: &mut Agent,
    terms: Terms<'_>,
    show: &mut dyn FnMut(&Turn<'_>),
) {
    let mut show_each = |(played, took): (Vec<Played<'_>>, Took)| {
        for Played { variant, cycle, order, ran, runner_order, selection } in &played {
            let runner_order = runner_order.as_deref();
            let selection = selection.as_ref();
            let turn =
                |&variant| Turn { variant, cycle, order, ran, runner_order, took, selection };
            variant.iter().map(turn).for_each(|turn| show(&turn));
        }
    };
    let is_played = |cycle: &Cycle| !terms.only_failing || cycle.has_scored_faults();
    if let Scope::Variant(variant) = scope {
        let cycles = timeline.cycles(variant).iter().filter(|cycle| is_played(cycle));
        return cycles.for_each(|cycle| show_each(agent.play(variant, cycle, terms)));
    }
    let variants = timeline.history().variants();
    let mut upcoming: Vec<_> =
        variants.map(|variant| (variant, timeline.cycles(variant).iter().peekable())).collect();
    let mut steps = PerTest::default();
    for union in timeline.unions() {
        let members = upcoming.iter_mut().filter_map(|(variant, cycles)| {
            Some((*variant, cycles.next_if(|cycle| cycle.build == union.build)?))
        });
        let members: Vec<_> = members.collect();
        if is_played(union) {
            show_each(agent.play_union(union, &members, &mut steps, terms));
        }
    }
}
