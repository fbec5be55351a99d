//! Writes the Python module for the library. It is built here so that both share a version.

fn main() {
    uniffi::uniffi_bindgen_main();
}
