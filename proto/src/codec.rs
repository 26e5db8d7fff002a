//! How the generated clients and servers read and write messages.

use std::marker::PhantomData;

use prost::Message;
use tonic::codec::{BufferSettings, Codec};
use tonic_prost::{ProstDecoder, ProstEncoder};

/// tonic's own starts each call with two buffers of 8 KiB, and an idle watch keeps one.
const FIRST_BYTES: usize = 512;

/// A stream's messages are gathered up to this size, as tonic's own does.
const CHUNK_BYTES: usize = 32 << 10;

/// Protobuf, with buffers that start small.
#[derive(Default)]
pub(crate) struct Frugal<Sent, Received>(PhantomData<(Sent, Received)>);

impl<Sent: Message + 'static, Received: Message + Default + 'static> Codec
    for Frugal<Sent, Received>
{
    type Encode = Sent;
    type Decode = Received;
    type Encoder = ProstEncoder<Sent>;
    type Decoder = ProstDecoder<Received>;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(BufferSettings::new(FIRST_BYTES, CHUNK_BYTES))
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstDecoder::new(BufferSettings::new(FIRST_BYTES, CHUNK_BYTES))
    }
}
