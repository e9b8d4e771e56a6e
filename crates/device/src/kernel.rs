//! Compiled programs, and the one place where a launch is checked against its kernel's parameters.

use crate::array::{Array, Element, shape};
use crate::driver::{Function, Module, Slot, locked};
use crate::{Device, Source};
use std::io;
use std::sync::Arc;

const MOST_PARAMETERS: usize = 32;
/// Programs that stay compiled after their last use, for the next run of a scan.
const MOST_MODULES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    Value,
    /// `IN(type)`: only read, and through no other parameter written.
    In,
    /// `OUT(type)`.
    Out,
}

#[derive(Debug, PartialEq)]
struct Parameter {
    name: String,
    access: Access,
    shape: (&'static str, usize),
}

/// What a launch passes for one parameter.
pub struct Passed<'a> {
    slot: Slot,
    shape: (&'static str, usize),
    /// That of an array.
    device: Option<&'a Device>,
}

/// An [`Array`], or a number.
pub trait Argument {
    #[doc(hidden)]
    fn pass(&self) -> Passed<'_>;
}

impl<T: Element> Argument for Array<T> {
    fn pass(&self) -> Passed<'_> {
        Passed { slot: self.memory.slot(), shape: shape::<T>(), device: Some(&self.device) }
    }
}

impl<T: Element> Argument for T {
    fn pass(&self) -> Passed<'_> {
        Passed { slot: Slot::of(bytemuck::bytes_of(self)), shape: shape::<T>(), device: None }
    }
}

/// Those of `KERNEL void name(…) {`.
fn parameters(source: &Source, name: &str) -> Option<Vec<Parameter>> {
    let list = source.text.split_once(&format!("KERNEL void {name}("))?.1.split_once(") {")?.0;
    let parameter = |text: &str| {
        let (kind, name) = text.trim().rsplit_once(' ')?;
        let (access, kind) = match kind.trim_end_matches(')').split_once('(') {
            Some(("IN", kind)) => (Access::In, kind),
            Some(("OUT", kind)) => (Access::Out, kind),
            _ => (Access::Value, kind),
        };
        let shape = match kind {
            "real" => (source.real, 1),
            "pair" => (source.real, 2),
            "quad" => (source.real, 4),
            "double" => ("double", 1),
            "double2" => ("double", 2),
            "int" => ("int", 1),
            "uint" => ("uint", 1),
            _ => return None,
        };
        Some(Parameter { name: name.into(), access, shape })
    };
    list.split(',').map(parameter).collect::<Option<Vec<_>>>().filter(|all| all.len() <= MOST_PARAMETERS)
}

/// Why these arguments do not suit these parameters.
fn mismatch(device: &Device, parameters: &[Parameter], arguments: &[&dyn Argument]) -> Option<String> {
    if parameters.len() != arguments.len() {
        return Some(format!("it has {} parameters, and was given {}", parameters.len(), arguments.len()));
    }
    let pairs = || parameters.iter().zip(arguments.iter().map(|argument| argument.pass()));
    pairs().find_map(|(Parameter { name, access, shape }, given)| {
        let written =
            |(other, its): (&Parameter, Passed)| other.access == Access::Out && its.slot.bytes == given.slot.bytes;
        if *shape != given.shape || given.device.is_none() != (*access == Access::Value) {
            Some(format!("`{name}` is {access:?} {shape:?}, and was given {:?}", given.shape))
        } else if given.device.is_some_and(|own| !Arc::ptr_eq(&own.shared, &device.shared)) {
            Some(format!("`{name}` is on another device"))
        } else {
            (*access == Access::In && pairs().any(written)).then(|| format!("`{name}` is also written"))
        }
    })
}

pub struct Program {
    device: Device,
    source: Source,
    module: Arc<dyn Module>,
}

pub struct Kernel {
    device: Device,
    name: &'static str,
    group: usize,
    parameters: Vec<Parameter>,
    function: Box<dyn Function>,
    _module: Arc<dyn Module>,
}

