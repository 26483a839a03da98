//! Tracks the suite headings above a test, for runners that print their suites as an indented tree.

/// The deepest nesting of suites that is followed, counted from 0.
const MAX_DEPTH: usize = 32;
/// The longest title that is kept. No real title is longer.
pub(super) const MAX_TITLE_BYTES: usize = 1000;

/// Truncates a name that many results will repeat, such as a suite's, to bound their memory.
pub(super) fn truncate_name(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_TITLE_BYTES)]
}

/// The titles of the nested suites that enclose the log's current line.
#[derive(Clone, Default)]
pub(super) struct HeadingStack {
    /// The suites' titles joined into one name, outermost first.
    path: String,
    /// The byte offset in `path` at which each suite's title ends.
    ends: Vec<usize>,
}

impl HeadingStack {
    /// Returns the number of open headings.
    pub(super) fn depth(&self) -> usize {
        self.ends.len()
    }

    /// Records `title` as the suite heading at nesting level `depth`, counted from 0, and closes
    /// the headings at that level and deeper. A title that skips a level is a test's own output,
    /// and is ignored.
    pub(super) fn enter(&mut self, depth: usize, title: &str) {
        self.enter_joined(depth, " ", title);
    }

    /// Records `title` as the suite heading at nesting level `depth`, as `enter` does, but joins it
    /// to the enclosing headings with `separator` in place of a space.
    pub(super) fn enter_joined(&mut self, depth: usize, separator: &str, title: &str) {
        if depth <= self.depth().min(MAX_DEPTH) && title.len() <= MAX_TITLE_BYTES {
            self.ends.truncate(depth);
            self.path.truncate(self.ends.last().copied().unwrap_or(0));
            if depth > 0 {
                self.path.push_str(separator);
            }
            self.path.push_str(title);
            self.ends.push(self.path.len());
        }
    }

    /// Returns the joined titles of the suites that enclose a test at nesting level `depth`: the
    /// outermost `depth` titles, or all if there are fewer.
    pub(super) fn above(&self, depth: usize) -> &str {
        self.path(depth).unwrap_or(&self.path)
    }

    /// Returns the joined titles of the outermost `depth` open suites, or `None` if fewer are open.
    pub(super) fn path(&self, depth: usize) -> Option<&str> {
        match depth.checked_sub(1) {
            None => Some(""),
            Some(last) => self.ends.get(last).map(|&end| &self.path[..end]),
        }
    }
}

/// Returns whether an indented line is a stack frame or part of a printed object, and so not a
/// title.
pub(super) fn is_output(text: &str) -> bool {
    let is_field = || {
        let key = text.bytes().take_while(|&byte| byte != b' ' && byte != b':').count();
        let value = text[key..].strip_prefix(':').unwrap_or_default().trim_start();
        value.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '\'' | '"' | '[' | '{'))
    };
    matches!(text.as_bytes(), [.., b',' | b'{' | b'[' | b';'] | [b'}' | b']', ..])
        || text.starts_with("at ") && text.ends_with(|c: char| c == ')' || c.is_ascii_digit())
        || is_field()
}
