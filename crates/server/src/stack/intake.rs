//! Bounds on a request while it arrives, before any handler has seen it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use crate::{
    auth::Rule,
    gate::{Admitted, Caller, Identity},
    quota::{Meter, Refusal},
};

/// The largest gRPC message that a server takes in, from a caller or from a remote function.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;
/// JSON is bulkier than the protobuf that it becomes.
const JSON_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
/// Tokens are in players' hands, and none of their calls needs more.
const TOKEN_BYTES: usize = 64 * 1024;
/// Of a health or reflection request, which anyone may send.
pub(crate) const PUBLIC_BYTES: usize = 4 * 1024;
/// Of the HTTP bodies that a process is reading for one tenant's keys, and again for its tokens.
const BUFFERED_BYTES: usize = 64 * 1024 * 1024;

/// The largest gRPC message that a caller may send.
pub(super) fn message_limit(admitted: &Admitted) -> usize {
    match admitted {
        Admitted::Anyone => PUBLIC_BYTES,
        Admitted::Caller(Caller { identity: Identity::Token(_), .. }) => TOKEN_BYTES,
        Admitted::Caller(_) | Admitted::Holder(_) => MAX_MESSAGE_BYTES,
    }
}

/// Room for one HTTP body, which is given back when this is dropped.
pub(crate) struct Room {
    pub(crate) limit: usize,
    pub(crate) meter: Meter,
    /// `None` where no quota applies.
    tenant_total: Option<Arc<AtomicUsize>>,
    taken: usize,
}

impl Room {
    pub(super) fn of(admitted: &Admitted, rule: &Rule) -> Self {
        let Admitted::Caller(Caller { tenant, identity }) = admitted else {
            return Self {
                limit: JSON_BYTES,
                meter: Meter::default(),
                tenant_total: None,
                taken: 0,
            };
        };
        let account = tenant.account();
        let (limit, meter, tenant_total) = match identity {
            Identity::Token(_) => {
                (TOKEN_BYTES, Meter::for_tokens_json(account), &tenant.buffered.for_tokens)
            }
            Identity::Key(_) | Identity::Anonymous => {
                (JSON_BYTES, Meter::new(account, rule), &tenant.buffered.for_keys)
            }
        };
        Self {
            limit,
            meter,
            tenant_total: account.quotas().map(|_| tenant_total.clone()),
            taken: 0,
        }
    }

    pub(crate) fn take(&mut self, bytes: usize) -> Result<(), Refusal> {
        let Some(tenant_total) = &self.tenant_total else { return Ok(()) };
        self.taken += bytes;
        if tenant_total.fetch_add(bytes, Ordering::Relaxed) + bytes > BUFFERED_BYTES {
            return Err(Refusal::Overloaded("of this tenant's uploads"));
        }
        Ok(())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Some(tenant_total) = &self.tenant_total {
            tenant_total.fetch_sub(self.taken, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;
    use tonic::{Code, Status};

    use super::*;
    use crate::tenants::Tenants;

    #[tokio::test]
    async fn a_tenants_uploads_share_its_room_and_give_it_back() {
        let config = Config::from_toml("[tenants.red]\n[tenants.blue]").unwrap();
        let tenants = Tenants::open(&config).unwrap();
        let room = |name: &str| {
            let tenant = tenants.get(name).unwrap();
            Room::of(
                &Admitted::Caller(Caller { tenant, identity: Identity::Anonymous }),
                &Rule::all()[0],
            )
        };
        let mut hog = room("red");
        hog.take(BUFFERED_BYTES).unwrap();
        assert_eq!(Status::from(room("red").take(1).unwrap_err()).code(), Code::Unavailable);
        room("blue").take(BUFFERED_BYTES).unwrap();
        drop(hog);
        room("red").take(BUFFERED_BYTES).unwrap();
    }
}
