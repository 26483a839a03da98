//! Tells from its shape whether a name in a report is a class or a script.

/// Returns whether a name is that of a JVM or .NET class with its package, such as
/// `org.x.CartTest`.
pub(super) fn is_packaged_class(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, simple_name)| simple_name.starts_with(char::is_uppercase))
        && !name.contains([' ', '/'])
}

/// Returns whether a name is that of a JavaScript or TypeScript file.
pub(super) fn is_script(name: &str) -> bool {
    const EXTENSIONS: &[&str] = &["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"];
    let ends_in =
        |extension: &&str| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
    EXTENSIONS.iter().any(ends_in)
}
