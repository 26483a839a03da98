//! Runs a study: replays every policy under every condition on every history, and collects the
//! results.

use failfirst_engine::prioritize::Strategy;

use super::result_files::BuildsFile;
use super::{BestPolicy, Design, NamedHistory, NoBestPolicy, Ranking, Replayer, Scenario};
use crate::error::Error;

/// The results of replaying and comparing test-ordering policies on one or more CI histories.
pub struct Study {
    pub design: Design,
    pub histories: Vec<HistoryResults>,
    /// The policies' ranks across histories, for each filter, budget and metric that at least two
    /// histories have scores for.
    pub rankings: Vec<Ranking>,
}

/// A study's results on one history.
pub struct HistoryResults {
    pub name: String,
    pub scenarios: Vec<Scenario>,
    pub best: Result<BestPolicy, NoBestPolicy>,
}

impl Study {
    /// Replays every policy under each of `design`'s conditions on every history, and compares the
    /// policies. Each build's scores are written to `builds`, if it is given.
    pub fn run(
        design: Design,
        histories: &[NamedHistory<'_>],
        replayer: &mut Replayer<'_>,
        mut builds: Option<&mut BuildsFile>,
    ) -> Result<Self, Error> {
        design.check(histories)?;
        let cells: usize = histories.iter().map(|named| design.cells(named.history).len()).sum();
        replayer.progress.begin("Replaying", cells * design.runs as usize);
        let replay = |&named| Scenario::all(&design, named, replayer, builds.as_deref_mut());
        let grids: Vec<Vec<Scenario>> = histories.iter().map(replay).collect::<Result<_, _>>()?;
        let rankings = Ranking::all(&design, &grids);
        let mut results = Vec::new();
        for (&named, scenarios) in histories.iter().zip(grids) {
            let best = BestPolicy::find(&design, named, &scenarios, replayer)?;
            results.push(HistoryResults { name: named.name.to_owned(), scenarios, best });
        }
        Ok(Self { design, histories: results, rankings })
    }
}

impl HistoryResults {
    /// Returns the results that are for all variants together, one set for each filter, budget and
    /// strategy.
    pub fn pooled(&self) -> impl Iterator<Item = &Scenario> {
        self.scenarios.iter().filter(|scenario| scenario.is_pooled())
    }

    /// Returns pairs of results that have the same jobs, filter and budget. In the first the
    /// policies learn from each variant separately (VTS), and in the second from all together
    /// (WTS).
    pub fn strategy_pairs(&self) -> impl Iterator<Item = (&Scenario, &Scenario)> {
        let under = |strategy| self.scenarios.iter().filter(move |one| one.strategy == strategy);
        under(Some(Strategy::Vts)).zip(under(Some(Strategy::Wts)))
    }
}
