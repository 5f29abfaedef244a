//! Picks the rules to measure, and their registers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use adlc_arch::{Address, Assembler, Bank, Operand, Target, disassemble};
use adlc_ir::{Op, Type};
use adlc_runtime::{FormId, OperandKind, Param, Pattern, PipeId, Role, RuleId, Tables};

/// The loop's counter.
pub const COUNTER: u8 = 15;
/// The address of the memory that loads and stores use, in which every word is that address.
pub const MEMORY: u8 = 14;
/// By bank: registers that hold 1 throughout.
const CONSTANTS: [&[u8]; 3] = [&[13, 12, 11], &[15, 14, 13], &[7, 6]];
/// By bank: registers for results. The first ones, which instructions may use implicitly, come last.
pub const RESULTS: [&[u8]; 3] =
    [&[3, 5, 6, 7, 8, 9, 10, 0, 1, 2], &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0], &[1, 2, 3, 4, 5]];
/// The bytes between the addresses of independent accesses.
pub const STRIDE: usize = 64;

/// One form of one rule, to stand for its instruction.
#[derive(Clone, Debug)]
pub struct Probe {
    tables: &'static Tables<'static>,
    pub rule: RuleId,
    pub form: FormId,
    pub name: &'static str,
    pub mnemonic: String,
    pub pipe: PipeId,
    /// Whether the tuning's wide figures apply to it.
    pub wide: bool,
    /// Whether it reads or writes memory.
    accesses: bool,
}

/// One probe for each instruction of each pipe class, narrow and wide. A class whose rules are all sequences, or all
/// need particular registers, gets its shortest that can feed itself.
pub fn all(target: &Target) -> Vec<Probe> {
    let (tables, mut assembler) = (target.tables(), Assembler::new(target));
    let mut probes: Vec<Probe> =
        (0..tables.rules.len() as u32).filter_map(|id| Probe::new(target, RuleId(id))).collect();
    probes.retain(|probe| probe.is_plain() || probe.chains_in_place());
    probes.sort_by_key(|probe| (probe.pipe, probe.rank(), probe.params().len(), Reverse(probe.bits())));
    let mut chosen = BTreeMap::new();
    for class in probes.chunk_by(|a, b| a.pipe == b.pipe) {
        for probe in class.iter().take_while(|probe| probe.rank() == class[0].rank()) {
            assembler.reset(false);
            assembler.emit(probe.rule, probe.form, &probe.operands(0, false));
            // A rule may refuse the constant that every probe is given.
            let Ok(image) = assembler.finish() else { continue };
            // Memory that no parameter names could be anywhere.
            if disassemble(image.code()).any(|decoded| decoded.accesses_memory()) != probe.accesses {
                continue;
            }
            let mnemonics: Vec<_> = disassemble(image.code()).map(|decoded| decoded.mnemonic().to_owned()).collect();
            let mnemonic = mnemonics.join("+");
            let key = (probe.pipe, probe.wide, mnemonic.clone(), probe.result().map(|ty| Bank::of(ty) as u8));
            chosen.entry(key).or_insert_with(|| Probe { mnemonic, ..probe.clone() });
        }
    }
    chosen.into_values().collect()
}

impl Probe {
    /// `None` for a rule that the CPU lacks, that is not of the IR's operators, or that folds a load into other work.
    pub fn new(target: &Target, rule: RuleId) -> Option<Probe> {
        let tables = target.tables();
        let form = tables.form_on(rule, target.features()).filter(|_| tables.available(rule, target.features()))?;
        let operators = tables.pattern_of(rule).iter().filter_map(|element| match element {
            Pattern::Op(op, _) => Some(Op::ALL.get(op.index())),
            _ => None,
        });
        let operators: Vec<&Op> = operators.collect::<Option<_>>()?;
        let (name, pipe) = (tables.rule_name(rule), tables.rule(rule).pipe);
        let mut probe = Probe { tables, rule, form, name, mnemonic: String::new(), pipe, wide: false, accesses: false };
        let has = |wanted: OperandKind| probe.params().iter().any(|&param| probe.kind(param) == wanted);
        // An address alone is only computed. Under an operator it is read or written.
        let accesses = has(OperandKind::Memory) || has(OperandKind::Address) && !operators.is_empty();
        let folds = accesses && operators.len() + usize::from(has(OperandKind::Memory)) > 1;
        let unfit = [OperandKind::Broadcast, OperandKind::Pool, OperandKind::Label].into_iter().any(has)
            || probe.params().iter().any(|&param| probe.register_type(param).is_some_and(|ty| !target.holds(ty)));
        (probe.accesses, probe.wide) = (accesses, probe.bits() >= target.pipeline().wide_bits);
        (!folds && !unfit && tables.form(form).instructions > 0 && !tables.pattern_of(rule).is_empty()).then_some(probe)
    }

