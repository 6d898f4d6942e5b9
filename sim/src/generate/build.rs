//! Generates the variables and the statements.

use rgcn_isa::Target;

use super::recipes::{self, Recipe};
use super::types::{Type, float, int};
use super::{Block, Exit, Operand, Program, Spread, Stage, Statement, Variable};
use crate::model::random::Random;

const COMMON_TYPES: [Type; 4] = [int(1), int(32), int(32), float(32)];
const OTHER_TYPES: [Type; 18] = [
    int(8),
    int(16),
    int(64),
    int(64),
    int(64),
    float(16),
    float(16),
    float(64),
    int(24),
    int(48),
    int(128),
    float(16).times(2),
    float(16).times(3),
    int(16).times(2),
    int(8).times(4),
    int(32).times(2),
    int(64).times(2),
    float(32).times(4),
];

pub(super) struct Builder<'a> {
    pub program: Program,
    pub random: Random,
    target: &'a Target,
    pub current: usize,
    /// Loop counters come after these, and no recipe sets one.
    pub data_variables: usize,
    /// Blocks that are yet to be filled, and that any branch may go to.
    pub ahead: Vec<usize>,
    /// The header, the counter and the limit of each enclosing loop.
    pub loops: Vec<(usize, usize, Operand)>,
    pub is_irreducible: bool,
    /// Whether a loop may have several back edges. Folding a branch can then move a block out of
    /// the loop. There, as in an irreducible region, no lane may look at another.
    pub has_continues: bool,
    /// The pointers to each lane's own memory.
    memories: Vec<&'static str>,
    /// How many statements a run of them has at most.
    density: usize,
    /// The variable that was set last. Reading it often makes chains for the compiler to combine.
    latest: usize,
    /// Whether some lanes may have gone to the end early, and would miss a barrier.
    pub has_parted: bool,
}

/// Picks one choice of each `{a|b}`.
fn choose(text: &str, random: &mut Random) -> String {
    let mut parts = text.split(['{', '}']);
    let mut chosen = String::new();
    while let Some(plain) = parts.next() {
        chosen.push_str(plain);
        chosen.extend(
            parts.next().map(|choices| random.pick(&choices.split('|').collect::<Vec<_>>())),
        );
    }
    chosen.replace("[[", "{").replace("]]", "}")
}

/// Writes out each `#N` as a constant of a type.
fn expand_numbers(text: &str, ty: Type) -> String {
    let text = text.replace("#W", &format!("#{}", ty.bits));
    let mut parts = text.split('#');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (number, rest) = part
            .split_at(part.find(|c: char| c != '-' && !c.is_ascii_digit()).unwrap_or(part.len()));
        expanded += &(ty.splat(number.parse().expect("a number follows the sign")) + rest);
    }
    expanded
}

impl Program {
    pub fn generate(seed: u64, target: &Target) -> Program {
        let mut random = Random::new(seed);
        let stage = random.pick(&[Stage::Kernel, Stage::Kernel, Stage::Pixel]);
        let program =
            Program { stage, attributes: Vec::new(), variables: Vec::new(), blocks: Vec::new() };
        let (is_irreducible, density) = (random.chance(20), random.pick(&[1, 2, 4, 8]));
        let has_continues = is_irreducible || random.chance(30);
        let (ahead, loops, memories) = Default::default();
        let mut builder = Builder {
            program,
            random,
            target,
            current: 0,
            data_variables: 0,
            ahead,
            loops,
            is_irreducible,
            has_continues,
            memories,
            density,
            latest: 0,
            has_parted: false,
        };
        builder.build();
        builder.program
    }
}

