//! What the API shows.

use mass::prelude::*;
use mass_debugger::Debugger;
use serde_json::{Value, json};

use crate::client::{Client, column, named};
use crate::garden::{Host, garden};

/// The header, the handles, and the numbers that follow them.
fn world(client: Client, query: &str) -> (Value, Vec<u32>, Vec<f32>) {
    let body = client.get(&format!("world{query}")).body;
    let words = body.as_chunks::<4>().0;
    let end = 4 + u32::from_le_bytes(words[0]) as usize;
    let header: Value = serde_json::from_slice(&body[4..end]).unwrap();
    let (handles, numbers) =
        words[end / 4..].split_at(2 * header["count"].as_u64().unwrap() as usize);
    let handles = handles.iter().map(|it| u32::from_le_bytes(*it)).collect();
    (header, handles, numbers.iter().map(|it| f32::from_le_bytes(*it)).collect())
}

#[test]
fn the_world_has_each_placed_entity_with_the_number_that_was_asked_for() {
    let (_host, client) = Host::paused(3);
    client.step(2);
    let (header, handles, numbers) = world(client, "?type=Bed&field=0");
    assert_eq!((&header["frame"], &header["unplaced"]), (&json!(2), &json!(1)));
    assert_eq!(handles, [1, 1, 2, 1, 3, 1]);
    assert_eq!(numbers, [2.0, 0.0, 2.0, 1.0, 2.0, 2.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_position_is_found_in_a_vector_or_where_the_user_says() {
    #[derive(Fragment)]
    struct Transform {
        scale: glam::Vec3,
        translation: glam::Vec3,
    }
    #[derive(Fragment)]
    struct Square(u8);

    let mut sim = Simulation::builder().build().unwrap();
    sim.world_mut()
        .spawn(Transform { scale: glam::Vec3::ONE, translation: glam::vec3(3.0, 4.0, 0.0) });
    sim.world_mut().spawn(Square(10));
    let builder = Debugger::builder().position(|it: &Square| [it.0 % 8, it.0 / 8].map(f32::from));
    let (_host, client) = Host::start(sim, builder.paused(true));
    let (_, _, numbers) = world(client, "?type=Transform&field=translation.length");
    assert_eq!(numbers[..5], [3.0, 4.0, 2.0, 1.0, 5.0]);
    assert!(numbers[5].is_nan());

    let edit = |value| {
        client.post(
            "entities/0v1/field",
            json!({ "type": "Transform", "field": "translation", "value": value }),
        )
    };
    edit(json!("1, 2")).assert_refused(400, "3 values");
    edit(json!([7, 8, 9])).json();
    assert_eq!(client.get("entities/0v1").json()["position"], json!([7.0, 8.0]));
}

#[test]
fn archetypes_come_with_their_variants_and_layouts() {
    let (host, client) = Host::paused(5);
    let snails = &client.get("archetypes").json()["items"][1];
    assert_eq!([&snails["entities"], &snails["variants"], &snails["bytes_per_entity"]], [5, 2, 24]);
    let variants = client.get(&format!("archetypes/{}/variants", snails["id"])).json();
    assert_eq!(column(&variants["items"], "values"), json!([["Bed(0)"], ["Bed(1)"]]));
    assert_eq!(column(&variants["items"], "entities"), json!([2, 3]));

    let types = client.get("types").json();
    let snail = named(&types["items"], "Snail");
    assert_eq!(column(&snail["fields"], "padding_after"), json!([3, 0]));
    assert_eq!(snail["numeric"], json!(["age", "pace"]));

    let texts =
        ["archetypes/text", "processors/text", "entities/1v1/text"].map(|it| client.get(it));
    let sim = host.stop();
    let reports: String = sim.world().occupancy().iter().map(ToString::to_string).collect();
    let snail = format!("{}\n", sim.world().entity("1v1".parse().unwrap()).unwrap());
    assert_eq!(texts.each_ref().map(|it| it.text()), [reports, sim.graph().to_string(), snail]);
}

#[test]
fn processors_come_with_their_edges_and_say_why_they_skip_an_entity() {
    let (_host, client) = Host::paused(3);
    let all = &client.get("processors").json()["items"];
    assert_eq!(column(all, "name"), json!(["crawl", "drizzle", "drift"]));
    let reasons = json!(["stated order", "Position: write, then read"]);
    assert_eq!(all[1]["after"], json!([{ "id": 0, "ambiguous": false, "reasons": reasons }]));

    assert_eq!(column(all, "fused"), json!([false, false, false]));
    assert_eq!(
        column(all, "fusion"),
        json!([null, "not fused with crawl (drizzle is not parallel)", null])
    );

    let crawl = client.get("processors/0").json();
    assert_eq!(
        crawl["requirements"][1],
        json!({ "parameter": "at", "text": "writes Position", "usage": "write" })
    );
    assert_eq!(column(&crawl["archetypes"]["items"], "entities"), json!([3]));

    let verdicts =
        |entity: &str| client.get(&format!("entities/{entity}/processors")).json()["items"].take();
    assert_eq!(column(&verdicts("1v1"), "verdict"), json!(["runs", "runs", "waits"]));
    assert_eq!(verdicts("0v1")[0]["reasons"][2], "the entity has Sleepy, which `_awake` excludes");
}

#[test]
fn the_timeline_keeps_the_last_frames_and_exports_them() {
    let (_host, client) = Host::paused(3);
    client.step(130);
    let frames = &client.get("timeline").json()["frames"];
    assert_eq!(column(frames, "frame"), (11..=130).collect::<Value>());
    assert_eq!(column(&frames[0]["spans"], "name"), json!(["crawl", "drizzle", "drift"]));

    let events = &client.get("timeline/trace").json()["traceEvents"];
    let (frame, crawl) = (named(events, "frame 11"), named(events, "crawl"));
    assert_eq!(crawl["ph"], "X");
    assert!(
        crawl["ts"].as_f64() >= frame["ts"].as_f64()
            && crawl["dur"].as_f64() < frame["dur"].as_f64()
    );
}

#[test]
fn an_entity_comes_with_its_values_relations_notes_and_signals() {
    let (_host, client) = Host::paused(3);
    client.post("watch", json!({ "selected": "2v1" })).json();
    client.step(6);
    let snail = client.get("entities/2v1").json();
    assert_eq!(named(&snail["types"], "Snail")["text"], "Snail { age: 2, pace: 1.0 }");
    assert_eq!(
        named(&snail["types"], "Bed")["fields"],
        json!([{ "name": "0", "type": "u8", "text": "0", "input": null }])
    );
    assert_eq!(named(&snail["relations"], "ChildOf")["target"], "0v1");
    assert_eq!(snail["notes"], json!([{ "category": "slime", "text": "far" }]));
    assert_eq!(snail["signals"], json!([{ "frame": 4, "text": "Rain(3)" }]));

    let stone = client.get("entities/0v1?offset=1&limit=1").json();
    assert_eq!(
        stone["relations"][0]["sources"],
        json!({ "total": 3, "offset": 1, "items": ["2v1"] })
    );
    let label = &named(&stone["types"], "Label")["fields"];
    assert_eq!(label[0]["input"], "<b>é</b>");
    assert!(label[1]["text"].as_str().is_some_and(|it| it.len() < 2100 && it.ends_with('…')));
}

#[test]
fn a_search_takes_types_and_handles_and_is_paged() {
    let (_host, client) = Host::paused(250);
    let found = |query: &str| {
        let page = client.get(&format!("entities?{query}")).json();
        (page["total"].as_u64().unwrap(), column(&page["items"], "entity"))
    };
    assert_eq!(found("q=snail+Position&offset=248"), (250, json!(["249v1", "250v1"])));
    assert_eq!(found("q=-Snail"), (1, json!(["0v1"])));
    assert_eq!(found("q=17,3v1,4v2"), (2, json!(["3v1", "17v1"])));
    assert_eq!(found("q=").1.as_array().unwrap().len(), 100);
    let stone = &client.get("entities/0v1").json()["archetype"]["id"];
    assert_eq!(found(&format!("q=Archetype+{stone}+%C2%B7+Sleepy")), (1, json!(["0v1"])));
    client.get("entities?q=Slug").assert_refused(400, "no type is named \"Slug\"");
}

#[test]
fn shapes_are_those_of_the_selected_entity_or_of_all_in_view() {
    let mut sim = garden(9);
    sim.world_mut().add_debug_painter(mass::DebugLayer::Scenery, |_, draw| {
        draw.pen("fence").map(|pen| pen.colour(0x0000ff).rect([0.0, 0.0], [9.0, 9.0]));
    });
    let (_host, client) = Host::start(sim, Debugger::builder().paused(true));
    let arrows = |wish: Value| {
        client.post("watch", wish).json();
        client.step(1);
        let mut shapes = client.get("shapes").json()["shapes"].take();
        shapes.as_array_mut().unwrap().retain(|shape| shape["kind"] == "arrow");
        column(&shapes, "entity")
    };
    assert_eq!(arrows(json!({})), json!([]));
    assert_eq!(arrows(json!({ "selected": "5v1" })), json!(["5v1"]));
    assert_eq!(
        arrows(json!({ "for_all": ["slime"], "area": [[0, 0.5], [9, 1.5]] })),
        json!(["2v1"])
    );
    let fence = json!({ "kind": "rect", "category": "fence", "at": [0.0, 0.0, 9.0, 9.0], "colour": "#0000ff" });
    assert_eq!(client.get("scenery").json()["shapes"], json!([fence]));
}

#[test]
fn the_visual_log_goes_back_in_time() {
    let (_host, client) = Host::paused(20);
    client.post("entities/1v1/log", json!({ "enabled": true })).json();
    client.step(6);
    let events = &client.get("log").json()["events"]["items"];
    assert_eq!(column(events, "text"), json!(["signal Rain(3)", "slime: far", "slime: near"]));
    assert_eq!(column(events, "frame"), json!([4, 3, 1]));

    let then = &client.get("log/2").json()["entries"][0];
    assert_eq!(then["trail"], json!([[2.0, 0.0], [1.0, 0.0]]));
    assert_eq!(then["shapes"][0]["at"], json!([1.0, 0.0, 2.0, 0.0]));
    assert_eq!(then["values"][0], "Position { x: 2.0, y: 0.0 }");
}

#[test]
fn the_visual_log_is_bounded() {
    let mut sim = garden(20);
    let debugger = Debugger::builder().port(0).paused(true).attach(&mut sim).unwrap();
    let host = std::thread::spawn(move || (0..3700).for_each(|_| sim.tick(0.5).unwrap()));
    let client = Client(debugger.address());
    let log = |index: u32, on: bool| {
        client.post(&format!("entities/{index}v1/log"), json!({ "enabled": on }))
    };
    (1..=16).for_each(|index| _ = log(index, true).json());
    log(17, true).assert_refused(409, "16 entities at most");
    (2..=16).for_each(|index| _ = log(index, false).json());

    client.step(3650);
    while client.get("status").json()["steps_left"] != 0 {}
    let summary = client.get("log").json();
    assert_eq!([&summary["first"], &summary["last"]], [51, 3650]);
    client.get("log/50").assert_refused(404, "does not go back");
    client.post("resume", json!({})).json();
    host.join().unwrap();
}

#[test]
fn a_toggle_is_searched_for_and_shown_as_any_tag() {
    #[derive(Tag)]
    #[mass(toggle)]
    struct Hiding;
    let mut sim = garden(5);
    let snails = sim.world().query::<Entity>().filtered::<With<crate::garden::Snail>>().entities();
    sim.world_mut().tag_batch::<Hiding>(&snails[3..4]).unwrap();
    let (_host, client) = Host::start(sim, Debugger::builder().paused(true));
    let found =
        |query: &str| column(&client.get(&format!("entities?q={query}")).json()["items"], "entity");
    assert_eq!(found("Hiding"), json!(["4v1"]));
    assert_eq!(found("Snail+-Hiding"), json!(["1v1", "2v1", "3v1", "5v1"]));
    let names_it = |entity: &str| {
        client.get(&format!("entities/{entity}")).json().to_string().contains("Hiding")
    };
    assert_eq!(["4v1", "5v1"].map(names_it), [true, false]);

    let (header, handles, _) = world(client, "");
    let tags = column(&header["archetypes"], "tags");
    assert_eq!(
        (tags, column(&header["archetypes"], "entities")),
        (json!([[], ["Hiding"]]), json!([4, 1]))
    );
    assert_eq!(handles[8], 4);
}
