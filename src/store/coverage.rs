//! Stores the per-test coverage that jobs collected, each with its commit.

use std::collections::BTreeSet;
use std::sync::Arc;

use failfirst_engine::coverage_matrix::Coverage;
use failfirst_engine::history::{Change, ChangedFile, LazyCoverage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::content_addressed_files::Archive;
use super::{Error, Store, StoredFile, damaged};
use crate::common::files::AtPath;

const FILE_NAME: &str = "coverage.postcard";

/// The record of the per-test coverage that one job collected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CoverageRecord {
    /// The commit that the coverage's line numbers refer to. Null if it was recorded outside a
    /// repository and a CI job.
    pub commit: Option<String>,
    /// The name of the build that collected the coverage. Null if it was recorded outside any
    /// build.
    pub build: Option<String>,
    /// Whether the job ran only some of its tests, other than as a shard.
    pub partial: bool,
    /// When the coverage was recorded.
    #[cfg_attr(test, schemars(with = "String"))]
    pub recorded_at: Timestamp,
    /// The archived coverage.
    pub file: StoredFile,
}

/// A reference from a build to the earlier coverage that it uses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CoverageReference {
    /// The coverage files: one for each job that collected coverage at the same commit.
    pub files: Vec<StoredFile>,
    /// The build's archived code change, translated to the paths and line numbers of the commit at
    /// which the coverage was measured.
    pub carried: Option<StoredFile>,
}

impl CoverageReference {
    /// Returns the archived files that this reference needs.
    pub fn named_files(&self) -> impl Iterator<Item = &StoredFile> {
        self.files.iter().chain(&self.carried)
    }
}

impl Store {
    /// Archives a job's coverage. Adding the same coverage of the same build again does nothing.
    pub fn add_coverage(
        &self,
        coverage: &Coverage,
        commit: Option<String>,
        build: Option<String>,
        partial: bool,
    ) -> Result<(), Error> {
        let compress = |band: &[u8]| zstd::bulk::compress(band, zstd::DEFAULT_COMPRESSION_LEVEL);
        let packed = coverage.encode(compress).at("write in", self.root())?;
        let file = self.add_file(FILE_NAME.to_owned(), packed.as_slice())?;
        let record = CoverageRecord { commit, build, partial, recorded_at: Timestamp::now(), file };
        let is_same = |known: CoverageRecord| {
            CoverageRecord { recorded_at: record.recorded_at, ..known } == record
        };
        if self.coverage_records()?.into_iter().any(is_same) {
            return Ok(());
        }
        self.coverage.add_record(&record)
    }

    /// Returns the coverage records, oldest first. Records whose file was deleted are skipped.
    pub fn coverage_records(&self) -> Result<Vec<CoverageRecord>, Error> {
        let mut records = self.coverage.cached_records(&self.cache(), "coverage-records")?;
        records.retain(|record: &CoverageRecord| self.has_file(&record.file));
        records.sort_by_key(|record| record.recorded_at);
        Ok(records)
    }

    /// Reads and merges these coverage files. If `only` is given, reads the coverage of just the
    /// source files that this code change touches.
    pub fn read_coverage(
        &self,
        files: &[StoredFile],
        only: Option<&Change>,
    ) -> Result<LazyCoverage, Error> {
        let paths: Option<Vec<_>> =
            only.map(|only| only.files.iter().map(ChangedFile::base_path).collect());
        let hashes = hashes(files);
        let coverage = unpack(&self.files, &hashes, paths.as_deref())?;
        Ok(LazyCoverage::loaded(hashes.join("+"), Arc::new(coverage)))
    }

    /// Verifies these coverage files now, but reads their union only when it is needed.
    pub fn read_coverage_lazily(&self, files: &[StoredFile]) -> Result<LazyCoverage, Error> {
        let hashes = hashes(files);
        let archive = self.files.clone();
        hashes.iter().try_for_each(|hash| archive.read(hash, |_| ()))?;
        let id = hashes.join("+");
        let fetch = Arc::new(move || unpack(&archive, &hashes, None).ok().map(Arc::new));
        Ok(LazyCoverage { id, fetch })
    }
}

fn hashes(files: &[StoredFile]) -> Vec<String> {
    let hashes = files.iter().filter_map(|file| file.sha256.clone());
    hashes.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Decodes and merges the archived coverage files with these hashes. If `only` is given, decodes
/// the coverage of just those source files.
fn unpack(archive: &Archive, hashes: &[String], only: Option<&[&str]>) -> Result<Coverage, Error> {
    let part = |hash: &String| {
        let coverage = Coverage::decode(&archive.bytes(hash)?, only, |band| zstd::decode_all(band));
        coverage.ok_or_else(|| damaged(&archive.path(hash), "it holds no coverage"))
    };
    Ok(Coverage::union(hashes.iter().map(part).collect::<Result<_, _>>()?))
}
