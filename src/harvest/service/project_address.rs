//! Parses a source such as `github:owner/repo`, or a pasted URL, into a service, a project, the
//! API's URL and a token.

use url::Url;

use super::ci_provider_trait::Service;
use super::http_api_settings::{Auth, percent_decode};
use super::token::{self, Env, IN_URL, Token, env_variable};
use super::{FetchOptions, NetworkOptions, github, gitlab, jenkins, travis};
use crate::harvest::Error;

/// Every supported CI service.
const SERVICES: &[Service] = &[github::SERVICE, travis::SERVICE, gitlab::SERVICE, jenkins::SERVICE];

/// A project to harvest from a CI service, with what to fetch from it and how.
pub struct ServiceSource {
    pub remote: RemoteProject,
    pub options: FetchOptions,
    pub network: NetworkOptions,
}

/// A project on a CI service, with the server and token to reach it by.
#[derive(Clone)]
pub struct RemoteProject {
    pub(super) service: &'static Service,
    /// The project's path on the service, such as `owner/repo`.
    pub project: String,
    /// The base URLs that the API may be at, in the order to try them. All are on one server.
    pub(super) api_urls: Vec<Url>,
    pub(super) token: Option<Token>,
}

impl RemoteProject {
    /// Parses a project's address, such as `github:owner/repo` or a URL. Returns `None` if it names
    /// no CI service and so may be a folder. No error message repeats a URL, which may hold a
    /// password.
    pub fn parse(source: &str, api_url: Option<&str>) -> Result<Option<Self>, Error> {
        Self::parse_in(source, api_url, &env_variable)
    }

    /// Parses a project's address, such as `gitlab:group/project`, where a local folder is not an
    /// option. A bare `owner/repo` is taken to be on GitHub.
    pub fn parse_project(source: &str, api_url: Option<&str>) -> Result<Self, Error> {
        match Self::parse(source, api_url)? {
            Some(remote) => Ok(remote),
            None => Self::parse_project(&format!("{}:{source}", github::SERVICE.scheme), api_url),
        }
    }

    /// Returns whether both projects are on the same kind of CI service, whatever their servers.
    pub fn is_on_same_service(&self, other: &Self) -> bool {
        self.service.scheme == other.service.scheme
    }

    /// Returns a CI server's address and token with an empty project name, for requests to the
    /// server as a whole, such as a search.
    pub(super) fn server(service: &'static Service, api_url: Option<&str>) -> Result<Self, Error> {
        let server = api_url.map(|text| parse_http_url(text, "--api-url")).transpose()?;
        Self::new(service, server, &env_variable)
    }

    /// Parses a project's address, such as `github:owner/repo`, or returns `None` for a folder.
    /// `env` looks up environment variables, so that tests can supply their own.
    fn parse_in(source: &str, api_url: Option<&str>, env: Env<'_>) -> Result<Option<Self>, Error> {
        let Some((service, rest)) = split_service(source.trim())? else { return Ok(None) };
        let mut server = api_url.map(|text| parse_http_url(text, "--api-url")).transpose()?;
        let mut path: Vec<String> = rest.split('/').map(str::to_owned).collect();
        if rest.contains("://") {
            let page = parse_http_url(rest, "the source")?;
            let (root, below) = split_page_url(service, page);
            server.get_or_insert(root);
            path = below;
        }
        path.retain(|part| !part.is_empty());
        let project = project_name(service, &path).ok_or_else(|| {
            Error::Usage(format!("name a {} project as in {}", service.api.name, service.example))
        })?;
        Ok(Some(Self { project, ..Self::new(service, server, env)? }))
    }

