use prost::{DecodeError, Name};
use prost_types::Any;

/// Wraps a message for an extension map.
pub fn pack<M: Name>(message: &M) -> Any {
    Any { type_url: M::type_url(), value: message.encode_to_vec() }
}

/// Unwraps an extension, or gives `None` when it holds another type. The URL's prefix is free.
pub fn unpack<M: Name + Default>(any: &Any) -> Option<Result<M, DecodeError>> {
    let name = any.type_url.rsplit('/').next()?;
    let holds_type =
        name.strip_suffix(M::NAME).and_then(|rest| rest.strip_suffix('.')) == Some(M::PACKAGE);
    holds_type.then(|| M::decode(&*any.value))
}
