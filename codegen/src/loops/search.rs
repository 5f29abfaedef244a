//! Loops that look for an element: the last that meets a condition, or the best by its index.

use adlc_ir::{Function, Label, Op, Stmt, Type, Value, Values};

use super::body::{Access, Action, Variable};
use super::carried::{Carried, Class, Origin};
use super::facts::MOST_CARRIED;
use super::flatten::element;
use super::logic::equivalent;
use super::nodes::{Nodes, Rewriter};
use super::plan::Plan;
use super::recurrence::Update;

impl Plan {
    /// The condition of a loop whose only effect is to remember the last iteration in which it holds.
    pub fn last_match(&self, f: &mut Function) -> Option<Value> {
        let memory = &self.memory;
        let moves = memory.streams.iter().any(|stream| stream.stride.unwrap_or(0) != 0);
        let pure = !self.has_stores()
            && self.bails.is_empty()
            && memory.indexed.is_empty()
            && self.body.inner_loops.is_empty();
        let mut cond = None;
        for carried in &self.carried {
            match (carried.class, carried.origin) {
                (Class::Induction, _) => {}
                (Class::Latest { update, best: None }, Origin::Variable) => {
                    equivalent(f, *cond.get_or_insert(update.when), update.when).then_some(())?;
                }
                _ => return None,
            }
        }
        cond.filter(|_| moves && pure && self.obstacle.is_none())
    }

    /// A loop that goes through the iterations from the last, and jumps to `found` with the variables at the first match.
    /// Once the guards have passed nothing can fault, so the iterations before it make no difference.
    pub fn backward_search(&mut self, f: &mut Function, matches: Value, found: Label) -> Stmt {
        f.set_pos(self.body.pos);
        let (repeat, zero) = (f.new_label(&[Type::I32]), f.int(Type::I32, 0));
        let iteration = f[repeat].params[0];
        let exhausted = f.test(Op::Lt, iteration, zero);
        let mut stmts =
            vec![f.jump_if(exhausted, found, self.body.variables.iter().map(|variable| variable.init).collect())];
        let mut rewriter = Rewriter::new();
        for variable in &self.body.variables {
            if let Some(affine) = self.facts.affine(f, variable.current) {
                rewriter.bind(variable.current, affine.at(f, iteration));
            }
        }
        for load in self.memory.streams.iter().flat_map(|stream| &stream.loads) {
            let access = Access { index: rewriter.rewrite(f, load.access.index), ..load.access };
            let address = element(f, &access);
            f.set_pos(access.pos);
            let loaded = f.pinned(Op::Load, access.ty, &[address], access.alias_class);
            rewriter.bind(access.value, loaded);
            stmts.push(Stmt::Eval(loaded));
        }
        let remembered = |carried: &Carried| {
            if let Class::Latest { update, .. } = carried.class { update.value } else { carried.init }
        };
        let values: Values = self.carried.iter().map(|carried| rewriter.rewrite(f, remembered(carried))).collect();
        let (matches, earlier) = (rewriter.rewrite(f, matches), f.plus_int(iteration, -1));
        stmts.extend([
            f.jump_if(matches, found, values),
            Stmt::Jump { label: repeat, args: Values::from_slice(&[earlier]) },
        ]);
        let trips = f.resized(self.trips, Type::I32, true);
        Stmt::Loop { label: repeat, inits: Values::from_slice(&[f.plus_int(trips, -1)]), body: f.new_region(stmts) }
    }

    /// Where a variable only ever takes the index of an element that the loop loads, as `best` does in
    /// `if (a[i] > a[best]) best = i`, carries the element at that index too, in place of loading it.
    pub fn carry_chosen_elements(&mut self, f: &mut Function) {
        let before = self.carried.len();
        for at in 0..self.body.variables.len() {
            if !self.facts.is_induction(self.carried[at].current) && self.carried.len() < MOST_CARRIED {
                self.carry_chosen_element(f, at);
            }
        }
        if self.carried.len() > before {
            self.find_sources(f, false);
        }
    }

    fn carry_chosen_element(&mut self, f: &mut Function, at: usize) -> Option<()> {
        let chosen = self.body.variables[at];
        let loads = || {
            let steps = self.body.staying().filter(|(_, step)| step.inner.is_none());
            steps.filter_map(
                |(at, step)| if let Action::Load(load) = step.action { Some((at, load, step.when)) } else { None },
            )
        };
        let (step, held, _) = loads().find(|(_, load, _)| load.index == chosen.current)?;
        let unchanged = self.body.stores().all(|store| store.alias_class != held.alias_class);
        (unchanged && self.body.inner_loops.is_empty() && self.facts.is_invariant(f, held.array)).then_some(())?;
        let update = Update::of(f, &mut self.facts, chosen, 1 << at)?;
        let (_, newer, _) = loads()
            .find(|&(_, load, when)| (load.array, load.index) == (held.array, update.value) && f.is_true(when))?;
        let length = *self.lengths.get(&held.array)?;
        let [starts_inside, stays_inside] = [chosen.init, chosen.current].map(|index| f.test(Op::LtU, index, length));
        self.guard(f, starts_inside);
        let address = element(f, &Access { index: chosen.init, ..held });
        let init = self.load_on_entry(f, address, held.ty, held.alias_class);
        let mut element = Variable { current: held.value, init, next: newer.value };
        let mut when = update.when;
        if held.ty.is_int() && held.ty.bits() < 32 {
            // Comparisons see the extended element, so that is what is carried.
            let [signed, unsigned] = [true, false].map(|signed| f.resized(held.value, Type::I32, signed));
            let (label, mut rewriter) = (f.new_label(&[Type::I32]), Rewriter::new());
            let [init, next] = [init, newer.value].map(|value| f.resized(value, Type::I32, signed < unsigned));
            element = Variable { current: f[label].params[0], init, next };
            rewriter.bind(signed.min(unsigned), element.current);
            rewriter.bind(held.value, f.resized(element.current, held.ty, true));
            self.body.rewrite(f, &mut rewriter);
            self.carried.iter_mut().for_each(|carried| carried.next = rewriter.rewrite(f, carried.next));
            when = rewriter.rewrite(f, when);
        }
        element.next = f.choose(when, element.next, element.current);
        self.carried.push(Carried::new(element, Origin::Chosen));
        for (other, hoisted) in self.body.steps.iter().zip(&mut self.hoisted) {
            *hoisted |= matches!(other.action, Action::Check { ok, .. } if ok == stays_inside);
        }
        self.hoisted[step] = true;
        Some(())
    }
}
