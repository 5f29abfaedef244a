//! What a rule matches, in a form that is equal for rules that compete for the same nodes.

use crate::model::{Description, Element, Interface, Needs, Property, Rule, Test, TypeId};

/// One node of a pattern, without the names and classes that do not affect matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Token {
    Op(usize, TypeId),
    Register(Option<TypeId>),
    Operand(usize),
    /// The same node as at this earlier place.
    Same(usize),
}

/// The values that one constant of a pattern may have.
#[derive(Clone, Copy, Debug)]
pub(super) enum Values<'d> {
    Range(i64, i64),
    OneOf(&'d [i64]),
}

impl Values<'_> {
    fn contains(self, value: i64) -> bool {
        match self {
            Self::Range(min, max) => (min..=max).contains(&value),
            Self::OneOf(values) => values.contains(&value),
        }
    }

    pub fn within(self, other: Self) -> bool {
        match (self, other) {
            (Self::Range(min, max), Self::Range(..)) => other.contains(min) && other.contains(max),
            (Self::Range(min, max), Self::OneOf(_)) => (min..=max).all(|value| other.contains(value)),
            (Self::OneOf(values), _) => values.iter().all(|&value| other.contains(value)),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        match (self, other) {
            (Self::Range(min, max), Self::Range(least, greatest)) => min <= greatest && least <= max,
            (Self::OneOf(values), other) | (other, Self::OneOf(values)) => {
                values.iter().any(|&value| other.contains(value))
            }
        }
    }
}

/// A rule's pattern with commutative operands in one order, and with plain constant operands spelt out.
pub(super) struct Shape<'d> {
    /// What it produces, then its pattern in preorder.
    pub tokens: Vec<Token>,
    pub constants: Vec<Values<'d>>,
    /// The parameter at each leaf.
    pub params: Vec<usize>,
    /// Its cost with that of the constant operands.
    pub cost: u32,
}

#[derive(Clone, Copy)]
struct Node<'d> {
    token: Token,
    param: Option<usize>,
    values: Option<Values<'d>>,
    cost: u32,
}

pub(super) struct Shapes<'d> {
    description: &'d Description,
    /// For each operand that is a constant operator with at most a `range` or `values`, its node.
    constants: Vec<Option<Node<'d>>>,
}

impl<'d> Shapes<'d> {
    pub fn new(description: &'d Description) -> Self {
        let mut constants = vec![None; description.operands.len()];
        for rules in description.rules.chunk_by(|a, b| a.result == b.result) {
            if let [rule @ Rule { result: Some(operand), .. }] = rules
                && let Interface::Constant { min, max } = description.operands[*operand].interface
                && let [Element::Op(op, ty)] = rule.pattern[..]
                && rule.needs == Needs::default()
            {
                let values = match &rule.test {
                    Test::None | Test::Range(..) => Values::Range(min, max),
                    Test::OneOf(values) => Values::OneOf(values),
                    Test::Rust(_) => continue,
                };
                constants[*operand] =
                    Some(Node { token: Token::Op(op, ty), param: None, values: Some(values), cost: rule.cost });
            }
        }
        Self { description, constants }
    }

    pub fn of(&self, rule: &Rule) -> Shape<'d> {
        let mut nodes: Vec<_> = rule.pattern.iter().map(|element| self.node(rule, *element)).collect();
        self.sort(&mut nodes);
        let result = rule.result.map_or(Token::Register(None), |operand| self.token(operand));
        let mut shape = Shape { tokens: vec![result], constants: Vec::new(), params: Vec::new(), cost: rule.cost };
        for (position, node) in nodes.iter().enumerate() {
            match nodes[..position].iter().position(|earlier| node.param.is_some() && earlier.param == node.param) {
                Some(first) => shape.tokens.push(Token::Same(first)),
                None => {
                    shape.tokens.push(node.token);
                    shape.constants.extend(node.values);
                    shape.params.extend(node.param);
                    shape.cost += node.cost;
                }
            }
        }
        shape
    }

    fn token(&self, operand: usize) -> Token {
        match self.description.operands[operand].interface {
            Interface::Register(_) => Token::Register(self.description.operands[operand].ty),
            _ => Token::Operand(operand),
        }
    }

    fn node(&self, rule: &Rule, element: Element) -> Node<'d> {
        let plain = |token, values| Node { token, param: None, values, cost: 0 };
        match element {
            Element::Op(op, ty) => plain(Token::Op(op, ty), None),
            Element::Constant(op, ty, value) => plain(Token::Op(op, ty), Some(Values::Range(value, value))),
            Element::Param(param) => {
                let operand = rule.params[param].operand;
                Node { param: Some(param), ..self.constants[operand].unwrap_or(plain(self.token(operand), None)) }
            }
        }
        .with_all_values(self.description)
    }

    /// Orders the operands of the tree at the start of `nodes`, and gives its length.
    fn sort(&self, nodes: &mut [Node<'d>]) -> usize {
        let Token::Op(op, _) = nodes[0].token else { return 1 };
        let (operator, mut end, mut second) = (&self.description.operators[op], 1, 1);
        for position in 0..operator.inputs.len() {
            end += self.sort(&mut nodes[end..]);
            if position == 0 {
                second = end;
            } else if position == 1 && operator.is(Property::Commutative) {
                let token = |node: &Node<'_>| node.token;
                if nodes[1..second].iter().map(token).gt(nodes[second..end].iter().map(token)) {
                    nodes[1..end].rotate_left(second - 1);
                }
            }
        }
        end
    }
}

impl Node<'_> {
    /// A bare constant operator takes any value, so that equal tokens always have as many sets of values.
    fn with_all_values(self, description: &Description) -> Self {
        match self.token {
            Token::Op(op, ty) if self.values.is_none() && description.operators[op].inputs.is_empty() => {
                let (min, max) = description.types.range(ty);
                Self { values: Some(Values::Range(min, max)), ..self }
            }
            _ => self,
        }
    }
}
