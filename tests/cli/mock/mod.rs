//! Mock servers on the loopback interface for the four CI services.
//!
//! Each serves one project's builds as the real service is documented to, with its paging, result
//! caps, redirects and errors for expired logs. A test can also make chosen requests fail.

mod fault_proxy;
mod github;
mod gitlab;
mod jenkins;
mod project;
mod travis;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::Value;
use wiremock::matchers::any;
use wiremock::{MockServer, Request, ResponseTemplate};

pub use project::*;

/// The only token that the mocks accept.
pub const TOKEN: &str = "the-0nly-good-token";
/// The basic authentication for Jenkins: `user:TOKEN` in Base64.
const BASIC: &str = "dXNlcjp0aGUtMG5seS1nb29kLXRva2Vu";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    GitHub,
    Travis,
    GitLab,
    Jenkins,
}
pub const SERVICES: [Service; 4] =
    [Service::GitHub, Service::Travis, Service::GitLab, Service::Jenkins];

/// A way for a request to fail.
#[derive(Clone)]
pub enum Fault {
    /// This response is sent in place of the real one.
    Reply(Box<ResponseTemplate>),
    /// The connection breaks halfway through the real response.
    Cut,
    /// The connection goes silent halfway through the real response.
    Stall,
}

/// A request that a mock received.
#[derive(Clone, Debug)]
pub struct Seen {
    /// The request's path, with its query.
    pub path: String,
    /// Whether the request went to the API, and not to the storage server that downloads redirect
    /// to.
    pub at_api: bool,
    pub has_token: bool,
}

/// What a mock serves and has received. A test may change it between commands.
#[derive(Default)]
pub struct State {
    pub builds: Vec<Build>,
    pub seen: Vec<Seen>,
    pub latency: Duration,
    /// The most items that a listing returns over all its pages, if that is to differ from the real
    /// service's limit.
    pub cap: Option<usize>,
    /// Whether the mock acts as an older version of the service, without newer endpoints and
    /// fields.
    pub is_old: bool,
    /// Whether the mock's `Link` headers name the storage server's origin, not its own.
    pub has_foreign_links: bool,
    pub takes_any_token: bool,
    /// The pending faults: the end of a path, how many more requests for it fail, and how.
    faults: Vec<(String, usize, Fault)>,
    api: String,
    storage: String,
}

/// A running mock service: an API server, and a storage server on another origin.
pub struct Mock {
    pub service: Service,
    state: Arc<Mutex<State>>,
    _servers: [MockServer; 2],
    _runtime: tokio::runtime::Runtime,
}

/// A request, with its path and query parsed.
struct ParsedRequest<'a> {
    path: Vec<&'a str>,
    query: HashMap<String, String>,
    request: &'a Request,
}

impl Mock {
    pub fn start(service: Service, builds: Vec<Build>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let state = Arc::new(Mutex::new(State { builds, ..State::default() }));
        let servers = [true, false].map(|at_api| {
            let state = state.clone();
            let respond =
                move |request: &Request| state.lock().unwrap().respond(service, at_api, request);
            runtime.block_on(async {
                let server = MockServer::builder().disable_request_recording().start().await;
                server.register(wiremock::Mock::given(any()).respond_with(respond)).await;
                server
            })
        });
        let [api, storage] = servers.each_ref().map(|server| fault_proxy::start(*server.address()));
        let mock = Self { service, state, _servers: servers, _runtime: runtime };
        mock.state().api = api;
        mock.state().storage = storage;
        mock
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn url(&self) -> String {
        self.state().api.clone()
    }

    /// Returns the command-line arguments that name the mock's project.
    pub fn source(&self) -> String {
        match self.service {
            Service::Jenkins => format!("jenkins:{}/job/o/job/r/", self.url()),
            other => {
                format!("{}:o/r --api-url {}", format!("{other:?}").to_lowercase(), self.url())
            }
        }
    }

    /// Returns the environment variables that pass `token` to this service.
    pub fn login(&self, token: &str) -> Vec<(&'static str, String)> {
        let variable = ["GH_TOKEN", "TRAVIS_TOKEN", "GITLAB_TOKEN", "JENKINS_API_TOKEN"]
            [self.service as usize];
        vec![(variable, token.to_owned()), ("JENKINS_USER", "user".to_owned())]
    }

    /// Returns the end of the path of a job's log, given the job's index in its build.
    pub fn log_path(&self, build: u64, job: usize) -> String {
        let job = self.state().build(build).jobs[job].clone();
        match self.service {
            Service::GitHub => format!("/jobs/{}/logs", job.id),
            Service::Travis => format!("/job/{}/log.txt", job.id),
            Service::GitLab => format!("/jobs/{}/trace", job.id),
            Service::Jenkins => format!("{}/{build}/consoleText", job.name),
        }
    }

    /// Makes the next `times` requests whose path ends in `path_end` fail.
    pub fn fail(&self, path_end: &str, times: usize, fault: Fault) {
        self.state().faults.push((path_end.to_owned(), times, fault));
    }

    /// Cancels all pending faults.
    pub fn mend(&self) {
        self.state().faults.clear();
    }

    /// Returns the requests received since this was last called.
    pub fn take_seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state().seen)
    }
}

