//! sqlx trusts every authority in this crate beside the one that a URL names, and cannot be built
//! without it. With none here, `sslrootcert` is the only one, as in libpq.

pub const TLS_SERVER_ROOTS: &[rustls_pki_types::TrustAnchor<'static>] = &[];
