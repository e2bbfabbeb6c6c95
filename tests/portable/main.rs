//! Prints the checksum that the WebAssembly build must reach.

fn main() {
    println!("{}", mass_portable::checksum());
}
