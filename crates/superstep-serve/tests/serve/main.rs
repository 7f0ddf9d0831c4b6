//! The service, through HTTP on loopback.

mod caller;
mod following;
mod guards;
mod runs;
mod shop;
