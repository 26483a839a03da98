//! Work that other machines can do. A task reads and writes a folder that they share, holds no
//! token, and does no harm if it is run twice.

use failfirst_engine::prioritize::Guests;
use failfirst_engine::progress::Progress;
use serde::{Deserialize, Serialize};

use super::corpus::MineProject;
use super::experiment::distribute::PlayRuns;
use crate::error::Error;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    MineProject(Box<MineProject>),
    PlayRuns(Box<PlayRuns>),
}

/// A task's place in its list, and why it failed if it did.
pub type Ended = (usize, Result<(), String>);

pub trait Cluster {
    /// How many tasks it can run at once.
    fn width(&self) -> usize;

    /// Has its workers run the tasks, and gives each as it ends.
    fn run(&self, tasks: &[Task]) -> Result<Box<dyn Iterator<Item = Ended>>, Error>;
}

impl Task {
    pub fn run(&self, guests: &dyn Guests, progress: &dyn Progress) -> Result<(), Error> {
        match self {
            Self::MineProject(task) => task.run(progress),
            Self::PlayRuns(task) => task.run(guests),
        }
    }
}
