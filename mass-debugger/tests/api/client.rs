//! A client that can send any bytes, as a sound one would not.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, words: &str) {
        let body: Value = serde_json::from_slice(&self.body).unwrap();
        assert_eq!(self.status, status, "{body}");
        assert!(body["error"].as_str().unwrap().contains(words), "{body}");
    }
}

#[derive(Clone, Copy)]
pub struct Client(pub SocketAddr);

impl Client {
    pub fn raw(self, request: &str) -> Response {
        let (mut stream, mut all) = (TcpStream::connect(self.0).unwrap(), Vec::new());
        // The server may close before it has read all of a request that it refuses.
        _ = stream.write_all(request.as_bytes());
        _ = stream.read_to_end(&mut all);
        let end = all.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
        let head = String::from_utf8(all[..end].to_vec()).unwrap();
        Response { status: head[9..12].parse().unwrap(), head, body: all[end + 4..].to_vec() }
    }

    pub fn send(self, method: &str, path: &str, headers: &str, body: &str) -> Response {
        let (host, length) = (self.0, body.len());
        self.raw(&format!(
            "{method} {path} HTTP/1.1\r\nHost: {host}\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        ))
    }

    pub fn get(self, path: &str) -> Response {
        self.send("GET", &format!("/api/{path}"), "", "")
    }

    pub fn post(self, path: &str, body: Value) -> Response {
        self.send("POST", &format!("/api/{path}"), "", &body.to_string())
    }

    #[track_caller]
    pub fn step(self, frames: u32) -> Value {
        self.post("step", serde_json::json!({ "frames": frames })).json()
    }
}

/// One field of each item of a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
}
