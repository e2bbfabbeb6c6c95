//! Keeping other sites out. A browser lets any of them send requests to loopback, but says who
//! did; and one that points its own name at 127.0.0.1 still sends that name as the `Host`.

use hyper::StatusCode;
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;

use crate::refusal::{Answer, Refusal};

/// Any port will do, so that a tunnel may forward another.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = name.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|it| it.eq_ignore_ascii_case(name))
}

pub(super) fn check(request: &Parts) -> Answer<()> {
    let refuse = |message| Err(Refusal::new(StatusCode::FORBIDDEN, message));
    let all = |name| request.headers.get_all(name).into_iter().map(|it| it.to_str().unwrap_or(""));
    let target_is_ours = request.uri.authority().is_none_or(|it| is_loopback(it.as_str()));
    let host = match all(HOST.as_str()).collect::<Vec<_>>()[..] {
        [host] if is_loopback(host) && target_is_ours => host,
        _ => return refuse("the `Host` must be 127.0.0.1 or localhost"),
    };
    if !all(ORIGIN.as_str()).all(|origin| origin.strip_prefix("http://") == Some(host)) {
        return refuse("the `Origin` must be the debugger's own");
    }
    // An image or a script on another site is fetched without an `Origin`. A link to the page is fine.
    let is_foreign = all("sec-fetch-site").any(|site| !matches!(site, "same-origin" | "none"));
    if is_foreign && request.uri.path() != "/" {
        return refuse("only the debugger's own page may use its API");
    }
    Ok(())
}