impl Device {
    pub fn compile(&self, source: Source) -> io::Result<Program> {
        let mut modules = locked(&self.shared.modules);
        let module = match modules.get(&source.text) {
            Some(module) => module.clone(),
            None => self.shared.driver.compile(&source.text).map(Arc::from).map_err(|log| {
                io::Error::other(format!("the kernels do not compile for {}:\n{log}", self.description().name))
            })?,
        };
        if modules.len() >= MOST_MODULES {
            modules.clear();
        }
        modules.insert(source.text.clone(), module.clone());
        Ok(Program { device: self.clone(), source, module })
    }
}

impl Program {
    pub fn kernels<const N: usize>(&self, names: [&'static str; N]) -> io::Result<[Kernel; N]> {
        let all = names.into_iter().map(|name| self.kernel(name)).collect::<io::Result<Vec<_>>>()?;
        Ok(all.try_into().ok().expect("there is one for each name"))
    }

    pub fn kernel(&self, name: &'static str) -> io::Result<Kernel> {
        let refuse = |cause: String| io::Error::other(format!("the kernel `{name}` cannot be used: {cause}"));
        Ok(Kernel {
            parameters: parameters(&self.source, name).ok_or_else(|| refuse("its parameters are unknown".into()))?,
            function: self.module.function(name).map_err(refuse)?,
            device: self.device.clone(),
            group: self.source.group,
            _module: self.module.clone(),
            name,
        })
    }
}

impl Kernel {
    /// Starts this many work-groups. They must read and write at least `bytes`, which sets the floor of their time.
    ///
    /// The arguments' types are checked here. That the kernel's C code stays within its arrays is not, and only the
    /// tests under Oclgrind hold it to that.
    pub fn groups(&self, groups: usize, bytes: usize, arguments: &[&dyn Argument]) {
        if let Some(cause) = mismatch(&self.device, &self.parameters, arguments) {
            panic!("the kernel `{}` cannot be launched: {cause}", self.name);
        }
        let mut slots = [Slot::of(&[]); MOST_PARAMETERS];
        slots.iter_mut().zip(arguments).for_each(|(slot, argument)| *slot = argument.pass().slot);
        if groups > 0 {
            let launch = || self.function.launch(groups, self.group, &mut slots[..arguments.len()]);
            self.device.submit(self.name, "kernel", bytes, launch);
        }
    }

    /// Starts at least this many items.
    pub fn items(&self, items: usize, bytes: usize, arguments: &[&dyn Argument]) {
        self.groups(items.div_ceil(self.group), bytes, arguments);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_must_match_the_parameters() {
        let source =
            Source::new::<f32>(64).code("KERNEL void mix(IN(pair) from, OUT(pair) to,\n    uint count, real by) {}");
        let (list, [device, other]) =
            (parameters(&source, "mix").unwrap(), [90; 2].map(|sm| crate::Compiler::new(sm).device()));
        let ([from, to], wide) =
            ([0; 2].map(|_| device.array::<[f32; 2]>(4).unwrap()), device.array::<[f64; 2]>(4).unwrap());
        let (foreign, count, by) = (other.array::<[f32; 2]>(4).unwrap(), 4_u32, 1_f32);
        let cause = |arguments: &[&dyn Argument]| mismatch(&device, &list, arguments).unwrap_or_default();
        assert_eq!(cause(&[&from, &to, &count, &by]), "");
        assert!(cause(&[&from, &to, &count]).contains("4 parameters"));
        assert!(cause(&[&from, &wide, &count, &by]).contains("`to`"));
        assert!(cause(&[&from, &to, &count, &1_f64]).contains("`by`"));
        assert!(cause(&[&from, &to, &4_usize, &by]).contains("`count`"));
        assert!(cause(&[&[1_f32; 2], &to, &count, &by]).contains("`from`"));
        assert!(cause(&[&to, &to, &count, &by]).contains("also written"));
        assert!(cause(&[&foreign, &to, &count, &by]).contains("another device"));
    }
}
