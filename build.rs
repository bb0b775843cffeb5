//! Tells cargo about the folders that the binary embeds whole, so that a new file in one of them
//! causes a rebuild.

fn main() {
    for folder in [
        "src/toolchain/vendors",
        "src/signature/rules",
        "src/diagnosis/knowledge",
        "src/report/templates",
        "sample-results",
    ] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
