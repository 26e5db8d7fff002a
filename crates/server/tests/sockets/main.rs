//! A server with stand-in services, called over real sockets.

mod connections;
mod frames;
mod gateway;
mod lifecycle;
mod sites;
mod stand_in;