impl Builder<'_> {
    fn build(&mut self) {
        self.current = self.new_block();
        self.choose_attributes();
        self.declare_variables();
        self.choose_memories();

        let end = self.new_block();
        self.ahead.push(end);
        let size = self.random.pick(&[0, 2, 4, 6, 10, 16]);
        self.region(size);
        self.close(Exit::Jump(end), end);
        (0..self.data_variables).for_each(|variable| self.store_result(variable));
        if self.program.stage == Stage::Pixel {
            let export = "call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float $0, float $1, float $2, float $3, i1 true, i1 true)";
            self.emit(None, int(32), int(32), Spread::Open, ("ffff", export));
        }
    }

    fn choose_attributes(&mut self) {
        let flushes = "\"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"".to_owned();
        let registers =
            [("vgpr", self.random.pick(&[24, 32, 48])), ("sgpr", self.random.pick(&[40, 48, 64]))];
        let optional = registers
            .map(|(file, count)| (20, format!("\"amdgpu-num-{file}\"=\"{count}\"")))
            .into_iter()
            .chain([(40, flushes)]);
        self.program.attributes =
            optional.filter(|option| self.random.chance(option.0)).map(|option| option.1).collect();
    }

    fn declare_variables(&mut self) {
        let mut types = COMMON_TYPES.to_vec();
        types.extend(
            (0..self.random.below(5)).map(|_| self.random.pick(&OTHER_TYPES)).collect::<Vec<_>>(),
        );
        let spreads: &[Spread] = match self.program.stage {
            Stage::Kernel => &[Spread::Wave, Spread::Lane, Spread::Lane],
            Stage::Pixel => &[Spread::Wave, Spread::Quad, Spread::Quad, Spread::Lane, Spread::Open],
        };
        let basic = spreads
            .iter()
            .flat_map(|&spread| [int(1), int(32), float(32)].map(|ty| Variable { ty, spread }));
        self.program.variables = basic.collect();
        let count =
            if self.random.chance(3) { 200 } else { self.random.pick(&[2, 4, 8, 8, 16, 40]) };
        for _ in 0..count {
            self.program
                .variables
                .push(Variable { ty: self.random.pick(&types), spread: self.random.pick(spreads) });
        }
        self.data_variables = self.program.variables.len();

        for (index, Variable { ty, spread }) in
            self.program.variables.clone().into_iter().enumerate()
        {
            let base = ["%in", "%in.quad", "%in.lane", "%in.lane"][spread as usize];
            let address = format!(
                "$r.p = getelementptr i8, ptr addrspace(1) {base}, i32 {}",
                index as u32 * if spread == Spread::Wave { 16 } else { 4096 }
            );
            let text = match ty.bits {
                _ if self.random.chance(8) => {
                    format!("$r = freeze {ty} {}", ty.constant(&mut self.random))
                }
                1 => format!(
                    "{address}; $r.w = load i32, ptr addrspace(1) $r.p; $r = trunc i32 $r.w to i1"
                ),
                _ => format!("{address}; $r = load {ty}, ptr addrspace(1) $r.p, align 16"),
            };
            self.push(Some(index), text, Vec::new());
        }
    }

    fn choose_memories(&mut self) {
        let is_kernel = self.program.stage == Stage::Kernel;
        let memories = [
            (true, "ptr addrspace(1) %own"),
            (true, "ptr addrspace(5) %private"),
            (is_kernel, "ptr addrspace(3) %shared"),
        ];
        for (is_possible, pointer) in memories {
            if is_possible && self.random.chance(30) {
                self.memories.push(pointer);
                let fill = format!(
                    "$r.v = load <16 x i32>, ptr addrspace(1) %in.lane, align 16; store <16 x i32> $r.v, {pointer}, align 16"
                );
                self.push(None, fill, Vec::new());
            }
        }
        if is_kernel && self.memories.len() == 3 && self.target.has_flat() {
            self.memories.push("ptr %flat");
        }
    }

    fn store_result(&mut self, variable: usize) {
        let address =
            format!("$r.p = getelementptr i8, ptr addrspace(1) %own, i32 {}", 64 + 16 * variable);
        let text = match self.program.variables[variable].ty {
            Type { bits: 1, .. } => format!(
                "{address}; $r.z = zext i1 $0 to i32; store i32 $r.z, ptr addrspace(1) $r.p"
            ),
            ty => format!("{address}; store {ty} $0, ptr addrspace(1) $r.p, align 16"),
        };
        self.push(None, text, vec![Operand::Variable(variable)]);
    }

    pub(super) fn new_block(&mut self) -> usize {
        self.program.blocks.push(Block { statements: Vec::new(), exit: Exit::Return });
        self.program.blocks.len() - 1
    }

    /// Ends the current block and goes on in another.
    pub(super) fn close(&mut self, exit: Exit, next: usize) {
        self.program.blocks[self.current].exit = exit;
        self.current = next;
    }

    pub(super) fn push(&mut self, target: Option<usize>, text: String, operands: Vec<Operand>) {
        self.latest = target.unwrap_or(self.latest);
        self.program.blocks[self.current].statements.push(Statement { target, text, operands });
    }

    pub(super) fn variable(&mut self, accepts: impl Fn(&Variable) -> bool) -> Option<usize> {
        let candidates: Vec<usize> = (0..self.program.variables.len())
            .filter(|&index| accepts(&self.program.variables[index]))
            .collect();
        (!candidates.is_empty()).then(|| self.random.pick(&candidates))
    }

    fn operand(&mut self, ty: Type, spread: Spread) -> Operand {
        let latest = self.program.variables[self.latest];
        if latest.ty == ty && latest.spread <= spread && self.random.chance(45) {
            return Operand::Variable(self.latest);
        }
        match self.variable(|variable| variable.ty == ty && variable.spread <= spread) {
            Some(variable) if self.random.chance(if ty.bits == 1 { 97 } else { 80 }) => {
                Operand::Variable(variable)
            }
            _ => Operand::Constant(ty.constant(&mut self.random)),
        }
    }

    fn emit(
        &mut self,
        target: Option<usize>,
        ty: Type,
        other: Type,
        spread: Spread,
        (kinds, text): (&str, &str),
    ) {
        let operand_type = |kind| match kind {
            't' => ty,
            'u' => other,
            'c' => int(1),
            'i' => int(32),
            _ => float(32),
        };
        let operands = kinds.chars().map(|kind| self.operand(operand_type(kind), spread)).collect();
        let pointer = if self.memories.is_empty() { "" } else { self.random.pick(&self.memories) };
        let names = [
            ("$T", ty.to_string()),
            ("$S", ty.suffix()),
            ("$C", int(1).times(ty.length).to_string()),
            ("$U", other.to_string()),
            ("$B", int(self.target.wave_size()).to_string()),
            ("$N", (8 + self.current).to_string()),
            ("$P", pointer.to_owned()),
            ("$Q", pointer.rsplit_once(' ').unwrap_or_default().0.to_owned()),
        ];
        let text = expand_numbers(&choose(text, &mut self.random), ty);
        self.push(
            target,
            names.iter().fold(text, |text, (name, value)| text.replace(name, value)),
            operands,
        );
    }

    /// A statement that turns a value of type `from` into one of type `to`, if there is one.
    fn conversion(&mut self, from: Type, to: Type) -> Option<String> {
        let without_nan = format!(
            "$r.n = fcmp uno $U $0, $0; $r.s = select {} $r.n, $U zeroinitializer, $U $0",
            int(1).times(from.length)
        );
        let index = |length: u32| format!("$r.i = urem i32 $1, {length}");
        Some(match (from.is_float, to.is_float) {
            _ if from == to => return None,
            _ if from.element() == to => {
                format!("{}; $r = extractelement $U $0, i32 {{0|1|$r.i}}", index(from.length))
            }
            _ if to.element() == from => {
                format!("{}; $r = insertelement $T $2, $U $0, i32 {{0|1|$r.i}}", index(to.length))
            }
            (is_float, _)
                if from.total_bits() == to.total_bits()
                    && (from.length != to.length || self.random.chance(40)) =>
            {
                if is_float {
                    format!("{without_nan}; $r = bitcast $U $r.s to $T")
                } else {
                    "$r = bitcast $U $0 to $T".into()
                }
            }
            _ if from.length != to.length => return None,
            (false, false) if from.bits > to.bits => "$r = trunc $U $0 to $T".into(),
            (false, false) => "$r = {zext|sext} $U $0 to $T".into(),
            (false, true) if from.bits <= 64 => "$r = {uitofp|sitofp} $U $0 to $T".into(),
            (true, false) if (8..=64).contains(&to.bits) && self.random.chance(50) => {
                format!("$r = call $T @llvm.{{fptosi|fptoui}}.sat.$S.{}($U $0)", from.suffix())
            }
            (true, false) if (8..=64).contains(&to.bits) => {
                let (flags, limit) = (
                    int(1).times(from.length),
                    from.splat(1 << (to.bits - 1).min(if from.bits == 16 { 15 } else { 63 })),
                );
                format!(
                    "$r.a = call $U @llvm.fabs.{}($U $0); $r.c = fcmp olt $U $r.a, {limit}; $r.s = select {flags} $r.c, $U $0, $U zeroinitializer; \
                     $r.u = select {flags} $r.c, $U $r.a, $U zeroinitializer; $r = {{fptosi $U $r.s|fptoui $U $r.u}} to $T",
                    from.suffix()
                )
            }
            (true, true) => format!(
                "$r = {} $U $0 to $T",
                if from.bits > to.bits { "fptrunc" } else { "fpext" }
            ),
            _ => return None,
        })
    }

    fn cross_lane_recipe(&mut self, Variable { ty, spread }: Variable) -> Option<Recipe> {
        let is_whole_group = self.ahead.len() == 1 && !self.has_parted;
        let may_exchange =
            is_whole_group && self.memories.iter().any(|pointer| pointer.ends_with("%shared"));
        match (self.program.stage, spread) {
            _ if self.has_continues => None,
            (Stage::Pixel, Spread::Open) if ty == float(32) => {
                Some(self.random.pick(recipes::DERIVATIVE))
            }
            _ if ty != int(32) => None,
            (Stage::Kernel, Spread::Wave) | (Stage::Pixel, Spread::Open) => {
                Some(self.random.pick(recipes::WAVE_WIDE))
            }
            (Stage::Kernel, _) if may_exchange && self.random.chance(60) => Some(recipes::EXCHANGE),
            (Stage::Kernel, _) if self.random.chance(15) => Some(recipes::COUNT_SHARED),
            (Stage::Kernel, _) if self.target.has_dpp() && self.random.chance(80) => {
                Some(self.random.pick(recipes::DPP))
            }
            (Stage::Kernel, _) => Some(recipes::SWIZZLE),
            _ => None,
        }
    }

    pub(super) fn assign(&mut self, target: usize) {
        let variable @ Variable { ty, spread } = self.program.variables[target];
        let other = self
            .variable(|other| other.spread <= spread)
            .map_or(ty, |other| self.program.variables[other].ty);
        let may_use_memory =
            spread >= Spread::Lane && !self.memories.is_empty() && ty.bits % 8 == 0;
        let recipe = match self.random.below(20) {
            0..4 if let Some(text) = self.conversion(other, ty) => {
                return self.emit(Some(target), ty, other, spread, ("uit", &text));
            }
            4..7 if let Some(recipe) = self.cross_lane_recipe(variable) => {
                return self.emit(Some(target), ty, other, spread.max(Spread::Lane), recipe);
            }
            7 | 8 => self.random.pick(recipes::ANY),
            9 if ty == int(32)
                && spread == Spread::Wave
                && self.ahead.len() == 1
                && !self.has_continues
                && self.program.stage == Stage::Kernel =>
            {
                recipes::SHARED_ROUND_TRIP
            }
            9 if ty.bits % 8 == 0 => {
                return self.emit(
                    Some(target),
                    ty,
                    other,
                    spread.min(Spread::Lane),
                    recipes::LOAD_INPUT,
                );
            }
            10 if may_use_memory => {
                // Buffers take only some types.
                let is_plain = [8, 16, 32, 64, 128].contains(&ty.total_bits())
                    && ty.bits <= 64
                    && self.program.stage == Stage::Kernel;
                let recipe = self.random.pick(&recipes::LOAD_OWN[..if is_plain { 5 } else { 4 }]);
                return self.emit(Some(target), ty, other, Spread::Lane, recipe);
            }
            11 if may_use_memory
                && self.program.stage == Stage::Kernel
                && !ty.is_float
                && ty.length == 1
                && [8, 16, 32, 64].contains(&ty.bits) =>
            {
                self.random.pick(&[
                    recipes::ATOMIC_OWN,
                    recipes::ATOMIC_OWN,
                    recipes::COMPARE_EXCHANGE,
                ])
            }
            0..14 if ty == int(1) && other.length == 1 && other.bits > 1 => {
                if other.is_float {
                    recipes::COMPARE_FLOATS
                } else {
                    recipes::COMPARE_INTEGERS
                }
            }
            _ if ty == int(1) => self.random.pick(recipes::FLAG),
            12..15 if ty == int(32) => self.random.pick(recipes::DWORD),
            12..14 if ty == float(32) => self.random.pick(recipes::SINGLE),
            _ => self.random.pick(if ty.is_float { recipes::FLOAT } else { recipes::INTEGER }),
        };
        self.emit(Some(target), ty, other, spread, recipe);
    }

    pub(super) fn statements(&mut self) {
        for _ in 0..self.random.below(self.density + 1) + usize::from(self.random.chance(60)) {
            let repeats = self.latest < self.data_variables && self.random.chance(35);
            let target = if repeats { self.latest } else { self.random.below(self.data_variables) };
            let Variable { ty, spread } = self.program.variables[target];
            let is_pixel = self.program.stage == Stage::Pixel;
            match self.random.below(30) {
                0 | 1 if !self.memories.is_empty() && !ty.is_float && ty.bits % 8 == 0 => {
                    let recipe = self.random.pick(recipes::STORE_OWN);
                    self.emit(None, ty, ty, Spread::Lane, recipe);
                }
                2 if is_pixel => {
                    self.emit(None, ty, ty, spread.min(Spread::Lane), recipes::DISCARD)
                }
                3..6 if is_pixel => {
                    let open = self
                        .variable(|variable| {
                            variable.spread == Spread::Open && variable.ty == float(32)
                        })
                        .expect("there is one");
                    let recipe = self.cross_lane_recipe(self.program.variables[open]);
                    recipe.inspect(|&recipe| {
                        self.emit(Some(open), float(32), ty, Spread::Open, recipe)
                    });
                }
                6 => self.store_result(target),
                _ => self.assign(target),
            }
        }
    }
}
