//! The services through which a server describes itself.

use tonic_health::pb::health_server::{self, HealthServer};
use tonic_reflection::{pb, server::Builder};

use super::health::Health;
use crate::stack::{PUBLIC_BYTES, Routes, Services};

/// The routes of `services`, of health, and of reflection on all that is `served`.
pub(super) fn with_introspection(
    services: Services,
    served: &[&'static str],
    health: Health,
) -> anyhow::Result<Routes> {
    let own = [
        health_server::SERVICE_NAME,
        pb::v1::server_reflection_server::SERVICE_NAME,
        pb::v1alpha::server_reflection_server::SERVICE_NAME,
    ];
    let reflection = || {
        let files = [
            matchwright_proto::DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            tonic_types::pb::FILE_DESCRIPTOR_SET,
            pb::v1::FILE_DESCRIPTOR_SET,
            pb::v1alpha::FILE_DESCRIPTOR_SET,
        ];
        let builder = files
            .into_iter()
            .fold(Builder::configure(), Builder::register_encoded_file_descriptor_set);
        let names = served.iter().chain(&own);
        names.fold(builder, |builder, name| builder.with_service_name(*name))
    };
    Ok((services.routes)
        .with(HealthServer::new(health).max_decoding_message_size(PUBLIC_BYTES))
        .with(reflection().build_v1()?.max_decoding_message_size(PUBLIC_BYTES))
        .with(reflection().build_v1alpha()?.max_decoding_message_size(PUBLIC_BYTES)))
}
