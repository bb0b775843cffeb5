//! Small numbers that stand for things which are stored once.

/// Declares types that each wrap a position in one table, so that two cannot be mixed up.
macro_rules! id_types {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            position: u32,
        }

        impl $name {
            pub fn new(position: usize) -> Self {
                Self { position: position as u32 }
            }

            #[allow(dead_code, reason = "not every table is looked up by position")]
            pub fn index(self) -> usize {
                self.position as usize
            }
        }
        )*};
}
pub(crate) use id_types;

id_types!(
    FileId,
    ProgramId,
    ToolchainId,
    TargetId,
    VariantId,
    ConditionsId,
    SignatureId
);

/// One toolchain on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellId {
    pub toolchain: ToolchainId,
    pub target: TargetId,
}
