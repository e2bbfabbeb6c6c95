//! Pausing, stepping, switching and editing.

use std::io::Write;
use std::net::TcpStream;

use mass::prelude::*;
use mass_debugger::Debugger;
use serde_json::json;

use crate::client::{Client, named};
use crate::garden::{Host, Label, Position, Snail, garden};

fn places(sim: &Simulation) -> Vec<(Entity, Position)> {
    sim.world().query::<(Entity, &Position)>().iter().map(|(it, at)| (it, *at)).collect()
}

#[test]
fn watching_pausing_and_stepping_change_no_result() {
    let mut alone = garden(300);
    (0..12).for_each(|_| alone.tick(0.5).unwrap());

    let mut sim = garden(300);
    let debugger = Debugger::builder().port(0).paused(true).attach(&mut sim).unwrap();
    let host = std::thread::spawn(move || {
        (0..12).for_each(|_| sim.tick(0.5).unwrap());
        sim
    });
    let client = Client(debugger.address());
    client.post("watch", json!({ "selected": "2v1", "for_all": ["slime"] })).json();
    client.post("entities/3v1/log", json!({ "enabled": true })).json();
    for frame in 1..=4 {
        assert_eq!(client.step(2)["frame"], 2 * frame);
        let reads = "status types archetypes processors processors/0 timeline entities entities/2v1 \
            entities/2v1/processors world?type=Snail&field=pace shapes scenery log";
        reads.split(' ').for_each(|path| assert_eq!(client.get(path).status, 200, "{path}"));
    }
    assert_eq!(client.post("resume", json!({})).json()["paused"], false);
    assert_eq!(places(&host.join().unwrap()), places(&alone));
    assert!(!debugger.time_held().is_zero());
}

#[test]
fn a_pause_holds_the_frame_and_a_resume_lets_go() {
    let (_host, client) = Host::start(garden(3), Debugger::builder());
    let frame = || client.get("status").json()["frame"].as_u64().unwrap();
    let held = client.post("pause", json!({})).json()["frame"].as_u64().unwrap();
    assert_eq!([frame(), frame(), frame()], [held; 3]);
    assert_eq!(client.send("POST", "/api/step", "", "").json()["frame"], held + 1);
    client.post("resume", json!({})).json();
    assert!((0..1000).any(|_| frame() > held + 5));
}

#[test]
fn a_speed_limit_holds_frames_back() {
    let (_host, client) = Host::start(garden(3), Debugger::builder().speed(0.001));
    let frame = || client.get("status").json()["frame"].as_u64().unwrap();
    assert!((0..1000).any(|_| frame() == 1));
    assert!((0..20).all(|_| frame() == 1));
    client.post("speed", json!({ "speed": null })).json();
    assert!((0..1000).any(|_| frame() > 5));
    client.post("speed", json!({ "speed": 0 })).assert_refused(400, "from 0.001 to 1000");
}

#[test]
fn clients_that_stall_block_neither_a_tick_nor_another_client() {
    let (host, client) = Host::start(garden(2000), Debugger::builder());
    let unread = format!("GET /api/world HTTP/1.1\r\nHost: {}\r\n\r\n", client.0).repeat(500);
    let unsent =
        format!("POST /api/step HTTP/1.1\r\nHost: {}\r\nContent-Length: 9\r\n\r\n{{", client.0);
    let _stalled = ["", "GET /api/sta", &unsent, &unread].map(|sent| {
        let mut stream = TcpStream::connect(client.0).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream
    });
    let frame = || client.get("status").json()["frame"].as_u64().unwrap();
    let start = frame();
    assert!((0..1000).any(|_| frame() > start + 100));
    drop(host.stop());
    assert!(TcpStream::connect(client.0).is_err(), "the port closes with the simulation");
}

#[test]
fn a_processor_that_is_switched_off_does_not_run_and_says_so() {
    let (host, client) = Host::paused(1);
    client.post("processors/0/enabled", json!({ "enabled": false })).json();
    client.step(2);
    let verdicts = client.get("entities/1v1/processors").json();
    assert_eq!(named(&verdicts["items"], "crawl")["reasons"], json!(["it is switched off"]));
    client.post("processors/0/enabled", json!({ "enabled": true })).json();
    client.step(1);
    client
        .post("processors/9/enabled", json!({ "enabled": true }))
        .assert_refused(404, "position 9");
    assert_eq!(places(&host.stop())[0].1.x, 1.0);
}

#[test]
fn an_edit_takes_effect_and_a_refused_one_changes_nothing() {
    let (host, client) = Host::paused(1);
    let edit = |entity: &str, of: &str, field: &str, value| {
        let body = json!({ "type": of, "field": field, "value": value });
        client.post(&format!("entities/{entity}/field"), body)
    };
    edit("1v1", "Snail", "pace", json!(2.5)).json();
    edit("1v1", "Position", "x", json!(" 10 ")).json();
    edit("0v1", "Label", "text", json!("Fels ")).json();

    edit("1v1", "Snail", "age", json!(256))
        .assert_refused(400, "Snail.age must be a whole number from 0 to 255");
    edit("1v1", "Snail", "pace", json!("NaN")).assert_refused(400, "a finite number");
    edit("1v1", "Snail", "pace", json!("1e99")).assert_refused(400, "a finite number");
    edit("1v1", "Snail", "shell", json!(1)).assert_refused(404, "no field \"shell\"");
    edit("1v1", "Bed", "0", json!(1)).assert_refused(400, "const shared fragment");
    edit("0v1", "Snail", "age", json!(1)).assert_refused(404, "0v1 has no Snail");
    edit("0v1", "Label", "moss", json!([1])).assert_refused(400, "Vec<u8>, which cannot be edited");
    edit("1v2", "Snail", "age", json!(1)).assert_refused(404, "not alive");
    client.step(1);

    let mut sim = host.stop();
    assert_eq!(places(&sim)[0].1.x, 12.5);
    assert_eq!(sim.world_mut().query::<&Snail>().single().unwrap().age, 2);
    assert_eq!(sim.world_mut().query::<&Label>().single().unwrap().text, "Fels ");
}

#[test]
fn a_running_simulation_cannot_be_edited() {
    let (_host, client) = Host::start(garden(1), Debugger::builder());
    let edit = json!({ "type": "Snail", "field": "age", "value": 1 });
    client.post("entities/1v1/field", edit).assert_refused(409, "pause");
}

#[test]
fn an_opaque_field_is_listed_but_neither_shown_nor_edited() {
    #[derive(mass::Fragment)]
    struct Safe(#[mass(opaque)] u32);

    let mut sim = garden(0);
    let safe = sim.world_mut().spawn(Safe(987_654));
    let (host, client) = Host::start(sim, Debugger::builder().paused(true));
    let shown = client.get(&format!("entities/{safe}")).json().to_string();
    assert!(shown.contains(r#""type":"u32""#) && !shown.contains("987654"), "{shown}");
    let edit = json!({ "type": "Safe", "field": "0", "value": 1 });
    client.post(&format!("entities/{safe}/field"), edit).assert_refused(400, "Safe.0 is opaque");
    assert_eq!(host.stop().world().get::<Safe>(safe).unwrap().0, 987_654);
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let (_host, client) = Host::paused(0);
    let error = Debugger::builder().port(client.0.port()).attach(&mut garden(0)).unwrap_err();
    assert!(error.to_string().contains(&format!("cannot listen on port {}", client.0.port())));
}
