//! The GPUs of a node as their vendor's tool lists them, and which of them our jobs are using.

use super::StopSignal;
use crate::{model::UNKNOWN, text, toolchain};
use itertools::Itertools;
use parking_lot::{Condvar, Mutex};
use regex::regex;
use std::{io, time::Duration};

/// One GPU. Any of the fields may be empty.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Gpu {
    /// The product's full name.
    pub name: String,
    pub arch: String,
    pub driver: String,
}

impl Gpu {
    /// Reads the first line of a listing: product name, architecture, driver.
    pub fn parse(listing: &str) -> Option<Self> {
        let mut fields = listing.lines().next()?.split(',').map(str::trim);
        let name = fields.next()?.into();

        // A compute capability such as 9.0 is the architecture sm_90.
        let arch = match fields.next()? {
            capability if capability.contains('.') => format!("sm_{}", capability.replace('.', "")),
            arch => arch.into(),
        };

        let driver = fields.next().unwrap_or_default().into();
        Some(Self { name, arch, driver })
    }

    /// Such as `H100` or `MI250X`.
    pub fn label(&self) -> &str {
        // xpu-smi gives only the id of a device that it has no name for.
        if let Some(found) = regex!(r"^Intel.* Graphics \[(0x\w+)\]").captures(&self.name)
            && let Some(id) = found.get(1)
        {
            id.as_str()
        } else if let Some(model) = self.model() {
            model
        } else if !self.name.is_empty() {
            &self.name
        } else if !self.arch.is_empty() {
            &self.arch
        } else {
            UNKNOWN
        }
    }

    /// None for a name such as "AMD Radeon Graphics", which drivers give to many GPUs.
    fn model(&self) -> Option<&str> {
        let model = regex!(r"\b(?:MI\d+[A-Z]?|(?:RTX|GTX|Max) ?A?\d+|[A-Z]{1,2}\d{1,4}[A-Z]?)\b");
        Some(model.find(&self.name)?.as_str())
    }

    /// Whether it is the GPU that a target names. Without a model, the architecture has to do.
    pub fn is(&self, gpu: &str, arch: &str) -> bool {
        let words = |text: &str| format!(" {} ", text.to_uppercase().replace(['-', '/', '_'], " "));
        words(&self.name).contains(&words(gpu))
            || self.arch == gpu
            || (self.model().is_none() && !arch.is_empty() && self.arch == arch)
    }
}

/// The GPUs that a job may use.
pub struct VisibleGpus {
    pub first: Gpu,
    /// For each that is like the first, the shell text that makes it a program's default GPU.
    choices: Vec<String>,
}

impl VisibleGpus {
    /// `ask` gives what a shell line prints.
    pub fn find(ask: impl Fn(&str) -> io::Result<String>) -> io::Result<Option<Self>> {
        let makes = toolchain::vendors()
            .iter()
            .filter_map(|vendor| vendor.gpus.as_ref());
        let own_path = text::quote(&std::env::var("PATH").unwrap_or_default());

        for make in makes.sorted_by_key(|make| make.order) {
            // A job's set-up may have taken the vendor's tool off `PATH`.
            let variable = make.visible_variable.as_deref().unwrap_or("_ot_none");
            let answer = ask(&format!(
                "PATH=$PATH:{own_path}; echo \"${variable}\"\n{}",
                make.list
            ))?;
            let (visible, listing) = answer.split_once('\n').unwrap_or_default();

            if let Some(first) = Gpu::parse(listing) {
                let mut choices = vec![String::new()];
                if make.visible_variable.is_some() && listing.lines().all_equal() {
                    choices.extend(other_choices(variable, visible, listing.lines().count()));
                }
                return Ok(Some(Self { first, choices }));
            }
        }
        Ok(None)
    }
}

/// All the GPUs stay visible in each choice, since a program may need several. Only their order changes.
fn other_choices(variable: &str, visible: &str, count: usize) -> Vec<String> {
    let mut ids = visible
        .split_terminator(',')
        .map(String::from)
        .collect_vec();
    if ids.is_empty() {
        ids = (0..count).map(|number| number.to_string()).collect();
    }

    let mut choices = Vec::new();
    for _ in 1..ids.len().min(count) {
        ids.rotate_left(1);
        choices.push(format!(
            "export {variable}={}; ",
            text::quote(&ids.join(","))
        ));
    }
    choices
}

/// Lets one program at a time run on each GPU.
#[derive(Default)]
pub struct GpuSlots {
    /// The choices of the slots that are in use.
    taken: Mutex<Vec<String>>,
    freed: Condvar,
}

/// The use of one GPU, until it is dropped.
pub struct GpuSlot<'s> {
    slots: &'s GpuSlots,
    /// Shell text for the start of the run command.
    pub choice: String,
}

impl GpuSlots {
    /// Waits until a GPU is free.
    pub fn take(&self, gpus: &VisibleGpus, stop: &StopSignal) -> io::Result<GpuSlot<'_>> {
        let mut taken = self.taken.lock();
        loop {
            stop.check()?;
            if let Some(choice) = gpus.choices.iter().find(|choice| !taken.contains(choice)) {
                taken.push(choice.clone());
                return Ok(GpuSlot {
                    slots: self,
                    choice: choice.clone(),
                });
            }
            self.freed.wait_for(&mut taken, Duration::from_millis(100));
        }
    }
}

impl Drop for GpuSlot<'_> {
    fn drop(&mut self) {
        self.slots
            .taken
            .lock()
            .retain(|choice| *choice != self.choice);
        self.slots.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similar_gpus_are_told_apart() {
        let gpu = Gpu::parse("NVIDIA GH200 480GB, 9.0, 580.1").unwrap();
        assert_eq!(gpu.label(), "GH200");
        assert_eq!(gpu.arch, "sm_90");
        assert!(!gpu.is("H200", "sm_90"));

        let is = |listing, gpu, arch| Gpu::parse(listing).unwrap().is(gpu, arch);
        assert!(is("NVIDIA A100-SXM4-40GB, 8.0, 550", "a100", ""));
        assert!(is("AMD Radeon Graphics, gfx942, ", "MI300A", "gfx942"));
        assert!(!is("AMD Radeon Graphics, gfx90a, ", "MI300A", "gfx942"));
        assert!(!is("AMD Instinct MI300X, gfx942, ", "MI300A", "gfx942"));
    }
}
