//! The console's files. They hold nobody's data, so they need no key.

use bytes::Bytes;
use tonic::codegen::http::{HeaderName, HeaderValue, Response, StatusCode, header};

/// Nothing loads from elsewhere or runs inline, and with no trusted type allowed, no script can
/// turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("web/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embedded![
    "api.js",
    "app.js",
    "content.css",
    "corrections.js",
    "dom.js",
    "frame.css",
    "icon.svg",
    "parts.js",
    "session.js",
    "views/experiment.js",
    "views/explain.js",
    "views/functions.js",
    "views/grid.js",
    "views/health.js",
    "views/ladders.js",
    "views/matches.js",
    "views/player.js",
    "views/queues.js",
    "views/search.js",
    "views/usage.js",
    "views/waiting.js",
    "views/welcome.js",
    "words.js",
];

/// The answer to a GET, if the path is the console's.
pub(crate) fn page(path: &str) -> Option<Response<Bytes>> {
    if path == "/" {
        return Some(redirect("console"));
    }
    match path.strip_prefix("/console")? {
        "" => Some(file("text/html; charset=utf-8", include_str!("web/index.html"))),
        // The page's relative addresses hold only without the slash.
        "/" => Some(redirect("../console")),
        rest => {
            let wanted = rest.strip_prefix('/')?;
            let (name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
            let media_type = match name.rsplit('.').next() {
                Some("css") => "text/css; charset=utf-8",
                Some("svg") => "image/svg+xml",
                _ => "text/javascript; charset=utf-8",
            };
            Some(file(media_type, text))
        }
    }
}

fn redirect(to: &'static str) -> Response<Bytes> {
    let mut response = with_headers("", [(header::LOCATION, to)]);
    *response.status_mut() = StatusCode::TEMPORARY_REDIRECT;
    response
}

fn file(media_type: &'static str, text: &'static str) -> Response<Bytes> {
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        // After an upgrade, a cached module would not fit the others.
        (header::CACHE_CONTROL, "no-cache"),
    ];
    with_headers(text, headers)
}

fn with_headers(
    text: &'static str,
    headers: impl IntoIterator<Item = (HeaderName, &'static str)>,
) -> Response<Bytes> {
    let mut response = Response::new(text.into());
    let headers = headers.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}
