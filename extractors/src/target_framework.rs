//! Finds the .NET target framework of a test assembly, spelled as in a project file: `net8.0`,
//! `net48`, `netcoreapp3.1`, `net8.0-windows`.

/// The platforms that can follow a .NET target framework, as in `net8.0-windows`. A version may
/// follow the platform's name.
const PLATFORMS: [&str; 8] =
    ["android", "browser", "ios", "maccatalyst", "macos", "tizen", "tvos", "windows"];

/// Returns the target framework in a path such as `bin/Debug/net8.0-windows/Shop.dll`, with its
/// platform.
pub(crate) fn of_path(assembly: &str) -> Option<String> {
    let folders = assembly.rsplit(['/', '\\']).skip(1);
    // The artifacts layout has folders such as `debug_net8.0`.
    folders.flat_map(|folder| folder.split('_')).find_map(|part| {
        let mut words = part.split('-');
        let framework = words.find(|word| is_framework(word))?;
        Some(match words.next().filter(|word| is_platform(word)) {
            Some(platform) => format!("{framework}-{platform}"),
            None => framework.to_owned(),
        })
    })
}

/// Adds to `framework` the platform found in the assembly's path. A framework's full name never
/// includes the platform.
pub(crate) fn with_platform(framework: String, assembly: &str) -> String {
    let built = of_path(assembly).filter(|built| built.split('-').next() == Some(&framework));
    built.unwrap_or(framework)
}

/// Converts a full name such as `.NETCoreApp,Version=v8.0` to a target framework such as `net8.0`.
pub(crate) fn of_full_name(name: &str) -> Option<String> {
    let (family, rest) = name.split_once(",Version=v")?;
    let version = rest.split(',').next()?;
    let major: u32 = version.split('.').next()?.parse().ok()?;
    match family {
        ".NETFramework" => Some(format!("net{}", version.replace('.', ""))),
        ".NETCoreApp" if major < 5 => Some(format!("netcoreapp{version}")),
        ".NETCoreApp" => Some(format!("net{version}")),
        _ => None,
    }
}

fn is_framework(word: &str) -> bool {
    let version = word.strip_prefix("netcoreapp").or(word.strip_prefix("net")).unwrap_or_default();
    (2..=5).contains(&version.len())
        && version.starts_with(|c: char| c.is_ascii_digit())
        && version.chars().all(|c| c.is_ascii_digit() || c == '.')
}

fn is_platform(word: &str) -> bool {
    PLATFORMS.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}
