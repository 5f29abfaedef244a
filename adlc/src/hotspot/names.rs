//! Every name is declared once, and every use names something that is declared.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ideal::{BUILT_IN_OPERANDS, Node, is_constant, is_register, opaque_text};
use super::mentions::Mentions;
use super::table::Table;
use crate::diagnostic::Diagnostic;
use crate::resolve::scope::{Scope, counted};
use crate::source::{Sources, Span};
use crate::syntax::ast::{
    AttributeDef, Clause, ClauseKind, Declaration, Effect, ExpandStep, Expr, ExprKind, Name, Param, Pattern,
};

const INSTRUCT_CLAUSES: &str =
    "predicate match ins_encode postalloc_expand opcode size effect flag expand rewrite format ins_pipe ins_cost";
const OPERAND_CLAUSES: &str = "predicate match constraint construct format interface encode op_cost";
const PEEPHOLE_CLAUSES: [&str; 5] = ["peeppredicate", "peepmatch", "peepprocedure", "peepconstraint", "peepreplace"];
const EFFECTS: [&str; 8] = ["USE", "DEF", "USE_DEF", "KILL", "USE_KILL", "TEMP", "TEMP_DEF", "CALL"];
const BUILT_IN_REGISTER_CLASSES: [&str; 2] = ["stack_slots", "dynamic"];
/// The matcher's shared C++ spills through these.
const SPILL_OPERANDS: [&str; 5] = ["stackSlotI", "stackSlotL", "stackSlotP", "stackSlotF", "stackSlotD"];

pub(super) struct Names<'a> {
    sources: &'a Sources,
    scope: &'a Scope<'a>,
    operands: Table<'a>,
    instructs: Table<'a>,
    encodings: Table<'a>,
    pipe_classes: Table<'a>,
    register_classes: Table<'a>,
}

fn with_count(declaration: &Declaration) -> (&Name, usize) {
    (&declaration.name, declaration.params.len())
}

/// The class in `ALLOC_IN_RC(class)`.
fn register_class(constraint: &[Expr]) -> Option<&Name> {
    match constraint {
        [Expr { kind: ExprKind::Call(_, args), .. }] if args.len() == 1 => args[0].as_name(),
        _ => None,
    }
}

fn keywords<'a>(built_in: &'a str, declared: &'a [AttributeDef]) -> Vec<&'a str> {
    let declared = declared.iter().map(|attribute| attribute.name.text.as_str());
    built_in.split(' ').chain(declared.filter(|name| !built_in.ends_with(name))).collect()
}

impl<'a> Names<'a> {
    pub fn check(sources: &'a Sources, scope: &'a Scope<'a>) -> Self {
        let ast = scope.ast;
        let opclasses = ast.opclasses.iter().map(|class| (&class.name, 0));
        let pipe_classes = ast.pipelines.iter().flat_map(|pipeline| {
            pipeline.classes.iter().map(with_count).chain(pipeline.defines.iter().map(|(alias, _)| (alias, 0)))
        });
        let names = Self {
            sources,
            scope,
            operands: Table::new("operand", ast.operands.iter().map(with_count).chain(opclasses)),
            instructs: Table::new("instruct", ast.instructs.iter().map(with_count)),
            encodings: Table::new("enc_class", ast.enc_classes.iter().map(|class| (&class.name, class.params.len()))),
            pipe_classes: Table::new("pipe class", pipe_classes),
            register_classes: Table::new("register class", ast.reg_classes.iter().map(|class| (&class.name, 0))),
        };
        names.duplicates();
        names.registers();
        for (what, declarations, known) in [
            ("an instruct", &ast.instructs, keywords(INSTRUCT_CLAUSES, &ast.ins_attribs)),
            ("an operand", &ast.operands, keywords(OPERAND_CLAUSES, &ast.op_attribs)),
            ("a peephole", &ast.peepholes, PEEPHOLE_CLAUSES.to_vec()),
        ] {
            for declaration in declarations {
                let _ = scope.known_clauses(what, &declaration.clauses, &known);
                names.declaration(declaration);
            }
        }
        ast.opclasses.iter().flat_map(|class| &class.members).for_each(|member| names.operand(&member.name));
        names.constraints();
        names.pipelines();
        names
    }

    /// Instructs, operands, operand classes and attributes share one namespace.
    fn duplicates(&self) {
        let ast = self.scope.ast;
        let mut global: Vec<&Name> = ast.instructs.iter().chain(&ast.operands).map(|it| &it.name).collect();
        global.extend(ast.opclasses.iter().map(|class| &class.name));
        global.extend(ast.ins_attribs.iter().chain(&ast.op_attribs).map(|attribute| &attribute.name));
        global.sort_by_key(|name| name.span);
        self.scope.distinct("name", &global, |name| name);
        self.encodings.warn_of_duplicates(self.scope, ast.enc_classes.iter().map(|class| &class.name));
        self.register_classes.warn_of_duplicates(self.scope, ast.reg_classes.iter().map(|class| &class.name));
    }

