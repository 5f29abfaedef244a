//! Runs the matcher on a tree that is given as text.

use adlc_runtime::{Features, Fold, Matcher, Node, NodeId, OpId, TypeId};

use crate::Compilation;
use crate::diagnostic::{Diagnostics, closest};
use crate::generate::Layout;
use crate::model::{Description, Element, FeatureSet, Interface, Test};
use crate::resolve::{Ir, Leaf, PatternReader, Row, Scope, Typed};
use crate::syntax::ast::{Pattern, PatternKind};
use crate::syntax::{self, Options};

/// The operator of a value that is already in a register. No description has this many.
const IN_REGISTER: OpId = OpId(u16::MAX);

/// A tree whose equal subtrees are one node.
#[derive(Default)]
struct Tree(Vec<Node>);

impl adlc_runtime::Ir for Tree {
    fn node(&self, id: NodeId) -> Node {
        self.0[id.index()]
    }

    fn fold(&self, _: NodeId, operand: NodeId) -> Fold {
        if self.node(operand).op == IN_REGISTER { Fold::Register } else { Fold::Owned }
    }
}

impl Tree {
    fn add(&mut self, description: &Description, preorder: &mut impl Iterator<Item = (Element, TypeId)>) -> NodeId {
        let node = match preorder.next().expect("a typed pattern has all its operands") {
            (Element::Param(name), ty) => Node::new(IN_REGISTER, ty, &[], name as i64),
            (Element::Constant(op, _, value), ty) => Node::new(OpId(op as u16), ty, &[], value),
            (Element::Op(op, _), ty) => {
                let args: Vec<_> =
                    description.operators[op].inputs.iter().map(|_| self.add(description, preorder)).collect();
                Node::new(OpId(op as u16), ty, &args, 0)
            }
        };
        let known = self.0.iter().position(|known| *known == node);
        self.0.extend(known.is_none().then_some(node));
        NodeId(known.unwrap_or(self.0.len() - 1) as u32)
    }
}

impl Compilation {
    /// Says which rules cover a tree such as `(Add<i32> x (Load p))`, what each rival costs, and why the others do
    /// not match. A name that is no operator is a value in a register.
    ///
    /// `cpu` is a declared CPU, perhaps with more features, as in `x86_64_v4+AVX512_VBMI`; without one, the CPU has
    /// every feature. The error says what is wrong with the tree or the CPU.
    pub fn explain(&self, tree: &str, cpu: Option<&str>) -> Result<String, String> {
        let mut description = self.description().ok_or("the description has errors")?.clone();
        let features = cpu.map_or(Ok(FeatureSet::MAX), |cpu| features(&description, cpu))?;
        let typed = self.read_tree(tree)?;
        let mut tree = Tree::default();
        let root =
            tree.add(&description, &mut typed.elements.into_iter().zip(typed.types.iter().map(|ty| TypeId(ty.0))));
        if tree.0[root.index()].op == IN_REGISTER {
            return Err("error: the tree has no operator".to_owned());
        }
        self.decide_predicates(&mut description, &tree);
        let mut layout =
            Layout::new(&description, &self.sources).map_err(|limit| limit.render(&self.sources, false))?;
        let tables = layout.builder.finish();
        let explanation = Matcher::new(&tables, Features(features)).explain(&tree, root);
        let mut text = explanation.to_string();
        let is_open = |rule: &crate::model::Rule| matches!(rule.test, Test::Rust(_));
        for rival in explanation.contests.iter().flat_map(|contest| &contest.rivals) {
            let rule = &description.rules[rival.rule.index()];
            let matches = matches!(rival.verdict, adlc_runtime::Verdict::Chosen(_) | adlc_runtime::Verdict::Matches(_));
            if matches && is_open(rule) {
                text += &format!("\nnote: the Rust predicate of `{}` is taken to hold\n", rule.name);
            }
        }
        Ok(text)
    }

    fn read_tree(&self, tree: &str) -> Result<Typed, String> {
        let ast = syntax::parse(&self.sources, &Options::default(), &mut Diagnostics::new());
        let mut sources = self.sources.clone();
        let file = sources.add("tree", tree);
        let tree = syntax::parse_pattern(&sources, file).map_err(|error| error.render(&sources, false))?;
        let tree = match &tree.kind {
            PatternKind::Node { head, children } if head.name.text == "Set" && children.len() == 2 => &children[1],
            _ => &tree,
        };
        let scope = Scope::new(&ast);
        let (ir, mut leaves) = (Ir::resolve(&scope), Vec::new());
        collect_leaves(tree, &ir, &mut leaves);
        let typed =
            PatternReader { scope: &scope, ir: &ir, row: &Row::default(), leaves: &leaves }.read(tree, None, Ok(None));
        typed.map_err(|_| scope.into_diagnostics().render(&sources, false).trim_end().to_owned())
    }

    /// The tables cannot hold Rust here. So a constant operand's predicate becomes the list of the tree's constants
    /// that pass it, where it is simple enough to evaluate.
    fn decide_predicates(&self, description: &mut Description, tree: &Tree) {
        let constants: Vec<_> = tree.0.iter().filter(|node| node.op != IN_REGISTER).map(|node| node.imm).collect();
        for rule in &mut description.rules {
            let interface = rule.result.map(|operand| description.operands[operand].interface);
            let (Some(Interface::Constant { .. }), Test::Rust(predicate)) = (interface, &rule.test) else { continue };
            let verdicts = constants
                .iter()
                .map(|&value| Some(super::predicate::holds(predicate, &self.sources, value)?.then_some(value)));
            if let Some(passing) = verdicts.collect::<Option<Vec<_>>>() {
                rule.test = Test::OneOf(passing.into_iter().flatten().collect());
            }
        }
    }
}

fn collect_leaves<'t>(tree: &'t Pattern, ir: &Ir<'_>, leaves: &mut Vec<Leaf<'t>>) {
    let PatternKind::Node { head, children } = &tree.kind else { return };
    if children.is_empty() && ir.find_operator(&head.name.text).is_none() {
        leaves.push(Leaf { name: &head.name.text, ty: Ok(None), constant: false });
    }
    children.iter().for_each(|child| collect_leaves(child, ir, leaves));
}

fn features(description: &Description, cpu: &str) -> Result<FeatureSet, String> {
    let (name, extras) = cpu.split_once('+').unwrap_or((cpu, ""));
    let Some(base) = description.cpu(&name.replace('-', "_")) else {
        let names: Vec<_> = description.cpus.iter().map(|cpu| cpu.name.as_str()).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(format!("error: unknown cpu `{name}`; the description declares {known}"));
    };
    extras.split_terminator('+').try_fold(base.features, |set, extra| {
        match description.features.iter().position(|feature| feature.eq_ignore_ascii_case(extra)) {
            Some(bit) => Ok(set | 1 << bit),
            None => {
                let help = closest(extra, &description.features).map(|close| format!("; did you mean `{close}`?"));
                Err(format!("error: no rule uses the feature `{extra}`{}", help.unwrap_or_default()))
            }
        }
    })
}
