//! Who is let in: the requests that have been answered, and the tokens that have been used.
//!
//! A request can be replayed by anyone who has seen it. So it only gets an answer, and its token is
//! spent by the first datagram under the new keys, which only the token's holder can make.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use super::handshake::{Response, split_request};
use super::key::{Ticket, since_epoch};
use super::link::Link;
use super::socket::BUFFER_BYTES;
use super::{Listen, ServerKey};
use crate::ClientId;

/// The most handshakes that are open, in all and with one token, and for how long.
const OPEN: usize = 4096;
const OPEN_WITH_A_TOKEN: usize = 4;
const OPEN_FOR: Duration = Duration::from_secs(15);

/// The most new requests that one update answers, since each costs two operations on a curve.
const ANSWERS: usize = 32;

struct Answered {
    at: Duration,
    request: Vec<u8>,
    answer: Vec<u8>,
    ticket: Ticket,
    link: Link,
}

pub(super) struct Admission {
    key: Option<ServerKey>,
    addresses: Vec<SocketAddr>,
    /// Earlier tokens are refused.
    earliest: Duration,
    open: BTreeMap<SocketAddr, Answered>,
    /// The tokens that have been used, by when they expire.
    spent: BTreeSet<(Duration, [u8; 32])>,
    answers_left: usize,
}

impl Admission {
    pub fn new(listen: Listen, bound: SocketAddr) -> Self {
        Self {
            earliest: if listen.new_tokens_only { since_epoch() } else { Duration::ZERO },
            key: listen.key,
            addresses: listen.public.into_iter().chain([bound]).collect(),
            open: BTreeMap::new(),
            spent: BTreeSet::new(),
            answers_left: ANSWERS,
        }
    }

    pub fn begin_update(&mut self) {
        self.answers_left = ANSWERS;
        let now = since_epoch();
        self.open.retain(|_, it| now < it.at + OPEN_FOR);
        while self.spent.first().is_some_and(|it| it.0 <= now) {
            self.spent.pop_first();
        }
    }

    fn admits(&self, ticket: &Ticket) -> bool {
        let is_here =
            |it: &SocketAddr| (it.ip(), it.port()) == (ticket.server.ip(), ticket.server.port());
        self.key.is_none()
            || self.addresses.iter().any(is_here)
                && ticket.issued >= self.earliest
                && since_epoch() < ticket.expires
                && !self.spent.contains(&(ticket.expires, ticket.secret))
    }

    /// The answer to a request. One that is repeated gets the same bytes.
    pub fn answer(&mut self, from: SocketAddr, request: &[u8]) -> Option<&[u8]> {
        if self.open.get(&from).is_none_or(|it| it.request != request) {
            let (noise, ticket) = split_request(request)?;
            let ticket = self
                .key
                .as_ref()
                .unwrap_or(&ServerKey::PUBLIC)
                .open(ticket)
                .filter(|it| self.admits(it))?;
            let response = Response::to(noise, &ticket)?;
            let rivals = self.open.values().filter(|it| it.ticket.secret == ticket.secret);
            if self.open.len() >= OPEN || rivals.count() >= OPEN_WITH_A_TOKEN {
                return None;
            }
            self.answers_left = self.answers_left.checked_sub(1)?;
            let ((link, answer), request) = (response.answer()?, request.to_vec());
            self.open.insert(from, Answered { at: since_epoch(), request, answer, ticket, link });
        }
        self.open.get(&from).map(|it| &*it.answer)
    }

    /// Ends the handshake that this datagram is the first of, unless its client `is_connected` already.
    /// The datagram is yet to be read. A server that `is_full` leaves the token unspent.
    pub fn complete(
        &mut self,
        (from, datagram): (SocketAddr, &[u8]),
        is_full: bool,
        is_connected: impl Fn(ClientId) -> bool,
    ) -> Option<(ClientId, Link)> {
        let open = self.open.get(&from).filter(|it| !is_connected(ClientId(it.ticket.client)))?;
        open.link.decrypt(datagram, &mut [0; BUFFER_BYTES])?;
        let Answered { ticket, link, .. } =
            self.open.remove(&from).filter(|it| self.admits(&it.ticket))?;
        self.spent
            .extend((self.key.is_some() && !is_full).then_some((ticket.expires, ticket.secret)));
        Some((ClientId(ticket.client), link))
    }
}

impl std::fmt::Debug for Admission {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Admission").field("addresses", &self.addresses).finish_non_exhaustive()
    }
}
