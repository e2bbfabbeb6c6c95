//! Prints the checksum that every platform must reach.

fn main() {
    println!("{}", mass_portable::checksum());
}
