//! The pipelines as Rust. Every number goes through the runtime's `const` constructors, which check it again.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{Figures, Hold, Pipelines, Tuning};

impl Pipelines {
    /// The item `pub static PIPELINES: &[adlc_runtime::Pipeline]`, with the tunings in the order written.
    pub fn tokens(&self) -> TokenStream {
        let tunings = self.tunings.iter().map(|tuning| self.tuning_tokens(tuning));
        quote! {
            /// The description's tunings, in the order written.
            pub static PIPELINES: &[::adlc_runtime::Pipeline<'static>] = {
                #[allow(unused_imports)]
                use ::adlc_runtime::{CycleMask, Latency, PipeClass, PipeId, Pipeline, Resource, UnitSet, UnitUse};
                &[#(#tunings),*]
            };
        }
    }

    fn tuning_tokens(&self, tuning: &Tuning) -> TokenStream {
        let name = &tuning.name;
        let queue_size = tuning.queue_size.map(number).map_or(quote!(None), |size| quote!(Some(#size)));
        let (issue_width, wide_bits) = (number(tuning.issue_width), number(tuning.wide_bits));
        let resources = tuning.resources.iter().map(|(name, units)| {
            let units = unit_set(units);
            quote!(Resource(#name, #units))
        });
        let classes = self.class_names().zip(&tuning.classes).map(class_tokens);
        let wide_classes = self.class_names().zip(&tuning.wide_classes).map(class_tokens);
        let folded_loads = tuning.folded_loads.map(|class| match class.map(number) {
            Some(class) => quote!(Some(PipeId(#class))),
            None => quote!(None),
        });
        quote! {
            Pipeline {
                name: #name,
                issue_width: #issue_width,
                queue_size: #queue_size,
                resources: &[#(#resources),*],
                classes: &[#(#classes),*],
                wide_classes: &[#(#wide_classes),*],
                wide_bits: #wide_bits,
                folded_loads: [#(#folded_loads),*],
            }
        }
    }
}

fn class_tokens((name, figures): (&str, &Figures)) -> TokenStream {
    let (latency, instructions) = (number(figures.latency), number(figures.instructions));
    let uses = figures.uses.iter().map(|Hold { units, first, cycles }| {
        let (units, first, cycles) = (unit_set(units), number(*first), number(*cycles));
        quote!(UnitUse(#units, CycleMask::span(#first, #cycles)))
    });
    quote!(PipeClass { name: #name, latency: Latency::new(#latency), instructions: #instructions, uses: &[#(#uses),*] })
}

fn unit_set(units: &[u32]) -> TokenStream {
    let units = units.iter().copied().map(number);
    quote!(UnitSet::of(&[#(#units),*]))
}

fn number(value: impl Into<u32>) -> Literal {
    Literal::u32_unsuffixed(value.into())
}
