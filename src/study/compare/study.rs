//! Runs a study: replays its design on every history, and collects the results.

use failfirst_engine::prioritize::Strategy;

use super::result_files::BuildsFile;
use super::{BestPolicy, Design, NamedHistory, NoBestPolicy, Ranking, Replayer, Scenario};
use crate::error::Error;

/// The results of replaying a design on one or more histories.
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
    /// Replays every cell of the design on every history, and compares the policies. Each build's
    /// scores are written to `builds`, if it is given.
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
    /// Returns the scenarios that score all variants together.
    pub fn pooled(&self) -> impl Iterator<Item = &Scenario> {
        self.scenarios.iter().filter(|scenario| scenario.is_pooled())
    }

    /// Returns each VTS scenario, paired with the WTS scenario that has the same conditions and
    /// jobs.
    pub fn strategy_pairs(&self) -> impl Iterator<Item = (&Scenario, &Scenario)> {
        let under = |strategy| self.scenarios.iter().filter(move |one| one.strategy == strategy);
        under(Some(Strategy::Vts)).zip(under(Some(Strategy::Wts)))
    }
}
