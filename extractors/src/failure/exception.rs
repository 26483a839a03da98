//! One exception of a failure, and the recognition of exception types.

use super::frame::Frame;

/// The most bytes of a message that are kept.
pub(super) const MAX_MESSAGE_BYTES: usize = 1000;

/// The most lines of a message that are kept.
const MAX_MESSAGE_LINES: u8 = 5;

/// The longest name of a type.
const MAX_TYPE_BYTES: usize = 200;

/// The endings that show a name to be an exception's, wherever it is printed.
const TYPE_ENDINGS: &[&str] = &["Exception", "Error", "Failure", "Throwable", "Warning"];

/// An exception, or a failure that the runner gives no type.
#[derive(Clone, Debug, Default)]
pub(super) struct Exception {
    pub(super) type_name: Option<String>,
    /// The first lines of the message, without their indentation.
    pub(super) message: String,
    message_lines: u8,
    /// The innermost frame in the project's own code.
    pub(super) thrown_at: Option<Frame<String>>,
}

impl Exception {
    /// Replaces the type and message with those of a line such as `TypeError: empty cart`.
    /// `is_expected` says that the runner prints a type at this place.
    pub(super) fn start(&mut self, line: &str, is_expected: bool) {
        let (type_name, message) = split_type(line, is_expected).unzip();
        self.type_name = type_name.map(str::to_owned);
        self.message.clear();
        self.message_lines = 0;
        self.add_to_message(message.unwrap_or(line));
    }

    /// Adds a line to the message, unless that is full.
    pub(super) fn add_to_message(&mut self, line: &str) {
        let room = MAX_MESSAGE_BYTES.saturating_sub(self.message.len() + 1);
        if self.message_lines < MAX_MESSAGE_LINES && !line.is_empty() && room > 0 {
            if self.message_lines > 0 {
                self.message.push('\n');
            }
            self.message.push_str(&line[..line.floor_char_boundary(room)]);
            self.message_lines =
                if line.len() > room { MAX_MESSAGE_LINES } else { self.message_lines + 1 };
        }
    }

    /// Returns whether neither a type nor a message is known.
    pub(super) fn is_empty(&self) -> bool {
        self.type_name.is_none() && self.message.is_empty()
    }

    /// Returns the type without its package or module, or an empty string.
    pub(super) fn simple_name(&self) -> &str {
        simple_name(self.type_name.as_deref().unwrap_or_default())
    }
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b'.' | b':' | b'\\' | b'$' | b'+')
}

fn simple_name(name: &str) -> &str {
    &name[name.bytes().rposition(is_separator).map_or(0, |at| at + 1)..]
}

/// Returns whether `name` is identifiers with few digits, joined as in any runner's language.
fn is_path_of_identifiers(name: &str) -> bool {
    let mut digits = 0;
    let mut colons = 0;
    let mut starts_part = true;
    let fits = |byte: u8| {
        let was_start = std::mem::replace(&mut starts_part, is_separator(byte));
        let colons_before = colons;
        colons = if byte == b':' { colons + 1 } else { 0 };
        digits = if starts_part { 0 } else { digits + u8::from(byte.is_ascii_digit()) };
        match byte {
            b':' => !was_start || colons == 2,
            _ if colons_before == 1 => false,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => true,
            _ => !was_start && (starts_part || byte.is_ascii_digit() && digits <= 3),
        }
    };
    name.bytes().all(fits) && !starts_part
}

/// Splits a line into the type that it starts with and the message, as in `TypeError: empty cart`,
/// .NET's `System.Exception : empty cart` or Node's `AssertionError [ERR_ASSERTION]: no`.
pub(super) fn split_type(line: &str, is_expected: bool) -> Option<(&str, &str)> {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (name, message) = match word.strip_suffix(':') {
        Some(name) => (name, rest),
        None if rest.is_empty() => (word, rest),
        None if rest.starts_with("[ERR_") => (word, rest.split_once("]:")?.1),
        None => (word, rest.strip_prefix(':')?),
    };
    is_type_name(name, is_expected).then(|| (name, message.trim_start()))
}

/// Returns whether `name` is an exception's type. Types are published while messages are not, so a
/// word of a message must not pass for one. `is_expected` says that the runner prints a type at
/// this place, so that any name in a type's style will do.
pub(super) fn is_type_name(name: &str, is_expected: bool) -> bool {
    if name.len() > MAX_TYPE_BYTES || !is_path_of_identifiers(name) {
        return false;
    }
    let simple = simple_name(name);
    let is_qualified = simple.len() < name.len();
    if !simple.starts_with(|c: char| c.is_ascii_uppercase()) {
        // Python has `socket.timeout` and `re.error`.
        return is_expected && is_qualified && (simple.ends_with("error") || simple == "timeout");
    }
    let is_camel_case = simple.bytes().all(|byte| byte.is_ascii_alphabetic())
        && simple.bytes().any(|byte| byte.is_ascii_lowercase());
    // `Failed` is pytest's.
    let is_word = !is_qualified
        && simple != "Failed"
        && simple.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    let in_java_package = name.matches('.').count() > 1 && name.starts_with(char::is_lowercase);
    TYPE_ENDINGS.iter().any(|ending| simple.ends_with(ending)) && simple != "Failure"
        || name.starts_with("Errno::")
        || is_camel_case && (is_expected && !is_word || in_java_package)
}
