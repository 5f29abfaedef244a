//! The JSON of `adlc dump`: serde's form of the model, with positions and names as people write them.

use adlc::model::Description;
use adlc::source::{Sources, Span};
use adlc::syntax::ast::Ast;
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The resolved model.
pub fn description(sources: &Sources, description: &Description) -> serde_json::Result<Value> {
    Ok(tidy(serde_json::to_value(description)?, Some(sources)))
}

/// One entry for each declaration that a port's files hold.
pub fn port(sources: &Sources, ast: &Ast) -> Value {
    let pipe_classes: Vec<_> = ast.pipelines.iter().flat_map(|pipeline| &pipeline.classes).collect();
    let pipelines = ast.pipelines.iter().map(|pipeline| {
        json!({
            "attributes": pipeline.attributes,
            "resources": pipeline.resources,
            "stages": pipeline.stages,
            "defines": pipeline.defines,
            "span": pipeline.span,
        })
    });
    let model = json!({
        "instructs": ast.instructs,
        "operands": ast.operands,
        "opclasses": ast.opclasses,
        "pipe_classes": pipe_classes,
        "enc_classes": ast.enc_classes,
        "peepholes": ast.peepholes,
        "reg_defs": ast.reg_defs,
        "reg_classes": ast.reg_classes,
        "alloc_classes": ast.alloc_classes,
        "int_defs": ast.int_defs,
        "ins_attribs": ast.ins_attribs,
        "op_attribs": ast.op_attribs,
        "frames": ast.frames,
        "pipelines": Vec::from_iter(pipelines),
    });
    tidy(model, Some(sources))
}

/// Turns each `span` into `file`, `line` and `column`, or drops it if `sources` is absent, and unwraps what is then
/// only a name. Positions end at clauses: those of the words inside would triple the output.
fn tidy(value: Value, sources: Option<&Sources>) -> Value {
    let mut fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => return items.into_iter().map(|item| tidy(item, sources)).collect(),
        other => return other,
    };
    let span = fields.remove("span").and_then(|span| Span::deserialize(span).ok());
    if span.is_some()
        && let Some(name) = plain_name(&mut fields)
    {
        return tidy(name, None);
    }
    let mut tidied = Map::new();
    for (key, value) in fields {
        match value {
            Value::Object(variant) if key == "kind" && variant.len() == 1 => {
                tidied.extend(variant.into_iter().map(|(variant, content)| (variant, tidy(content, None))));
            }
            _ => drop(tidied.insert(key, tidy(value, sources))),
        }
    }
    if let Some(location) = span.zip(sources).map(|(span, sources)| sources.location(span)) {
        tidied.insert("file".into(), location.file.into());
        tidied.insert("line".into(), location.line.into());
        tidied.insert("column".into(), location.column.into());
    }
    tidied.into()
}

/// The text of a name or a block of code, or the name of a path without arguments.
fn plain_name(fields: &mut Map<String, Value>) -> Option<Value> {
    match fields.len() {
        1 => fields.remove("text"),
        2 if fields.get("args").is_some_and(|args| *args == json!([])) => fields.remove("name"),
        _ => None,
    }
}
