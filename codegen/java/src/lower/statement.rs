//! Statements, and conditions that lead straight to jumps.

use super::{Frame, Lowered, Operand, refuse};
use crate::limits::with_stack;
use crate::typed::{ExprId, ExprKind, Loop, StmtId, StmtKind};
use adlc_ir::{Label, Pos};

impl Frame<'_, '_> {
    pub(super) fn statement(&mut self, id: StmtId) -> Lowered<()> {
        match self.shared.b.error() {
            Some(error) => refuse(error.pos, error.kind.to_string()),
            None => with_stack(|| self.statement_here(id)),
        }
    }

    fn statement_here(&mut self, id: StmtId) -> Lowered<()> {
        let (body, pos) = (self.body, self.body[id].pos);
        match &body[id].kind {
            &StmtKind::Expr(expr) => drop(self.operand(expr)?),
            &StmtKind::Declare(local, value) => {
                // The initialiser may assign the variable, and then read it.
                if body.locals[local.0 as usize].is_assigned || value.is_none() {
                    self.declare(local, None);
                }
                if let Some(value) = value {
                    let value = self.operand(value)?;
                    self.declare(local, Some(value));
                }
            }
            StmtKind::Block(list) => body.block(list).iter().try_for_each(|&inner| self.statement(inner))?,
            &StmtKind::If { test, then, otherwise } => {
                let test = self.scalar(test)?;
                self.at(pos).begin_if(test);
                self.statement(then)?;
                if let Some(otherwise) = otherwise {
                    self.at(pos).begin_else();
                    self.statement(otherwise)?;
                }
                self.at(pos).end();
            }
            StmtKind::Loop(repeated) => self.repeat(repeated, pos)?,
            &StmtKind::Labeled(exit, inner) => {
                self.exits[exit.0 as usize] = Some(self.at(pos).begin_block());
                self.statement(inner)?;
                self.at(pos).end();
            }
            &StmtKind::Break(exit) | &StmtKind::Leave(exit) => {
                let label = self.exits[exit.0 as usize].expect("a jump is inside the statement that it leaves");
                self.at(pos).jump(label);
            }
            &StmtKind::Return(value) => {
                let value = value.map(|value| self.operand(value)).transpose()?;
                match (self.returns_to, value) {
                    (Some((slot, end)), _) => {
                        value.inspect(|&value| self.set(slot, value));
                        self.at(pos).jump(end);
                    }
                    (None, Some(Operand::Scalar(value))) => self.at(pos).ret(Some(value)),
                    (None, _) => self.at(pos).ret(None),
                }
            }
        }
        Ok(())
    }

    fn repeat(&mut self, &Loop { exit, test, tests_first, body, update }: &Loop, pos: Pos) -> Lowered<()> {
        // The builder takes no condition to be constant, and would think that `while (true)` can end.
        let test = test.filter(|&test| self.body.constant(test).is_none_or(|value| value.bits == 0));
        let done = self.at(pos).begin_block();
        self.exits[exit.0 as usize] = Some(done);
        self.at(pos).begin_loop();
        test.filter(|_| tests_first).map(|test| self.jump_unless(test, done)).transpose()?;
        self.statement(body)?;
        update.map(|update| self.statement(update)).transpose()?;
        test.filter(|_| !tests_first).map(|test| self.jump_unless(test, done)).transpose()?;
        self.at(pos).end();
        self.at(pos).end();
        Ok(())
    }

    /// Each part of `a && b` gets its own exit, so that a loop's bound stands apart from its other conditions.
    fn jump_unless(&mut self, test: ExprId, label: Label) -> Lowered<()> {
        if let ExprKind::ShortCircuit { stops_on: false, left, right } = self.body[test].kind {
            return with_stack(|| self.jump_unless(left, label).and_then(|()| self.jump_unless(right, label)));
        }
        let holds = self.scalar(test)?;
        self.at(self.body[test].pos).jump_unless(holds, label);
        Ok(())
    }
}
