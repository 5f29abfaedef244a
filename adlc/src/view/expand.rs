//! What each family became, and why forms were dropped.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use crate::Compilation;
use crate::diagnostic::closest;
use crate::model::{Action, Description, Dropped, Needs, Rule};
use crate::source::Span;

#[derive(Default)]
struct Family<'d> {
    rules: Vec<&'d Rule>,
    dropped: Vec<&'d Dropped>,
}

impl Compilation {
    /// Lists the rules of every instruct, or of one family (`vadd`) or member (`vadd<i32,256>`), with the forms that
    /// were dropped. The error says why there is nothing to list.
    pub fn expand(&self, name: Option<&str>) -> Result<String, String> {
        let description = self.description().ok_or("the description has errors")?;
        let wanted = name.map(|name| name.replace(' ', ""));
        let is_wanted = |member: &str| {
            let rest = wanted.as_ref().map_or(Some(""), |wanted| member.strip_prefix(wanted));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', '.']))
        };
        let is_listed = |rule: &&Rule| name.is_some() || matches!(rule.action, Action::Emit(_) | Action::Expand(_));
        let mut families: BTreeMap<Span, Family<'_>> = BTreeMap::new();
        for rule in description.rules.iter().filter(is_listed).filter(|rule| is_wanted(&rule.name)) {
            families.entry(rule.span).or_default().rules.push(rule);
        }
        for dropped in description.dropped.iter().filter(|dropped| is_wanted(&dropped.name)) {
            families.entry(dropped.span).or_default().dropped.push(dropped);
        }
        if let Some(name) = wanted.filter(|_| families.is_empty()) {
            let names = description.rules.iter().flat_map(|rule| [&rule.name, self.sources.text(rule.span)]);
            let help = closest(&name, names).map(|close| format!("; did you mean `{close}`?"));
            return Err(format!("no rule is named `{name}`{}", help.unwrap_or_default()));
        }
        let mut text = String::new();
        for (span, family) in families {
            self.write_family(&mut text, description, span, &family).expect("a string takes any text");
        }
        Ok(text)
    }

    fn write_family(
        &self,
        text: &mut String,
        description: &Description,
        span: Span,
        family: &Family<'_>,
    ) -> fmt::Result {
        let (name, place) = (self.sources.text(span), self.sources.location(span));
        let rules = crate::resolve::scope::counted(family.rules.len(), "rule");
        writeln!(text, "{name} at {place}: {rules}, {} dropped", family.dropped.len())?;
        for rule in &family.rules {
            let (pattern, needs) = (description.pattern_text(rule), needs_text(description, rule.needs));
            writeln!(text, "  {}  {pattern}  cost {}{needs}", rule.name, rule.cost)?;
            match &rule.action {
                Action::Emit(forms) => forms.iter().try_for_each(|form| {
                    let code = if form.instructions == 0 { "no instruction" } else { &form.mnemonics };
                    writeln!(text, "      {code}{}", needs_text(description, form.needs))
                })?,
                Action::Expand(steps) => {
                    let steps: Vec<_> = steps.iter().map(|(step, _)| description.rules[*step].name.as_str()).collect();
                    writeln!(text, "      expands to {}", steps.join(", "))?;
                }
                Action::Operand | Action::Address(_) => {}
            }
        }
        for Dropped { name, operands, reason, .. } in &family.dropped {
            let operands: Vec<_> =
                operands.iter().map(|&operand| description.operands[operand].name.as_str()).collect();
            writeln!(text, "  dropped {name}({}): {reason}", operands.join(", "))?;
        }
        Ok(())
    }
}

fn needs_text(description: &Description, needs: Needs) -> String {
    let forbidden = description.feature_names(needs.forbidden).map(|name| format!("!{name}"));
    let names: Vec<_> = description.feature_names(needs.required).map(str::to_owned).chain(forbidden).collect();
    if names.is_empty() { String::new() } else { format!("  [{}]", names.join(" ")) }
}
