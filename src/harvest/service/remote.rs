//! Turns `github:owner/repo` and the like into a project, a server and a token.

use url::Url;

use super::provider::{Login, Service};
use super::token::{self, Env, IN_URL, Token, variable};
use super::{Error, SERVICES, github, unescaped};

/// A project on a service.
#[derive(Clone)]
pub struct Remote {
    pub(super) service: &'static Service,
    /// Its path on the service, such as `owner/repo`.
    pub project: String,
    /// Where the API may be, in the order to try.
    pub(super) apis: Vec<Url>,
    pub(super) token: Option<Token>,
}

impl Remote {
    /// None if `source` names no service. No error repeats a URL, which may hold a password.
    pub fn parse(source: &str, api_url: Option<&str>) -> Result<Option<Self>, Error> {
        Self::parse_with(source, api_url, &variable)
    }

    /// The same where no folder can be meant. A bare `owner/repo` is on GitHub.
    pub fn parse_project(source: &str, api_url: Option<&str>) -> Result<Self, Error> {
        match Self::parse(source, api_url)? {
            Some(remote) => Ok(remote),
            None => Self::parse_project(&format!("{}:{source}", github::SERVICE.scheme), api_url),
        }
    }

    pub fn has_service_of(&self, other: &Self) -> bool {
        self.service.scheme == other.service.scheme
    }

    /// A service's server, for asking what belongs to no project.
    pub(super) fn server(service: &'static Service, api_url: Option<&str>) -> Result<Self, Error> {
        let server = api_url.map(|text| web_address(text, "--api-url")).transpose()?;
        Self::at(service, String::new(), server, &variable)
    }

    fn parse_with(
        source: &str,
        api_url: Option<&str>,
        env: Env<'_>,
    ) -> Result<Option<Self>, Error> {
        let Some((service, rest)) = split_service(source.trim())? else { return Ok(None) };
        let mut server = api_url.map(|text| web_address(text, "--api-url")).transpose()?;
        let mut path: Vec<String> = rest.split('/').map(str::to_owned).collect();
        if rest.contains("://") {
            let page = web_address(rest, "the source")?;
            let (root, below) = split_page(service, page);
            (server, path) = (server.or(Some(root)), below);
        }
        path.retain(|part| !part.is_empty());
        let project = project_name(service, &path).ok_or_else(|| {
            Error::Usage(format!("name a {} project as in {}", service.name, service.example))
        })?;
        Self::at(service, project, server, env).map(Some)
    }

    fn at(
        service: &'static Service,
        project: String,
        server: Option<Url>,
        env: Env<'_>,
    ) -> Result<Self, Error> {
        let hosted = service.hosted.as_ref();
        let server = match (server, hosted, &service.login) {
            (Some(server), Some(hosted), _) if is_on(&server, hosted.domain) => {
                hosted.api.to_owned()
            }
            (Some(server), ..) => server.into(),
            (None, Some(hosted), _) => hosted.api.to_owned(),
            (None, None, Login::Basic { server, .. }) if env(server).is_some() => {
                env(server).unwrap_or_default()
            }
            (None, None, _) => {
                return Err(Error::Usage(format!("give the job's URL, as in {}", service.example)));
            }
        };
        let mut api = web_address(&server, "the server's address")?;
        let token = token::find(service, &api, env)?;
        // Neither can fail on an address with a host.
        let _ = (api.set_username(""), api.set_password(None));
        api.set_query(None);
        api.set_fragment(None);

        let mut apis = vec![api.clone()];
        if api.path() == "/" && !service.api_path.is_empty() && !is_hosted(service, &api) {
            api.set_path(service.api_path);
            apis.push(api);
        }
        Ok(Self { service, project, apis, token })
    }

    /// What to give as `--api-url`, unless the service's maker hosts it.
    pub fn api_url(&self) -> Option<String> {
        let usual = self.service.hosted.as_ref().map(|hosted| hosted.api);
        Some(self.apis[0].as_str().trim_end_matches('/').to_owned())
            .filter(|api| Some(api.as_str()) != usual)
    }