    /// Works out the API's URLs and the token for `server`, or for the service's default server if
    /// none is given. The project is left empty.
    fn new(service: &'static Service, server: Option<Url>, env: Env<'_>) -> Result<Self, Error> {
        let api = &service.api;
        let server = server.filter(|server| !api.is_on_main_domain(server));
        let server = match (server, &api.hosted, &api.auth) {
            (Some(server), ..) => Some(server.into()),
            (None, Some(hosted), _) => Some(hosted.api.to_owned()),
            (None, None, Auth::Basic { server, .. }) => env(server),
            (None, None, Auth::Header { .. }) => None,
        };
        let no_server = || Error::Usage(format!("give the job's URL, as in {}", service.example));
        let mut url = parse_http_url(&server.ok_or_else(no_server)?, "the server's address")?;
        let token = token::find(api, &url, env).map_err(Error::Usage)?;
        // Neither setter can fail on a URL that has a host.
        let _ = (url.set_username(""), url.set_password(None));
        url.set_query(None);
        url.set_fragment(None);

        let mut api_urls = vec![url.clone()];
        if url.path() == "/" && !api.self_hosted_path.is_empty() && !api.is_hosted(&url) {
            url.set_path(api.self_hosted_path);
            api_urls.push(url);
        }
        Ok(Self { service, project: String::new(), api_urls, token })
    }

    /// Returns the `--api-url` that selects this project's server, or `None` for the default,
    /// hosted one.
    pub fn api_url(&self) -> Option<String> {
        let hosted = self.service.api.hosted.as_ref().map(|hosted| hosted.api);
        let url = self.api_urls[0].as_str().trim_end_matches('/');
        (Some(url) != hosted).then(|| url.to_owned())
    }

    /// Returns this project's address on the service that hosts its code, which is the same service
    /// except for Travis. Travis hosts no code: its hosted instance builds from GitHub, and a
    /// self-hosted one gives `None`.
    pub(super) fn code_host(&self) -> Option<Self> {
        if self.service.scheme != travis::SERVICE.scheme {
            return Some(self.clone());
        }
        let on_github = format!("{}:{}", github::SERVICE.scheme, self.project);
        Self::parse(&on_github, None).ok()?.filter(|_| self.api_url().is_none())
    }

    /// Returns the URL that git can clone the project from, if its service implies one.
    pub fn clone_url(&self) -> Option<String> {
        let host = self.code_host()?;
        let api = &host.service.api;
        let hosted = api.hosted.as_ref().filter(|_| host.project.contains('/'))?;
        let server = host.api_url().unwrap_or(format!("https://{}", hosted.domain));
        Some(format!("{}/{}.git", server.trim_end_matches(api.self_hosted_path), host.project))
    }

    /// Returns whether the token was given in the URL, and not in an environment variable.
    pub fn has_token_from_url(&self) -> bool {
        self.token.as_ref().is_some_and(|token| token.source == IN_URL)
    }

    /// Checks a project that was read from a file listing projects. Fails if a token from an
    /// environment variable would be sent to a server other than the service's default one. The
    /// list may be somebody else's, and must not choose where a token goes.
    pub fn check_listed_server(&self) -> Result<(), String> {
        let source = self.token.as_ref().map(|token| token.source);
        match source.filter(|&source| source != IN_URL && self.api_url().is_some()) {
            Some(source) => Err(format!(
                "the token in {source} would be sent to this server; name the server with --api-url, or unset the variable"
            )),
            None => Ok(()),
        }
    }

    /// Returns the project as a user would type it, such as `github:owner/repo`.
    pub fn source(&self) -> String {
        format!("{}:{}", self.service.scheme, self.project)
    }
}

/// Returns the CI service that a project's address names, by a prefix such as `github:` or by its
/// URL's domain, and the address without that prefix. Returns `None` if the address is neither
/// prefixed nor a URL.
fn split_service(source: &str) -> Result<Option<(&'static Service, &str)>, Error> {
    let Some((scheme, rest)) = source.split_once(':') else { return Ok(None) };
    if let Some(service) = SERVICES.iter().find(|known| known.scheme.eq_ignore_ascii_case(scheme)) {
        return Ok(Some((service, rest.trim())));
    }
    if !source.contains("://") {
        return Ok(None);
    }
    let page = parse_http_url(source, "the source").ok();
    let is_host = |service: &&Service| page.iter().any(|page| service.api.is_on_main_domain(page));
    let Some(service) = SERVICES.iter().find(is_host) else {
        let schemes: String = SERVICES.iter().map(|known| format!(" {}:", known.scheme)).collect();
        let problem = "the URL is not on a known CI service; put one of these before it";
        return Err(Error::Usage(format!("{problem}:{schemes}")));
    };
    Ok(Some((service, source)))
}

