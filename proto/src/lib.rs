//! The messages, clients and servers of Open Match 1.8 and of Matchwright's own API.
//!
//! Part of Matchwright's binaries. It has no stable API.

mod codec;

/// Open Match 1.8, with its names and field numbers.
pub mod openmatch {
    tonic::include_proto!("openmatch");
}

pub use matchwright::v1;

/// As deep as its package, by which the generated code finds `openmatch`.
mod matchwright {
    /// Matchwright's native API, `matchwright.v1`.
    #[allow(clippy::large_enum_variant, reason = "generated code")]
    pub mod v1 {
        tonic::include_proto!("matchwright.v1");
    }
}

/// What the director uses of Agones' allocator service.
pub mod agones {
    tonic::include_proto!("allocation");
}

/// Every `.proto` file of the two APIs and its imports, as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