    /// Tells servers apart. A tunnel's port on this machine may differ each time, so it is left out.
    pub(super) fn host(&self) -> String {
        let api = &self.apis[0];
        let host = self.apis[0].host_str().unwrap_or_default();
        let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&host);
        api.port().filter(|_| !is_local).map_or(host.to_owned(), |port| format!("{host}:{port}"))
    }

    pub fn has_token_from_url(&self) -> bool {
        self.token.as_ref().is_some_and(|token| token.source == IN_URL)
    }

    /// For a server that only a list names. A list may be somebody else's, and must not choose
    /// where a token goes.
    pub fn check_listed_server(&self) -> Result<(), String> {
        match &self.token {
            Some(Token { source, .. }) if *source != IN_URL && self.api_url().is_some() => {
                Err(format!(
                    "its server would be sent {source}; name the server with --api-url, or unset the variable"
                ))
            }
            _ => Ok(()),
        }
    }

    /// As it would be typed.
    pub fn source(&self) -> String {
        format!("{}:{}", self.service.scheme, self.project)
    }
}

/// The service that a source names, or that a pasted address lies on, and the rest of the source.
fn split_service(source: &str) -> Result<Option<(&'static Service, &str)>, Error> {
    let Some((scheme, rest)) = source.split_once(':') else { return Ok(None) };
    if let Some(service) = SERVICES.iter().find(|known| known.scheme.eq_ignore_ascii_case(scheme)) {
        return Ok(Some((service, rest.trim())));
    }
    if !source.contains("://") {
        return Ok(None);
    }
    let page = web_address(source, "the source").ok();
    let hosts = |service: &&Service| {
        service
            .hosted
            .as_ref()
            .zip(page.as_ref())
            .is_some_and(|(hosted, page)| is_on(page, hosted.domain))
    };
    let schemes: Vec<_> = SERVICES.iter().map(|service| format!("{}:", service.scheme)).collect();
    let unknown = || {
        let schemes = schemes.join(" ");
        Error::Usage(format!(
            "the address does not show its service; put one of these before it: {schemes}"
        ))
    };
    Ok(Some((SERVICES.iter().find(hosts).ok_or_else(unknown)?, source)))
}

/// Splits the address of a project's web page into its server and the path to the project.
fn split_page(service: &Service, mut page: Url) -> (Url, Vec<String>) {
    let raw: Vec<String> = page.path().split('/').skip(1).map(str::to_owned).collect();
    let mut path: Vec<String> = raw.iter().map(|part| unescaped(part)).collect();
    let mut root = 0;
    match service.scheme {
        // Jenkins may lie below a prefix, and the page may be a view's or a build's.
        "jenkins" => {
            root = path.iter().position(|part| part == "job" || part == "view").unwrap_or(0);
            let pairs = path[root..].chunks_exact(2).skip_while(|pair| pair[0] == "view");
            path = pairs.take_while(|pair| pair[0] == "job").map(|pair| pair[1].clone()).collect();
        }
        "gitlab" => path.truncate(path.iter().position(|part| part == "-").unwrap_or(path.len())),
        _ => {
            // Travis puts the code's host first.
            let skipped = service.scheme == "travis" && path.len() > 2 && path[0] == "github";
            path = path.into_iter().skip(usize::from(skipped)).take(2).collect();
        }
    }
    page.set_path(&raw[..root].join("/"));
    (page, path)
}

fn project_name(service: &Service, path: &[String]) -> Option<String> {
    let name = path.join("/");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+".contains(c);
    let fits = match service.scheme {
        // No job has `:` or `@` in its name, but a URL that lacks its scheme may, around a password.
        "jenkins" => {
            return (!path.is_empty() && !has_dots(path) && !name.contains([':', '@']))
                .then_some(name);
        }
        "gitlab" => path.len() >= 2 || name.parse::<u64>().is_ok(),
        _ => path.len() == 2,
    };
    (fits && name.chars().all(is_plain) && !has_dots(path))
        .then(|| name.trim_end_matches(".git").to_owned())
}

fn has_dots(path: &[String]) -> bool {
    path.iter().any(|part| part == "." || part == "..")
}

fn web_address(text: &str, what: &str) -> Result<Url, Error> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::Usage(format!("{what} is not an http:// or https:// URL")))
}

