fn main() -> anyhow::Result<()> {
    let mut libraries = peers::PEERS.to_vec();
    libraries.push(floor::FLOOR);
    harness::main(&harness::Suite { libraries, studies: vec![], probes: vec![] })
}
