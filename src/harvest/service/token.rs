//! Finds the token that is meant for a server.

use url::Url;

use super::address::is_hosted;
use super::provider::{Login, Service};
use super::{Error, unescaped};

/// The source of a token that no variable held.
pub(super) const IN_URL: &str = "the URL";

/// It has no `Debug` or `Display`, so that it cannot end up in a message.
#[derive(Clone)]
pub(super) struct Token {
    /// The variable that held it.
    pub(super) source: &'static str,
    pub(super) user: Option<String>,
    pub(super) secret: String,
}

pub(super) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn find(service: &Service, api: &Url, env: Env<'_>) -> Result<Option<Token>, Error> {
    let in_url = api.password().map(|password| (unescaped(api.username()), unescaped(password)));
    let token = match service.login {
        Login::Header { variables, .. } if in_url.is_some() || !api.username().is_empty() => {
            let variable = variables[0];
            return Err(Error::Usage(format!("put the token in {variable}, and not in the URL")));
        }
        Login::Header { variables, own_server_variables, .. } => {
            let own = own_server_variables.iter().filter(|_| !is_hosted(service, api));
            own.chain(variables)
                .find_map(|&source| Some(Token { source, user: None, secret: env(source)? }))
        }
        Login::Basic { .. } if in_url.is_some() => {
            in_url.map(|(user, secret)| Token { source: IN_URL, user: Some(user), secret })
        }
        Login::Basic { user, token, server } => {
            let theirs = env(server).and_then(|server| Url::parse(&server).ok());
            let name =
                env(user).or(Some(unescaped(api.username())).filter(|name| !name.is_empty()));
            match (name, env(token)) {
                _ if theirs.is_some_and(|theirs| theirs.origin() != api.origin()) => None,
                (None, Some(_)) => return Err(Error::Usage(format!("{token} needs {user} too"))),
                (user, secret) => secret.map(|secret| Token { source: token, user, secret }),
            }
        }
    };
    match token {
        Some(Token { source, user: None, secret })
            if !secret.chars().all(|c| c.is_ascii_graphic()) =>
        {
            Err(Error::Usage(format!("{source} holds characters that no token has; set it again")))
        }
        token => Ok(token),
    }
}
