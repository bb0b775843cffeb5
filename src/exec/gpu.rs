//! A GPU, as its vendor's tool lists it.

use crate::{model::UNKNOWN, text::regex};

/// Any of the fields may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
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
        if let Some(model) = self.model() {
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
