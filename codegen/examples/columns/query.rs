//! Expressions over named columns, as a user types them.

use adlc_codegen::dynamic::BinaryOp;

/// Longer expressions are refused, which also bounds their nesting.
const MAX_LENGTH: usize = 500;

/// By falling precedence. Longer spellings come before their prefixes.
const OPERATORS: [&[(&str, BinaryOp)]; 5] = {
    use BinaryOp::*;
    [
        &[("*", Mul), ("/", Div), ("%", Rem)],
        &[("+", Add), ("-", Sub)],
        &[("<=", Le), (">=", Ge), ("<", Lt), (">", Gt), ("==", Eq), ("!=", Ne)],
        &[("&&", And)],
        &[("||", Or)],
    ]
};

pub enum Expr {
    Number(i32),
    Column(usize),
    Binary { op: BinaryOp, operands: Box<[Expr; 2]>, position: u32 },
}

pub fn parse(text: &str, columns: &[&str]) -> Result<Expr, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("an expression has at most {MAX_LENGTH} bytes"));
    }
    let mut parser = Parser { text, rest: text.trim_start(), columns };
    let expr = parser.expr(OPERATORS.len())?;
    if parser.rest.is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    columns: &'a [&'a str],
}

impl Parser<'_> {
    fn position(&self) -> u32 {
        self.text[..self.text.len() - self.rest.len()].chars().count() as u32 + 1
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} at character {} of {:?}", self.position(), self.text)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// An expression that uses the first `levels` levels of operators.
    fn expr(&mut self, levels: usize) -> Result<Expr, String> {
        let Some(tighter) = levels.checked_sub(1) else { return self.operand() };
        let mut left = self.expr(tighter)?;
        loop {
            let position = self.position();
            let Some(&(_, op)) = OPERATORS[tighter].iter().find(|(token, _)| self.eat(token)) else { return Ok(left) };
            left = Expr::Binary { op, operands: [left, self.expr(tighter)?].into(), position };
        }
    }

    fn operand(&mut self) -> Result<Expr, String> {
        if self.eat("(") {
            let inner = self.expr(OPERATORS.len())?;
            return if self.eat(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        let sign = usize::from(self.rest.starts_with('-'));
        let length = self.rest[sign..].find(|c: char| !c.is_alphanumeric()).map_or(self.rest.len(), |end| sign + end);
        let word = &self.rest[..length];
        let column = self.columns.iter().position(|&name| name == word).map(Expr::Column);
        let operand = column.or_else(|| word.parse().ok().map(Expr::Number));
        let operand = operand.ok_or_else(|| self.expected(&format!("an i32 or one of {}", self.columns.join(", "))))?;
        self.eat(word);
        Ok(operand)
    }
}
