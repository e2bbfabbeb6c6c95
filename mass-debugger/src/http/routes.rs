//! The API. A request is parsed here, answered on the simulation's thread, and encoded here again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::{Method, Request, StatusCode};
use mass::{DebugLayer, Entity, Simulation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::reply::{self, Reply};
use super::{guard, page};
use crate::refusal::{Answer, Refusal};
use crate::session::{FrameSpans, Link, PageId, Session};
use crate::view::{
    Paging, archetypes, entity, parts, processors, search, shapes, timeline, types, world,
};

const MAX_TARGET_BYTES: usize = 4 << 10;
const MAX_BODY_BYTES: usize = 16 << 10;
const BODY_TIME: Duration = Duration::from_secs(5);
/// How long an answer waits for the frames that it is about.
const FRAMES_TIME: Duration = Duration::from_secs(5);

/// The header that names this run of the program. Handles and ids mean nothing in another one.
pub(super) const RUN: &str = "mass-run";
/// The header by which each open page has its own choice of shapes.
const PAGE: &str = "mass-page";

pub(super) async fn answer(
    link: &Link,
    run: &HeaderValue,
    request: Request<Incoming>,
) -> Answer<Reply> {
    let (head, body) = request.into_parts();
    guard::check(&head)?;
    if head.headers.get(RUN).is_some_and(|it| it != run) {
        let message = "the request is for another run of the program";
        return Err(Refusal::new(StatusCode::PRECONDITION_FAILED, message));
    }
    let page_id: PageId = head.headers.get(PAGE).map(|it| it.as_bytes().into());
    let (target, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
    if target.len() + query.len() > MAX_TARGET_BYTES {
        let message = format!("the address is longer than {MAX_TARGET_BYTES} bytes");
        return Err(Refusal::new(StatusCode::URI_TOO_LONG, message));
    }
    let target = target.replace("%40", "@");
    let path: Vec<&str> = target.split('/').skip(1).collect();
    let changes = matches!(
        path[..],
        ["api", "pause" | "resume" | "step" | "speed" | "watch"]
            | ["api", "processors", _, "enabled"]
            | ["api", "entities", _, "field" | "log"]
    );
    match (&head.method, &path[..]) {
        (&Method::POST, ["api", path @ ..]) if changes => {
            post(link, page_id, path, &read(body).await?).await
        }
        (&Method::GET, ["api", path @ ..]) if !changes => get(link, page_id, path, query).await,
        (&Method::GET | &Method::HEAD, [name]) => page::file(name).ok_or_else(unknown),
        (&Method::GET, _) if !changes => Err(unknown()),
        (method, _) => {
            let allowed = if changes { "POST" } else { "GET" };
            let message = format!("this address takes {allowed}, not {method}");
            let mut reply = reply::refused(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message));
            reply.headers_mut().insert("allow", HeaderValue::from_static(allowed));
            Ok(reply)
        }
    }
}

fn unknown() -> Refusal {
    Refusal::missing("there is nothing at this address")
}

async fn read(body: Incoming) -> Answer<Vec<u8>> {
    match tokio::time::timeout(BODY_TIME, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes().into()),
        Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => {
            let message = format!("the body is longer than {MAX_BODY_BYTES} bytes");
            Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
        }
        Ok(Err(error)) => Err(Refusal::invalid(error)),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive")),
    }
}

fn from_query<T: DeserializeOwned>(query: &str) -> Answer<T> {
    serde_urlencoded::from_str(query).map_err(|it| Refusal::invalid(format!("in the query: {it}")))
}

fn from_body<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let body = if body.trim_ascii().is_empty() { b"{}" } else { body };
    serde_json::from_slice(body).map_err(|it| Refusal::invalid(format!("in the body: {it}")))
}

fn number<T: std::str::FromStr>(text: &str) -> Answer<T> {
    text.parse().map_err(|_| Refusal::invalid(format!("{text:?} is not a whole number")))
}

async fn json<T: Serialize + Send + 'static>(
    link: &Link,
    job: impl FnOnce(&mut Session, &mut Simulation) -> Answer<T> + Send + 'static,
) -> Answer<Reply> {
    link.ask(job).await.map(reply::json)
}

#[derive(Deserialize)]
struct OfType {
    r#type: String,
}

#[derive(Deserialize)]
struct Nearest {
    #[serde(default)]
    nearest: bool,
}