    fn registers(&self) {
        let ast = self.scope.ast;
        let registers = Table::new("register", ast.reg_defs.iter().map(|def| (&def.name, 0)));
        registers.warn_of_duplicates(self.scope, ast.reg_defs.iter().map(|def| &def.name));
        for class in ast.reg_classes.iter().chain(&ast.alloc_classes) {
            let table = if class.code.is_some() { &self.register_classes } else { &registers };
            for member in &class.members {
                table.require(self.scope, member);
            }
        }
    }

    /// HotSpot looks for an operand's register class only if a rule takes the operand.
    fn constraints(&self) {
        let ast = self.scope.ast;
        let used = ast.operands.iter().filter(|it| !ast.reg_classes.is_empty() && self.scope.is_used(it.name.span));
        for class in used.filter_map(|operand| register_class(operand.attribute("constraint")?)) {
            if !BUILT_IN_REGISTER_CLASSES.contains(&class.text.as_str()) {
                self.register_classes.require(self.scope, class);
            }
        }
    }

    fn pipelines(&self) {
        let ast = self.scope.ast;
        for pipeline in &ast.pipelines {
            pipeline.classes.iter().flat_map(|class| &class.params).for_each(|param| self.operand(&param.ty.name));
            for (_, class) in &pipeline.defines {
                self.pipe_classes.find(self.scope, &class.text);
            }
        }
        let clauses = ["ins_pipe", "expand", "postalloc_expand"];
        let is_scheduled =
            |instruct: &&Declaration| instruct.clauses.iter().any(|it| clauses.contains(&&*it.keyword.text));
        for Declaration { name, .. } in ast.instructs.iter().filter(|it| !ast.pipelines.is_empty() && !is_scheduled(it))
        {
            self.scope.report(Diagnostic::warning(
                "missing-pipe-class",
                name.span,
                format!("`{name}` has no `ins_pipe`"),
            ));
        }
    }

    fn operand(&self, name: &Name) {
        let text = name.text.as_str();
        let is_built_in =
            || BUILT_IN_OPERANDS.contains(&text) || is_register(text) || is_constant(text) || text == "Bool";
        if self.operands.find(self.scope, text).is_none() && !is_built_in() {
            self.operands.require(self.scope, name);
        }
    }

    fn declaration(&self, declaration: &Declaration) {
        let mut locals = Locals::default();
        declaration.params.iter().for_each(|param| self.declare_local(&mut locals, param));
        for clause in &declaration.clauses {
            match &clause.kind {
                ClauseKind::Match(pattern) => self.pattern(&locals, pattern),
                ClauseKind::Effect(effects) => effects.iter().for_each(|effect| self.effect(&locals, effect)),
                ClauseKind::Encode(steps) => steps.iter().flatten().for_each(|step| self.encoding(step)),
                ClauseKind::Expand(steps) => self.expand(&mut locals, steps),
                ClauseKind::Attribute(args) => self.attribute(clause, args),
                _ => {}
            }
        }
    }

