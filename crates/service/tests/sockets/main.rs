//! A server with stand-in services, called over real sockets.

mod frames;
mod gateway;
mod lifecycle;
mod stand_in;
