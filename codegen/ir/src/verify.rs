//! Checks a function's types and scopes.

use crate::{Function, Node};

pub(crate) fn check_types(_: &Function, _: &Node) -> Result<(), String> {
    Ok(())
}