    fn declare_local<'d>(&self, locals: &mut Locals<'d>, Param { ty, name }: &'d Param) {
        self.operand(&ty.name);
        if let Some(first) = locals.insert(&name.text, name.span) {
            self.scope.duplicate("parameter", &name.text, name.span, first);
        }
    }

    fn local(&self, locals: &Locals, name: &Name) {
        if !locals.contains_key(name.text.as_str()) {
            self.scope.unknown("parameter", &name.text, name.span, locals.keys());
        }
    }

    fn pattern(&self, locals: &Locals, pattern: &Pattern) {
        let Some(root) = self.node(pattern) else { return };
        // Operators start with a capital, and an operand may match another by its name.
        if root.children.is_empty() && !locals.contains_key(root.name.text.as_str()) {
            let is_operand = self.operands.find(self.scope, &root.name.text).is_some();
            let Name { text, span } = root.name;
            if !is_operand
                && text.starts_with(char::is_lowercase)
                && !BUILT_IN_OPERANDS.contains(&text.as_str())
                && !self.scope.is_damaged(text)
            {
                let message = format!("unknown operand `{text}`, so this clause matches nothing");
                let warning = Diagnostic::warning("unknown-name", *span, message);
                self.scope.report(self.scope.suggest(warning, text, self.operands.entries.keys()));
            }
        }
        root.walk(&mut |node| {
            for leaf in node.children.iter().filter_map(|child| self.node(child)).filter(|it| it.children.is_empty()) {
                if !locals.contains_key(leaf.name.text.as_str()) && !self.is_parenthesised(leaf.name.span) {
                    self.local(locals, leaf.name);
                }
            }
        });
    }

    fn node<'p>(&self, pattern: &'p Pattern) -> Option<Node<'p>> {
        let node = Node::of(pattern);
        if node.is_none() {
            self.scope.report(Diagnostic::error("syntax", pattern.span, "HotSpot's patterns hold only names"));
        }
        node
    }

    /// Parentheses tell an operator without operands, `(ThreadLocal)`, from a parameter.
    fn is_parenthesised(&self, span: Span) -> bool {
        self.sources.text(Span { start: 0, end: span.start, ..span }).trim_end().ends_with('(')
    }

    fn effect(&self, locals: &Locals, Effect { kind, operand }: &Effect) {
        if !EFFECTS.contains(&kind.text.as_str()) {
            self.scope.unknown("effect", &kind.text, kind.span, EFFECTS);
        } else if operand.is_none() != (kind.text == "CALL") {
            let message = format!("`{kind}` takes {} operand", if operand.is_none() { "one" } else { "no" });
            self.scope.report(Diagnostic::error("invalid-clause", kind.span, message));
        } else if let Some(operand) = operand {
            self.local(locals, operand);
        }
    }

    fn encoding(&self, step: &Expr) {
        if let ExprKind::Call(name, args) = &step.kind
            && let Some(count) = self.encodings.require(self.scope, name)
            && count != args.len()
        {
            let message = format!("`{name}` takes {}, not {}", counted(count, "operand"), args.len());
            self.scope.report(Diagnostic::warning("invalid-clause", step.span, message));
        }
    }

    fn expand<'d>(&self, locals: &mut Locals<'d>, steps: &'d [ExpandStep]) {
        for step in steps {
            match step {
                ExpandStep::Local { param, .. } => self.declare_local(locals, param),
                ExpandStep::Instruct { path, args } => {
                    self.instructs.require(self.scope, &path.name);
                    args.iter().filter_map(Expr::as_name).for_each(|arg| self.local(locals, arg));
                }
            }
        }
    }

    fn attribute(&self, clause: &Clause, args: &[Expr]) {
        match (clause.keyword.text.as_str(), args) {
            ("ins_pipe", _) if self.scope.ast.pipelines.is_empty() => {}
            ("ins_pipe", [class]) if let Some(class) = class.as_name() => {
                self.pipe_classes.require(self.scope, class);
            }
            ("constraint", _) if register_class(args).is_some() => {}
            (keyword @ ("ins_pipe" | "constraint"), _) => {
                let argument = if keyword == "ins_pipe" { "pipe_class" } else { "ALLOC_IN_RC(class)" };
                let message = format!("expected `{keyword}({argument});`");
                self.scope.report(Diagnostic::error("invalid-clause", clause.span, message));
            }
            ("peepmatch", [names]) => self.peephole_instructs(names, usize::MAX),
            ("peepreplace", [names]) => self.peephole_instructs(names, 1),
            _ => {}
        }
    }

    /// The first `count` words of a peephole's clause name instructs.
    fn peephole_instructs(&self, clause: &Expr, count: usize) {
        let Some(text) = opaque_text(clause).filter(|text| !text.contains(['/', '#'])) else { return };
        let words = text.split(|character: char| character.is_whitespace() || "()".contains(character));
        for word in words.filter(|word| !word.is_empty()).take(count) {
            let start = clause.span.start as usize + (word.as_ptr().addr() - text.as_ptr().addr());
            let span = Span::new(clause.span.file, start..start + word.len());
            // HotSpot numbers the copies that it makes of a rule for each further `match`.
            let original = word.trim_end_matches(|character: char| character.is_ascii_digit()).strip_suffix('_');
            if original.and_then(|name| self.instructs.find(self.scope, name)).is_none() {
                self.instructs.require(self.scope, &Name { text: word.to_owned(), span });
            }
        }
    }

    pub fn report_unused(&self, mentions: &Mentions) {
        let ast = self.scope.ast;
        let settings = ast.frames.iter().filter_map(|frame| frame.attribute("cisc_spilling_operand_name")).flatten();
        let encoded = ast.enc_classes.iter().flat_map(|class| &class.params).map(|param| &param.ty.name);
        for name in
            settings.filter_map(Expr::as_name).chain(encoded).map(|name| name.text.as_str()).chain(SPILL_OPERANDS)
        {
            self.operands.find(self.scope, name);
        }
        let aliases = ast.pipelines.iter().flat_map(|pipeline| &pipeline.defines);
        aliases.for_each(|(alias, _)| self.scope.mark_used(alias.span));
        let opclasses: FxHashSet<Span> = ast.opclasses.iter().map(|class| class.name.span).collect();
        for table in [&self.operands, &self.encodings, &self.pipe_classes] {
            for (name, &(span, _)) in &table.entries {
                if !self.scope.is_used(span) && !mentions.others.contains(name) {
                    let what = if opclasses.contains(&span) { "opclass" } else { table.what };
                    let message = format!("the {what} `{name}` is never used");
                    self.scope.report(Diagnostic::warning("unused", span, message));
                }
            }
        }
    }
}

/// A declaration's parameters, and the operands that its `expand` adds.
type Locals<'a> = FxHashMap<&'a str, Span>;
