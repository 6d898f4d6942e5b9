//! Runs an HSA kernel on data of the caller's.

use rgcn_isa::{Os, Target};

use crate::launch::{Declared, Grid, KERNEL_ARGUMENTS, Kernel, LaunchError, Workgroup};
use crate::machine::{Fault, Machine, Options, Report};
use crate::model::World;
use crate::model::memory::{Place, Space};
use crate::object::{Object, entry};

const FIRST_BUFFER: u64 = 0x1000_0000_0000;
const BUFFER_SPACING: u64 = 1 << 36;
const MOST_WORK_ITEMS: u64 = 1024;

/// One of a kernel's own arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Global memory, which holds the kernel's results afterwards.
    Buffer(Vec<u8>),
    Scalar(Vec<u8>),
}

#[derive(Debug, thiserror::Error)]
pub enum DispatchError {
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error("{0}")]
    Arguments(String),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("the kernel writes to {place}, outside its buffers\n  at {instruction}")]
    StrayWrite { place: Place, instruction: String },
}

/// A kernel and the grid to run it on.
#[derive(Clone, Debug)]
pub struct Dispatch<'a> {
    pub kernel: &'a str,
    pub target: Target,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    /// Bytes of LDS beyond the kernel's own.
    pub dynamic_lds: u32,
    pub options: Options,
}

fn buffer_address(index: usize) -> u64 {
    FIRST_BUFFER + index as u64 * BUFFER_SPACING
}

impl Dispatch<'_> {
    fn note<'o>(&self, object: &'o Object, key: &str) -> Option<&'o rmpv::Value> {
        let kernels = entry(object.metadata.as_ref()?, "amdhsa.kernels")?.as_array()?;
        let is_this = |kernel: &&rmpv::Value| {
            entry(kernel, ".name").and_then(rmpv::Value::as_str) == Some(self.kernel)
        };
        entry(kernels.iter().find(is_this)?, key)
    }

    /// The offset and the size of each argument that is not hidden, as the object's note has them.
    fn slots(&self, object: &Object) -> Vec<(u64, u64)> {
        let slot = |argument: &rmpv::Value| {
            let is_own = !entry(argument, ".value_kind")?.as_str()?.starts_with("hidden_");
            is_own.then_some((
                entry(argument, ".offset")?.as_u64()?,
                entry(argument, ".size")?.as_u64()?,
            ))
        };
        self.note(object, ".args")
            .and_then(rmpv::Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(slot)
            .collect()
    }

    fn upload_arguments(
        &self,
        object: &Object,
        arguments: &[Argument],
        world: &mut World,
    ) -> Result<(), String> {
        let slots = self.slots(object);
        if slots.len() != arguments.len() {
            return Err(format!(
                "'{}' takes {} arguments, but {} were given",
                self.kernel,
                slots.len(),
                arguments.len()
            ));
        }
        for (index, (&(offset, size), argument)) in slots.iter().zip(arguments).enumerate() {
            let bytes = match argument {
                Argument::Scalar(bytes) => bytes.clone(),
                Argument::Buffer(contents) => {
                    world.memory.upload(Place::global(buffer_address(index)), contents);
                    buffer_address(index).to_le_bytes().to_vec()
                }
            };
            if bytes.len() as u64 != size {
                return Err(format!(
                    "argument {} takes {size} bytes, but {} were given",
                    index + 1,
                    bytes.len()
                ));
            }
            world.memory.upload(Place::global(KERNEL_ARGUMENTS).plus(offset), &bytes);
        }
        let end =
            slots.last().map_or(0, |&(offset, size)| offset.saturating_add(size).min(1 << 16));
        Grid { groups: self.groups, group_size: self.group_size }.upload(
            Os::AmdHsa,
            end.next_multiple_of(8),
            &mut world.memory,
        );
        Ok(())
    }

    pub fn run(
        &self,
        object: &Object,
        arguments: &mut [Argument],
    ) -> Result<Report, DispatchError> {
        let mut declared = Declared::kernel(object, self.kernel, self.target)?;
        declared.resources.lds_bytes =
            declared.resources.lds_bytes.saturating_add(self.dynamic_lds);
        let most = self
            .note(object, ".max_flat_workgroup_size")
            .and_then(rmpv::Value::as_u64)
            .unwrap_or(MOST_WORK_ITEMS)
            .min(MOST_WORK_ITEMS);
        let items =
            self.group_size.iter().fold(1u64, |items, &size| items.saturating_mul(size.into()));
        if !(1..=most).contains(&items) {
            return Err(DispatchError::Arguments(format!(
                "'{}' takes workgroups of 1 to {most} work-items, not {items}",
                self.kernel
            )));
        }

        let (program, kernel, mut world) =
            (declared.program(object)?, Kernel::new(&declared), World::default());
        object.upload(&mut world.memory);
        self.upload_arguments(object, arguments, &mut world).map_err(DispatchError::Arguments)?;
        let mut machine = Machine::new(&program, &mut world, self.options);
        let [columns, rows, layers] = self.groups;
        for id in (0..layers)
            .flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])))
        {
            let group = Workgroup::new(id, self.group_size, &declared.target);
            let waves = kernel.registers(&group, machine.next_wave(), &mut machine.world.memory);
            machine.run(&waves)?;
        }
        let report = machine.report;

        for (place, cell) in
            world.memory.written().filter(|(place, _)| place.space() == Space::Global)
        {
            let last = place.address() + u64::from(cell.written.ilog2());
            let holds = |(index, argument): (usize, &Argument)| matches!(argument, Argument::Buffer(bytes) if last.wrapping_sub(buffer_address(index)) < bytes.len() as u64);
            if !arguments.iter().enumerate().any(holds) && object.bytes_at(last, 1).is_none() {
                return Err(DispatchError::StrayWrite {
                    place,
                    instruction: program.describe(cell.origin.site),
                });
            }
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Argument::Buffer(bytes) = argument {
                *bytes = world.memory.download(Place::global(buffer_address(index)), bytes.len());
            }
        }
        Ok(report)
    }
}
