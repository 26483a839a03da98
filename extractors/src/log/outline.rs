//! The headings above a test, in runners that print their suites as an indented tree.

/// No suite is nested deeper, and no title is longer.
const MAX_DEPTH: usize = 32;
pub(super) const MAX_TITLE_BYTES: usize = 1000;

/// A name that heads many results. Each of them repeats it, so a long one is cut short.
pub(super) fn heading(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_TITLE_BYTES)]
}

#[derive(Clone, Default)]
pub(super) struct Outline {
    /// The open headings, joined by spaces.
    path: String,
    ends: Vec<usize>,
}

impl Outline {
    pub(super) fn depth(&self) -> usize {
        self.ends.len()
    }

    /// Opens a heading under the first `depth`. One that skips a level is a test's own output.
    pub(super) fn enter(&mut self, depth: usize, title: &str) {
        self.enter_joined(depth, " ", title);
    }

    pub(super) fn enter_joined(&mut self, depth: usize, joint: &str, title: &str) {
        if depth <= self.depth().min(MAX_DEPTH) && title.len() <= MAX_TITLE_BYTES {
            self.leave_to(depth);
            if depth > 0 {
                self.path.push_str(joint);
            }
            self.path.push_str(title);
            self.ends.push(self.path.len());
        }
    }

    fn leave_to(&mut self, depth: usize) {
        self.ends.truncate(depth);
        self.path.truncate(self.ends.last().copied().unwrap_or(0));
    }

    /// The headings above a test at this depth: the first `depth`, or all if there are fewer.
    pub(super) fn above(&self, depth: usize) -> &str {
        self.path(depth).unwrap_or(&self.path)
    }

    /// The first `depth` headings, if there are so many.
    pub(super) fn path(&self, depth: usize) -> Option<&str> {
        match depth.checked_sub(1) {
            None => Some(""),
            Some(last) => self.ends.get(last).map(|&end| &self.path[..end]),
        }
    }
}

/// Whether an indented line is a stack frame or part of a printed object, and so no title.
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
