//! Loopback stand-ins for the four services, each serving one project's builds as the real one is
//! documented to: with its paging, caps, redirects and ways of saying "gone".

mod front;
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

pub const TOKEN: &str = "the-0nly-good-token";
/// `user:TOKEN` in Base64.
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

#[derive(Clone)]
pub enum Fault {
    Reply(Box<ResponseTemplate>),
    /// The connection breaks halfway through the real reply.
    Cut,
    /// It goes silent there.
    Stall,
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// With its query.
    pub path: String,
    pub at_api: bool,
    pub has_token: bool,
}

#[derive(Default)]
pub struct State {
    pub builds: Vec<Build>,
    pub seen: Vec<Seen>,
    pub latency: Duration,
    /// The rows that one query reaches, where that differs from the real service.
    pub cap: Option<usize>,
    /// It leaves out what newer versions of the service added.
    pub is_old: bool,
    /// Its `Link` headers name the other origin.
    pub has_foreign_links: bool,
    pub takes_any_token: bool,
    /// The end of a path, how many more requests for it fail, and how.
    faults: Vec<(String, usize, Fault)>,
    api: String,
    storage: String,
}

pub struct Mock {
    pub service: Service,
    state: Arc<Mutex<State>>,
    _servers: [MockServer; 2],
    _runtime: tokio::runtime::Runtime,
}

/// A request, taken apart.
struct Asked<'a> {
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
        let [api, storage] = servers.each_ref().map(|server| front::start(*server.address()));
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

    /// The words that name its project on a command line.
    pub fn source(&self) -> String {
        match self.service {
            Service::Jenkins => format!("jenkins:{}/job/o/job/r/", self.url()),
            other => {
                format!("{}:o/r --api-url {}", format!("{other:?}").to_lowercase(), self.url())
            }
        }
    }

    /// The variables to set for it.
    pub fn login(&self, token: &str) -> Vec<(&'static str, String)> {
        let variable = ["GH_TOKEN", "TRAVIS_TOKEN", "GITLAB_TOKEN", "JENKINS_API_TOKEN"]
            [self.service as usize];
        vec![(variable, token.to_owned()), ("JENKINS_USER", "user".to_owned())]
    }

    /// How the path of a job's log ends.
    pub fn log_path(&self, build: u64, job: usize) -> String {
        let job = self.state().build(build).jobs[job].clone();
        match self.service {
            Service::GitHub => format!("/jobs/{}/logs", job.id),
            Service::Travis => format!("/job/{}/log.txt", job.id),
            Service::GitLab => format!("/jobs/{}/trace", job.id),
            Service::Jenkins => format!("{}/{build}/consoleText", job.name),
        }
    }

    pub fn fail(&self, path_end: &str, times: usize, fault: Fault) {
        self.state().faults.push((path_end.to_owned(), times, fault));
    }

    pub fn mend(&self) {
        self.state().faults.clear();
    }

    /// The requests since this was last called.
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

        let asked = Asked {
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
            _ if !at_api => self.serve_storage(&asked, has_token),
            Service::GitHub => github::serve(self, &asked),
            Service::Travis => travis::serve(self, &asked),
            Service::GitLab => gitlab::serve(self, &asked),
            Service::Jenkins => jenkins::serve(self, &asked),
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

    /// The second origin, to which downloads are redirected.
    fn serve_storage(&self, asked: &Asked<'_>, has_token: bool) -> Option<ResponseTemplate> {
        match asked.path[..] {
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
        asked: &Asked<'_>,
        key: &str,
        value: u64,
    ) -> ResponseTemplate {
        let origin = if self.has_foreign_links { &self.storage } else { &self.api };
        let mut next: url::Url = format!("{origin}{}", asked.request.url.path()).parse().unwrap();
        let others = asked.query.iter().filter(|(other, _)| *other != key);
        next.query_pairs_mut().extend_pairs(others).append_pair(key, &value.to_string());
        reply.insert_header("link", format!("<{next}>; rel=\"next\""))
    }

    /// One page of `rows`, as GitHub and GitLab number them.
    fn page(
        &self,
        asked: &Asked<'_>,
        rows: Vec<Value>,
        wrap: impl Fn(Vec<Value>) -> Value,
    ) -> ResponseTemplate {
        let size = asked.number("per_page", 20).min(100);
        let page = asked.number("page", 1);
        let has_more = rows.len() > size * page;
        let reply = json(200, wrap(rows.into_iter().skip(size * (page - 1)).take(size).collect()));
        if has_more { self.link(reply, asked, "page", page as u64 + 1) } else { reply }
    }
}

impl Asked<'_> {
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
