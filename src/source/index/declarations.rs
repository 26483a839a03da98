//! Finds the functions, classes and tests that a file declares, and their lines.
//!
//! No grammar is needed, since code in every language is indented by its nesting. A declaration is
//! known by its first line, and ends before the next line that is indented no further. A file that
//! is laid out otherwise has wrong or no declarations, and is still matched as a whole.

use std::ops::Range;

const FUNCTION_KEYWORDS: [&str; 6] = ["def", "fn", "fun", "func", "function", "sub"];
const GROUP_KEYWORDS: [&str; 10] =
    ["class", "enum", "impl", "interface", "mod", "module", "object", "struct", "trait", "type"];
/// The functions and macros that declare a test by its title.
const TITLED_TESTS: [&str; 6] = ["it", "scenario", "specify", "test", "SCENARIO", "TEST_CASE"];
const TITLED_GROUPS: [&str; 4] = ["context", "describe", "RSpec", "suite"];
/// GoogleTest's macros, whose second argument is the test's name.
const TEST_MACROS: [&str; 5] = ["TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TYPED_TEST_P"];
/// The words that start a statement, which could otherwise pass for a type and a function's name.
const STATEMENTS: [&str; 24] = [
    "assert", "await", "case", "catch", "do", "elif", "else", "except", "for", "foreach", "from",
    "if", "import", "lock", "match", "new", "raise", "return", "switch", "throw", "try", "when",
    "while", "with",
];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// A function, a test, or a group of them such as a class.
#[derive(Debug, PartialEq, Eq)]
pub struct Declaration<'a> {
    /// The name, or the title of a test that has none.
    pub name: &'a str,
    pub is_group: bool,
    /// The lines, counted from 1, with any annotations above them.
    pub lines: Range<u32>,
    /// The code on those lines.
    pub text: &'a str,
}

/// A position in a file, at the start of a line.
#[derive(Clone, Copy)]
struct Position {
    line: u32,
    offset: usize,
}

/// A declaration whose end has not been reached.
struct Open {
    index: usize,
    indentation: usize,
    start: Position,
}

impl Open {
    fn close<'a>(self, end: Position, text: &'a str, found: &mut [Declaration<'a>]) {
        found[self.index].lines = self.start.line..end.line;
        found[self.index].text = &text[self.start.offset..end.offset];
    }
}

/// Returns a file's declarations, in order. What a function declares inside itself is left out.
pub fn declarations(text: &str) -> Vec<Declaration<'_>> {
    let mut found: Vec<Declaration<'_>> = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    let mut next = Position { line: 1, offset: 0 };
    let mut end_of_code = next;
    let mut annotations = None;
    for line in text.split_inclusive('\n') {
        let here = next;
        next = Position { line: here.line + 1, offset: here.offset + line.len() };
        let code = line.trim_ascii();
        let is_annotation = code.starts_with(['@', '[']) || code.starts_with("#[");
        if code.is_empty() || code.starts_with(['#', '/', '*']) && !is_annotation {
            continue;
        }
        // A bracket at a declaration's own indentation still belongs to it.
        let is_bracket = code.starts_with(['{', '}', ')', ']']) || code == "end";
        let indentation = line.len() - line.trim_ascii_start().len() + usize::from(is_bracket);
        while let Some(ended) = open.pop_if(|last| last.indentation >= indentation) {
            ended.close(end_of_code, text, &mut found);
        }
        end_of_code = next;
        if open.last().is_some_and(|last| !found[last.index].is_group) {
            continue;
        }
        let (start, least) = *annotations.get_or_insert((here, indentation));
        if let Some((name, is_group)) = declared_by(code) {
            open.push(Open { index: found.len(), indentation, start });
            found.push(Declaration { name, is_group, lines: 0..0, text: "" });
            annotations = None;
        } else if !is_annotation && indentation <= least {
            annotations = None;
        }
    }
    open.into_iter().for_each(|ended| ended.close(end_of_code, text, &mut found));
    found
}

/// Returns the name that a line of code declares, and whether it is a group's.
fn declared_by(code: &str) -> Option<(&str, bool)> {
    let code = without_annotations(code);
    let (first, rest) = split_name(code);
    if TEST_MACROS.contains(&first) {
        return Some((split_name(rest.split_once(',')?.1.trim_start()).0, false));
    }
    let is_group = TITLED_GROUPS.contains(&first);
    if (is_group || TITLED_TESTS.contains(&first)) && !rest.trim_start().starts_with('=') {
        let untitled = (is_group && code.ends_with(" do")).then_some("");
        return Some((title(rest).or(untitled)?, is_group));
    }
    if STATEMENTS.contains(&first) {
        return None;
    }
    after_keyword(code).or_else(|| Some((assigned_function(code).or_else(|| method(code))?, false)))
}

/// Removes annotations such as `@Test` from the start of a line.
fn without_annotations(mut code: &str) -> &str {
    while let Some((_, rest)) = code.strip_prefix('@').and_then(|code| code.split_once(' ')) {
        code = rest;
    }
    code
}

/// Splits text after the name that it starts with, which may be empty.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()))
}

/// Splits text before the name that it ends with, which may be empty.
fn split_last_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_in_name).len())
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Returns the first quoted text.
fn title(text: &str) -> Option<&str> {
    let (quote, rest) = text[text.find(QUOTES)?..].split_at(1);
    rest.split(quote).next()
}