/// Splits the URL of a project's web page into the server's URL and the project's path segments.
fn split_page_url(service: &Service, mut page: Url) -> (Url, Vec<String>) {
    let raw: Vec<String> = page.path().split('/').skip(1).map(str::to_owned).collect();
    let mut path: Vec<String> = raw.iter().map(|part| percent_decode(part)).collect();
    let mut root = 0;
    match service.scheme {
        // Jenkins may be served below a path prefix, and the page may be a view's or a build's.
        "jenkins" => {
            root = path.iter().position(|part| part == "job" || part == "view").unwrap_or(0);
            let pairs = path[root..].chunks_exact(2).skip_while(|pair| pair[0] == "view");
            path = pairs.take_while(|pair| pair[0] == "job").map(|pair| pair[1].clone()).collect();
        }
        "gitlab" => path.truncate(path.iter().position(|part| part == "-").unwrap_or(path.len())),
        _ => {
            // Travis puts the code host first, as in `/github/owner/repo`.
            let skipped = service.scheme == "travis" && path.len() > 2 && path[0] == "github";
            path = path.into_iter().skip(usize::from(skipped)).take(2).collect();
        }
    }
    page.set_path(&raw[..root].join("/"));
    (page, path)
}

/// Joins path segments into a project's name, or returns `None` if the service allows no such name.
fn project_name(service: &Service, path: &[String]) -> Option<String> {
    let name = path.join("/");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+".contains(c);
    if path.is_empty() || path.iter().any(|part| part == "." || part == "..") {
        return None;
    }
    let is_valid = match service.scheme {
        // No job has `:` or `@` in its name, but a URL that lacks its scheme may have them around a
        // password.
        "jenkins" => return (!name.contains([':', '@'])).then_some(name),
        "gitlab" => path.len() >= 2 || name.parse::<u64>().is_ok(),
        _ => path.len() == 2,
    };
    (is_valid && name.chars().all(is_plain)).then(|| name.trim_end_matches(".git").to_owned())
}

/// Parses an HTTP or HTTPS URL. The error names it as `what`, and does not repeat it.
fn parse_http_url(text: &str, what: &str) -> Result<Url, Error> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::Usage(format!("{what} is not an http:// or https:// URL")))
}

#[cfg(test)]
mod tests {
    use super::RemoteProject;

    /// Parses a project's address, and returns as text either the project, its API URLs and where
    /// its token came from, or the error.
    fn read(source: &str, api_url: Option<&str>, env: &[(&str, &str)]) -> String {
        let env = |name: &str| env.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        match RemoteProject::parse_in(source, api_url, &env) {
            Ok(Some(remote)) => {
                let api_urls: Vec<_> = remote.api_urls.iter().map(ToString::to_string).collect();
                let token = remote.token.as_ref().map_or("-", |token| token.source);
                format!("{} {} {token}", remote.source(), api_urls.join(" "))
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
        let enterprise = Some("https://x.test/api/v3");
        assert!(read("github:o/r", enterprise, &github).ends_with("PRISE_TOKEN"));

        let jenkins =
            [("JENKINS_URL", "https://x.test"), ("JENKINS_USER", "u"), ("JENKINS_API_TOKEN", "t")];
        for (source, env, expected) in [
            ("jenkins:a/b", &jenkins[..], "jenkins:a/b https://x.test/ JENKINS_API_TOKEN"),
            ("jenkins:https://y.test/job/a", &jenkins, "jenkins:a https://y.test/ -"),
            ("jenkins:https://u:p@y.test/job/a", &[], "jenkins:a https://y.test/ the URL"),
        ] {
            assert_eq!(read(source, None, env), expected);
        }
        assert_eq!(
            read("gitlab:g/p", Some("https://u:p@x.test"), &[]),
            "put the token in GITLAB_TOKEN, and not in the URL"
        );
    }
}
