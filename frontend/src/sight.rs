//! What a `support` key is not shown. Of an assignment it gets only the server's address, since the
//! rest is where games put the tokens with which a player joins.

use std::mem;

use matchwright_config::KeyRole;
use matchwright_proto::{openmatch, v1};
use matchwright_server::gate::Identity;
use tonic::{Request, Response, Status};

/// A reply that may have assignments in it.
pub(crate) trait Secretive {
    fn drop_secrets(&mut self);
}

#[derive(Clone, Copy)]
pub(crate) struct Sight {
    has_secrets: bool,
}

impl Sight {
    pub(crate) fn of<T>(request: &Request<T>) -> Result<Self, Status> {
        let has_secrets = match Identity::of(request)? {
            Identity::Key(key) => key.roles.has(KeyRole::Game),
            Identity::Anonymous | Identity::Token(_) => true,
        };
        Ok(Self { has_secrets })
    }

    pub(crate) fn show<T: Secretive>(self, mut reply: Response<T>) -> Response<T> {
        if !self.has_secrets {
            reply.get_mut().drop_secrets();
        }
        reply
    }
}

impl<T: Secretive> Secretive for Option<T> {
    fn drop_secrets(&mut self) {
        self.iter_mut().for_each(T::drop_secrets);
    }
}

impl Secretive for v1::Assignment {
    fn drop_secrets(&mut self) {
        *self = Self { connection: mem::take(&mut self.connection), ..Self::default() };
    }
}

impl Secretive for v1::Match {
    fn drop_secrets(&mut self) {
        self.assignment.drop_secrets();
    }
}

impl Secretive for v1::Ticket {
    fn drop_secrets(&mut self) {
        self.assignment.drop_secrets();
        self.r#match.drop_secrets();
    }
}

impl Secretive for v1::PlayerStatus {
    fn drop_secrets(&mut self) {
        self.ticket.drop_secrets();
        self.r#match.drop_secrets();
    }
}

impl Secretive for v1::TicketResults {
    fn drop_secrets(&mut self) {
        for status in self.results.iter_mut().flat_map(|result| &mut result.status) {
            status.assignment.drop_secrets();
        }
    }
}

impl Secretive for openmatch::Ticket {
    fn drop_secrets(&mut self) {
        if let Some(assignment) = &mut self.assignment {
            assignment.extensions.clear();
        }
    }
}