impl Seen {
    pub fn is_for_log(&self) -> bool {
        ["/logs", "/log.txt", "/trace", "/consoleText"].iter().any(|end| self.path.ends_with(end))
    }
}

impl Fault {
    pub fn status(status: u16, headers: &[(&str, &str)], body: Value) -> Self {
        Self::Reply(Box::new(json(status, body).append_headers(headers.iter().copied())))
    }
}

impl State {
    pub fn build(&mut self, number: u64) -> &mut Build {
        self.builds.iter_mut().find(|build| build.number == number).unwrap()
    }

    fn job(&self, id: &str) -> Option<&Job> {
        let id: u64 = id.parse().ok()?;
        self.builds.iter().flat_map(|build| &build.jobs).find(|job| job.id == id)
    }

    fn numbered(&self, number: &str) -> Option<&Build> {
        self.builds.iter().find(|build| number.parse() == Ok(build.number))
    }

    fn respond(&mut self, service: Service, at_api: bool, request: &Request) -> ResponseTemplate {
        let values = || request.headers.values().filter_map(|value| value.to_str().ok());
        let has_token = values().any(|value| value.contains(TOKEN) || value.contains(BASIC));
        let path = request.url.path();
        let whole = format!(
            "{path}{}",
            request.url.query().map(|query| format!("?{query}")).unwrap_or_default()
        );
        self.seen.push(Seen { path: whole, at_api, has_token });

        let parsed = ParsedRequest {
            path: path.split('/').skip(1).collect(),
            query: request.url.query_pairs().into_owned().collect(),
            request,
        };
        let due =
            self.faults.iter_mut().find(|(end, times, _)| *times > 0 && path.ends_with(&**end));
        let fault = due.map(|(_, times, fault)| {
            *times -= 1;
            fault.clone()
        });
        let real = match service {
            _ if !at_api => self.serve_storage(&parsed, has_token),
            Service::GitHub => github::serve(self, &parsed),
            Service::Travis => travis::serve(self, &parsed),
            Service::GitLab => gitlab::serve(self, &parsed),
            Service::Jenkins => jenkins::serve(self, &parsed),
        };
        let real = real.unwrap_or_else(|| json(404, serde_json::json!({"message": "Not Found"})));
        let reply = match fault {
            None => real,
            Some(Fault::Reply(reply)) => *reply,
            Some(Fault::Cut) => real.insert_header("x-fault", "cut"),
            Some(Fault::Stall) => real.insert_header("x-fault", "stall"),
        };
        reply.set_delay(self.latency)
    }

    /// Serves the storage server, which downloads are redirected to. It refuses a request with a
    /// token.
    fn serve_storage(
        &self,
        parsed: &ParsedRequest<'_>,
        has_token: bool,
    ) -> Option<ResponseTemplate> {
        match parsed.path[..] {
            _ if has_token => Some(ResponseTemplate::new(403)),
            ["log", id] => Some(text(self.job(id)?.log.text()?)),
            ["artifact", id] => Some(
                ResponseTemplate::new(200).set_body_bytes(self.job(id)?.artifact.clone()?.content),
            ),
            _ => None,
        }
    }

    fn redirect(&self, kind: &str, id: u64) -> ResponseTemplate {
        let target = format!("{}/{kind}/{id}?signature=SIGNED", self.storage);
        ResponseTemplate::new(302).insert_header("location", target)
    }

    /// Adds a link to the next page, whose query has `key` set to `value`.
    fn link(
        &self,
        reply: ResponseTemplate,
        parsed: &ParsedRequest<'_>,
        key: &str,
        value: u64,
    ) -> ResponseTemplate {
        let origin = if self.has_foreign_links { &self.storage } else { &self.api };
        let mut next: url::Url = format!("{origin}{}", parsed.request.url.path()).parse().unwrap();
        let others = parsed.query.iter().filter(|(other, _)| *other != key);
        next.query_pairs_mut().extend_pairs(others).append_pair(key, &value.to_string());
        reply.insert_header("link", format!("<{next}>; rel=\"next\""))
    }

    /// Serves one page of `rows`, with GitHub's and GitLab's page numbers.
    fn page(
        &self,
        parsed: &ParsedRequest<'_>,
        rows: Vec<Value>,
        wrap: impl Fn(Vec<Value>) -> Value,
    ) -> ResponseTemplate {
        let size = parsed.number("per_page", 20).min(100);
        let page = parsed.number("page", 1);
        let has_more = rows.len() > size * page;
        let reply = json(200, wrap(rows.into_iter().skip(size * (page - 1)).take(size).collect()));
        if has_more { self.link(reply, parsed, "page", page as u64 + 1) } else { reply }
    }
}

impl ParsedRequest<'_> {
    fn header(&self, name: &str) -> Option<&str> {
        self.request.headers.get(name).map(|value| value.to_str().unwrap())
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.query.get(key).map(String::as_str)
    }

    fn number(&self, key: &str, usual: usize) -> usize {
        self.get(key).map_or(usual, |number| number.parse().unwrap())
    }
}

fn json(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

fn text(body: &[u8]) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw(body, "text/plain")
}

fn time(second: i64) -> String {
    jiff::Timestamp::from_second(second).unwrap().to_string()
}

fn second(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_second()
}
