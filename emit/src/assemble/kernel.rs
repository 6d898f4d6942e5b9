//! The `.amdhsa_kernel` block, which spells a kernel descriptor.

use rgcn_isa::{Cursor, Os, SyntaxError, Target};

use super::{Assembler, Parsed};
use crate::descriptor::Descriptor;
use crate::elf::{Binding, Place, SectionKind, Visibility};

/// The user SGPRs that a directive can ask for, and their sizes.
const USER_SGPRS: [(&str, u32); 7] = [
    ("user_sgpr_private_segment_buffer", 4),
    ("user_sgpr_dispatch_ptr", 2),
    ("user_sgpr_queue_ptr", 2),
    ("user_sgpr_kernarg_segment_ptr", 2),
    ("user_sgpr_dispatch_id", 2),
    ("user_sgpr_flat_scratch_init", 2),
    ("user_sgpr_private_segment_size", 1),
];

/// The value of a field that is not given, if it may be left out.
fn default(name: &str, given: &[(&str, u32)], target: &Target) -> Option<u32> {
    let is_on = |name: &str| given.contains(&(name, 1));
    Some(match name {
        "next_free_vgpr" | "next_free_sgpr" => return None,
        "user_sgpr_count" => {
            USER_SGPRS.iter().filter(|(name, _)| is_on(name)).map(|(_, size)| size).sum()
        }
        "wavefront_size32" => (!target.is_wave64()).into(),
        "workgroup_processor_mode" => target.is_wgp_mode().into(),
        "float_denorm_mode_16_64" => 3,
        "system_sgpr_workgroup_id_x"
        | "dx10_clamp"
        | "ieee_mode"
        | "memory_ordered"
        | "forward_progress" => 1,
        _ => name.starts_with("reserve_").into(),
    })
}

impl<'a> Assembler<'a> {
    pub(super) fn kernel(&mut self, cursor: &mut Cursor<'a>) -> Parsed {
        let (header, at, name) = (self.line, *cursor, cursor.symbol()?);
        let target = self.settings.target;
        let mut descriptor = Descriptor::new(target);
        let mut given = Vec::new();
        let is_closed = loop {
            if !self.next_line() {
                break false;
            }
            let mut line = Cursor::new(self.line.text);
            if line.is_done() {
                continue;
            }
            self.list("\t", line.rest());
            if line.rest() == ".end_amdhsa_kernel" {
                break true;
            }
            match self.kernel_field(&descriptor, &given, &mut line) {
                Ok(field) => given.push(field),
                Err(error) => self.done.errors.push(self.line.locate(error)),
            }
        };
        self.line = header;
        if !is_closed || target.os() != Os::AmdHsa || self.section().kind == SectionKind::Zeroed {
            return Err(at.error("a kernel descriptor needs the amdhsa triple, a section with data, and .end_amdhsa_kernel"));
        }
        for field in descriptor.fields() {
            let value = given.iter().find(|(name, _)| *name == field.name).map(|&(_, value)| value);
            let value = value.or_else(|| default(field.name, &given, &target));
            descriptor.set(
                field,
                value.ok_or_else(|| {
                    at.error(format!(".amdhsa_{} directive is required", field.name))
                })?,
            );
        }
        if self.table.symbol(&format!("{name}.kd")).place != Place::Undefined {
            return Err(at.error("this kernel already has a descriptor"));
        }
        // The descriptor holds the distance to the code, so nothing may take the kernel's place.
        let kernel = self.table.index(name);
        let symbol = &mut self.table.object.symbols[kernel];
        if symbol.visibility == Visibility::Default && symbol.binding != Binding::Local {
            symbol.visibility = Visibility::Protected;
        }
        self.table.object.add_descriptor(self.table.section, &descriptor, kernel);
        self.table.adopt_last_symbol();
        Ok(())
    }

    fn kernel_field(
        &mut self,
        descriptor: &Descriptor,
        given: &[(&str, u32)],
        line: &mut Cursor,
    ) -> Parsed<(&'static str, u32)> {
        let (at, name) = (*line, line.word().strip_prefix(".amdhsa_"));
        let target = self.settings.target;
        let field = descriptor.fields().find(|field| Some(field.name) == name);
        let field = field
            .ok_or_else(|| at.error("unknown .amdhsa_kernel directive, or not one for this GPU"))?;
        if given.iter().any(|(name, _)| *name == field.name) {
            return Err(at.error(".amdhsa_ directives cannot be repeated"));
        }
        let largest = match field.name {
            "next_free_vgpr" => Target::ADDRESSABLE_VGPRS,
            "next_free_sgpr" => target.addressable_sgprs(),
            _ => field.max(),
        };
        let value = line.number_in(0..=largest.into(), &mut self.table)? as u32;
        if field.name == "wavefront_size32" && (value == 0) != target.is_wave64() {
            let message = "this is not the wave size that is being assembled for; set it with -mattr=+wavefrontsize32 or 64";
            return Err(SyntaxError::new(line.span_from(at.position()), message));
        }
        line.expect_end().map(|()| (field.name, value))
    }
}
