//! Opens a repository with the settings that git itself would take from the environment.
//!
//! git2 ignores `GIT_CONFIG_GLOBAL` and `GIT_CONFIG_COUNT`. Those are how a container is told to
//! trust a checkout that another user owns.

use std::env;
use std::path::Path;
use std::sync::{Mutex, Once, PoisonError};

use git2::{Config, ConfigLevel, ErrorCode, Repository};
use tempfile::{NamedTempFile, TempPath};

use super::{Error, Result};

/// Held while a repository is opened, since whether its owner is checked is a global setting.
static OPENING: Mutex<()> = Mutex::new(());

/// Opens the repository that contains `path`. Also returns the file that holds the environment's
/// settings, if it has any, which must be kept while the repository is open.
pub(super) fn open(path: &Path) -> Result<(Repository, Option<TempPath>)> {
    let error = |cause: git2::Error| match cause.code() {
        ErrorCode::NotFound => Error::NoRepository(path.to_owned()),
        _ => Error::Git { path: path.to_owned(), cause },
    };
    let _opening = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    configure_library();
    let variables = variables_as_file().map_err(error)?;
    let git = match Repository::discover(path) {
        Err(cause) if cause.code() == ErrorCode::Owner => {
            let git = discover_whoever_owns(path).map_err(error)?;
            let folder = git.workdir().unwrap_or(git.path()).components().as_path();
            let mut config = Config::open_default().map_err(error)?;
            add_environment(&mut config, variables.as_deref()).map_err(error)?;
            if !is_trusted(folder, &config) {
                return Err(Error::OtherOwner(folder.to_owned()));
            }
            git
        }
        opened => opened.map_err(error)?,
    };
    git.config()
        .and_then(|mut config| add_environment(&mut config, variables.as_deref()))
        .map_err(error)?;
    Ok((git, variables))
}

/// Makes git2 as lenient as git: it need not hash each object that it reads, and a tree may name
/// files that a partial clone lacks.
fn configure_library() {
    static DONE: Once = Once::new();
    // SAFETY: this sets options before any repository is open.
    DONE.call_once(|| unsafe {
        git2::opts::strict_hash_verification(false);
        git2::opts::strict_object_creation(false);
        let _ = git2::opts::set_extensions(&["partialclone"]);
    });
}

fn discover_whoever_owns(path: &Path) -> Result<Repository, git2::Error> {
    // SAFETY: the option is read only while a repository is opened, and `OPENING` is held.
    unsafe { git2::opts::set_verify_owner_validation(false)? };
    let opened = Repository::discover(path);
    // SAFETY: as above.
    unsafe { git2::opts::set_verify_owner_validation(true)? };
    opened
}

/// Writes the settings of `GIT_CONFIG_COUNT` to a file, which is the only way to pass them to git2.
fn variables_as_file() -> Result<Option<TempPath>, git2::Error> {
    let count = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
    let setting = |index: usize| {
        let [key, value] =
            ["KEY", "VALUE"].map(|part| env::var(format!("GIT_CONFIG_{part}_{index}")));
        Some((key.ok()?, value.unwrap_or_default()))
    };
    let mut settings: Vec<_> = (0..count.unwrap_or(0)).map_while(setting).collect();
    // Other settings, such as headers for a server, may be secret, and have no effect here.
    settings.retain(|(key, _)| {
        ["safe.", "core."].iter().any(|section| key.to_ascii_lowercase().starts_with(section))
    });
    if settings.is_empty() {
        return Ok(None);
    }
    let file = NamedTempFile::new().map_err(|cause| git2::Error::from_str(&cause.to_string()))?;
    let file = file.into_temp_path();
    let mut config = Config::open(&file)?;
    // The pattern matches no earlier value, so that each is added to them.
    settings.iter().try_for_each(|(key, value)| config.set_multivar(key, "a^", value))?;
    Ok(Some(file))
}

/// Replaces the user's settings with those of `GIT_CONFIG_GLOBAL`, and puts `variables` above all.
fn add_environment(config: &mut Config, variables: Option<&Path>) -> Result<(), git2::Error> {
    if let Some(global) = env::var_os("GIT_CONFIG_GLOBAL").filter(|path| Path::new(path).is_file())
    {
        config.add_file(global.as_ref(), ConfigLevel::Global, true)?;
    }
    variables.map_or(Ok(()), |file| config.add_file(file, ConfigLevel::App, true))
}

/// Whether `safe.directory` names a folder. An empty value cancels those before it.
fn is_trusted(folder: &Path, config: &Config) -> bool {
    let resolve = |value: &str| match value.strip_prefix("~/") {
        Some(rest) => env::home_dir()?.join(rest).canonicalize().ok(),
        None => Path::new(value).canonicalize().ok(),
    };
    let Ok(folder) = folder.canonicalize() else { return false };
    let mut is_trusted = false;
    let read = config.multivar("safe.directory", None).and_then(|entries| {
        entries.for_each(|entry| match &*String::from_utf8_lossy(entry.value_bytes()) {
            "" => is_trusted = false,
            "*" => is_trusted = true,
            value => {
                is_trusted |= match value.strip_suffix("/*") {
                    Some(parent) => {
                        resolve(parent).is_some_and(|parent| folder.starts_with(parent))
                    }
                    None => resolve(value).is_some_and(|named| named == folder),
                }
            }
        })
    });
    read.is_ok() && is_trusted
}
