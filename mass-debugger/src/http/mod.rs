//! The web server, on a thread of its own. However slow a client is, only this thread waits for it.

mod guard;
mod page;
mod reply;
mod routes;

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::header::HeaderValue;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use crate::session::Link;

const MAX_CONNECTIONS: usize = 128;
const MAX_HEAD_BYTES: usize = 32 << 10;
const HEAD_TIME: Duration = Duration::from_secs(10);
/// A connection is asked to close after this long, and cut after as long again.
const CONNECTION_TIME: Duration = Duration::from_secs(30);

/// Dropping it closes the port.
pub(crate) struct Server {
    stop: Option<oneshot::Sender<Infallible>>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(listener: std::net::TcpListener, link: Link) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        // Each `RandomState` has a seed of its own.
        let run = RandomState::new().hash_one(std::process::id());
        runtime.spawn(accept(listener, link, run.into()));
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("mass-debugger".to_owned());
        let thread = thread.spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { stop: Some(stop), thread: Some(thread) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

async fn accept(listener: TcpListener, link: Link, run: HeaderValue) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = Arc::clone(&room).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (link, run) = (link.clone(), run.clone());
        tokio::spawn(async move {
            serve(stream, &link, &run).await;
            drop(place);
        });
    }
}

async fn serve(stream: TcpStream, link: &Link, run: &HeaderValue) {
    _ = stream.set_nodelay(true);
    let service = service_fn(|request| async {
        let mut reply = routes::answer(link, run, request).await.unwrap_or_else(reply::refused);
        reply.headers_mut().insert(routes::RUN, run.clone());
        Ok::<_, Infallible>(reply)
    });
    let mut options = http1::Builder::new();
    options.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME);
    options.max_buf_size(MAX_HEAD_BYTES).half_close(true);
    let mut connection = pin!(options.serve_connection(TokioIo::new(stream), service));
    if timeout(CONNECTION_TIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        _ = timeout(CONNECTION_TIME, connection).await;
    }
}
