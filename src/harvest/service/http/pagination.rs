//! Follows the pages of a list in GitHub's or GitLab's API.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::{HeaderMap, LINK};
use serde::de::DeserializeOwned;
use url::Url;

use super::{Client, ErrorKind, RequestResult};

/// The query parameter that asks for the largest page that GitHub and GitLab serve.
pub const PER_PAGE: (&str, &str) = ("per_page", "100");

static NEXT_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<([^>]*)>[^<]*; *rel="?next\b"#).expect("a valid pattern"));

/// A position in a paginated list.
pub struct Pages<'a> {
    client: &'a Client<'a>,
    next: Option<Url>,
    /// The pages requested so far, to detect links that form a loop.
    requested: HashSet<Url>,
}

impl<'a> Pages<'a> {
    pub fn new(client: &'a Client<'a>, first: Url) -> Self {
        Self { client, next: Some(first), requested: HashSet::new() }
    }

    /// Fetches the next page, or returns `None` after the last.
    pub async fn next<T: DeserializeOwned>(&mut self) -> RequestResult<Option<T>> {
        let Some(url) = self.next.take() else { return Ok(None) };
        if !self.requested.insert(url.clone()) {
            return Err(self.client.error(&url, ErrorKind::Rejected, "its page links form a loop"));
        }
        let (page, headers) = self.client.json_and_headers(&url).await?;
        self.next = next_page(&url, &headers);
        Ok(Some(page))
    }

    pub fn has_more(&self) -> bool {
        self.next.is_some()
    }

    /// Fetches the remaining pages, up to the first empty one, and returns the items that `items`
    /// takes out of each.
    pub async fn all<P: DeserializeOwned, T>(
        mut self,
        items: impl Fn(P) -> Vec<T>,
    ) -> RequestResult<Vec<T>> {
        let mut all = Vec::new();
        while let Some(page) = self.next().await?.map(&items).filter(|page| !page.is_empty()) {
            all.extend(page);
        }
        Ok(all)
    }
}

/// Returns the next page's URL from the `Link` or `X-Next-Page` header. It is always on the current
/// page's origin, since it will be sent the token.
fn next_page(current: &Url, headers: &HeaderMap) -> Option<Url> {
    let mut links = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
    let link = links.find_map(|links| current.join(&NEXT_LINK.captures(links)?[1]).ok());
    let mut next = current.clone();
    match link {
        Some(link) if link.origin() == current.origin() => return Some(link),
        // A server behind a proxy often has its own address wrong, so only the query is used.
        Some(foreign) => next.set_query(foreign.query()),
        None => {
            let page = headers.get("x-next-page")?.to_str().ok().filter(|page| !page.is_empty())?;
            let others = current.query_pairs().filter(|(key, _)| key != "page");
            next.query_pairs_mut().clear().extend_pairs(others).append_pair("page", page);
        }
    }
    Some(next)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harvest::service::recorded_response_tests as recorded;

    fn next(current: &str, name: &'static str, value: &str) -> Option<String> {
        let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
        next_page(&current.parse().unwrap(), &headers).map(String::from)
    }

    #[test]
    fn the_next_page_is_always_on_the_same_server() {
        for (name, value, expected) in [
            (
                "link",
                r#"<https://a.test/1?p=1>; rel="prev", <https://a.test/2?ref=x,y>; rel="next""#,
                Some("https://a.test/2?ref=x,y"),
            ),
            (
                "link",
                r#"<https://b.test/2?page=3>; rel="next""#,
                Some("https://a.test/runs?page=3"),
            ),
            ("link", r#"<http://a.test/2?page=3>; rel=next"#, Some("https://a.test/runs?page=3")),
            ("link", r#"<https://a.test/1?next=1>; rel="last""#, None),
            ("x-next-page", "3", Some("https://a.test/runs?n=5&page=3")),
            ("x-next-page", "", None),
        ] {
            assert_eq!(next("https://a.test/runs?page=2&n=5", name, value).as_deref(), expected);
        }
    }

    #[test]
    #[ignore = "needs ../shared/providers"]
    fn recorded_links_are_followed() {
        for (name, query) in [
            ("github/runs-paged", Some("per_page=1&page=2")),
            ("github/commit-page3", None),
            ("gitlab/paging-offset", Some("page=3&per_page=3")),
            (
                "gitlab/paging-keyset",
                Some("pagination=keyset&per_page=50&order_by=id&sort=asc&id_after=42"),
            ),
            ("gitlab/paging-last-page", None),
        ] {
            let link = recorded::headers(name)["link"].as_str().unwrap().to_owned();
            let expected = query.map(|query| format!("https://a.test/?{query}"));
            assert_eq!(next("https://a.test/", "link", &link), expected);
        }
    }
}
