//! Finds the access token for a server, in the environment or in the server's URL.

use url::Url;

use super::http_api_settings::{Api, Auth, percent_decode};

/// The [`Token::source`] of a token that was given as the password in a URL.
pub(super) const IN_URL: &str = "the URL";

/// An access token. It implements neither `Debug` nor `Display`, so that it cannot end up in a
/// message.
#[derive(Clone)]
pub(super) struct Token {
    /// Where the token came from: the name of an environment variable, or [`IN_URL`].
    pub(super) source: &'static str,
    /// The user's name, for basic authentication.
    pub(super) user: Option<String>,
    pub(super) secret: String,
}

/// A function that looks up an environment variable. Tests pass their own in place of the real
/// lookup.
pub(super) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Returns an environment variable's trimmed value, unless it is unset or blank.
pub(super) fn env_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Returns the token to send to the server at `url`, if the user has one for it. An error is a
/// message for the user.
pub(super) fn find(api: &Api, url: &Url, env: Env<'_>) -> Result<Option<Token>, String> {
    let url_user = percent_decode(url.username());
    let has_credentials = url.password().is_some() || !url_user.is_empty();
    match (&api.auth, url.password().map(percent_decode)) {
        (Auth::Header { variables, .. }, _) if has_credentials => {
            Err(format!("put the token in {}, and not in the URL", variables[0]))
        }
        (&Auth::Header { variables, self_hosted_variables, .. }, _) => {
            let preferred = self_hosted_variables.iter().filter(|_| !api.is_hosted(url));
            match preferred.chain(variables).find_map(|&name| Some((name, env(name)?))) {
                Some((source, secret)) if !secret.chars().all(|c| c.is_ascii_graphic()) => Err(
                    format!("{source} has characters that are not valid in a token; set it again"),
                ),
                found => Ok(found.map(|(source, secret)| Token { source, user: None, secret })),
            }
        }
        (Auth::Basic { .. }, Some(secret)) => {
            Ok(Some(Token { source: IN_URL, user: Some(url_user), secret }))
        }
        (&Auth::Basic { user, token, server }, None) => {
            let token_server = env(server).and_then(|server| Url::parse(&server).ok());
            match (env(user).or(Some(url_user).filter(|name| !name.is_empty())), env(token)) {
                _ if token_server.is_some_and(|server| server.origin() != url.origin()) => Ok(None),
                (None, Some(_)) => Err(format!("{token} needs {user} too")),
                (user, secret) => Ok(secret.map(|secret| Token { source: token, user, secret })),
            }
        }
    }
}
