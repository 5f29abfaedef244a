//! Makes a failing program smaller. It edits text: the generator writes one statement a line, and every compound
//! expression in parentheses. An edit that is not Java is simply no failure.

use std::ops::Range;

/// The smallest variant of `source` found for which `fails` holds.
pub fn shrink(source: &str, mut fails: impl FnMut(&str) -> bool) -> String {
    let mut best = source.to_string();
    loop {
        let before = best.len();
        for edits in [line_edits, expression_edits, parameter_edits] {
            // After a success the list is made anew, and the search goes on from the same place in it.
            let mut next = 0;
            while let Some((at, smaller)) =
                edits(&best).into_iter().enumerate().skip(next).find(|(_, edited)| fails(edited))
            {
                (next, best) = (at, smaller);
            }
        }
        if best.len() == before {
            return best;
        }
    }
}

/// Whether no edit has made a loop endless, which would be slow to find out from the harness.
pub fn ends_quickly(program: &adlc_java::Program, seed: u64, case_count: usize) -> bool {
    program.methods().filter_map(|method| method.lower().ok()).all(|function| {
        let Ok(reference) = vloop::Reference::new(&function) else { return true };
        let cases = crate::cases::assorted(&function.signature, seed, case_count);
        cases.iter().all(|case| reference.run(&case.inputs(&function.signature), 5_000_000).is_ok())
    })
}

fn replaced(source: &str, range: Range<usize>, with: &str) -> String {
    [&source[..range.start], with, &source[range.end..]].concat()
}

/// Each pair of brackets with what it holds, outer ones first.
fn bracketed(source: &str, open: char, close: char) -> Vec<Range<usize>> {
    let (mut starts, mut pairs) = (Vec::new(), Vec::new());
    for (at, character) in source.char_indices() {
        if character == open {
            starts.push(at);
        } else if character == close {
            pairs.extend(starts.pop().map(|start| start..at + 1));
        }
    }
    pairs.sort_by_key(|pair| pair.start);
    pairs
}

/// Without a block, without the lines around a block, or without a line.
fn line_edits(source: &str) -> Vec<String> {
    let line_start = |at: usize| source[..at].rfind('\n').map_or(0, |end| end + 1);
    let line_end = |at: usize| source[at..].find('\n').map_or(source.len(), |end| at + end + 1);
    let blocks = bracketed(source, '{', '}').into_iter().skip(1).flat_map(|block| {
        let whole = line_start(block.start)..line_end(block.end);
        let inner = source.get(line_end(block.start)..line_start(block.end)).unwrap_or_default();
        [replaced(source, whole.clone(), ""), replaced(source, whole, inner)]
    });
    let lines = source.match_indices(";\n").map(|(at, _)| replaced(source, line_start(at)..at + 2, ""));
    blocks.chain(lines).collect()
}

/// With a part of an expression in its place.
fn expression_edits(source: &str) -> Vec<String> {
    let is_word = |character: char| character.is_alphanumeric() || "._".contains(character);
    let mut terms = [bracketed(source, '(', ')'), bracketed(source, '[', ']')].concat();
    // A call or an element starts at its name.
    terms.iter_mut().for_each(|term| term.start = source[..term.start].trim_end_matches(is_word).len());
    terms.sort_by_key(|term| term.start);
    let edits = terms.iter().flat_map(|term| {
        let parts = terms.iter().filter(|part| term.start < part.start && part.end < term.end);
        let words = source[term.clone()].split(|character| !is_word(character)).filter(|word| !word.is_empty()).take(3);
        let simpler = ["1", "true"].into_iter().chain(words).chain(parts.map(|part| &source[part.clone()]));
        simpler.filter(|text| text.len() < term.len()).map(|text| replaced(source, term.clone(), text))
    });
    edits.collect()
}

/// Without an item of a list.
fn parameter_edits(source: &str) -> Vec<String> {
    let edits = source.match_indices(", ").flat_map(|(at, _)| {
        let (before, after) = (source[..at].rfind('(').map(|open| open + 1), source[at + 1..].find([',', ')']));
        [before.map(|start| start..at + 2), after.map(|length| at..at + 1 + length)]
    });
    edits.flatten().map(|range| replaced(source, range, "")).collect()
}