    pub fn params(&self) -> &'static [Param] {
        self.tables.params_of(self.rule)
    }

    fn kind(&self, param: Param) -> OperandKind {
        self.tables.operand(param.0).kind
    }

    /// A register parameter's type.
    pub fn register_type(&self, param: Param) -> Option<Type> {
        let ty = Type::ALL.get(self.tables.operand(param.0).ty.index()).copied();
        ty.filter(|_| matches!(self.kind(param), OperandKind::Register(_)) && param.1 != Role::Kill)
    }

    /// The only register that a parameter can be in.
    fn fixed(&self, param: Param) -> Option<u8> {
        let OperandKind::Register(class) = self.kind(param) else { return None };
        let [only] = self.tables.registers_of(class) else { return None };
        self.register_type(param).map(|_| self.tables.registers[only.index()].encoding as u8)
    }

    fn bits(&self) -> u32 {
        self.params()
            .iter()
            .map(|param| self.tables.types[self.tables.operand(param.0).ty.index()].bits)
            .max()
            .unwrap_or(0)
    }

    fn result_at(&self) -> Option<usize> {
        self.params().iter().position(|&param| param.1 == Role::Result && self.register_type(param).is_some())
    }

    /// The type of its result, if that is in a register.
    pub fn result(&self) -> Option<Type> {
        self.register_type(self.params()[self.result_at()?])
    }

    /// Whether it is one instruction that takes any registers, so that copies of it can be independent.
    pub fn is_plain(&self) -> bool {
        let form = self.tables.form(self.form);
        let free = |&param: &Param| self.fixed(param).is_none() && param.1 != Role::Temp;
        form.instructions == 1 && form.clobbers.1 == 0 && self.params().iter().all(free)
    }

    fn rank(&self) -> (bool, u8) {
        (!self.is_plain(), self.tables.form(self.form).instructions)
    }

    /// Whether its result has to be where one of its inputs was.
    fn chains_in_place(&self) -> bool {
        let Some(at) = self.result_at() else { return false };
        let own = self.fixed(self.params()[at]);
        let shares = |&param: &Param| param.1 == Role::Input && own.is_some() && self.fixed(param) == own;
        !self.accesses && (self.tables.constraints_of(self.form)[at].tie.is_some() || self.params().iter().any(shares))
    }

    /// The input that a dependent chain feeds, with its bank. It is the slowest way in: from a general register to a
    /// vector, or else the input that the result is tied to, the first in the result's bank, or the first of all.
    pub fn fed_input(&self) -> Option<(usize, Bank)> {
        let (result, params) = (self.result()?, self.params());
        // Only a whole address comes back out of memory unchanged.
        let loads = self.tables.pattern_of(self.rule).len() == 1;
        let chases = loads && result.bits() >= 64 && !result.is_mask();
        let bank = |at: usize| match self.kind(params[at]) {
            _ if params[at].1 != Role::Input => None,
            OperandKind::Address | OperandKind::Memory => (!self.accesses || chases).then_some((at, Bank::General)),
            _ if self.accesses => None,
            _ => self.register_type(params[at]).map(|ty| (at, Bank::of(ty))),
        };
        let tied = self.tables.constraints_of(self.form)[self.result_at()?].tie.and_then(|at| bank(at.into()));
        let inputs = (0..params.len()).filter_map(bank);
        let first_in = |wanted: Bank| inputs.clone().find(|input| input.1 == wanted);
        let crossing = first_in(Bank::General).filter(|_| Bank::of(result) == Bank::Vector);
        crossing.or(tied).or(first_in(Bank::of(result))).or_else(|| inputs.clone().next())
    }

    /// The operands of the copy of this number. With `feed`, its [`Probe::fed_input`] is a result register too.
    pub fn operands(&self, copy: usize, feed: bool) -> Vec<Operand> {
        let (params, constraints) = (self.params(), self.tables.constraints_of(self.form));
        let fed = self.fed_input().filter(|_| feed).map(|(at, _)| at);
        let result = |bank: Bank, copy: usize| RESULTS[bank as usize][copy % RESULTS[bank as usize].len()];
        let mut constants = [0; 3];
        let mut operand =
            |(at, &param): (usize, &Param)| match (self.register_type(param).map(Bank::of), self.kind(param)) {
                (Some(bank), _) => Operand::Register(self.fixed(param).unwrap_or_else(|| match param.1 {
                    Role::Temp => result(bank, copy + 1 + at),
                    Role::Input if fed != Some(at) && constraints.iter().all(|other| other.tie != Some(at as u8)) => {
                        constants[bank as usize] += 1;
                        CONSTANTS[bank as usize][(constants[bank as usize] - 1) % CONSTANTS[bank as usize].len()]
                    }
                    _ => result(bank, copy),
                })),
                (_, OperandKind::Address | OperandKind::Memory) => {
                    let base = if fed == Some(at) { result(Bank::General, copy) } else { MEMORY };
                    let plain = Address::at(base, (copy % RESULTS[0].len() * STRIDE) as i32);
                    Operand::Address(if self.accesses {
                        plain
                    } else {
                        Address { index: Some(CONSTANTS[0][0]), scale: 2, ..plain }
                    })
                }
                (_, OperandKind::Constant) => Operand::Immediate(3),
                _ => Operand::None,
            };
        let mut operands: Vec<Operand> = params.iter().enumerate().map(&mut operand).collect();
        for (at, constraint) in constraints.iter().enumerate() {
            match constraint.tie.map(usize::from) {
                Some(input) if self.fixed(params[at]).is_some() => operands[input] = operands[at],
                Some(input) => operands[at] = operands[input],
                None => {}
            }
        }
        operands
    }
}

/// Whether a register is one of those that hold 1.
pub fn is_constant(bank: Bank, number: u8) -> bool {
    CONSTANTS[bank as usize].contains(&number)
}
