//! Responses, each with the headers that keep a browser from trusting it too far.

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use serde::Serialize;
use serde_json::json;

use crate::refusal::Refusal;

pub(super) type Reply = hyper::Response<Full<Bytes>>;

const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) fn bytes(kind: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Reply::new(Full::new(body.into()));
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    reply
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    reply
}

pub(super) fn text(text: String) -> Reply {
    bytes("text/plain; charset=utf-8", text)
}

pub(super) fn json(value: impl Serialize) -> Reply {
    bytes("application/json", serde_json::to_vec(&value).expect("every key is a string"))
}

pub(super) fn refused(refusal: Refusal) -> Reply {
    let mut reply = json(json!({ "error": refusal.message }));
    *reply.status_mut() = refusal.status;
    reply
}
