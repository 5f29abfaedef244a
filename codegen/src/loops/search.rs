//! Loops that look for an element: the last that meets a condition, or the best by its index.

use adlc_ir::{Function, Label, Op, Stmt, Type, Value, Values};

use super::body::{Access, Action, Variable};
use super::carried::{Carried, Class, Origin};
use super::facts::MOST_CARRIED;
use super::flatten::element;
use super::logic::equivalent;
use super::nodes::{Nodes, Rewriter};
use super::plan::Plan;
use super::recurrence::{Contest, Update};

/// A loop that only remembers one iteration, which a search can find and stop at.
#[derive(Clone, Copy)]
pub enum Search {
    /// The last in which a condition holds.
    Last(Value),
    /// The first or last with the best key. Narrow keys fill more lanes than their stamps would, so two passes over
    /// them are quicker than one.
    Best(usize, Contest),
}

/// Keys up to this wide take two passes.
const MOST_NARROW_KEY_BITS: u32 = 16;

impl Plan {
    pub fn as_search(&mut self, f: &mut Function) -> Option<Search> {
        self.only_reads_streams().then_some(())?;
        let mut search = None;
        for (at, carried) in self.carried.iter().enumerate() {
            match (carried.class, carried.origin, search) {
                (_, Origin::Element(_), _) => return None,
                (Class::Induction | Class::Latest { best: Some(_), .. }, ..) => {}
                (Class::Latest { update, .. }, _, None) => search = Some(Search::Last(update.when)),
                (Class::Latest { update, .. }, _, Some(Search::Last(cond))) if equivalent(f, cond, update.when) => {}
                (Class::Best(contest), _, None)
                    if f.is_true(contest.only_when)
                        && self.facts.natural_bits(f, contest.key) <= MOST_NARROW_KEY_BITS =>
                {
                    search = Some(Search::Best(at, contest));
                }
                _ => return None,
            }
        }
        search
    }

    /// Loops that jump to `found` with the variables as the remembered iteration leaves them. Once the guards have
    /// passed nothing can fault, so the other iterations make no difference.
    pub fn search(&mut self, f: &mut Function, search: Search, found: Label) -> Vec<Stmt> {
        let (at, contest) = match search {
            Search::Last(cond) => return vec![self.find(f, cond, true, found)],
            Search::Best(at, contest) => (at, contest),
        };
        let init = self.carried[at].init;
        let (peak, all) = (f.label_for(&[init]), self.all_iterations(f));
        let (best, mut pass) = (f[peak].params[0], self.pass(f, all, false, &[init]));
        let (so_far, key) = (f[pass.repeat].params[1], pass.rewriter.rewrite(f, contest.key));
        let better = f.binary(contest.op(f.ty(key)), key, so_far);
        let first = pass.finish(f, (peak, Values::from([so_far])), &[better]);
        let mut stmts = vec![f.block(peak, vec![first])];
        if !contest.ties_win {
            let unbeaten = f.test(Op::Eq, best, init);
            stmts.push(f.jump_if(unbeaten, found, self.inits()));
        }
        let has_it = f.test(Op::Eq, contest.key, best);
        stmts.push(self.find(f, has_it, contest.ties_win, found));
        stmts
    }

    fn find(&mut self, f: &mut Function, cond: Value, backwards: bool, found: Label) -> Stmt {
        let all = self.all_iterations(f);
        let mut pass = self.pass(f, all, backwards, &[]);
        let remembered = |carried: &Carried| match carried.class {
            Class::Latest { update, .. } => update.value,
            Class::Best(contest) => contest.key,
            _ => carried.init,
        };
        let values = self.carried[..self.body.variables.len()]
            .iter()
            .map(|carried| pass.rewriter.rewrite(f, remembered(carried)))
            .collect();
        let holds = pass.rewriter.rewrite(f, cond);
        pass.stmts.push(f.jump_if(holds, found, values));
        pass.finish(f, (found, self.inits()), &[])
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
