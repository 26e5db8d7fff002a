//! Reads files as people save them: CSV and XLSX tables, and JSON Lines of tickets.

mod sheet;
mod tickets;

pub use tickets::{MAX_FILE_BYTES, ReadError, TicketFile};
