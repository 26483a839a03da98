//! Detects Playwright's failed attempts. Without `includeRetries` they show only in a test's
//! attachments, which are listed at the end of its `system-out`.

/// The number of bytes at the end of a test's `system-out` that are searched for Playwright's list
/// of attachments.
const TAIL_BYTES: usize = 16 << 10;

/// The end of a test's `system-out`.
#[derive(Default)]
pub(super) struct OutputTail(Vec<u8>);

impl OutputTail {
    /// Appends a piece of output, and drops the start if it has grown too long.
    pub(super) fn push(&mut self, text: &[u8]) {
        self.0.extend_from_slice(text);
        if self.0.len() > 2 * TAIL_BYTES {
            self.0.drain(..self.0.len() - TAIL_BYTES);
        }
    }

    /// Returns whether the output lists an attachment of a failed attempt.
    pub(super) fn shows_failed_attempt(&self) -> bool {
        let text = String::from_utf8_lossy(&self.0);
        let attachments = text.split("[[ATTACHMENT|").skip(1);
        attachments.filter_map(|rest| rest.split_once("]]")).any(|(path, _)| follows_failure(path))
    }
}

/// Returns whether an attachment is a file that a failure leaves, or is in a retry's folder.
fn follows_failure(path: &str) -> bool {
    let is_retry_folder = |folder: &str| {
        folder.rsplit_once("-retry").is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    };
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or_default();
    // A test's own attachments lie one folder deeper.
    let folder = parts.find(|&folder| folder != "attachments").unwrap_or_default();
    file == "error-context.md" || file.starts_with("test-failed-") || is_retry_folder(folder)
}
