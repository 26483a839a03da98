//! Finds the artifacts that a job uploaded or downloaded, which the service's API does not say.

use crate::log::pattern;
use crate::{JobFacts, Upload};

/// The most artifact uploads that are recorded for one job. A job may upload 500 artifacts, and
/// prints two lines for each.
const MAX_UPLOADS: usize = 1000;

/// The prefixes of the lines that describe an upload or a download.
pub(super) const LINE_STARTS: &[&str] = &["Artifact ", "Downloading artifacts for "];

/// Records any upload or download that a line describes.
pub(super) fn read_line(text: &str, job: &mut JobFacts) {
    // GitLab's runner prints this line, and GitHub's actions the others.
    job.downloads_artifacts |= text.starts_with("Downloading artifacts for ");
    let Some(text) = text.strip_prefix("Artifact ") else { return };
    // upload-artifact prints the id from version 4. Its library prints the second form.
    let uploaded = pattern!(
        r"^(.{1,300}?)(?: has been successfully uploaded!|(?:\.zip)? successfully finalized\.)(?:.*Artifact ID (?:is )?([0-9]+))?"
    );
    if let Some(found) = uploaded.captures(text) {
        let id = found.get(2).and_then(|id| id.as_str().parse().ok());
        let upload = Upload { name: found[1].to_owned(), id };
        if job.uploads.len() < MAX_UPLOADS && job.uploads.last() != Some(&upload) {
            job.uploads.push(upload);
        }
    }
    job.downloads_artifacts |=
        text.starts_with("download completed") || text.contains(" was downloaded to ");
}
