//! Ratings and history.