/// Reads a declaration that starts with a keyword, after any modifiers.
fn after_keyword(code: &str) -> Option<(&str, bool)> {
    let mut rest = code;
    loop {
        let (word, after) = split_name(rest);
        let is_group = GROUP_KEYWORDS.contains(&word);
        let after = after.strip_prefix("(crate)").unwrap_or(after);
        rest = after.trim_start_matches([' ', '*']);
        if word.is_empty() || rest.len() == after.len() && !rest.starts_with('<') {
            return None;
        }
        if is_group || FUNCTION_KEYWORDS.contains(&word) {
            let name = match rest.chars().next()? {
                '`' | '"' => title(rest)?,
                // Go's receiver, or type parameters.
                '(' => qualified_name(rest.split_once(") ")?.1),
                '<' => qualified_name(rest.split_once("> ")?.1),
                _ => qualified_name(rest.strip_prefix("class ").unwrap_or(rest)),
            };
            return (!name.is_empty()).then_some((name, is_group));
        }
    }
}

/// Returns the last part of the dotted name that a text starts with, such as `parse` of `self.parse`.
fn qualified_name(text: &str) -> &str {
    let end = text.find(|c| !is_in_name(c) && c != '.').unwrap_or(text.len());
    split_last_name(&text[..end]).1
}

/// Reads JavaScript's `name = function`, `name: function` and `name = (...) =>`.
fn assigned_function(code: &str) -> Option<&str> {
    let (target, value) = code.split_once(['=', ':'])?;
    let value = value.trim_start().trim_start_matches("async ");
    let is_function =
        split_name(value).0 == "function" || value.starts_with('(') && value.contains("=>");
    let name = split_last_name(target.trim_end()).1;
    (is_function && !name.is_empty() && !target.contains('(')).then_some(name)
}

/// Reads a function as C and its descendants declare one: `Type name(`, or `name(...) {`.
fn method(code: &str) -> Option<&str> {
    let (head, arguments) = code.split_once('(')?;
    let (types, name) = split_last_name(head.trim_end());
    let is_in_type = |c: char| is_in_name(c) || " <>[],?*&:.~".contains(c);
    let has_type = types.starts_with(is_in_name) && types.contains(' ') && !types.ends_with('.');
    let has_body =
        arguments.ends_with('{') && !arguments.contains("function") && !arguments.contains("=>");
    let is_complete = code.ends_with(';') && !arguments.contains("=>");
    let is_method = if types.is_empty() { has_body } else { has_type && !is_complete };
    (is_method && !name.is_empty() && types.chars().all(is_in_type)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::{declarations, declared_by};

    #[test]
    fn each_language_s_declarations_are_named() {
        for (line, name) in [
            ("@Test public void adds() throws Exception {", "adds"),
            ("static <T> List<T> copy(List<T> from,", "copy"),
            ("public int Total() => items.Sum();", "Total"),
            ("@Test fun `adds two items`() {", "adds two items"),
            ("internal fun <T> Cart.total(): Int {", "total"),
            ("async def test_adds(self):", "test_adds"),
            ("def self.parse(text)", "parse"),
            ("func (c *Cart) Add(item Item) error {", "Add"),
            ("pub(crate) async fn total<T>(cart: T) {", "total"),
            ("const char *Cart::name(int size) const", "name"),
            ("TEST_F(CartTest, Adds) {", "Adds"),
            ("res.send = function send(body) {", "send"),
            ("export const total = async (cart) => {", "total"),
            ("total(cart: Cart): number {", "total"),
            ("it.skip('adds \"two\"', () => {", "adds \"two\""),
            ("it \"adds two\" do", "adds two"),
        ] {
            assert_eq!(declared_by(line), Some((name, false)), "{line}");
        }
        for line in ["public enum class Size {", "impl<T> Size for T {", "describe(`Size`, () => {"]
        {
            assert_eq!(declared_by(line), Some(("Size", true)), "{line}");
        }
    }

    #[test]
    fn statements_declare_nothing() {
        for line in [
            "return total(cart,",
            "} else if (empty) {",
            "Cart cart = new Cart(",
            "void add(Item item);",
            "beforeEach(function () {",
            "type = kind(cart)",
            "test = load('cart')",
            "cart.add(item,",
        ] {
            assert_eq!(declared_by(line), None, "{line}");
        }
    }

    #[test]
    fn a_declaration_spans_its_annotations_and_its_body() {
        let python = "import a\nclass TestCart:\n    @mark(\n        1,\n    )\n    def test_adds(\n        self,\n    ):\n        def inner():\n# note\n            pass\n\n    def test_sums(self): pass\nlimit = 1\n";
        let spans = |text| -> Vec<_> {
            declarations(text).into_iter().map(|one| (one.name, one.lines)).collect()
        };
        assert_eq!(
            spans(python),
            [("TestCart", 2..14), ("test_adds", 3..12), ("test_sums", 13..14)]
        );
        let sharp =
            "class Cart\r\n{\r\n\t[Fact]\r\n\tpublic void Adds()\r\n\t{\r\n\t\tAdd();\r\n\t}\r\n}";
        assert_eq!(spans(sharp), [("Cart", 1..9), ("Adds", 3..8)]);
        assert!(declarations(sharp)[1].text.ends_with("Add();\r\n\t}\r\n"));
    }
}
