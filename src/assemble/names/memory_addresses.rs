//! Removes memory addresses from test names, since they differ in each run.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The text that replaces a memory address in a test's name.
const PLACEHOLDER: &str = "...";

/// Regular expressions for the ways that memory addresses appear in test names. Each has one
/// capture group, the address.
const PATTERNS: [&str; 7] = [
    // GoogleTest prints the bytes of a value that it has no printer for, with its padding and
    // pointers.
    r"[0-9]-byte object <([0-9A-F][0-9A-F .-]*)>",
    // Python's `<Cart object at 0x7f3a09c0>`, Ruby's `#<Cart:0x000055d0>`, the JVM's
    // `Lambda/0x00007f3a@`.
    r"(?: at |[[:word:]]:|[@/])0x([0-9a-fA-F]{7,16})(?:[>@;]| [@a-z])",
    // GoogleTest's `0x4c1f20 pointing to "a"`.
    r"0x([0-9a-fA-F]{6,16}) pointing to",
    // A bare pointer into the ranges where Linux, macOS and Go put their heaps and stacks.
    r"0x(?<bare>0*(?:[57][0-9a-f]{11}|(?:aaa|fff|600)[0-9a-f]{9}|(?:c0|40|140)[0-9a-f]{8}|1[0-9a-f]{8}))(?:$|[^0-9a-zA-Z])",
    // The JVM's `shop.Cart@1b6d3586`, `[B@4e25154f` and `Lambda$1/0x...@5ca881b5`, but no mail
    // address.
    r"(?:[A-Z][[:word:]$/]*;?|\.\.\.)@([0-9a-f]{5,8})(?:$|[^[:word:].@-])",
    // Mockito's `Mock for Cart, hashCode: 1234567`, and Python's `<Mock id='140213'>`.
    r"(?:hashCode: |Mock[^<>]* id=')(-?[0-9]+)",
    // The JVM numbers its lambdas as it loads them, and Java 8 adds a hash:
    // `Cart$$Lambda$41/1831932724`.
    r"\$\$Lambda\$([0-9]+(?:/[0-9]{2,})?)",
];

/// How many different digits a hexadecimal number in a test's name needs to count as a pointer, if
/// nothing around it shows that it is one. One with fewer is a constant, as `0x7fffffffffff` is.
const DIGITS_IN_A_POINTER: usize = 4;

/// Replaces each memory address in a name with a placeholder. The result is borrowed only if
/// nothing changes.
pub(super) fn normalize(name: &str) -> Cow<'_, str> {
    static COMPILED: LazyLock<[Regex; 7]> =
        LazyLock::new(|| PATTERNS.map(|pattern| Regex::new(pattern).expect("a valid pattern")));
    let mut normalized = Cow::Borrowed(name);
    if ["0x", "@", "-byte object", "hashCode", " id='"].iter().any(|sign| name.contains(sign)) {
        for pattern in &*COMPILED {
            if let Cow::Owned(changed) = pattern.replace_all(&normalized, without_address) {
                normalized = Cow::Owned(changed);
            }
        }
    }
    normalized
}

/// Whether a name looks as if [`normalize`] had changed it.
pub(super) fn has_placeholder(name: &str) -> bool {
    let mut before = name.match_indices(PLACEHOLDER).map(|(at, _)| &name[..at]);
    before.any(|text| {
        ["0x", "@", "object <", "hashCode: ", " id='"].iter().any(|sign| text.ends_with(sign))
    })
}

fn without_address(found: &Captures<'_>) -> String {
    let whole = found.get_match();
    let is_constant = found.name("bare").is_some_and(|bare| {
        "0123456789abcdef".matches(|digit| bare.as_str().contains(digit)).count()
            < DIGITS_IN_A_POINTER
    });
    let mut text = whole.as_str().to_owned();
    if let Some(address) = found.get(1).filter(|_| !is_constant) {
        let start = address.start() - whole.start();
        text.replace_range(start..start + address.len(), PLACEHOLDER);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::{has_placeholder, normalize};

    #[test]
    fn an_address_is_replaced_by_a_placeholder() {
        for (name, expected) in [
            ("Rows/16-byte object <C3-00 B9-1E B8-55 00-00>", "Rows/16-byte object <...>"),
            ("test[<Cart object at 0x7f3a09c01d50>]", "test[<Cart object at 0x...>]"),
            ("test[<function f at 0x000001F3A09C01D5>]", "test[<function f at 0x...>]"),
            ("is #<Cart:0x000055d0c0a01234 @size=1>", "is #<Cart:0x... @size=1>"),
            ("Rows/0x4c1f20 pointing to \"a\"", "Rows/0x... pointing to \"a\""),
            ("TestCart/&{0xc000123450_2}", "TestCart/&{0x..._2}"),
            ("Rows/(0x55d0c0a01230, 0x7ffd5e8a4b10)", "Rows/(0x..., 0x...)"),
            ("[1] shop.Cart@1b6d3586, [B@4e25154f", "[1] shop.Cart@..., [B@..."),
            ("[2] T$$Lambda$41/0x0000000800c0a000@5ca881b5", "[2] T$$Lambda$.../0x...@..."),
            ("[2] T$$Lambda$7/1831932724@5ca881b5", "[2] T$$Lambda$...@..."),
            ("test[<MagicMock name='a' id='140213'>]", "test[<MagicMock name='a' id='...'>]"),
            ("[3] Mock for Cart, hashCode: 12345", "[3] Mock for Cart, hashCode: ..."),
        ] {
            assert_eq!(normalize(name), expected);
            assert!(has_placeholder(expected), "{expected}");
        }
    }

    #[test]
    fn a_constant_stays() {
        for name in [
            "parses[0xDEADBEEF-0xffffffffffffffff-0x7fffffffffff-0x100000000]",
            "sends to 0x5aeda56215b167893e80b4fe645ba6d5bab767de",
            "mails Ann@faced.org and installs left-pad@12345",
            "reads at 0x20000000, loading...",
        ] {
            assert!(normalize(name) == name && !has_placeholder(name), "{name}");
        }
    }
}
