//! What the server refuses.

use std::fmt;

use mass::prelude::*;
use mass_debugger::Debugger;
use serde_json::json;

use crate::garden::{Host, garden};

#[test]
fn it_listens_on_loopback_and_answers_only_to_its_own_names() {
    let (_host, client) = Host::paused(0);
    assert!(client.0.ip().is_loopback());
    let status = |headers: &str| {
        client
            .raw(&format!("GET /api/status HTTP/1.1\r\n{headers}Connection: close\r\n\r\n"))
            .status
    };
    for host in ["localhost:8000", "LOCALHOST", "127.0.0.1", "[::1]:80"] {
        assert_eq!(status(&format!("Host: {host}\r\n")), 200, "{host}");
    }
    for host in [
        "example.test",
        "localhost.example.test",
        "127.0.0.1:80@example.test",
        "",
        "localhost\r\nHost: example.test",
    ] {
        assert_eq!(status(&format!("Host: {host}\r\n")), 403, "{host}");
    }
    assert_eq!(status(""), 403);
}

#[test]
fn another_site_can_neither_read_nor_change_anything() {
    let (_host, client) = Host::paused(0);
    let foreign = [
        "Origin: http://example.test",
        "Origin: null",
        "Origin: http://127.0.0.1:1",
        "Sec-Fetch-Site: cross-site",
    ];
    for header in foreign {
        for (method, path) in
            [("GET", "/api/status"), ("POST", "/api/step"), ("OPTIONS", "/api/step")]
        {
            let response = client.send(method, path, &format!("{header}\r\n"), "");
            assert_eq!(response.status, 403, "{header}");
            assert!(!response.head.contains("access-control"));
        }
    }
    let own = client.send("GET", "/api/status", &format!("Origin: http://{}\r\n", client.0), "");
    assert_eq!(own.json()["frame"], 0);
    assert!(!own.head.contains("access-control"));
}

#[test]
fn only_a_post_changes_anything() {
    let (_host, client) = Host::paused(1);
    let changes =
        "pause resume step speed watch processors/0/enabled entities/1v1/field entities/1v1/log";
    for path in changes.split(' ') {
        for method in ["GET", "PUT", "DELETE"] {
            client.send(method, &format!("/api/{path}"), "", "").assert_refused(405, "takes POST");
        }
    }
    let status = client.get("status").json();
    assert_eq!((&status["frame"], &status["paused"]), (&json!(0), &json!(true)));
}

#[test]
fn requests_that_are_too_large_or_malformed_get_the_reason() {
    let (_host, client) = Host::paused(1);
    client.send("POST", "/api/step", "", &" ".repeat(17_000)).assert_refused(413, "16384 bytes");
    client.get(&format!("entities?q={}", "a".repeat(5000))).assert_refused(414, "4096 bytes");
    assert_eq!(client.send("GET", "/", &"X-Many: 1\r\n".repeat(200), "").status, 431);
    client.send("POST", "/api/watch", "", &"[".repeat(16_000)).assert_refused(400, "in the body");
    client.post("step", json!({ "frame": 1 })).assert_refused(400, "unknown field `frame`");
    client.post("step", json!({ "frames": 0 })).assert_refused(400, "from 1 to");
    client.post("watch", json!({ "area": [[1, 1], [0, 0]] })).assert_refused(400, "lower corner");
    client.get("entities?limit=1001").assert_refused(400, "at most 1000");
    assert_eq!(client.get(&format!("entities?q={}", "1,".repeat(32))).json()["total"], 1);
    client.get(&format!("entities?q={}", "1,".repeat(33))).assert_refused(400, "at most 32 terms");
    for list in ["hidden", "for_all"] {
        client.post("watch", json!({ list: vec![""; 257] })).assert_refused(400, "at most 256");
    }
    client.get("entities?offset=-1").assert_refused(400, "in the query");
    client.get("entities/seven").assert_refused(400, "not a handle");
    client.get("archetypes/99/variants").assert_refused(404, "no archetype 99");
    client.get("world?type=Snail").assert_refused(400, "both");
    client.get("world?type=Snail&field=shell").assert_refused(400, "no numeric field");
    client.send("GET", "/../Cargo.toml", "", "").assert_refused(404, "nothing at this address");
    assert_eq!(client.get(&format!("entities?offset={}", usize::MAX)).json()["items"], json!([]));
    assert_eq!(client.send("POST", "/api/step", "", "\u{feff}{\r\n}\r\n").json()["frame"], 1);
}

#[test]
fn the_page_is_embedded_whole_and_may_load_nothing_else() {
    let (_host, client) = Host::paused(0);
    assert!(client.send("GET", "/", "", "").head.contains("default-src 'self'"));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/page")).unwrap() {
        let (path, name) =
            file.map(|it| (it.path(), it.file_name().into_string().unwrap())).unwrap();
        if !name.ends_with(".d.ts") {
            let served = client.send("GET", &format!("/{name}"), "", "").body;
            assert!(served == std::fs::read(path).unwrap(), "{name}");
        }
    }
}

#[test]
fn a_debug_impl_that_panics_does_not_end_the_simulation() {
    #[derive(Fragment)]
    struct Touchy;

    impl fmt::Debug for Touchy {
        fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            panic!("do not look at me")
        }
    }

    let mut sim = garden(0);
    let touchy = sim.world_mut().spawn(Touchy);
    let (_host, client) = Host::start(sim, Debugger::builder().paused(true));
    client.get(&format!("entities/{touchy}")).assert_refused(500, "panicked");
    client.post(&format!("entities/{touchy}/log"), json!({ "enabled": true })).json();
    let status = client.step(2);
    assert_eq!((&status["frame"], &status["logged"]), (&json!(2), &json!([])));
}
