//! Arguments from JSON, and values back to it.

use crate::failure::{Failure, Result};
use crate::source::Source;
use adlc_ir::{Parameter, Prim, Signature};
use adlc_java::type_name;
use serde_json::Value;
use vloop::{Buffer, Inputs};

/// Reads `--args`: JSON itself, or `@` and the name of a file that holds it.
pub fn read(option: &str) -> Result<Value> {
    let text =
        option.strip_prefix('@').map_or(Ok(option.into()), |path| Source::read(path.as_ref()).map(|file| file.text))?;
    serde_json::from_str(&text).map_err(|error| Failure::new(format!("--args is not JSON: {error}")))
}

/// From a list in the parameters' order, or an object with their names.
pub fn inputs(json: &Value, signature: &Signature) -> std::result::Result<Inputs, String> {
    let params = &signature.params;
    let names = || params.iter().map(|param| param.name.as_str()).collect::<Vec<_>>().join(", ");
    let values: Vec<&Value> = match json {
        Value::Array(list) if list.len() == params.len() => list.iter().collect(),
        Value::Array(list) => {
            return Err(format!("it takes {} arguments ({}), not {}", params.len(), names(), list.len()));
        }
        Value::Object(named) => {
            if let Some(extra) = named.keys().find(|&key| params.iter().all(|param| param.name != *key)) {
                return Err(format!("it has no parameter `{extra}`, only ({})", names()));
            }
            let value =
                |param: &Parameter| named.get(&param.name).ok_or_else(|| format!("`{}` is missing", param.name));
            params.iter().map(value).collect::<std::result::Result<_, _>>()?
        }
        _ => return Err("expected a list of arguments, or an object with their names".into()),
    };
    let mut inputs = Inputs::default();
    for (Parameter { name, prim, is_array }, json) in params.iter().zip(values) {
        let wrong = |place: &str, json: &Value| {
            format!("`{place}` must be of type `{}`, and {:.40} is not", type_name(*prim), json.to_string())
        };
        match json {
            _ if !is_array => inputs.push_scalar(value(*prim, json).ok_or_else(|| wrong(name, json))?),
            Value::String(text) if *prim == Prim::U16 => inputs.push_array(*prim, text.encode_utf16().map(i64::from)),
            Value::String(text) if *prim == Prim::I8 => inputs.push_array(*prim, text.bytes().map(i64::from)),
            Value::Array(list) => {
                let element = |(at, json)| value(*prim, json).ok_or_else(|| wrong(&format!("{name}[{at}]"), json));
                inputs.push_array(
                    *prim,
                    list.iter().enumerate().map(element).collect::<std::result::Result<Vec<_>, _>>()?,
                );
            }
            _ => return Err(format!("`{name}` must be a list of `{}`", type_name(*prim))),
        }
    }
    Ok(inputs)
}

fn value(prim: Prim, json: &Value) -> Option<i64> {
    let ty = prim.memory_type();
    match (prim, json) {
        (Prim::Bool, _) => json.as_bool().map(i64::from),
        (Prim::F32 | Prim::F64, Value::String(name)) => {
            name.parse().ok().filter(|number: &f64| !number.is_finite()).map(|number| ty.float_bits(number))
        }
        (Prim::F32 | Prim::F64, _) => {
            json.as_f64().map(|number| ty.float_bits(number)).filter(|&bits| vloop::real(prim, bits).is_finite())
        }
        (Prim::U16, Value::String(text)) => u16::try_from(text.parse::<char>().ok()?).ok().map(i64::from),
        (Prim::U16, _) => json.as_i64().filter(|&number| u16::try_from(number).is_ok()),
        _ => json.as_i64().filter(|&number| ty.wrap(number) == number),
    }
}

/// JSON has no numbers that are not finite, so those are strings, spelled as Java does.
pub fn of_value(prim: Prim, value: i64) -> Value {
    match (prim, vloop::real(prim, value)) {
        (Prim::Bool, _) => (value != 0).into(),
        _ if prim.is_int() => value.into(),
        (_, f64::INFINITY) => "Infinity".into(),
        (_, f64::NEG_INFINITY) => "-Infinity".into(),
        (_, number) if number.is_nan() => "NaN".into(),
        // Through text, so that a float keeps its own shortest digits.
        (_, number) => vloop::show(prim, value).parse().unwrap_or(number).into(),
    }
}

pub fn of_buffer(buffer: &Buffer) -> Value {
    buffer.values().map(|value| of_value(buffer.prim, value)).collect()
}