async fn get(link: &Link, page_id: PageId, path: &[&str], query: &str) -> Answer<Reply> {
    let page = from_query::<Paging>(query)?.checked()?;
    match *path {
        ["status"] => json(link, |it, sim| Ok(it.status(sim))).await,
        ["types"] => json(link, move |_, sim| Ok(types::list(sim.world(), page))).await,
        ["archetypes"] => {
            json(link, move |it, sim| Ok(archetypes::list(&mut it.archetypes, sim.world(), page)))
                .await
        }
        ["archetypes", "text"] => {
            link.ask(move |_, sim| Ok(archetypes::text(sim.world(), page))).await.map(reply::text)
        }
        ["archetypes", id] => {
            let id = number(id)?;
            json(link, move |it, sim| archetypes::details(&mut it.archetypes, sim.world(), id))
                .await
        }
        ["archetypes", id, "variants"] => {
            let id = number(id)?;
            json(link, move |it, sim| {
                archetypes::variants(sim.world(), it.archetypes.get(id)?, page)
            })
            .await
        }
        ["processors"] => json(link, move |it, sim| Ok(processors::list(it, sim, page))).await,
        ["processors", "text"] => {
            link.ask(|_, sim| Ok(sim.graph().to_string())).await.map(reply::text)
        }
        ["processors", id] => {
            let id = number(id)?;
            json(link, move |it, sim| processors::details(it, sim, id, page)).await
        }
        ["timeline"] | ["timeline", "trace"] => {
            let (frames, now) = recorded_frames(link).await?;
            let timeline = timeline::timeline(&frames, now);
            Ok(if path.len() == 1 {
                reply::json(timeline)
            } else {
                reply::json(timeline.chrome_trace())
            })
        }
        ["entities"] => {
            let wanted = from_query(query)?;
            json(link, move |it, sim| search::search(it, sim.world(), &wanted, page)).await
        }
        ["entities", handle] => {
            let handle = handle.parse()?;
            json(link, move |it, sim| entity::describe(it, sim.world(), handle, page)).await
        }
        ["entities", handle, "text"] => {
            let handle = handle.parse()?;
            link.ask(move |_, sim| entity::text(sim.world(), handle)).await.map(reply::text)
        }
        ["entities", handle, "parts"] => {
            let (handle, OfType { r#type }) = (handle.parse()?, from_query(query)?);
            json(link, move |_, sim| parts::list(sim.world(), handle, &r#type, page)).await
        }
        ["entities", handle, "processors"] => {
            let handle = handle.parse()?;
            json(link, move |_, sim| processors::verdicts(sim, handle, page)).await
        }
        ["world"] => {
            let measured = from_query(query)?;
            let places = link.ask(move |it, sim| world::places(it, sim.world(), &measured)).await?;
            Ok(reply::bytes("application/octet-stream", places.into_bytes()))
        }
        [name @ ("shapes" | "scenery")] => {
            let layer = if name == "shapes" { DebugLayer::Overlay } else { DebugLayer::Scenery };
            let picture =
                link.ask(move |it, sim| Ok(it.watch.picture(&page_id, sim.world(), layer))).await?;
            Ok(reply::json(shapes::shapes(&picture)))
        }
        ["log"] => json(link, move |it, _| Ok(it.log.summary(page))).await,
        ["log", frame] => {
            let (frame, Nearest { nearest }) = (number(frame)?, from_query(query)?);
            json(link, move |it, _| it.log.moment(frame, nearest)).await
        }
        _ => Err(unknown()),
    }
}

/// Recording starts with a request, so the first has to wait for some frames to be worth answering.
async fn recorded_frames(link: &Link) -> Answer<(Vec<Arc<FrameSpans>>, u64)> {
    let start = Instant::now();
    loop {
        let (recorded, is_current) = link
            .ask(|it, sim| {
                let (frames, now) = (it.timeline.frames(), sim.world().time().frame());
                let idle = it.control.is_paused() || sim.graph().processors().next().is_none();
                let is_current = idle || frames.last().is_some_and(|last| last.frame == now);
                Ok(((frames, now), is_current))
            })
            .await?;
        if is_current || start.elapsed() > FRAMES_TIME / 5 {
            return Ok(recorded);
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

macro_rules! bodies {
    ($($name:ident { $field:ident: $ty:ty })*) => {$(
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct $name {
            $field: $ty,
        }
    )*};
}

bodies! {
    Step { frames: Option<u32> }
    Speed { speed: Option<f64> }
    Switch { enabled: bool }
}

/// Makes a change, and answers with the status that follows.
async fn change(
    link: &Link,
    job: impl FnOnce(&mut Session, &mut Simulation) -> Answer<()> + Send + 'static,
) -> Answer<Reply> {
    json(link, |it, sim| job(it, sim).map(|()| it.status(sim))).await
}

async fn post(link: &Link, page_id: PageId, path: &[&str], body: &[u8]) -> Answer<Reply> {
    match *path {
        [name @ ("pause" | "resume")] => {
            let paused = name == "pause";
            change(link, move |it, _| {
                it.control.set_paused(paused);
                Ok(())
            })
            .await
        }
        ["step"] => {
            let (Step { frames }, start) = (from_body(body)?, Instant::now());
            link.ask(move |it, _| it.control.step(frames.unwrap_or(1))).await?;
            loop {
                let status = link.ask(|it, sim| Ok(it.status(sim))).await?;
                if status.steps_left == 0 || start.elapsed() > FRAMES_TIME {
                    return Ok(reply::json(status));
                }
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        }
        ["speed"] => {
            let Speed { speed } = from_body(body)?;
            change(link, move |it, _| it.control.set_speed(speed)).await
        }
        ["watch"] => {
            let filter = from_body::<shapes::Wanted>(body)?.into_filter()?;
            change(link, |it, _| {
                it.watch.set_filter(page_id, filter);
                Ok(())
            })
            .await
        }
        ["processors", id, "enabled"] => {
            let (id, Switch { enabled }) = (number(id)?, from_body(body)?);
            change(link, move |_, sim| sim.set_enabled_at(id, enabled).map_err(Refusal::missing))
                .await
        }
        ["entities", handle, "field"] => {
            let (handle, edit): (Entity, _) = (handle.parse()?, from_body(body)?);
            change(link, move |it, sim| match it.control.is_paused() {
                true => entity::edit(sim.world_mut(), handle, &edit),
                false => Err(Refusal::conflict("pause the simulation before editing a value")),
            })
            .await
        }
        ["entities", handle, "log"] => {
            let (handle, Switch { enabled }) = (handle.parse()?, from_body(body)?);
            change(link, move |it, sim| {
                if !enabled {
                    it.log.stop(handle);
                    return Ok(());
                }
                it.log.start(sim.world(), handle)
            })
            .await
        }
        _ => Err(unknown()),
    }
}
