//! A macro that compiles an architecture description in place.
