//! Tells from a file's path whether it is code, and whether it is likely to hold tests.

use failfirst_engine::history::test_name::has_extension;

use super::terms::split_words;
use crate::common::files::file_name;

/// The extensions of documents, whose words say little about tests.
const PROSE: &[&str] = &["adoc", "markdown", "md", "mdx", "rdoc", "rst", "tex", "txt"];
/// The extensions of settings, data and markup, which hold no tests and refer to no code.
const DATA: &[&str] = &[
    "cfg",
    "csproj",
    "css",
    "csv",
    "golden",
    "htm",
    "html",
    "info",
    "ini",
    "ipynb",
    "json",
    "jsonl",
    "less",
    "lock",
    "log",
    "map",
    "mod",
    "out",
    "po",
    "properties",
    "resx",
    "scss",
    "snap",
    "sum",
    "svg",
    "tap",
    "toml",
    "trx",
    "tsv",
    "xml",
    "xsd",
    "yaml",
    "yml",
];
/// The extensions of common binary files, which are then not read to find that out.
const BINARY: &[&str] = &[
    "bin", "class", "dll", "exe", "gif", "gz", "ico", "jar", "jpeg", "jpg", "mo", "mp3", "mp4",
    "pdf", "png", "pyc", "so", "ttf", "webp", "woff", "woff2", "zip",
];
/// The folders that hold other projects' code.
const VENDORED: [&str; 4] = ["node_modules", "site-packages", "third_party", "vendor"];
const TEST_WORDS: [&str; 6] = ["test", "tests", "spec", "specs", "unittest", "it"];
/// The names of the files that other code refers to by their folder's name.
const FOLDER_FILES: [&str; 3] = ["__init__", "index", "mod"];

/// What a file is, by its name. A file of an unknown kind is taken for code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Code,
    Data,
    /// A document, or a binary file.
    Other,
}

impl Content {
    pub fn of(path: &str) -> Self {
        match file_name(path) {
            name if has_extension(name, PROSE) || has_extension(name, BINARY) => Self::Other,
            name if has_extension(name, DATA) || name.starts_with('.') => Self::Data,
            // Such as LICENSE or CHANGES.
            name if !name.contains(|c: char| c.is_lowercase()) => Self::Other,
            _ => Self::Code,
        }
    }
}

/// Whether a folder of this name is hidden, or holds other projects' code.
pub fn is_skipped_folder(name: &str) -> bool {
    name.starts_with('.') || VENDORED.contains(&name)
}

/// Whether a word marks a name as a test's.
pub fn is_test_word(word: &str) -> bool {
    TEST_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether a file or one of its folders is named as tests are.
pub fn is_test_path(path: &str) -> bool {
    split_words(path).any(is_test_word)
}

/// Whether a file is named like the tests of something, as `CartTest.java` and `cart.spec.ts` are.
pub fn is_named_as_test(path: &str) -> bool {
    let words = || split_words(stem(path));
    words().any(is_test_word) && !words().all(is_test_word)
}

/// Returns a file's name without its extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Returns the name that other code knows a file by: its own or, for one such as `__init__.py`, its
/// folder's.
pub fn module_name(path: &str) -> &str {
    match path.rsplit('/').nth(1) {
        Some(folder) if FOLDER_FILES.contains(&stem(path)) => folder,
        _ => stem(path),
    }
}
