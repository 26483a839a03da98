//! The .NET target framework of a test assembly, spelled as a project file does: `net8.0`, `net48`,
//! `netcoreapp3.1`.

/// The framework in a path such as `bin/Debug/net8.0-windows/Shop.dll`, without its platform.
pub(crate) fn of_path(assembly: &str) -> Option<String> {
    let folders = assembly.rsplit(['/', '\\']).skip(1);
    // The artifacts layout has folders such as `debug_net8.0`.
    let mut words = folders.flat_map(|folder| folder.split(['_', '-']));
    words.find(|word| is_framework(word)).map(str::to_owned)
}

/// The framework of a full name such as `.NETCoreApp,Version=v8.0`.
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
    let Some(version) = word.strip_prefix("netcoreapp").or_else(|| word.strip_prefix("net")) else {
        return false;
    };
    (2..=5).contains(&version.len())
        && version.starts_with(|c: char| c.is_ascii_digit())
        && version.chars().all(|c| c.is_ascii_digit() || c == '.')
}