fn is_on(url: &Url, domain: &str) -> bool {
    let before = url.host_str().and_then(|host| host.strip_suffix(domain));
    before.is_some_and(|before| ["", "www.", "app.", "api."].contains(&before))
}

pub(super) fn is_hosted(service: &Service, api: &Url) -> bool {
    service.hosted.as_ref().is_some_and(|hosted| {
        // GitHub's data-residency cloud has a domain of its own.
        is_on(api, hosted.domain) || api.host_str().is_some_and(|host| host.ends_with(".ghe.com"))
    })
}

#[cfg(test)]
mod tests {
    use super::Remote;

    /// The source, each API and where the token is from; or the error.
    fn read(source: &str, api_url: Option<&str>, env: &[(&str, &str)]) -> String {
        let env = |name: &str| env.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        match Remote::parse_with(source, api_url, &env) {
            Ok(Some(remote)) => {
                let apis: Vec<_> = remote.apis.iter().map(ToString::to_string).collect();
                let token = remote.token.as_ref().map_or("-", |token| token.source);
                format!("{} {} {token}", remote.source(), apis.join(" "))
            }
            Ok(None) => "folder".to_owned(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_source_can_be_typed_or_pasted() {
        for source in [
            "github:o/r",
            " GitHub:o/r/ ",
            "github:o/r.git",
            "https://github.com/o/r/actions/runs/1?x=1",
            "github:https://www.github.com/o/r.git",
        ] {
            assert_eq!(read(source, None, &[]), "github:o/r https://api.github.com/ -");
        }
        for (source, expected) in [
            (
                "https://app.travis-ci.com/github/o/r/builds",
                "travis:o/r https://api.travis-ci.com/ -",
            ),
            ("https://gitlab.com/g/s/p/-/pipelines", "gitlab:g/s/p https://gitlab.com/api/v4 -"),
            ("gitlab:42", "gitlab:42 https://gitlab.com/api/v4 -"),
            ("gitlab:https://x.test/g/p", "gitlab:g/p https://x.test/ https://x.test/api/v4 -"),
            (
                "jenkins:https://x.test/ci/view/v/job/a/job/b%20c/7/",
                "jenkins:a/b c https://x.test/ci -",
            ),
            ("logs/o@r", "folder"),
            (r"C:\logs", "folder"),
            ("github:o", "name a GitHub project as in github:owner/repo"),
            (
                "jenkins:u:p@x.test/job/a",
                "name a Jenkins project as in jenkins:https://HOST/job/NAME",
            ),
            ("github:o/..", "name a GitHub project as in github:owner/repo"),
        ] {
            assert_eq!(read(source, None, &[]), expected);
        }
        assert!(read("https://x.test/g/p", None, &[]).contains("gitlab:"));
    }

    #[test]
    fn a_token_goes_only_to_the_server_that_it_is_for() {
        let github = [("GH_ENTERPRISE_TOKEN", "a"), ("GITHUB_TOKEN", "b")];
        assert!(read("github:o/r", None, &github).ends_with(" GITHUB_TOKEN"));
        assert!(read("github:o/r", None, &github[..1]).ends_with(" -"));
        assert!(
            read("github:o/r", Some("https://x.test/api/v3"), &github).ends_with("PRISE_TOKEN")
        );

        let jenkins =
            [("JENKINS_URL", "https://x.test"), ("JENKINS_USER", "u"), ("JENKINS_API_TOKEN", "t")];
        assert_eq!(
            read("jenkins:a/b", None, &jenkins),
            "jenkins:a/b https://x.test/ JENKINS_API_TOKEN"
        );
        assert_eq!(
            read("jenkins:https://y.test/job/a", None, &jenkins),
            "jenkins:a https://y.test/ -"
        );
        assert_eq!(
            read("jenkins:https://u:p@y.test/job/a", None, &[]),
            "jenkins:a https://y.test/ the URL"
        );
        assert_eq!(
            read("gitlab:g/p", Some("https://u:p@x.test"), &[]),
            "put the token in GITLAB_TOKEN, and not in the URL"
        );
    }
}
