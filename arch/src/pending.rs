//! TEMPORARY: stands in for adlc-runtime's matcher and pipeline.
#![allow(missing_docs)]
use adlc_runtime::*;
pub struct Pipeline { pub name: &'static str }
impl Pipeline { pub fn named(all: &'static [Pipeline], name: &str) -> Option<&'static Pipeline> { all.iter().find(|p| p.name == name) } }
pub struct Timing;
pub struct Matcher<'a>(pub &'a Tables<'a>);
impl<'a> Matcher<'a> {
    pub fn new(tables: &'a Tables<'a>, _: Features) -> Self { Self(tables) }
    pub fn cost(&self, _: OpId, _: TypeId, _: &[TypeId]) -> Option<u32> { None }
    pub fn timing(&self, _: &Pipeline, _: OpId, _: TypeId, _: &[TypeId]) -> Option<Timing> { None }
}
