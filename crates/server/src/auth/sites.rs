//! Keeps other sites' pages from calling where no key is asked for.
//!
//! A browser lets any page send a request to any address that it can reach. A page can also point
//! its own name at loopback, and then read the replies too.

use std::{net::IpAddr, sync::Arc};

use http::{Request, Uri, header, uri::Authority};
use matchwright_model::Invalid;

/// Why a request is not served unless it brings a key or a token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Foreign {
    #[error(
        "without a key, this server answers only to localhost and IP addresses, and not to {0}; \
         if that name is its own, add it to host_names"
    )]
    Name(String),
    #[error(
        "without a key, this server answers no other site's page; give the page a token, or add \
         its host to host_names"
    )]
    Page,
}

#[derive(Clone)]
pub(crate) struct Sites {
    names: Arc<[String]>,
    /// Beyond loopback a server has names that it cannot know, unless it is told them.
    knows_its_names: bool,
}

impl Sites {
    pub(crate) fn new(listen: IpAddr, names: &[String]) -> Self {
        let knows_its_names = listen.to_canonical().is_loopback() || !names.is_empty();
        Self { names: names.into(), knows_its_names }
    }

    pub(crate) fn judge<B>(&self, request: &Request<B>) -> Option<Foreign> {
        let text = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        let host = request.uri().authority().map(Authority::as_str).or_else(|| text("host"));
        if let Some(host) = host.filter(|host| self.knows_its_names && !self.is_own(host)) {
            return Some(Foreign::Name(Invalid::quote(host)));
        }
        let origin = text("origin").map(|origin| origin.parse::<Uri>().unwrap_or_default());
        let page = origin.as_ref().map(Uri::authority);
        let is_other = match text("sec-fetch-site") {
            Some(site) => !["same-origin", "none"].contains(&site),
            // Browsers send that header only to loopback and over TLS.
            None => {
                page.is_some_and(|page| page.zip(host).is_none_or(|(page, host)| *page != host))
            }
        };
        let is_listed = page.flatten().is_some_and(|page| self.lists(page.host()));
        (is_other && !is_listed).then_some(Foreign::Page)
    }

    /// For a gRPC port. A browser reaches one only over TLS, where it always says what it is, and
    /// other clients may put any name in their authority.
    pub(crate) fn judge_browser<B>(&self, request: &Request<B>) -> Option<Foreign> {
        let headers = request.headers();
        let is_browser =
            headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site");
        is_browser.then(|| self.judge(request)).flatten()
    }

    fn is_own(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host().trim_end_matches('.');
            name.eq_ignore_ascii_case("localhost")
                || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || self.lists(name)
        })
    }

    fn lists(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(listen: &str, names: &[&str], host: &str, more: &[(&str, &str)]) -> Option<Foreign> {
        let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
        let request = Request::builder().header("host", host);
        let request =
            more.iter().fold(request, |request, (name, text)| request.header(*name, *text));
        Sites::new(listen.parse().unwrap(), &names).judge(&request.body(()).unwrap())
    }

    #[test]
    fn on_loopback_only_its_own_names_pass() {
        for own in ["localhost", "LocalHost.:80", "127.0.0.1:51504", "[::1]:1", "MM.example:443"] {
            assert_eq!(judge("127.0.0.1", &["mm.example"], own, &[]), None, "{own}");
        }
        for other in
            ["other.example", "localhost.example", "127.0.0.1.example:1", "a.mm.example", ""]
        {
            let verdict = judge("::1", &["mm.example"], other, &[]);
            assert!(matches!(verdict, Some(Foreign::Name(_))), "{other}");
        }
        assert_eq!(judge("0.0.0.0", &[], "frontend", &[]), None);
        assert!(judge("0.0.0.0", &["backend"], "frontend", &[]).is_some());
    }

    #[test]
    fn wherever_it_listens_only_its_own_pages_pass() {
        let (origin, site) = ("origin", "sec-fetch-site");
        for (headers, passes) in [
            (&[(origin, "http://localhost:51505")][..], true),
            (&[(site, "none")], true),
            // Behind a proxy that rewrites the host.
            (&[(origin, "https://proxy.example"), (site, "same-origin")], true),
            (&[(origin, "https://mm.example"), (site, "cross-site")], true),
            (&[(origin, "https://other.example")], false),
            (&[(origin, "http://localhost:3000")], false),
            (&[(origin, "null")], false),
            (&[(origin, "")], false),
            (&[(site, "cross-site")], false),
            (&[(site, "same-site")], false),
        ] {
            for listen in ["127.0.0.1", "0.0.0.0"] {
                let verdict = judge(listen, &["mm.example"], "localhost:51505", headers);
                assert_eq!(verdict, (!passes).then_some(Foreign::Page), "{headers:?}");
            }
        }
    }
}
