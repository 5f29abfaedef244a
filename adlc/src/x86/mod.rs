//! The x86-64 backend: binds `ins_encode` to iced-x86's instruction forms, and derives what they need and do.
//!
//! Its tables are read by `adlc-arch`. It works on any host.

mod arguments;
mod effects;
mod forms;
mod probe;
mod tables;
#[cfg(test)]
mod tests;

use iced_x86::{CpuidFeature, EncodingKind};
use proc_macro2::TokenStream;

use self::arguments::{Actual, Call, View};
use self::forms::{Catalogue, Choice, Choices};
use self::tables::Tables;
use crate::backend::{Backend, Binding, Refusal, Request};

/// The [`Backend`] for x86-64.
#[derive(Default)]
pub struct X86Backend {
    catalogue: Catalogue,
    tables: Tables,
}

impl Backend for X86Backend {
    fn feature_names(&self) -> Option<Vec<String>> {
        Some(CpuidFeature::values().map(|feature| format!("{feature:?}")).collect())
    }

    fn bind(&mut self, request: &Request<'_>) -> Result<Vec<Binding>, Refusal> {
        let mut calls = Vec::new();
        let mut choices = Vec::new();
        for (at, step) in request.steps.iter().enumerate() {
            let call = Call::resolve(request, step).map_err(|problem| problem.at(at))?;
            choices.push(self.catalogue.choose(&call).map_err(|problem| problem.at(at))?);
            calls.push(call);
        }
        // EVEX comes first because it reaches 32 registers. It is emitted as VEX whenever the registers allow.
        let newest: Option<Vec<Choice>> = choices.iter().map(Choices::newest).collect();
        let oldest: Option<Vec<Choice>> = choices.iter().map(|choices| choices.without_evex).collect();
        let oldest = oldest.filter(|oldest| Some(oldest) != newest.as_ref());
        newest.into_iter().chain(oldest).map(|sequence| self.bind_sequence(request, &calls, &sequence)).collect()
    }

    fn tables(&self, _features: &[String]) -> TokenStream {
        self.tables.tokens()
    }
}

impl X86Backend {
    fn bind_sequence(&mut self, request: &Request<'_>, calls: &[Call], choices: &[Choice]) -> Result<Binding, Refusal> {
        let mut binding = effects::derive(request, calls, choices)?;
        binding.features = features(choices);
        binding.limits = limits(calls, choices, &binding.ties);
        binding.encoding = self.tables.add(calls, choices).map_err(|problem| problem.at(0))?;
        Ok(binding)
    }
}

/// What the instructions need beyond what every x86-64 CPU has.
fn features(choices: &[Choice]) -> Vec<String> {
    use CpuidFeature::{INTEL186, INTEL286, INTEL386, INTEL486, INTEL8086, MULTIBYTENOP, X64};
    let mut features: Vec<_> = choices.iter().flat_map(|choice| choice.code.cpuid_features()).collect();
    features.retain(|f| !matches!(f, INTEL8086 | INTEL186 | INTEL286 | INTEL386 | INTEL486 | X64 | MULTIBYTENOP));
    features.sort();
    features.dedup();
    features.into_iter().map(|feature| format!("{feature:?}")).collect()
}

/// The vector operands that an instruction without EVEX names, and those tied to them.
fn limits(calls: &[Call], choices: &[Choice], ties: &[(usize, usize)]) -> Vec<(usize, u8)> {
    let narrow = calls.iter().zip(choices).filter(|(_, choice)| choice.code.encoding() != EncodingKind::EVEX);
    let mut limited: Vec<usize> = narrow
        .flat_map(|(call, _)| &call.actuals)
        .filter_map(|actual| match *actual {
            Actual::Register { operand, view: View::Xmm | View::Ymm, fixed: None, .. } => Some(operand),
            _ => None,
        })
        .collect();
    for &(written, input) in ties {
        if limited.contains(&written) || limited.contains(&input) {
            limited.extend([written, input]);
        }
    }
    limited.sort_unstable();
    limited.dedup();
    limited.into_iter().map(|operand| (operand, 16)).collect()
}

/// A [`Refusal`] that does not know its step yet.
struct Problem(Refusal);

impl Problem {
    /// A mistake in the rule, whatever its family's other rows are.
    fn mistake(code: &'static str, message: String) -> Problem {
        Problem(Refusal { code, message, help: None, step: 0, droppable: false })
    }

    /// A form that x86 does not have.
    fn absent(code: &'static str, message: String) -> Problem {
        Problem(Refusal { code, message, help: None, step: 0, droppable: true })
    }

    fn help(self, help: impl Into<String>) -> Problem {
        Problem(Refusal { help: Some(help.into()), ..self.0 })
    }

    fn at(self, step: usize) -> Refusal {
        Refusal { step, ..self.0 }
    }
}
