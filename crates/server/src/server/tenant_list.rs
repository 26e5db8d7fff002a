//! `matchwright.v1.Tenants`.

use matchwright_config::{KeyRole, Roles};
use matchwright_proto::v1::{self, tenants_server};
use tonic::{Request, Response, Status};

use crate::{
    gate::{Denial, Identity},
    tenants::Tenants,
};

#[tonic::async_trait]
impl tenants_server::Tenants for Tenants {
    async fn list_tenants(
        &self,
        request: Request<v1::ListTenantsRequest>,
    ) -> Result<Response<v1::ListTenantsResponse>, Status> {
        let policy = &self.roster().policy;
        let (roles, home) = match Identity::of(&request)? {
            Identity::Key(key) => (key.roles, key.tenant.as_ref()),
            Identity::Anonymous if policy.anonymous.is_some() => {
                (Roles::ALL, policy.anonymous.as_ref())
            }
            Identity::Anonymous | Identity::Token(_) => {
                return Err(Denial::NoKey.into());
            }
        };
        let visible = policy.tenants.iter().filter(|(name, _)| home.is_none_or(|it| it == *name));
        let tenants = visible
            .map(|(name, config)| v1::Tenant { name: name.clone(), suspended: config.suspended });
        Ok(Response::new(v1::ListTenantsResponse {
            tenants: tenants.collect(),
            roles: roles.iter().map(KeyRole::name).map(String::from).collect(),
        }))
    }
}
