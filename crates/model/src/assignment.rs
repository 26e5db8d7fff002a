use bytes::Bytes;
use matchwright_proto::openmatch;
use prost::Message;

use crate::{Invalid, limits};

/// Checks an assignment and gives its stored form, which is Open Match's for both APIs.
pub fn assignment_body(assignment: &openmatch::Assignment) -> Result<Bytes, Invalid> {
    limits::check_bytes("assignment", assignment.encoded_len(), limits::ASSIGNMENT_BYTES)?;
    Ok(assignment.encode_to_vec().into())
}
