fn main() {
    // Cargo cannot call the library `rgcn`, which the Rust crate is; it is installed under that name.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,librgcn.so");
    }
}
